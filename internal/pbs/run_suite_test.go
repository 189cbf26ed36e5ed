package pbs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/evidence"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

func TestAMinBidThatNoBidIsUnderRepeatsNoRun(t *testing.T) {
	stored, err := os.Open(filepath.Join(testenv.Root(), "e2e", "pbs", "testdata", "mev-boost", "built-in.evidence.json"))
	require.NoError(t, err)
	defer stored.Close()
	bundle, err := evidence.Read(stored)
	require.NoError(t, err)
	run := &suiteRun{expect: &evidence.Expectation{Verdict: verdict.Pass}}
	bundle.Config.MinBid.SetUint64(1)
	require.False(t, run.timingMayExplain(bundle, false))

	run.expect.Features = append(run.expect.Features, "feature.min_bid")
	require.True(t, run.timingMayExplain(bundle, false), "a scenario that is about the min-bid needs a bid under it")
}
