package verify

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

const (
	// maxHeadPoll keeps the report prompt where the event stream fails.
	maxHeadPoll = 500 * time.Millisecond
	// stallSlots without a block, up to the window's end or across it, are a
	// chain that has stopped. One that misses a tenth of its slots by chance
	// does so once in a hundred million windows.
	stallSlots = 8
)

// wait follows the head to the window's end, while the collectors poll.
func (r *run) wait(ctx context.Context) error {
	window := *r.bundle.Window
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()

	newHead := make(chan struct{}, 1)
	background.Go(func() { r.followEvents(ctx, newHead) })
	r.health.watch(ctx, &background, r.clock.SlotTime, r.vitalRoles())
	prompt := r.startPolling(ctx, &background)

	ticks := time.Tick(min(r.clock.SlotTime/2, maxHeadPoll))
	moved, prompted := time.Now(), time.Time{}
	var beacon outage
	for {
		head, err := api.Beacon{Endpoint: r.beacon.API}.SlotOf(ctx, "head")
		if ctx.Err() != nil {
			return fmt.Errorf("the chain did not reach slot %d within %s: its head is at slot %d (see --timeout)", window.End, r.Timeout, r.head)
		}
		if dead := beacon.note(err, r.clock.SlotTime); dead && !r.bundle.Watched {
			return &lostError{r.beacon, err}
		} else if dead || err == nil {
			r.health.set(r.beacon, err)
		}
		if err == nil && head != r.head {
			r.head, moved, prompted = head, time.Now(), time.Time{}
		}
		if err == nil && r.over(moved) {
			return nil
		}
		if prompted.IsZero() {
			r.Listener.Waiting(window, r.head, r.deliveredSlots())
		}
		// Between heads too, as a relay lists a payload some time after serving it.
		if time.Since(prompted) >= r.clock.SlotTime/2 {
			prompted = time.Now()
			prompt(r.head)
		}
		select {
		case <-newHead:
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

// waitInTime is wait, within the plan's timeout.
func (r *run) waitInTime(ctx context.Context) error {
	end := r.bundle.Window.End
	if left := time.Until(r.clock.Start(end)); left > r.Timeout {
		r.Listener.Note(fmt.Sprintf("slot %d is %s away, but --timeout is %s, so the wait will probably time out", end, left.Round(time.Second), r.Timeout))
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	return r.wait(ctx)
}

// vitalRoles are probed during the wait, which ends if one of them has no service left.
// An operator's duties can be judged without a relay, and Gloas has no use for one.
func (r *run) vitalRoles() []evidence.Role {
	if r.sparesRelays() || r.reachesGloas() {
		return []evidence.Role{evidence.RoleSidecar, evidence.RoleSigner}
	}
	return []evidence.Role{evidence.RoleSidecar, evidence.RoleRelay, evidence.RoleSigner}
}

// over says whether there is no more to wait for, and records why.
func (r *run) over(headMoved time.Time) bool {
	end := r.bundle.Window.End
	// A watch waits for as long as it takes.
	if reached := r.head >= r.lastAwaited(); reached || r.bundle.Watched {
		return reached
	}
	if role, extinct := r.health.extinctRole(r.vitalRoles()); extinct {
		r.bundle.Ending = evidence.CutShort
		r.bundle.Reason = fmt.Sprintf("assay stopped at slot %d instead of waiting for slot %d, because every %s was dead", r.head, end, role)
		return true
	}
	// The slot after the window is given its time: its block would end the wait.
	if time.Now().After(r.clock.Start(end+2)) && time.Since(headMoved) > stallSlots*r.clock.SlotTime {
		r.bundle.Ending = evidence.Stalled
		r.bundle.Reason = fmt.Sprintf("the chain stopped at slot %d, and never reached slot %d", r.head, end)
		return true
	}
	return false
}

// startPolling gives each collector a goroutine, so that a slow source holds up
// no other. One that is busy skips to the latest prompt.
func (r *run) startPolling(ctx context.Context, background *sync.WaitGroup) (prompt func(head uint64)) {
	var latest atomic.Uint64
	prompts := make([]chan struct{}, len(r.collectors))
	for i, collector := range r.collectors {
		prompts[i] = make(chan struct{}, 1)
		background.Go(func() {
			for {
				select {
				case <-prompts[i]:
					collector.poll(ctx, latest.Load())
				case <-ctx.Done():
					return
				}
			}
		})
	}
	return func(head uint64) {
		latest.Store(head)
		for _, prompt := range prompts {
			wait.Signal(prompt)
		}
	}
}

// followEvents reconnects until the wait ends. Without events we still poll, and
// may only overlook a block that is orphaned between two polls.
func (r *run) followEvents(ctx context.Context, newHead chan<- struct{}) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { // It ends only with ctx.
		err := api.Beacon{Endpoint: r.beacon.API}.Follow(ctx, func(event api.Event) {
			if event.IsHead {
				wait.Signal(newHead)
			} else {
				r.chain.readByRoot(ctx, event.Slot, event.Root)
			}
		})
		if !r.notedEvents && ctx.Err() == nil {
			r.notedEvents = true
			r.Listener.Note(fmt.Sprintf("%s: its event stream cannot be read, so assay polls for new blocks instead: %v", r.beacon.Name, err))
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(r.clock.SlotTime)), backoff.WithMaxElapsedTime(0))
}

func (r *run) deliveredSlots() int {
	slots := map[uint64]bool{}
	for _, delivery := range r.delivered() {
		slots[delivery.Slot] = true
	}
	return len(slots)
}
