package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
)

const (
	deliveredPath = "/relay/v1/data/bidtraces/proposer_payload_delivered"
	receivedPath  = "/relay/v1/data/bidtraces/builder_blocks_received"
	// pageSize is the most that helix and mev-boost-relay allow.
	pageSize = 200
	// minPageSize holds two payloads of one slot, and shows that there is no third.
	minPageSize = 3
)

// Relay is a relay's Data API.
type Relay struct{ *Endpoint }

// Probe is Endpoint.Probe for the Data API, which may be a service of its own.
func (r Relay) Probe(ctx context.Context) error {
	return r.probe(ctx, request{path: deliveredPath, query: url.Values{"limit": {"1"}}})
}

type trace struct {
	Slot      uint64      `json:"slot,string"`
	BlockHash common.Hash `json:"block_hash"`
	Value     uint256.Int `json:"value"`
	// ParentHash is needed only to compare bids.
	ParentHash common.Hash `json:"parent_hash,omitzero"`
	// Recipient is needed only to check the payment.
	Recipient *common.Address `json:"proposer_fee_recipient,omitzero"`
}

func (t *trace) delivery() evidence.Delivery {
	delivery := evidence.Delivery{Slot: t.Slot, BlockHash: t.BlockHash, Value: t.Value}
	if t.Recipient != nil {
		return delivery.OwedTo(*t.Recipient)
	}
	return delivery
}

// Deliveries reports every payload from slot first up to the cursor, page by
// page, so that a relay that dies takes no page with it. It may report one twice.
func (r Relay) Deliveries(ctx context.Context, first, cursor uint64, report func(evidence.Delivery)) error {
	// Two more than the slots, so that one page can show where the range ends.
	limit := min(cursor-first+minPageSize, pageSize)
	// Slot 0 has no payload, and mev-boost-relay takes a cursor of 0 for none.
	for cursor >= max(first, 1) {
		page, err := getJSON[[]trace](ctx, r.Endpoint, request{path: deliveredPath, query: url.Values{"cursor": {decimal(cursor)}, "limit": {decimal(limit)}}})
		if mayRefuseLimit(err) && limit > minPageSize {
			limit = max(limit/2, minPageSize)
			continue
		}
		// A short page is not the last: helix drops duplicates after its limit.
		if err != nil || len(page) == 0 {
			return err
		}
		lowest := page[0].Slot
		for _, trace := range page {
			if trace.BlockHash == (common.Hash{}) {
				return fmt.Errorf("%w: a payload's block_hash is zero", errUnreadable)
			}
			lowest = min(lowest, trace.Slot)
			report(trace.delivery())
		}
		switch {
		case lowest > cursor:
			return errors.New("the relay ignores the cursor parameter of proposer_payload_delivered, so its older payloads cannot be read")
		case lowest == cursor:
			cursor--
		default:
			// The page may have ended between two payloads of its lowest slot.
			cursor = lowest
		}
	}
	return nil
}

// mayRefuseLimit says whether a smaller page is worth a try. Relays have their
// own caps, and each refuses a larger page with a status and words of its own.
func mayRefuseLimit(err error) bool {
	if status, answered := errors.AsType[*StatusError](err); answered {
		return status.Code != http.StatusTooManyRequests && status.Code < http.StatusBadGateway
	}
	return errors.Is(err, errUnreadable)
}

// BuilderBlocks counts the blocks that builders submitted for a slot.
func (r Relay) BuilderBlocks(ctx context.Context, slot uint64) (int, error) {
	blocks, err := getJSON[[]struct{}](ctx, r.Endpoint, request{path: receivedPath, query: url.Values{"slot": {decimal(slot)}}})
	return len(blocks), err
}

// Offers sums up the bids that builders submitted for the slot of a block.
func (r Relay) Offers(ctx context.Context, block *Block) (evidence.Offers, error) {
	offers, payload := evidence.Offers{Slot: block.Slot}, block.Payload()
	bids, err := getJSON[[]trace](ctx, r.Endpoint, request{path: receivedPath, query: url.Values{"slot": {decimal(block.Slot)}}})
	if err != nil {
		return offers, err
	}
	for _, bid := range bids {
		// The proposer could not have taken a bid that builds on another block.
		if unknown := (common.Hash{}); bid.Slot != block.Slot || (bid.ParentHash != payload.ParentHash && bid.ParentHash != unknown && payload.ParentHash != unknown) {
			continue
		}
		if offers.Best == nil || offers.Best.Lt(&bid.Value) {
			offers.Best = bid.Value.Clone()
		}
		if bid.BlockHash == payload.BlockHash && (offers.Chosen == nil || bid.Value.Lt(&offers.Chosen.Value)) {
			offers.Chosen = new(bid.delivery())
		}
	}
	return offers, nil
}

// Registration is nil if the relay holds none for the validator.
func (r Relay) Registration(ctx context.Context, validator evidence.Pubkey) (*evidence.Registration, error) {
	signed, err := getJSON[struct {
		Message struct {
			FeeRecipient *common.Address `json:"fee_recipient,omitzero"`
			GasLimit     uint64          `json:"gas_limit,string,omitzero"`
		} `json:"message"`
	}](ctx, r.Endpoint, request{path: "/relay/v1/data/validator_registration", query: url.Values{"pubkey": {string(validator)}}})
	// Both relays say this with a 400. Any other error is about our request.
	if _, answered := errors.AsType[*StatusError](err); answered && strings.Contains(strings.ToLower(err.Error()), "no registration found") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &evidence.Registration{Pubkey: validator, Preferences: evidence.Preferences(signed.Message)}, nil
}
