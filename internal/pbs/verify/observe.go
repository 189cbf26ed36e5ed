package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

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

// follower is a collector that has more to look up once every collector has
// finished, and the chain and the deliveries are known.
type follower interface {
	follow(ctx context.Context)
}

// settler is a collector whose last look-ups need those of the followers.
type settler interface {
	settle(ctx context.Context)
}

// run is one observation.
type run struct {
	*Target
	*Plan
	*lasting
	bundle *evidence.Bundle

	beacon     *Service
	schedule   api.Schedule
	clock      api.Clock
	head       uint64
	chain      *chainReader
	relays     []*deliveries
	offers     []*offers
	collectors []collector
}

// lasting is the part of a run that a watch hands on from epoch to epoch.
type lasting struct {
	health *health
	// operator is nil without an operator's validators.
	operator *operator
	// These have an entry for each service that has needed one.
	registries map[*Service]*registry
	scrapes    map[*Service]*metrics
	logs       map[*Service]*sidecarLog
	signers    map[*Service]*signerKeys

	// probed is set once the services have answered for the first time.
	probed, notedEvents bool
}

func newLasting(target *Target, plan *Plan) *lasting {
	l := &lasting{
		health: newHealth(target, plan.Listener), registries: map[*Service]*registry{},
		scrapes: map[*Service]*metrics{}, logs: map[*Service]*sidecarLog{}, signers: map[*Service]*signerKeys{},
	}
	if len(plan.Validators) > 0 {
		l.operator = &operator{listed: plan.Validators}
	}
	for _, relay := range target.WithRole(evidence.RoleRelay) {
		if relay.API != nil && plan.RelayRate > 0 {
			relay.API.Limit(plan.RelayRate)
		}
	}
	return l
}

// kept gives a service's entry, which is the fresh one if it had none.
func kept[T any](entries map[*Service]*T, service *Service, fresh *T) *T {
	entries[service] = cmp.Or(entries[service], fresh)
	return entries[service]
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
	r := &run{Target: target, Plan: plan, lasting: newLasting(target, plan), bundle: bundle}
	err := r.observe(ctx)
	r.record(bundle)
	if ctx.Err() != nil {
		Abort(bundle, target, errors.New("interrupted"))
		return
	}
	r.health.record(ctx, bundle)
	if err != nil {
		Abort(bundle, target, r.explain(ctx, err))
	}
}

// explain names the service that was lost, and the cause.
func (r *run) explain(ctx context.Context, err error) error {
	if lost, ok := errors.AsType[*lostError](err); ok {
		return fmt.Errorf("%s does not answer: %s", lost.service.Name, r.health.cause(ctx, lost.service, lost.err))
	}
	return err
}

// record stores what each collector has. Logs and metrics are summed, so only
// here can it be seen that one of several added nothing.
func (r *run) record(bundle *evidence.Bundle) {
	for _, collector := range r.collectors {
		logged, counted := bundle.Log.Activity(), bundle.Metrics.Activity()
		collector.record(bundle)
		if log, ok := collector.(*sidecarLog); ok && bundle.Log.Activity() == logged {
			bundle.IdleSidecars = append(bundle.IdleSidecars, log.sidecar.Name)
		} else if scrapes, ok := collector.(*metrics); ok && bundle.Metrics.Activity() == counted {
			bundle.IdleSidecars = append(bundle.IdleSidecars, scrapes.sidecar.Name)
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
		if err := r.waitInTime(ctx); err != nil {
			return err
		}
	}
	return r.read(ctx)
}

// lastAwaited is the slot whose block ends the wait. A watch judges each slot only
// once, so it waits for the block that confirms the last one. In Gloas it takes one
// more to confirm the payload that holds the last payment.
func (r *run) lastAwaited() uint64 {
	switch end := r.bundle.Window.End; {
	case !r.bundle.Watched:
		return end
	case r.reachesGloas():
		return end + 2
	default:
		return end + 1
	}
}

func (r *run) reachesGloas() bool {
	return r.beacon != nil && r.bundle.Window.End >= r.schedule.GloasSlot()
}

// sparesRelays is true of the runs that are made for public relays. They send few requests while they wait.
func (r *run) sparesRelays() bool { return r.operator != nil || r.bundle.Watched }

// read gathers what the polls have not. A second call reads again what failed.
func (r *run) read(ctx context.Context) error {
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
			finishing.Go(func() { late.follow(ctx) })
		}
	}
	finishing.Wait()
	for _, collector := range r.collectors {
		if last, ok := collector.(settler); ok {
			finishing.Go(func() { last.settle(ctx) })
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
		return fmt.Errorf("the slots could not be read within %s (see --timeout)", readTime)
	}
	return nil
}

