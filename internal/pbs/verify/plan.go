package verify

import (
	"errors"
	"fmt"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// MaxWindow is five weeks of mainnet. Each slot costs a request and a record.
const MaxWindow = 250_000

// Plan is what to observe, and who to tell meanwhile.
type Plan struct {
	// Slots, if set, is the window. Otherwise it is Epochs epochs from
	// TargetEpoch, or with no epochs the slot of the head.
	Slots               *verdict.Window
	TargetEpoch, Epochs uint32
	// OrLatest moves a window that the chain has left behind to the latest
	// complete epochs. It is for a TargetEpoch that the user did not choose.
	OrLatest bool
	// Timeout bounds the wait for the window, and then the reading of it.
	Timeout time.Duration
	Rules   evidence.Rules
	// Validators, if there are any, are an operator's. The checks are then about them.
	Validators []evidence.Validator
	// Registrants, if set, are asked about in place of a sample of the proposers. A rig knows all its validators.
	Registrants []evidence.Pubkey
	// RelayRate is the most requests a second to each relay. Zero is no limit.
	RelayRate int

	Listener Listener
}

// Listener hears how a run is going, from several goroutines.
type Listener interface {
	// Waiting is called each time that the head moves, until the window ends.
	Waiting(window verdict.Window, head uint64, delivered int)
	// Read adds to the counts of requests whose number grows with the window or the network.
	Read(done, planned int)
	// Grew gives the counters that a scrape found higher.
	Grew(sidecar string, samples []evidence.Sample)
	Note(text string)
}

// Window places the plan on a chain that is at the given slot.
func (p *Plan) Window(clock api.Clock, present uint64) verdict.Window {
	switch {
	case p.Slots != nil:
		return *p.Slots
	case p.Epochs == 0:
		return verdict.Window{Start: present, End: present}
	}
	end := uint64(p.TargetEpoch) + uint64(p.Epochs)
	if p.OrLatest {
		end = max(end, present/clock.SlotsPerEpoch)
	}
	return verdict.Window{Start: (end - uint64(p.Epochs)) * clock.SlotsPerEpoch, End: end * clock.SlotsPerEpoch}
}

// presentSlot is the head's, unless that is over two epochs old. The last good
// epochs of a chain that has stopped must not pass for the latest.
func presentSlot(clock api.Clock, head uint64, now time.Time) uint64 {
	if slot := clock.SlotAt(now); slot > head+2*clock.SlotsPerEpoch {
		return slot
	}
	return head
}

// CheckWindow refuses a window that cannot be observed.
func CheckWindow(window verdict.Window) error {
	if window.Start > window.End {
		return errors.New("the window ends before it starts")
	}
	if window.End-window.Start > MaxWindow {
		return fmt.Errorf("the window is longer than the limit of %d slots", MaxWindow)
	}
	return nil
}
