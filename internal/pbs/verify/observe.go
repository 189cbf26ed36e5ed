package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"golang.org/x/sync/errgroup"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// minReadTime lets a window that ended just in time still be read.
const minReadTime = time.Minute

// collector gathers one kind of evidence. Its methods are never concurrent, and
// poll may be cancelled at any point.
type collector interface {
	// poll gathers what there is so far, while the window runs.
	poll(ctx context.Context, head uint64)
	// finish gathers the rest.
	finish(ctx context.Context, head uint64)
	// record stores the evidence, however far the run got.
	record(bundle *evidence.Bundle)
}

// follower is a collector that also looks up what the relays delivered, once
// every collector has finished.
type follower interface {
	follow(ctx context.Context, delivered []evidence.Delivery)
}

// run is one observation.
type run struct {
	*Target
	*Plan
	bundle *evidence.Bundle

	beacon     *Service
	clock      api.Clock
	head       uint64
	health     *health
	chain      *chainReader
	relays     []*deliveries
	collectors []collector
}

// NewBundle starts the evidence of a run, with what is known before it.
func NewBundle(target *Target, rules evidence.Rules) *evidence.Bundle {
	bundle := &evidence.Bundle{Version: evidence.Version, Enclave: target.Enclave, Started: time.Now().UTC(), Rules: rules}
	if target.Config != nil {
		bundle.Config, bundle.Provenance = &target.Config.Features, &target.Config.Provenance
	}
	return bundle
}

// Abort records why a run has nothing to judge.
func Abort(bundle *evidence.Bundle, target *Target, err error) {
	bundle.Ending, bundle.Reason = evidence.Aborted, target.Redact(err.Error())
}

// Observe waits for the plan's window and fills the bundle. Whatever goes wrong
// is evidence too, and is in the bundle.
func Observe(ctx context.Context, target *Target, plan *Plan, bundle *evidence.Bundle) {
	r := &run{Target: target, Plan: plan, bundle: bundle, health: newHealth(target, plan.Listener)}
	err := r.observe(ctx)
	r.record()
	if ctx.Err() != nil {
		Abort(bundle, target, errors.New("interrupted"))
		return
	}
	r.health.record(ctx, bundle)
	if lost, ok := errors.AsType[*lostError](err); ok {
		err = fmt.Errorf("%s does not answer: %s", lost.service.Name, r.health.cause(ctx, lost.service, lost.err))
	}
	if err != nil {
		Abort(bundle, target, err)
	}
}

// record stores what each collector has. Logs and metrics are summed, so only
// here can it be seen that one of several added nothing.
func (r *run) record() {
	for _, collector := range r.collectors {
		logged, counted := r.bundle.Log.Activity(), r.bundle.Metrics.Activity()
		collector.record(r.bundle)
		if log, ok := collector.(*sidecarLog); ok && r.bundle.Log.Activity() == logged {
			r.bundle.IdleSidecars = append(r.bundle.IdleSidecars, log.sidecar.Name)
		} else if scrapes, ok := collector.(*metrics); ok && r.bundle.Metrics.Activity() == counted {
			r.bundle.IdleSidecars = append(r.bundle.IdleSidecars, scrapes.sidecar.Name)
		}
	}
}

// delivered is what all the relays have listed so far.
func (r *run) delivered() (all []evidence.Delivery) {
	for _, relay := range r.relays {
		all = append(all, relay.list()...)
	}
	return all
}

// lostError is a service without which nothing can be judged.
type lostError struct {
	service *Service
	err     error
}

func (e *lostError) Error() string { return e.err.Error() }

func (r *run) observe(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	r.bundle.Ending = evidence.Complete
	if r.bundle.Past = r.beacon == nil || r.head >= r.bundle.Window.End; !r.bundle.Past {
		if err := r.wait(ctx); err != nil {
			return err
		}
	}
	readTime := max(r.Timeout, minReadTime)
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	var finishing sync.WaitGroup
	for _, collector := range r.collectors {
		finishing.Go(func() { collector.finish(ctx, r.head) })
	}
	finishing.Go(func() { r.health.takeInventory(ctx) })
	finishing.Wait()
	for _, collector := range r.collectors {
		if late, ok := collector.(follower); ok {
			finishing.Go(func() { late.follow(ctx, r.delivered()) })
		}
	}
	finishing.Wait()
	// After the reading, so that a service that died during it is known.
	r.health.probeAll(ctx)
	if r.chain != nil {
		if _, err := r.chain.beacon.SlotOf(ctx, "head"); err != nil && ctx.Err() == nil {
			return &lostError{r.beacon, err}
		}
		if err := r.chain.unknownFork(); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the window could not be read within %s (see --timeout)", readTime)
	}
	return nil
}

