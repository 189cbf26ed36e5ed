package pause

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATimerThatIsOnTimeFindsNoPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := Watch(t.Context(), time.Second, time.Second)
		time.Sleep(time.Minute)
		require.Empty(t, d.Pauses())
	})
}

func TestEachLongDelayCountsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// No timer runs, as in a process that is stopped.
		d := &Detector{interval: time.Second, shortest: 2 * time.Second, due: time.Now().Add(time.Second)}
		for _, step := range []struct{ stoppedFor, wantCount int }{{2, 0}, {3, 1}, {0, 1}, {10, 2}} {
			time.Sleep(time.Duration(step.stoppedFor) * time.Second)
			require.Equal(t, step.wantCount, d.Count())
		}
		require.Equal(t, 11*time.Second, d.Total())
	})
}
