package api_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/pbstest"
	"assay/internal/testenv"
)

// The stand-in encodes with go-eth2-client. @lodestar/types must take that, give
// the same back through SSZ, and it is its output that our reader is given.
func TestGloasMessagesAgreeWithLodestarsTypes(t *testing.T) {
	folder := filepath.Join(testenv.Root(), "tools", "lodestar-types")
	if _, err := os.Stat(filepath.Join(folder, "node_modules")); err != nil {
		testenv.Missing(t, "@lodestar/types is absent: run npm ci --ignore-scripts --prefix tools/lodestar-types")
	}
	n := pbstest.Start(pbstest.Options{EpochLength: 1, GloasEpoch: 1})
	defer n.Close()
	n.Propose(pbstest.Proposal{Trusted: true, Reveal: pbstest.LateButBuiltOn})
	n.Propose(pbstest.Proposal{Local: true})
	paths := []string{"/eth/v2/beacon/blocks/1", "/eth/v2/beacon/blocks/2", "/eth/v1/beacon/execution_payload_envelopes/2"}
	var served bytes.Buffer
	for _, path := range paths {
		response, err := http.Get(n.Beacon.URL + path)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		fmt.Fprintf(&served, "%s\n", body)
	}
	node := exec.CommandContext(t.Context(), "node", filepath.Join(folder, "gloas.js"))
	node.Stdin, node.Stderr = &served, t.Output()
	output, err := node.Output()
	require.NoError(t, err)
	answers := map[string]string{}
	for i, line := range strings.Fields(string(output)) {
		answers[paths[i]] = line
	}
	beacon := api.Beacon{Endpoint: endpoint(t, serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, answers[r.URL.Path]) }))}

	const half = pbstest.BidStep / 2 / 1e9
	first, err := beacon.BlockAt(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, &evidence.PayloadBid{Builder: pbstest.BuilderIndex, ParentHash: pbstest.PayloadHash(0, -1), FeeRecipient: pbstest.FeeRecipient, Value: half, ExecutionPayment: half}, first.Bid())
	second, err := beacon.BlockAt(t.Context(), 2)
	require.NoError(t, err)
	require.Equal(t, &evidence.PayloadBid{Builder: evidence.SelfBuild, ParentHash: first.Payload().BlockHash}, second.Bid())
	require.Equal(t, evidence.PayloadVotes{Timely: 64, Untimely: 448}, second.PayloadVotes())
	envelope, err := beacon.Envelope(t.Context(), second)
	require.NoError(t, err)
	require.Equal(t, evidence.Envelope{Found: true, Coinbase: pbstest.FeeRecipient, BuilderWithdrawals: []evidence.BuilderWithdrawal{{Builder: pbstest.BuilderIndex, Address: pbstest.FeeRecipient, Amount: half}}}, envelope)

	// A bid that lacks an amount must not be judged as one of 0.
	answers[paths[0]] = strings.Replace(answers[paths[0]], "execution_payment", "other", 1)
	_, err = beacon.BlockAt(t.Context(), 1)
	require.ErrorContains(t, err, `no "execution_payment"`)
}

// The recipient is the coinbase, earns 300 in fees and 50 from a contract, and sends 1000 away for a fee of 700.
func TestWhatARecipientSpendsIsNoUnderpayment(t *testing.T) {
	recipient, other, parent := common.Address{1}, common.Address{2}, common.Hash{9}
	execution := api.Execution{Endpoint: endpoint(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		result := fmt.Sprintf(`"%#x"`, 5000+300+50-1000-700)
		switch method := string(rpcMethod.Find(request)); {
		case method == "eth_getBlockByHash":
			result = fmt.Sprintf(`{"parentHash":%q,"miner":%q,"baseFeePerGas":"0x7","transactions":[{"from":%[2]q,"to":%q,"value":"0x3e8"},{"from":%[3]q,"to":%[3]q,"value":"0x0"}]}`, parent, recipient, other)
		case method == "eth_getBlockReceipts":
			result = `[{"status":"0x1","gasUsed":"0x64","effectiveGasPrice":"0x7"},{"status":"0x1","gasUsed":"0x64","effectiveGasPrice":"0xa"}]`
		case bytes.Contains(request, []byte(parent.Hex())):
			result = fmt.Sprintf(`"%#x"`, 5000)
		}
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":%s}`, result)
	}))}
	payment, err := execution.Payment(t.Context(), common.Hash{1}, recipient)
	require.NoError(t, err)
	require.Equal(t, "0 300 350", fmt.Sprint(payment.Transfer.Dec(), " ", payment.Fees.Dec(), " ", payment.Gain.Dec()))
}