// prepare probes the services, places the window and sets up the collectors.
func (r *run) prepare(ctx context.Context) error {
	r.bundle.Window = r.Slots
	if beacons := r.WithRole(evidence.RoleBeacon); len(beacons) > 0 {
		r.beacon = beacons[0]
		if err := r.placeWindow(ctx); err != nil {
			return err
		}
	} else if r.Slots != nil {
		r.head = r.Slots.End
	} else if len(r.WithRole(evidence.RoleRelay)) > 0 {
		return errors.New("relays are judged over a window: give --beacon or --slots")
	}
	if err := r.health.preflight(ctx); err != nil {
		return err
	}
	r.addCollectors()
	return nil
}

func (r *run) placeWindow(ctx context.Context) error {
	if r.beacon.API == nil {
		return &lostError{r.beacon, errStopped}
	}
	beacon := api.Beacon{Endpoint: r.beacon.API}
	schedule, err := beacon.Schedule(ctx)
	if err != nil {
		return &lostError{r.beacon, err}
	}
	r.clock = schedule.Clock
	if r.head, err = beacon.SlotOf(ctx, "head"); err != nil {
		return &lostError{r.beacon, err}
	}
	window := r.Window(r.clock, presentSlot(r.clock, r.head, time.Now()))
	r.bundle.Window, r.bundle.Chain = &window, &evidence.Chain{SlotsPerEpoch: r.clock.SlotsPerEpoch, Head: r.head}
	return cmp.Or(CheckWindow(window), schedule.CheckForks(window.Start, window.End))
}

func (r *run) addCollectors() {
	var validators *validatorSet
	if r.beacon != nil {
		beacon := api.Beacon{Endpoint: r.beacon.API}
		r.chain = &chainReader{beacon: beacon, span: r.bundle.Span(), clock: r.clock, listener: r.Listener, seen: map[uint64][]common.Hash{}}
		validators = &validatorSet{beacon: beacon, bundle: r.bundle}
		r.collectors = append(r.collectors, r.chain)
	}
	for i, service := range r.WithRole(evidence.RoleRelay) {
		r.bundle.Relays = append(r.bundle.Relays, evidence.Relay{Name: service.Name})
		if service.API == nil {
			r.bundle.Relays[i].DeliveriesError = errStopped.Error()
			continue
		}
		source := relaySource{api.Relay{Endpoint: service.API}, i, r.bundle.Span()}
		r.relays = append(r.relays, &deliveries{relaySource: source, settled: source.span.Start, listed: map[evidence.Delivery]bool{}})
		r.collectors = append(r.collectors, r.relays[len(r.relays)-1], newBuilderBlocks(source))
		if validators != nil {
			r.collectors = append(r.collectors, &registrations{relaySource: source, validators: validators, epoch: r.clock.SlotsPerEpoch, listener: r.Listener})
		}
	}
	if r.Execution != nil {
		r.collectors = append(r.collectors, &payments{execution: api.Execution{Endpoint: r.Execution}, delivered: r.delivered, read: map[evidence.Delivery]evidence.Payment{}})
	}
	for _, service := range r.WithRole(evidence.RoleSidecar) {
		if service.Scrape != nil {
			r.collectors = append(r.collectors, &metrics{run: r, sidecar: service})
		}
		if service.Log != nil {
			r.collectors = append(r.collectors, newSidecarLog(r, service))
		}
	}
	if signers := r.WithRole(evidence.RoleSigner); len(signers) > 0 {
		r.collectors = append(r.collectors, &signerKeys{service: signers[0], module: r.Module, validators: validators})
	}
	if r.Config != nil && r.Config.Features.APIKeyFile && r.Supervisor != nil {
		r.collectors = append(r.collectors, &apiKeys{relays: r.WithRole(evidence.RoleRelay), key: r.Config.APIKey})
	}
}

// askEach makes a request for each item, as many at once as a service is sent. The first error ends the others.
func askEach[T any](ctx context.Context, items []T, ask func(context.Context, T) error) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(api.Concurrency)
	for _, item := range items {
		requests.Go(func() error { return ask(ctx, item) })
	}
	return requests.Wait()
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
