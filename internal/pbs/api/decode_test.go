package api_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/api"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
)

var rpcMethod = regexp.MustCompile(`eth_\w+`)

// TestNoMissingFieldIsReadAsZero takes each field out of a good answer, and then makes it null.
func TestNoMissingFieldIsReadAsZero(t *testing.T) {
	hash, account := `"`+common.Hash{1}.Hex()+`"`, `"`+common.Address{1}.Hex()+`"`
	// Answers are by the last part of a path, or by method.
	good := map[string]string{
		"genesis":              `{"data":{"genesis_time":"1","genesis_validators_root":` + hash + `}}`,
		"spec":                 `{"data":{"SECONDS_PER_SLOT":"12","SLOTS_PER_EPOCH":"32","GENESIS_FORK_VERSION":"0x00000000","FULU_FORK_EPOCH":"0","FULU_FORK_VERSION":"0x06000000","GLOAS_FORK_EPOCH":"9"}}`,
		"head":                 `{"data":{"header":{"message":{"slot":"1"}}}}`,
		"headers":              `{"data":[{"root":` + hash + `}]}`,
		"1":                    `{"version":"fulu","data":{"message":{"slot":"1","body":{"execution_payload":{"block_hash":` + hash + `}}}}}`,
		"finality_checkpoints": `{"data":{"finalized":{"epoch":"1"}}}`,
		"syncing":              `{"data":{"is_syncing":false}}`,
		"validators":           `{"data":[{"validator":{"pubkey":"0xaa"}}]}`,
		"0":                    `{"data":[{"slot":"1","validator_index":"1","pubkey":"0xaa"}]}`,
		"get_pubkeys":          `{"keys":[{"consensus":"0xaa"}]}`,

		"proposer_payload_delivered": `[{"slot":"1","block_hash":` + hash + `,"value":"1"}]`,
		"validator_registration":     `{"message":{}}`,

		"eth_getBlockByHash":   `{"parentHash":` + hash + `,"transactions":[{"to":` + account + `,"value":"0x1"}],"withdrawals":[{"address":` + account + `,"amount":"0x1"}]}`,
		"eth_getBlockReceipts": `[{"status":"0x1"}]`,
		"eth_getBalance":       `"0x1"`,
	}
	optional := map[string]bool{"FULU_FORK_EPOCH": true, "GLOAS_FORK_EPOCH": true, "version": true, "to": true, "withdrawals": true}
	readAll := func(changed, answer string) error {
		e := endpoint(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
			name, format := path.Base(r.URL.Path), "%s"
			if request, _ := io.ReadAll(r.Body); len(request) > 0 {
				name, format = string(rpcMethod.Find(request)), `{"jsonrpc":"2.0","id":1,"result":%s}`
			}
			fmt.Fprintf(w, format, map[bool]string{true: answer, false: good[name]}[name == changed])
		}))
		defer e.Close()
		return readEverything(t.Context(), e)
	}
	require.NoError(t, readAll("", ""))
	for name, answer := range good {
		for _, match := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(answer, -1) {
			for _, replacement := range []string{`"other":`, match[0] + `null,"other":`} {
				if changed := strings.Replace(answer, match[0], replacement, 1); !optional[match[1]] {
					require.Error(t, readAll(name, changed), changed)
				}
			}
		}
	}
	for _, value := range []string{`""`, `"0x"`, `"-1"`} {
		name := "proposer_payload_delivered"
		require.Error(t, readAll(name, strings.Replace(good[name], `"value":"1"`, `"value":`+value, 1)), value)
	}
}

func readEverything(ctx context.Context, e *api.Endpoint) error {
	beacon, relay := api.Beacon{Endpoint: e}, api.Relay{Endpoint: e}
	for _, err := range []error{
		second(beacon.Network(ctx)), second(beacon.SlotOf(ctx, "head")), second(beacon.RootsAt(ctx, 1)), second(beacon.BlockAt(ctx, 1)),
		second(beacon.FinalizedEpoch(ctx)), second(beacon.Syncing(ctx)), second(beacon.Validators(ctx, "active_ongoing")),
		second(beacon.Proposer(ctx, api.Clock{SlotsPerEpoch: 32}, 1)), second(commitboost.SignerKeys(ctx, e, commitboost.Module{})),
		relay.Deliveries(ctx, 1, 1, func(evidence.Delivery) {}), second(relay.Registration(ctx, "0xaa")),
		second(api.Execution{Endpoint: e}.Payment(ctx, common.Hash{1}, common.Address{1})),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func second[T any](_ T, err error) error { return err }
