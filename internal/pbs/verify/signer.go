package verify

import (
	"context"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
)

// signerKeys asks the signer once: three refused tokens would lock us out.
type signerKeys struct {
	service *Service
	module  commitboost.Module
	// validators is nil without a beacon node.
	validators *validatorSet
	answer     evidence.Signer
}

func (*signerKeys) poll(context.Context, uint64) {}

func (s *signerKeys) finish(ctx context.Context, _ uint64) {
	if s.service.API == nil {
		s.answer.Error = errStopped.Error()
		return
	}
	keys, err := commitboost.SignerKeys(ctx, s.service.API, s.module)
	loaded := map[evidence.Pubkey]bool{}
	for _, key := range keys {
		loaded[key] = true
	}
	s.answer = evidence.Signer{Keys: len(loaded), Error: errorText(err)}
	if s.validators != nil {
		for _, key := range s.validators.get(ctx) {
			if loaded[key] {
				s.answer.ActiveKeys++
			}
		}
	}
}

func (s *signerKeys) record(bundle *evidence.Bundle) { bundle.Signer = &s.answer }
