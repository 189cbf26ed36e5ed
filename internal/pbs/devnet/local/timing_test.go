package local

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
)

func TestLongerSlotsAreJudgedByTheLongerTimeouts(t *testing.T) {
	options := &Options{Spec: scenario.Basic()}
	require.NoError(t, options.Complete(4))
	require.NoError(t, options.DoubleSlotTime())
	require.Equal(t, 800*time.Millisecond, options.settled.HeaderTimeout)
	require.Equal(t, options.ownTiming(), options.settled.Timing)
}

func TestWithNoSidecarOnlyAFaultShortensTheProposersWait(t *testing.T) {
	for fault, want := range map[evidence.FaultName][2]time.Duration{
		evidence.Underpay: {4 * time.Second, 4 * time.Second},
		evidence.Slow:     {400 * time.Millisecond, 4 * time.Second},
		evidence.Withhold: {4 * time.Second, 500 * time.Millisecond},
	} {
		options := &Options{Spec: scenario.Basic(), Faults: []evidence.Fault{{Name: fault}}}
		require.NoError(t, options.Complete(4))
		header, payload := options.proposerTimeouts()
		require.Equal(t, want, [2]time.Duration{header, payload}, fault)
	}
}
