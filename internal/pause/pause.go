// Package pause finds the times in which this process did not get to run, as on
// a busy machine or after Ctrl-Z, from how late a timer wakes it. A deadline that
// passes in such a time is not the fault of the program under test.
package pause

import (
	"context"
	"slices"
	"sync"
	"time"

	"assay/internal/wait"
)

// Jitter is more than an idle machine delays a timer by.
const Jitter = 20 * time.Millisecond

// Pause lasts from when the timer was due until the process ran again.
type Pause struct{ From, To time.Time }

// Detector keeps the pauses since it was started.
type Detector struct {
	interval, shortest time.Duration

	mu    sync.Mutex
	due   time.Time
	found []Pause
}

// Watch sets a timer again and again until the context ends, and takes a delay of
// at least shortest for a pause. The detector must not be read after that end.
func Watch(ctx context.Context, interval, shortest time.Duration) *Detector {
	d := &Detector{interval: interval, shortest: shortest, due: time.Now().Add(interval)}
	go func() {
		for wait.For(ctx, interval) {
			d.Pauses()
		}
	}()
	return d
}

// Pauses includes one that has only just ended, and that the timer has yet to wake from.
func (d *Detector) Pauses() []Pause {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	if now.Sub(d.due) >= d.shortest {
		d.found = append(d.found, Pause{d.due, now})
	}
	d.due = now.Add(d.interval)
	return slices.Clip(d.found)
}

// Count is the number of pauses so far.
func (d *Detector) Count() int { return len(d.Pauses()) }

// Total is the length of all pauses so far.
func (d *Detector) Total() (total time.Duration) {
	for _, p := range d.Pauses() {
		total += p.To.Sub(p.From)
	}
	return total
}
