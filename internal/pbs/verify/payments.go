package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// payments asks the execution client what each block paid. It asks
// while the window runs, since a node keeps only recent state.
type payments struct {
	execution api.Execution
	owed      func() []evidence.Delivery

	mu   sync.Mutex
	read map[evidence.Delivery]evidence.Payment
	// answered is set once the client has shown that it is one.
	answered bool
	err      error
}

// owed lists the payments to look up. It is safe beside the collectors' polls.
func (r *run) owed() []evidence.Delivery {
	// A relay lists a block as received and as delivered, and several relays may list it.
	listed := map[evidence.Delivery]bool{}
	return slices.DeleteFunc(r.claimed(), func(claim evidence.Delivery) bool {
		repeated := listed[claim]
		listed[claim] = true
		return repeated
	})
}

func (r *run) claimed() []evidence.Delivery {
	claims := r.delivered()
	if r.chain == nil {
		return claims
	}
	var owed []evidence.Delivery
	if r.operator == nil {
		owed = claims
	}
	for _, relay := range r.offers {
		claims = append(claims, relay.chosen()...)
	}
	byBlock := map[common.Hash][]evidence.Delivery{}
	for _, claim := range claims {
		byBlock[claim.BlockHash] = append(byBlock[claim.BlockHash], claim)
	}
	for _, block := range r.chain.seenBlocks() {
		payment := evidence.Delivery{Slot: block.Slot, BlockHash: block.Payload().BlockHash}
		switch bid, validator := block.Bid(), r.operator.proposerOf(block); {
		case bid != nil && bid.ExecutionPayment > 0 && r.concerns(block):
			owed = append(owed, payment.OwedTo(bid.FeeRecipient))
		case bid == nil && validator != nil:
			owed = append(owed, owedFor(payment, byBlock[payment.BlockHash], block.Payload().Coinbase, validator.FeeRecipient)...)
		}
	}
	return owed
}

// owedFor gives the relays' claims about a block. With none, it asks what the block paid its likely recipients.
func owedFor(block evidence.Delivery, claims []evidence.Delivery, likely ...*common.Address) (owed []evidence.Delivery) {
	if len(claims) > 0 {
		return claims
	}
	for _, recipient := range likely {
		if recipient != nil {
			owed = append(owed, block.OwedTo(*recipient))
		}
	}
	return owed
}

// recentSlots is how long each poll asks again for a block that is not there.
const recentSlots = 2 * sparingSlots

func (p *payments) poll(ctx context.Context, head uint64) {
	recent := slices.DeleteFunc(p.owed(), func(d evidence.Delivery) bool { return d.Slot+recentSlots < head })
	p.err = askEach(ctx, recent, p.readOne)
}

// finish leaves the rest to settle, which knows every payment that is owed.
func (*payments) finish(context.Context, uint64) {}

func (p *payments) settle(ctx context.Context) {
	// With no delivery to ask about, a wrong address would go unnoticed.
	if p.err = askEach(ctx, p.owed(), p.readOne); !p.answered && p.err == nil {
		p.err = p.execution.Probe(ctx)
	}
}

// readOne gives an error only for a client that has never answered.
func (p *payments) readOne(ctx context.Context, delivery evidence.Delivery) error {
	p.mu.Lock()
	known, found := p.read[delivery]
	p.mu.Unlock()
	if (found && known.Error == "") || !delivery.HasRecipient() {
		return nil
	}
	payment, err := p.execution.Payment(ctx, delivery.BlockHash, delivery.Recipient)
	payment.Error = errorText(err)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.read[delivery], p.answered = payment, p.answered || err == nil || errors.Is(err, api.ErrNoBlock)
	if p.answered {
		return nil
	}
	return err
}

func (p *payments) record(bundle *evidence.Bundle) {
	if !p.answered {
		bundle.Payments = &evidence.Payments{Error: errorText(p.err)}
		return
	}
	bundle.Payments = &evidence.Payments{Blocks: slices.SortedFunc(maps.Values(p.read), func(a, b evidence.Payment) int {
		return cmp.Or(bytes.Compare(a.BlockHash[:], b.BlockHash[:]), a.Recipient.Cmp(b.Recipient))
	})}
}
