package relay

import (
	"context"
	"net/http"
	"sync"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	"github.com/attestantio/go-eth2-client/spec/phase0"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// maxClockLead is how far ahead of ours a validator's clock may be.
const maxClockLead = 10 * time.Second

// knownValidators are those that are active or will be.
type knownValidators struct {
	mu     sync.Mutex
	keys   map[evidence.Pubkey]bool
	readAt time.Time
}

// knows reads the set again for a stranger, at most once a slot.
func (r *Relay) knows(ctx context.Context, key phase0.BLSPubKey) (bool, error) {
	known, text := &r.known, builderapi.Pubkey(key)
	known.mu.Lock()
	defer known.mu.Unlock()
	if !known.keys[text] && time.Since(known.readAt) > r.network.SlotTime {
		keys, err := r.Beacon.Validators(ctx, "pending_initialized", "pending_queued", "active_ongoing", "active_exiting")
		if err != nil {
			return false, err
		}
		known.keys, known.readAt = make(map[evidence.Pubkey]bool, len(keys)), time.Now()
		for _, key := range keys {
			known.keys[key] = true
		}
	}
	return known.keys[text], nil
}

func (r *Relay) registrationOf(key phase0.BLSPubKey) *apiv1.SignedValidatorRegistration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.registrations[key]
}

func (r *Relay) register(_ http.ResponseWriter, request *http.Request) error {
	if err := r.brokenAt(r.network.SlotAt(time.Now()), evidence.RegisterEndpoint); err != nil {
		return err
	}
	encoding, data, err := readBody(request)
	if err != nil {
		return err
	}
	batch, err := builderapi.Registrations(encoding, data)
	if err != nil {
		return badRequest("failed to decode the registrations: %v", err)
	}
	for _, registration := range batch {
		if err := r.admit(request.Context(), registration.Message); err != nil {
			return err
		}
	}
	for _, registration := range batch {
		if err := r.store(registration); err != nil {
			return err
		}
	}
	return nil
}

// admit takes a time before genesis, as the builder spec does and mev-boost-relay
// does not: Lodestar signs one registration as it starts, and sends that ever after.
func (r *Relay) admit(ctx context.Context, message *apiv1.ValidatorRegistration) error {
	if time.Until(message.Timestamp) > maxClockLead {
		return badRequest("timestamp too far in the future")
	}
	known, err := r.knows(ctx, message.Pubkey)
	if err == nil && !known {
		return badRequest("not a known validator: %s", message.Pubkey)
	}
	return err
}

// store passes over a registration that is no news, without a look at its signature.
func (r *Relay) store(registration *apiv1.SignedValidatorRegistration) error {
	message := registration.Message
	isNews := func(old *apiv1.SignedValidatorRegistration) bool {
		return old == nil || (message.Timestamp.After(old.Message.Timestamp) && (message.FeeRecipient != old.Message.FeeRecipient || message.GasLimit != old.Message.GasLimit))
	}
	if !isNews(r.registrationOf(message.Pubkey)) {
		return nil
	}
	root, err := message.HashTreeRoot()
	if err != nil || !builderapi.Verify(message.Pubkey, registration.Signature, root, r.network.BuilderDomain()) {
		return badRequest("failed to verify validator signature for %s", message.Pubkey)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if isNews(r.registrations[message.Pubkey]) {
		r.registrations[message.Pubkey] = registration
	}
	return nil
}
