package wirex_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/wirex"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

func inSnapMode(options *wirex.Options) { options.Modes, _ = mode.Named("snap") }

func TestSnapSyncComesThroughEveryFault(t *testing.T) {
	t.Parallel()
	var delivered []string
	var details string
	for _, r := range run(t, honest(t), builtIn("storage[fork_Shanghai]", "storage[fork_Amsterdam]"), inSnapMode) {
		requirePass(t, r)
		require.Empty(t, r.Notes)
		delivered, details = append(delivered, r.Faults...), details+r.Detail
	}
	for _, fault := range devp2p.SnapFaults {
		require.Contains(t, delivered, fault.String())
	}
	for _, proof := range []string{"block by block, over eth/72 and snap/1", "block by block, over eth/72 and snap/2", "over eth/69"} {
		require.Contains(t, details, proof)
	}
}

func TestSnapSuitsOnlyValidChains(t *testing.T) {
	t.Parallel()
	results := run(t, honest(t), fromFiles(t, fixturetest.New(validTest, fixture.Engine), fixturetest.New(invalidTest, fixture.Blocks)), inSnapMode)
	require.True(t, slices.ContainsFunc(results, func(r result) bool { return r.Class == "" && strings.Contains(r.Detail, "trie nodes") }))
	require.True(t, slices.ContainsFunc(results, func(r result) bool { return r.Class == string(judge.NotApplicable) }))
}

func TestASnapSyncedClientMustServeItsReceipts(t *testing.T) {
	t.Parallel()
	withoutReceipts := lyingOnTheWire(t, changing(ethCode(eth.ReceiptsMsg), -1, to(items{})))
	requireFailure(t, run(t, withoutReceipts, builtIn("single_block[fork_Prague]"), inSnapMode)[0], judge.WrongReply, "GetReceipts")
}

func TestSnapCatchesAWrongState(t *testing.T) {
	t.Parallel()
	giving := func(result string) func(*call) reply {
		return func(*call) reply { return reply{Result: json.RawMessage(result)} }
	}
	withoutStorageNodes := func(c *call) reply {
		return reply{Result: bytes.ReplaceAll(c.forward().Result, []byte(`"proof":`), []byte(`"lost":`))}
	}
	paysWithdrawals := func(c *call) bool {
		return c.is("newPayload") && bytes.Count(c.Params[0], []byte("validatorIndex")) > 2
	}
	for detail, tt := range map[string]struct {
		handle func(*call) reply
		class  judge.Class
	}{
		"eth_getBalance for":                  {when(method("getBalance"), giving(`"0x7"`)), judge.WrongState},
		"eth_getTransactionCount for":         {when(method("getTransactionCount"), failing), judge.WrongState},
		"returned no code; expected":          {when(method("getCode"), giving(`"0x"`)), judge.WrongState},
		"eth_getStorageAt for slot":           {when(method("getStorageAt"), giving(`"0x0"`)), judge.WrongState},
		"account's storage root":              {when(method("getProof"), withoutStorageNodes), judge.WrongState},
		"head's state root":                   {when(method("getProof"), giving(`{}`)), judge.WrongState},
		"0 receipts; expected":                {when(method("getBlockReceipts"), giving(`[]`)), judge.WrongChain},
		"execute a block after the snap sync": {when(paysWithdrawals, saying(engine.Invalid, nil)), judge.Rejected},
	} {
		t.Run(detail, func(t *testing.T) {
			t.Parallel()
			requireFailure(t, run(t, lying(t, tt.handle), builtIn("single_block[fork_Prague]"), inSnapMode)[0], tt.class, detail)
		})
	}
}
