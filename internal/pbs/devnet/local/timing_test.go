package local

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/devnet/scenario"
)

func TestLongerSlotsAreJudgedByTheLongerTimeouts(t *testing.T) {
	options := &Options{Spec: scenario.Basic()}
	require.NoError(t, options.Complete(4))
	require.NoError(t, options.DoubleSlotTime())
	require.Equal(t, 800*time.Millisecond, options.settled.HeaderTimeout)
	require.Equal(t, options.ownTiming(), options.settled.Timing)
}
