package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
)

// Duty is who proposes in a slot.
type Duty struct {
	Slot   uint64          `json:"slot,string"`
	Index  uint64          `json:"validator_index,string"`
	Pubkey evidence.Pubkey `json:"pubkey"`
}

// Proposers reads the duties of an epoch. Some nodes serve only the present one and the next.
func (b Beacon) Proposers(ctx context.Context, epoch uint64) ([]Duty, error) {
	duties, err := getData[[]Duty](ctx, b, request{path: "/eth/v1/validator/duties/proposer/" + decimal(epoch)})
	// The first version is deprecated, and the second is not yet on every node.
	if status, answered := errors.AsType[*StatusError](err); answered && (status.Code == http.StatusNotFound || status.Code == http.StatusGone) {
		if duties, newErr := getData[[]Duty](ctx, b, request{path: "/eth/v2/validator/duties/proposer/" + decimal(epoch)}); newErr == nil {
			return duties, nil
		}
	}
	return duties, err
}

// Proposer reads the duty of one slot.
func (b Beacon) Proposer(ctx context.Context, clock Clock, slot uint64) (Duty, error) {
	duties, err := b.Proposers(ctx, slot/clock.SlotsPerEpoch)
	if err != nil {
		return Duty{}, err
	}
	for _, duty := range duties {
		if duty.Slot == slot {
			duty.Pubkey = evidence.Pubkey(strings.ToLower(string(duty.Pubkey)))
			return duty, nil
		}
	}
	return Duty{}, fmt.Errorf("the beacon node names no proposer for slot %d", slot)
}

// Proposal is what a block for a slot must build on and hold: the data of a
// payload_attributes event.
type Proposal struct {
	Slot       uint64      `json:"proposal_slot,string"`
	ParentHash common.Hash `json:"parent_block_hash"`
	Attributes struct {
		Timestamp   uint64       `json:"timestamp,string"`
		PrevRandao  common.Hash  `json:"prev_randao"`
		Withdrawals []Withdrawal `json:"withdrawals"`
		// ParentRoot is nil before Deneb.
		ParentRoot *common.Hash `json:"parent_beacon_block_root,omitzero"`
	} `json:"payload_attributes"`
}

// Withdrawal converts to go-ethereum's.
type Withdrawal struct {
	Index     uint64         `json:"index,string"`
	Validator uint64         `json:"validator_index,string"`
	Address   common.Address `json:"address"`
	Amount    uint64         `json:"amount,string"`
}

// FollowProposals reports the node's payload attributes until the stream ends.
func (b Beacon) FollowProposals(ctx context.Context, report func(*Proposal)) error {
	type event struct {
		Data Proposal `json:"data"`
	}
	return follow(ctx, b, []string{"payload_attributes"}, func(_ string, e event) { report(&e.Data) })
}

// Publish hands the node a signed block, with the headers that describe it.
func (b Beacon) Publish(ctx context.Context, header http.Header, block []byte) error {
	validation := url.Values{"broadcast_validation": {"consensus_and_equivocation"}}
	return b.once(ctx, request{method: http.MethodPost, path: "/eth/v2/beacon/blocks", query: validation, header: header, body: block}, func(io.Reader) error { return nil })
}
