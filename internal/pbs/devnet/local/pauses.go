package local

import (
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// pausesIn gives assay's own pauses by slot. They tell a busy machine from a slow sidecar.
func (r *rig) pausesIn(window verdict.Window) []evidence.Pause {
	pauses := []evidence.Pause{}
	for _, p := range r.pauses.Pauses() {
		// A call may outlast its slot, and so meet a pause that starts in the next.
		first := max(r.network.SlotAt(p.From.Add(-r.network.SlotTime)), window.Start)
		for slot := first; slot <= min(r.network.SlotAt(p.To), window.End); slot++ {
			call := r.network.Timed(slot, p.From, p.To)
			pauses = append(pauses, evidence.Pause{Slot: slot, At: call.At, Took: call.Took})
		}
	}
	return pauses
}
