package verify

import (
	"context"
	"sync"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

const (
	// maxRegistrations bounds the requests to each relay. A larger set is sampled.
	maxRegistrations = 10_000
	// Registrations gate nothing, so they may hold a report up only this long:
	// after a live window, and for a past one. Those not asked about are left out.
	liveFinishTime = 400 * time.Millisecond
	pastFinishTime = 45 * time.Second
)

// validatorSet reads the active validators once, when another collector first
// needs them, and records how many there are.
type validatorSet struct {
	beacon api.Beacon
	bundle *evidence.Bundle

	mu   sync.Mutex
	keys []evidence.Pubkey
}

// get is empty if they cannot be read, and then asks again at its next call.
func (v *validatorSet) get(ctx context.Context) []evidence.Pubkey {
	v.mu.Lock()
	defer v.mu.Unlock()
	if last := v.bundle.Validators; last == nil || last.Error != "" {
		keys, err := v.beacon.Validators(ctx, "active_ongoing")
		v.keys, v.bundle.Validators = keys, &evidence.Validators{Active: len(keys), Error: errorText(err)}
	}
	return v.keys
}

type registration uint8

const (
	unasked registration = iota
	unregistered
	registered
)

// registrations asks one relay about each validator.
type registrations struct {
	relaySource
	validators *validatorSet
	epoch      uint64
	listener   Listener

	keys   []evidence.Pubkey
	states []registration
	// recheckAt is the slot from which validators will have registered anew.
	recheckAt uint64
	err       error
}

func (r *registrations) poll(ctx context.Context, head uint64) {
	if head < r.span.Start || !r.load(ctx) {
		return
	}
	if head >= r.recheckAt {
		r.recheckAt = head + r.epoch
		r.ask(ctx, unregistered)
	}
	r.ask(ctx, unasked)
}

func (r *registrations) finish(ctx context.Context, _ uint64) {
	if !r.load(ctx) {
		return
	}
	patient, cancel := context.WithTimeout(ctx, pastFinishTime)
	defer cancel()
	prompt, cancel := context.WithTimeout(ctx, liveFinishTime)
	defer cancel()
	live := r.recheckAt > 0
	// A small set takes one round trip, which is always worth the wait.
	if live && len(r.keys) > api.Concurrency {
		r.ask(prompt, unasked)
	} else {
		r.ask(patient, unasked)
	}
	if live {
		r.ask(prompt, unregistered)
	}
}

func (r *registrations) load(ctx context.Context) bool {
	if r.keys == nil {
		active := r.validators.get(ctx)
		size := min(len(active), maxRegistrations)
		for i := range size {
			r.keys = append(r.keys, active[i*len(active)/size])
		}
		r.states = make([]registration, size)
	}
	return r.keys != nil
}

// ask stops at the first failure: a relay that is down or throttles us for good
// would fail every other request as slowly.
func (r *registrations) ask(ctx context.Context, state registration) {
	var wanted []int
	for i := range r.states {
		if r.states[i] == state {
			wanted = append(wanted, i)
		}
	}
	r.listener.Read(0, len(wanted))
	err := askEach(ctx, wanted, func(ctx context.Context, i int) error {
		defer r.listener.Read(1, 0)
		if ctx.Err() != nil {
			return nil
		}
		found, err := r.relay.Registered(ctx, r.keys[i])
		if found {
			r.states[i] = registered
		} else if err == nil {
			r.states[i] = unregistered
		}
		return err
	})
	if state == unasked {
		r.err = err
	}
}

func (r *registrations) record(bundle *evidence.Bundle) {
	relay := &bundle.Relays[r.index]
	relay.RegistrationsError = errorText(r.err)
	for i, state := range r.states {
		switch state {
		case registered:
			relay.Registered++
		case unregistered:
			relay.Unregistered = append(relay.Unregistered, r.keys[i])
		}
	}
}
