package wirex_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
	"assay/internal/verdict"
)

// failuresOnBuiltInSuite gives the class of each failure that needs no earlier test. It
// requires that only Amsterdam is unsupported, and that each rejection's reason is checked.
func failuresOnBuiltInSuite(t *testing.T, client string, flags ...string) map[string]string {
	t.Helper()
	report := assay(t, append([]string{"wirex", "--mode=full", "--client=" + client + "=" + testenv.Program(t, client), "--wirex-sync-timeout=2m"}, flags...)...)
	require.Empty(t, report.Errors)
	failures := map[string]string{}
	for _, r := range resultsOf(t, report) {
		require.Equal(t, strings.Contains(r.Test, "Amsterdam"), r.Class == "unsupported", "%s: %s", r.Test, r.Detail)
		switch {
		case r.Confirmation != nil && r.Confirmation.Finding == verdict.EarlierTest:
			// Erigon's answer to a reorg to an invalid header. Which tests meet it depends on their order.
			require.Equal(t, "erigon engine-error", client+" "+r.Class, "%s: %s", r.Test, r.Detail)
		case client == "erigon" && r.Class == "ancestor-rejected":
			// Its parallel executor blames the parent of a block with an invalid transaction, in some runs only.
			require.Contains(t, r.Detail, "Invalid chain after execution")
		case strings.Contains(r.Detail, "consensus engine task stopped"):
			// reth may still answer a call while it shuts down.
			failures[strings.TrimPrefix(r.Test, "built-in::")] = "crashed"
		case r.Result == verdict.Fail:
			failures[strings.TrimPrefix(r.Test, "built-in::")] = r.Class
		}
		for _, rejection := range r.Rejections {
			// Erigon's forkchoiceUpdated gives this for any invalid block.
			require.True(t, rejection.Checked || rejection.Reason == "Invalid chain after execution", "%s: %s", r.Test, rejection.Reason)
		}
	}
	return failures
}

// An unoptimised reth is too slow for the whole suite.
func TestARealReth(t *testing.T) {
	require.Equal(t, map[string]string{
		"invalid_deposit_log_length[fork_Prague]":    "accepted",
		"invalid_empty_system_contract[fork_Prague]": "accepted",
		"invalid_high_signature[fork_Prague]":        "crashed",
	}, failuresOnBuiltInSuite(t, "reth", "--fork=Prague", "--sim.limit=::(invalid|receipts|withdrawals|storage|base_fee|scheduled|execution)"))
}

func TestARealErigon(t *testing.T) {
	skipWithoutNamespaces(t)
	require.Equal(t, map[string]string{
		"invalid_blob_tx_without_blobs[fork_Cancun]":                            "timeout",
		"invalid_block_size[fork_Osaka]":                                        "timeout",
		"invalid_first_block_after_merge[fork_ArrowGlacierToParisAtDiff400000]": "wrong-blame",
		"invalid_receipts_root[fork_Homestead]":                                 "accepted",
	}, failuresOnBuiltInSuite(t, "erigon"))
}
