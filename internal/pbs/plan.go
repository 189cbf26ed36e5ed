package pbs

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
	// Timeout bounds the wait for the window, and then the reading of it.
	Timeout time.Duration
	Rules   evidence.Rules

	Listener Listener
}

// Listener hears how a run is going, from several goroutines.
type Listener interface {
	// Waiting is called each time that the head moves, until the window ends.
	Waiting(window verdict.Window, head uint64, delivered int)
	// Read counts requests for slots and validators, of a total that grows.
	Read(done, planned int)
	// Grew gives the counters that a scrape found higher.
	Grew(sidecar string, samples []evidence.Sample)
	Note(text string)
}

// Window places the plan on a chain.
func (p *Plan) Window(clock api.Clock, head uint64) verdict.Window {
	switch {
	case p.Slots != nil:
		return *p.Slots
	case p.Epochs == 0:
		return verdict.Window{Start: head, End: head}
	}
	start := uint64(p.TargetEpoch) * clock.SlotsPerEpoch
	return verdict.Window{Start: start, End: start + uint64(p.Epochs)*clock.SlotsPerEpoch}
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