// prepare probes the services, places the window and sets up the collectors.
func (r *run) prepare(ctx context.Context) error {
	r.bundle.Window = r.Slots
	switch beacons := r.WithRole(evidence.RoleBeacon); {
	case len(beacons) > 0:
		r.beacon = beacons[0]
		if err := r.placeWindow(ctx); err != nil {
			return err
		}
	case r.operator != nil:
		return errors.New("--validators needs --beacon, to look up the validators and their proposal duties")
	case r.Slots != nil:
		r.head = r.Slots.End
	case len(r.WithRole(evidence.RoleRelay)) > 0:
		return errors.New("--relay needs --beacon or --slots, so that assay knows which slots to check")
	}
	if r.operator != nil {
		if err := r.findValidators(ctx); err != nil {
			return err
		}
	}
	if !r.probed {
		if err := r.health.preflight(ctx); err != nil {
			return err
		}
		r.probed = true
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
	r.schedule, r.clock = schedule, schedule.Clock
	if r.head, err = beacon.SlotOf(ctx, "head"); err != nil {
		return &lostError{r.beacon, err}
	}
	window := r.Window(r.clock, presentSlot(r.clock, r.head, time.Now()))
	r.bundle.Window, r.bundle.Chain = &window, &evidence.Chain{SlotsPerEpoch: r.clock.SlotsPerEpoch, Head: r.head}
	return cmp.Or(CheckWindow(window), schedule.CheckForks(window.Start, window.End))
}

func (r *run) addCollectors() {
	if r.beacon != nil {
		r.chain = &chainReader{
			beacon: api.Beacon{Endpoint: r.beacon.API}, span: r.bundle.Span(), clock: r.clock, listener: r.Listener,
			delivered: r.delivered, seen: map[uint64][]*api.Block{},
		}
		r.collectors = append(r.collectors, r.chain, &envelopes{run: r, read: map[*api.Block]evidence.Envelope{}})
	}
	if r.operator != nil {
		r.collectors = append(r.collectors, &duties{run: r})
	}
	r.addRelayCollectors()
	if r.Execution != nil {
		r.collectors = append(r.collectors, &payments{execution: api.Execution{Endpoint: r.Execution}, owed: r.owed, read: map[evidence.Delivery]evidence.Payment{}})
	}
	for _, service := range r.WithRole(evidence.RoleSidecar) {
		if service.Scrape != nil {
			scrapes := kept(r.scrapes, service, &metrics{sidecar: service})
			scrapes.begin(r)
			r.collectors = append(r.collectors, scrapes)
		}
		if service.Log != nil {
			log := kept(r.logs, service, &sidecarLog{sidecar: service})
			log.begin(r)
			r.collectors = append(r.collectors, log)
		}
	}
	if signers := r.WithRole(evidence.RoleSigner); len(signers) > 0 {
		signer := kept(r.signers, signers[0], &signerKeys{service: signers[0]})
		signer.run = r
		r.collectors = append(r.collectors, signer)
	}
	if r.Config != nil && r.Config.Features.APIKeyFile && r.Supervisor != nil {
		r.collectors = append(r.collectors, &apiKeys{relays: r.WithRole(evidence.RoleRelay), key: r.Config.APIKey})
	}
}

func (r *run) addRelayCollectors() {
	proposers := &proposerSample{chain: r.chain, given: r.Registrants, keys: map[uint64]evidence.Pubkey{}}
	for i, service := range r.WithRole(evidence.RoleRelay) {
		r.bundle.Relays = append(r.bundle.Relays, evidence.Relay{Name: service.Name})
		if r.beacon != nil && r.bundle.Span().Start >= r.schedule.GloasSlot() {
			continue
		}
		if service.API == nil {
			r.bundle.Relays[i].DeliveriesError = errStopped.Error()
			continue
		}
		source := relaySource{api.Relay{Endpoint: service.API}, i, r.bundle.Span()}
		delivered := &deliveries{relaySource: source, settled: source.span.Start, listed: map[evidence.Delivery]bool{}}
		if r.sparesRelays() {
			delivered.interval = sparingSlots
		}
		r.relays, r.collectors = append(r.relays, delivered), append(r.collectors, delivered)
		if r.operator != nil {
			r.offers = append(r.offers, &offers{relaySource: source, run: r, read: map[*api.Block]evidence.Offers{}})
			r.collectors = append(r.collectors, r.offers[len(r.offers)-1],
				&ownRegistrations{source, r, kept(r.registries, service, newRegistry(source.relay, r.Listener))})
			continue
		}
		r.collectors = append(r.collectors, newBuilderBlocks(source))
		if r.chain != nil {
			r.collectors = append(r.collectors, &sampledRegistrations{relaySource: source, proposers: proposers, registry: newRegistry(source.relay, r.Listener)})
		}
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
