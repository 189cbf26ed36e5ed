package local

import (
	"context"
	"time"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	pauseProbe = 10 * time.Millisecond
	// minPause is above the jitter of an idle machine.
	minPause = 20 * time.Millisecond
)

// watchPauses finds the times in which this process did not get to run, from how
// late a timer wakes it. They tell a busy machine from a slow sidecar. It sends
// those of the window once the context has ended.
func watchPauses(ctx context.Context, network *builderapi.Network, window verdict.Window) <-chan []evidence.Pause {
	found := make(chan []evidence.Pause, 1)
	go func() {
		pauses := []evidence.Pause{}
		for woke := time.Now(); ctx.Err() == nil; {
			due := woke.Add(pauseProbe)
			time.Sleep(pauseProbe)
			if woke = time.Now(); woke.Sub(due) < minPause {
				continue
			}
			// A call may outlast its slot, and so meet a pause that starts in the next.
			first := max(network.SlotAt(due.Add(-network.SlotTime)), window.Start)
			for slot := first; slot <= min(network.SlotAt(woke), window.End); slot++ {
				call := network.Timed(slot, due, woke)
				pauses = append(pauses, evidence.Pause{Slot: slot, At: call.At, Took: call.Took})
			}
		}
		found <- pauses
	}()
	return found
}
