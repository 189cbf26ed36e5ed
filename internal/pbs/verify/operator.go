package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// operator is the validators of --validators, as the beacon node knows them.
type operator struct {
	listed []evidence.Validator
	// validators has each of them once. It is nil until they have been looked up, at the head lookedUp.
	validators []evidence.Validator
	byIndex    map[uint64]*evidence.Validator
	lookedUp   uint64

	proposers dutyBook
}

// lookUp asks the beacon node about validators by their indices or keys.
func lookUp(ctx context.Context, beacon api.Beacon, ids []string) (all []api.Validator, err error) {
	var mu sync.Mutex
	err = askEach(ctx, slices.Collect(slices.Chunk(ids, api.MaxValidatorIDs)), func(ctx context.Context, some []string) error {
		found, err := beacon.ValidatorsByID(ctx, some...)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, found...)
		return err
	})
	return all, err
}

// findValidators looks the operator's validators up, and refuses a list that cannot be judged.
// A watch does so again as the chain moves on, since validators activate and exit.
func (r *run) findValidators(ctx context.Context) error {
	o, first := r.operator, r.operator.validators == nil
	if !first && r.head < o.lookedUp+r.clock.SlotsPerEpoch/2 {
		return nil
	}
	ids := make([]string, len(o.listed))
	for i := range o.listed {
		ids[i] = o.listed[i].ID()
	}
	found, err := lookUp(ctx, api.Beacon{Endpoint: r.beacon.API}, ids)
	if err != nil {
		return &lostError{r.beacon, err}
	}
	if err := o.update(found); err != nil {
		return err
	}
	if o.lookedUp = r.head; !first {
		return nil
	}
	if len(o.byIndex) == 0 {
		return fmt.Errorf("the beacon node knows none of the validators in --validators (the file lists %d): the node may be on another network", len(o.listed))
	}
	if r.RelayRate > 0 && !r.bundle.Watched && len(r.WithRole(evidence.RoleRelay)) > 0 {
		active := len(o.activeKeys())
		if takes := time.Duration(active/r.RelayRate) * time.Second; takes >= max(r.Timeout, minReadTime) {
			return fmt.Errorf("checking the registrations of %d validators at %d requests a second would take %s, which is longer than --timeout: raise --timeout or --relay-rate", active, r.RelayRate, takes)
		}
	}
	return nil
}

func (o *operator) update(found []api.Validator) error {
	byID := map[string]*api.Validator{}
	for i, validator := range found {
		byID[string(validator.Pubkey())], byID[strconv.FormatUint(validator.Index, 10)] = &found[i], &found[i]
	}
	// With this capacity, the pointers into it stay valid.
	validators, byIndex := make([]evidence.Validator, 0, len(o.listed)), map[uint64]*evidence.Validator{}
	for _, validator := range o.listed {
		known := byID[validator.ID()]
		if known == nil {
			validators = append(validators, validator)
			continue
		}
		if twin := byIndex[known.Index]; twin != nil {
			if !twin.Equal(validator.Preferences) {
				return fmt.Errorf("--validators lists validator %d twice, by its index and by its key, with different fee recipients or gas limits", known.Index)
			}
			continue
		}
		validator.Index, validator.Pubkey, validator.Status = new(known.Index), known.Pubkey(), known.Status
		validators = append(validators, validator)
		byIndex[known.Index] = &validators[len(validators)-1]
	}
	o.validators, o.byIndex = validators, byIndex
	return nil
}

func (o *operator) activeKeys() (keys []evidence.Pubkey) {
	for _, validator := range o.validators {
		if validator.CanPropose() {
			keys = append(keys, validator.Pubkey)
		}
	}
	return keys
}

// proposerOf is nil unless one of the operator's validators proposed the block. The operator may be nil.
func (o *operator) proposerOf(block *api.Block) *evidence.Validator {
	if o == nil || block.Proposer == nil || block.Slot == 0 {
		return nil
	}
	return o.byIndex[*block.Proposer]
}

// concerns says whether a block is to be judged: any block, or only an operator's.
func (r *run) concerns(block *api.Block) bool {
	return r.operator == nil || r.operator.proposerOf(block) != nil
}

// offers asks one relay for the bids that it received in the slots of the operator's blocks.
type offers struct {
	relaySource
	run  *run
	read map[*api.Block]evidence.Offers
}

func (*offers) poll(context.Context, uint64)   {}
func (*offers) finish(context.Context, uint64) {}

// follow asks for one slot at a time, as an answer can have thousands of rows, and stops at a failure.
func (o *offers) follow(ctx context.Context) {
	var err error
	earlier := o.read
	o.read = map[*api.Block]evidence.Offers{}
	for _, block := range o.run.chain.canonical() {
		if !o.run.concerns(block) || block.Bid() != nil {
			continue
		}
		found, asked := earlier[block]
		if !asked || found.Error != "" {
			if found = (evidence.Offers{Slot: block.Slot}); err == nil {
				found, err = o.relay.Offers(ctx, block)
			}
			found.Error = errorText(err)
		}
		o.read[block] = found
	}
}

// chosen lists the bids that became the operator's blocks.
func (o *offers) chosen() (bids []evidence.Delivery) {
	for _, found := range o.read {
		if found.Chosen != nil {
			bids = append(bids, *found.Chosen)
		}
	}
	return bids
}

func (o *offers) record(bundle *evidence.Bundle) {
	relay := &bundle.Relays[o.index]
	for _, found := range o.read {
		relay.Offers = append(relay.Offers, found)
	}
	slices.SortFunc(relay.Offers, func(a, b evidence.Offers) int { return cmp.Compare(a.Slot, b.Slot) })
}
