package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify/checks"
	"assay/internal/verdict"
	"assay/internal/wait"
)

// Watcher hears the results of a watch.
type Watcher interface {
	// Judged is called for each epoch, in order.
	Judged(epoch uint64, bundle *evidence.Bundle, report *verdict.Report)
	// Answers says whether a service is up. It is called from several goroutines.
	Answers(service string, up bool)
}

// watch is a run for each epoch.
type watch struct {
	target  *Target
	plan    *Plan
	lasting *lasting
	clock   api.Clock
	// started is set once an epoch has been set up. Until then, a source that does not answer may be a wrong address.
	started bool
	// troubled is set if a source was still away when the last epoch was judged.
	troubled bool
}

// Watch judges epoch after epoch until ctx ends. It starts at the plan's target
// epoch if the user chose one, and otherwise at the latest complete epoch.
func Watch(ctx context.Context, target *Target, plan *Plan, watcher Watcher) error {
	beacons := target.WithRole(evidence.RoleBeacon)
	if len(beacons) == 0 {
		return errors.New("--watch needs --beacon")
	}
	beacon := api.Beacon{Endpoint: beacons[0].API}
	schedule, err := beacon.Schedule(ctx)
	var head uint64
	if err == nil {
		head, err = beacon.SlotOf(ctx, "head")
	}
	if err != nil {
		return fmt.Errorf("%s does not answer: %w", beacons[0].Name, err)
	}
	w := &watch{target: target, plan: plan, lasting: newLasting(target, plan), clock: schedule.Clock}
	w.lasting.health.changed = func(service *Service, up bool) { watcher.Answers(service.Name, up) }
	epoch := uint64(plan.TargetEpoch)
	if plan.OrLatest {
		epoch = max(presentSlot(w.clock, head, time.Now())/w.clock.SlotsPerEpoch, 1) - 1
	}
	plan.Listener.Note(fmt.Sprintf("watching from epoch %d; the chain is in epoch %d", epoch, head/w.clock.SlotsPerEpoch))

	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer stop()
	operator := w.lasting.operator
	if operator != nil {
		background.Go(func() { w.keepDuties(ctx, beacon) })
	}
	for ; ; epoch++ {
		bundle, report, err := w.judge(ctx, epoch)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return errors.New(target.Redact(err.Error()))
		}
		if watcher.Judged(epoch, bundle, report); operator != nil {
			operator.proposers.forgetBefore(epoch + 1)
		}
	}
}

// keepDuties reads each epoch's duties while it runs, however far behind the judging is.
func (w *watch) keepDuties(ctx context.Context, beacon api.Beacon) {
	for w.awaitSlot(ctx) {
		_, _ = w.lasting.operator.proposers.get(ctx, beacon, w.clock.SlotAt(time.Now())/w.clock.SlotsPerEpoch, nil) // The epoch's run meets any error that lasts.
	}
}

// awaitSlot lets a slot pass, and is false once ctx has ended.
func (w *watch) awaitSlot(ctx context.Context) bool {
	return wait.For(ctx, w.clock.SlotTime)
}

// prepare waits for the beacon node, unless this is the first epoch.
func (w *watch) prepare(ctx context.Context, epoch uint64) (*run, error) {
	plan := *w.plan
	plan.Slots = &verdict.Window{Start: epoch * w.clock.SlotsPerEpoch, End: (epoch+1)*w.clock.SlotsPerEpoch - 1}
	r := &run{Target: w.target, Plan: &plan, lasting: w.lasting, bundle: NewBundle(w.target, plan.Rules)}
	r.bundle.Watched, r.bundle.Ending = true, evidence.Complete
	for {
		err := r.prepare(ctx)
		if _, lost := errors.AsType[*lostError](err); !lost || !w.started || ctx.Err() != nil {
			w.started, r.bundle.Past = true, r.head >= r.lastAwaited()
			return r, r.explain(ctx, err)
		}
		r.health.set(r.beacon, err)
		w.awaitSlot(ctx)
	}
}

// judge reads an epoch again each slot while a source is away. It waits for the beacon
// node for as long as it takes. It gives any other source a quarter of an epoch, and
// no time if the epoch before had to do without one too, so that it never falls behind.
func (w *watch) judge(ctx context.Context, epoch uint64) (*evidence.Bundle, *verdict.Report, error) {
	r, err := w.prepare(ctx, epoch)
	if err != nil {
		return nil, nil, err
	}
	var deadline time.Time
	for waits, notedSyncing := !r.bundle.Past, false; ctx.Err() == nil; waits = w.awaitSlot(ctx) {
		if waits && r.wait(ctx) != nil {
			continue
		}
		readable, err := r.readEpoch(ctx)
		if err != nil {
			return nil, nil, err
		}
		if !readable {
			if r.chain.status.Syncing && !notedSyncing {
				notedSyncing = true
				r.Listener.Note(fmt.Sprintf("%s is syncing: epoch %d will be checked once the node has caught up", r.beacon.Name, epoch))
			}
			continue
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(w.clock.SlotTime * time.Duration(w.clock.SlotsPerEpoch) / 4)
		}
		bundle := *r.bundle
		bundle.Relays = slices.Clone(bundle.Relays)
		r.record(&bundle)
		r.health.record(ctx, &bundle)
		report, err := checks.Judge(&bundle)
		if err != nil {
			return nil, nil, err
		}
		troubled := len(report.Errors) > 0 || len(bundle.Deaths) > 0 || len(bundle.Chain.ExecutionFaults()) > 0 ||
			slices.ContainsFunc(report.Checks, func(check verdict.Check) bool { return check.Unread })
		if !troubled || w.troubled || time.Now().After(deadline) {
			w.troubled = troubled
			report.Conclude()
			return &bundle, report, nil
		}
	}
	return nil, nil, ctx.Err()
}

// readEpoch says whether the beacon node had the whole epoch, from the start of the reading to its end.
func (r *run) readEpoch(ctx context.Context) (readable bool, _ error) {
	err := r.read(ctx)
	if _, final := errors.AsType[*api.UnknownForkError](err); final || ctx.Err() != nil {
		return false, err
	}
	// A node that has restarted may go back to its finalized checkpoint.
	var head uint64
	if err == nil {
		head, err = r.chain.beacon.SlotOf(ctx, "head")
	}
	r.health.set(r.beacon, err)
	return err == nil && head >= r.lastAwaited() && !r.chain.status.Syncing, nil
}
