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
	bundle.Expects = &evidence.Expectation{Verdict: verdict.Pass}
	bundle.Config.MinBid.SetUint64(1)
	require.False(t, timingMayExplain(bundle, false))

	bundle.Expects.Features = append(bundle.Expects.Features, "feature.min_bid")
	require.True(t, timingMayExplain(bundle, false), "a scenario that is about the min-bid needs a bid under it")
}
