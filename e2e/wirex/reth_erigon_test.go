package wirex_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
	"assay/internal/verdict"
)

// failuresOnBuiltInSuite gives the class of each failure. It requires that only
// the tests of Amsterdam are skipped, and that each rejection's reason is checked.
func failuresOnBuiltInSuite(t *testing.T, client string) map[string]string {
	t.Helper()
	// An unoptimised reth needs half a minute of CPU for the long chain.
	report := assay(t, "wirex", "--mode=full", "--client="+client+"="+testenv.Program(t, client), "--wirex-sync-timeout=10m")
	require.Empty(t, report.Errors)
	failures := map[string]string{}
	for _, r := range resultsOf(t, report) {
		require.Equal(t, strings.Contains(r.Test, "Amsterdam"), r.Result == verdict.Skip, "%s: %s", r.Test, r.Detail)
		if r.Result == verdict.Fail {
			failures[r.Test] = r.Class
		}
		for _, rejection := range r.Rejections {
			require.True(t, rejection.Checked, "%s: %s", r.Test, rejection.Reason)
		}
	}
	return failures
}

func TestARealReth(t *testing.T) {
	// It does not check the difficulty of a block before the merge.
	require.Equal(t, map[string]string{"built-in::invalid_difficulty[fork_Byzantium]": "accepted"}, failuresOnBuiltInSuite(t, "reth"))
}

func TestARealErigon(t *testing.T) {
	skipWithoutNamespaces(t)
	require.Empty(t, failuresOnBuiltInSuite(t, "erigon"))
}
