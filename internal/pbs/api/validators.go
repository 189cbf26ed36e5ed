package api

import (
	"context"
	"net/url"
	"strings"

	"assay/internal/pbs/evidence"
)

// MaxValidatorIDs is the most that the Beacon API takes in one GET.
const MaxValidatorIDs = 64

const validatorsPath = "/eth/v1/beacon/states/head/validators"

// Validator is an entry of the head state's registry.
type Validator struct {
	Index   uint64 `json:"index,string"`
	Status  string `json:"status"`
	Details struct {
		Pubkey string `json:"pubkey"`
	} `json:"validator"`
}

// Pubkey is the validator's key.
func (v *Validator) Pubkey() evidence.Pubkey {
	return evidence.Pubkey(strings.ToLower(v.Details.Pubkey))
}

// ValidatorsByID reads the validators with these indices or keys, and leaves out
// those that the node does not know.
func (b Beacon) ValidatorsByID(ctx context.Context, ids ...string) ([]Validator, error) {
	// With no id, the node would list every validator.
	if len(ids) == 0 {
		return nil, nil
	}
	return getData[[]Validator](ctx, b, request{path: validatorsPath, query: url.Values{"id": ids}})
}
