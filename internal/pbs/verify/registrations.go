package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

const (
	// maxSampled is how many of the window's proposers each relay is asked about.
	maxSampled = 100
	// A sample gates nothing, so it may hold a report up only this long: to ask again
	// about the unregistered after a live window, and to ask about the others.
	recheckTime = 400 * time.Millisecond
	sampleTime  = 45 * time.Second
	// maxPerEpoch is how many registrations a watch asks a relay about in one epoch.
	maxPerEpoch = 256
)

// registry is what one relay has said about registrations.
type registry struct {
	relay    api.Relay
	listener Listener
	err      error

	mu      sync.Mutex
	answers map[evidence.Pubkey]answer
}

type answer struct {
	// registration is nil if the relay has none.
	registration *evidence.Registration
	// head is where the chain was when we asked.
	head uint64
}

func newRegistry(relay api.Relay, listener Listener) *registry {
	return &registry{relay: relay, listener: listener, answers: map[evidence.Pubkey]answer{}}
}

// ask stops at the first failure: a relay that is down or throttles us for good
// would fail every other request as slowly.
func (r *registry) ask(ctx context.Context, keys []evidence.Pubkey, head uint64) error {
	r.listener.Read(0, len(keys))
	return askEach(ctx, keys, func(ctx context.Context, key evidence.Pubkey) error {
		defer r.listener.Read(1, 0)
		registration, err := r.relay.Registration(ctx, key)
		if err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.answers[key] = answer{registration, head}
		}
		return err
	})
}

func (r *registry) unasked(keys []evidence.Pubkey) []evidence.Pubkey {
	return slices.DeleteFunc(slices.Clone(keys), func(key evidence.Pubkey) bool {
		_, asked := r.answers[key]
		return asked
	})
}

// askedBefore lists the keys whose answers are from before a slot, oldest first.
func (r *registry) askedBefore(keys []evidence.Pubkey, slot uint64) []evidence.Pubkey {
	old := slices.DeleteFunc(slices.Clone(keys), func(key evidence.Pubkey) bool {
		answer, asked := r.answers[key]
		return !asked || answer.head >= slot
	})
	slices.SortStableFunc(old, func(a, b evidence.Pubkey) int { return cmp.Compare(r.answers[a].head, r.answers[b].head) })
	return old
}

// record counts the answers about these keys, and gives the registrations among them.
func (r *registry) record(relay *evidence.Relay, keys []evidence.Pubkey) (registrations []evidence.Registration) {
	for _, key := range keys {
		if answer, asked := r.answers[key]; answer.registration != nil {
			registrations = append(registrations, *answer.registration)
		} else if asked {
			relay.Unregistered = append(relay.Unregistered, key)
		}
	}
	relay.Registered, relay.RegistrationsError = len(registrations), errorText(r.err)
	return registrations
}

// ownRegistrations asks one relay about an operator's validators, once the window is over.
type ownRegistrations struct {
	relaySource
	run      *run
	registry *registry
}

func (*ownRegistrations) poll(context.Context, uint64) {}

func (o *ownRegistrations) finish(ctx context.Context, head uint64) {
	keys, clock := o.run.operator.activeKeys(), o.run.clock
	wanted := o.registry.unasked(keys)
	// A watch takes the validators in turn. While it catches up, its answers stay fresh.
	if o.run.bundle.Watched {
		wanted = append(wanted, o.registry.askedBefore(keys, head-min(head, clock.SlotsPerEpoch/2))...)
		most := maxPerEpoch
		if rate := o.run.RelayRate; rate > 0 {
			halfEpoch := clock.SlotTime.Seconds() * float64(clock.SlotsPerEpoch) / 2
			most = min(most, max(int(halfEpoch*float64(rate)), 1))
		}
		wanted = wanted[:min(len(wanted), most)]
	}
	o.registry.err = o.registry.ask(ctx, wanted, head)
}

func (o *ownRegistrations) record(bundle *evidence.Bundle) {
	relay := &bundle.Relays[o.index]
	relay.Registrations = o.registry.record(relay, o.run.operator.activeKeys())
}

// proposerSample finds the keys of the window's first proposers, for all the relays.
type proposerSample struct {
	chain *chainReader
	// given, if set, takes the sample's place.
	given []evidence.Pubkey

	mu sync.Mutex
	// keys are by validator index. One that is empty has not been looked up yet.
	keys map[uint64]evidence.Pubkey
	err  error
}

// update adds the proposers of the blocks seen so far.
func (p *proposerSample) update(ctx context.Context) {
	if p.given != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.keys) < maxSampled {
		for _, block := range p.chain.seenBlocks() {
			// Nobody proposed the genesis block, and Gloas has no registrations.
			if block.Proposer != nil && block.Slot > 0 && block.Bid() == nil && len(p.keys) < maxSampled && p.keys[*block.Proposer] == "" {
				p.keys[*block.Proposer] = ""
			}
		}
	}
	var ids []string
	for index, key := range p.keys {
		if key == "" {
			ids = append(ids, strconv.FormatUint(index, 10))
		}
	}
	var found []api.Validator
	found, p.err = lookUp(ctx, p.chain.beacon, ids)
	for _, validator := range found {
		if _, sampled := p.keys[validator.Index]; sampled {
			p.keys[validator.Index] = validator.Pubkey()
		}
	}
}

func (p *proposerSample) list() []evidence.Pubkey {
	if p.given != nil {
		return p.given
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Values(p.keys)), func(key evidence.Pubkey) bool { return key == "" })
}

// sampledRegistrations asks one relay about the sample, as the blocks come.
type sampledRegistrations struct {
	relaySource
	proposers *proposerSample
	registry  *registry
	live      bool
}

func (s *sampledRegistrations) poll(ctx context.Context, head uint64) {
	if s.live = head >= s.span.Start; s.live {
		s.askNew(ctx, head)
	}
}

func (s *sampledRegistrations) askNew(ctx context.Context, head uint64) {
	s.proposers.update(ctx)
	s.registry.err = s.registry.ask(ctx, s.registry.unasked(s.proposers.list()), head)
}

// finish leaves the rest to follow, which has every block.
func (*sampledRegistrations) finish(context.Context, uint64) {}

func (s *sampledRegistrations) follow(ctx context.Context) {
	head := s.proposers.chain.status.Head
	ctx, cancel := context.WithTimeout(ctx, sampleTime)
	defer cancel()
	if s.askNew(ctx, head); !s.live {
		return
	}
	// Validators register again each epoch, so these may have done so since.
	unregistered := slices.DeleteFunc(s.registry.askedBefore(s.proposers.list(), head), func(key evidence.Pubkey) bool {
		return s.registry.answers[key].registration != nil
	})
	ctx, cancel = context.WithTimeout(ctx, recheckTime)
	defer cancel()
	_ = s.registry.ask(ctx, unregistered, head) // The earlier answers stand.
}

func (s *sampledRegistrations) record(bundle *evidence.Bundle) {
	keys := s.proposers.list()
	s.registry.record(&bundle.Relays[s.index], keys)
	if bundle.Proposers = (&evidence.Validators{Active: len(keys)}); len(keys) == 0 {
		bundle.Proposers.Error = errorText(s.proposers.err)
	}
}
