package verify

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"assay/internal/each"
	"assay/internal/pbs/api"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
)

// maxListed is the size of the largest chain whose validators are all listed.
const maxListed = 4096

// signerKeys compares the signer's keys with the validators that it should sign for.
type signerKeys struct {
	run     *run
	service *Service
	answer  evidence.Signer
	// expected is nil without a beacon node.
	expected *evidence.Validators
	// A refused token is not tried again: three of them would lock this host out.
	refused bool
}

func (*signerKeys) poll(context.Context, uint64) {}

func (s *signerKeys) finish(ctx context.Context, _ uint64) {
	if s.service.API == nil {
		s.answer.Error = errStopped.Error()
	}
	if s.service.API == nil || s.refused {
		return
	}
	keys, err := commitboost.SignerKeys(ctx, s.service.API, s.run.Module)
	status, answered := errors.AsType[*api.StatusError](err)
	s.refused = answered && status.Code == http.StatusUnauthorized
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	if s.answer = (evidence.Signer{Keys: len(keys), Error: errorText(err)}); s.run.chain == nil {
		return
	}
	active, scope, err := s.activeKeys(ctx, keys)
	s.expected = &evidence.Validators{Scope: scope, Active: len(active), Error: errorText(err)}
	for _, key := range active {
		if _, held := slices.BinarySearch(keys, key); held {
			s.answer.ActiveKeys++
		}
	}
}

// activeKeys are the operator's, or else a devnet's. On a larger chain, they are
// those of the held keys that belong to active validators.
func (s *signerKeys) activeKeys(ctx context.Context, held []evidence.Pubkey) (keys []evidence.Pubkey, _ evidence.Scope, _ error) {
	if s.run.operator != nil {
		return s.run.operator.activeKeys(), evidence.OperatorsOnly, nil
	}
	beacon := s.run.chain.beacon
	found, err := beacon.ValidatorsByID(ctx, strconv.Itoa(maxListed))
	if err != nil {
		return nil, evidence.WholeChain, err
	}
	if !slices.ContainsFunc(found, func(v api.Validator) bool { return v.Index == maxListed }) {
		keys, err = beacon.Validators(ctx, "active_ongoing")
		return keys, evidence.WholeChain, err
	}
	ids := each.Map(held, func(key evidence.Pubkey) string { return string(key) })
	if found, err = lookUp(ctx, beacon, ids); err != nil {
		return nil, evidence.SignersOnly, err
	}
	for _, validator := range found {
		if (&evidence.Validator{Status: validator.Status}).CanPropose() {
			keys = append(keys, validator.Pubkey())
		}
	}
	return keys, evidence.SignersOnly, nil
}

func (s *signerKeys) record(bundle *evidence.Bundle) {
	bundle.Signer, bundle.Validators = new(s.answer), s.expected
}
