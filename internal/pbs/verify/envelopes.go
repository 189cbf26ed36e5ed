package verify

import (
	"context"
	"slices"
	"sync"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

// followingBlocks is how many blocks after a bid are read for its payment. The next
// one's payload holds it, unless that payload is itself not on the chain.
const followingBlocks = 4

// envelopes reads the payload envelopes of Gloas blocks, and the blocks after the span.
type envelopes struct {
	run *run
	// blocks are the span's canonical ones, and then those that follow it.
	blocks []*api.Block
	err    error

	mu   sync.Mutex
	read map[*api.Block]evidence.Envelope
}

func (*envelopes) poll(context.Context, uint64)   {}
func (*envelopes) finish(context.Context, uint64) {}

func (e *envelopes) follow(ctx context.Context) {
	chain := e.run.chain
	e.blocks, e.err = chain.canonical(), nil
	isJudged := func(block *api.Block) bool {
		return block.Bid() != nil && chain.span.Holds(block.Slot) && e.run.concerns(block)
	}
	// A block is needed if it is judged, or may hold the payment of one that is.
	isNeeded := func(i int) bool {
		return slices.ContainsFunc(e.blocks[max(i-followingBlocks, 0):min(i+1, len(e.blocks))], isJudged)
	}
	for from := chain.span.End + 1; isNeeded(len(e.blocks)); {
		next := chain.blockAfter(ctx, from, e.run.head)
		if e.err = next.err; next.block == nil {
			break
		}
		e.blocks, from = append(e.blocks, next.block), next.block.Slot+1
	}
	var wanted []*api.Block
	for i, block := range e.blocks {
		if block.Bid() != nil && isNeeded(i) && !e.read[block].Found {
			wanted = append(wanted, block)
		}
	}
	e.run.Listener.Read(0, len(wanted))
	_ = askEach(ctx, wanted, func(ctx context.Context, block *api.Block) error { // Each envelope keeps its own error.
		defer e.run.Listener.Read(1, 0)
		envelope, err := chain.beacon.Envelope(ctx, block)
		envelope.Error = errorText(err)
		e.mu.Lock()
		defer e.mu.Unlock()
		e.read[block] = envelope
		return nil
	})
}

// record comes after the chain's.
func (e *envelopes) record(bundle *evidence.Bundle) {
	span := e.run.chain.span
	gloas := &evidence.Gloas{FirstSlot: e.run.schedule.GloasSlot(), MaxWithdrawals: e.run.schedule.MaxWithdrawals, FollowingError: errorText(e.err)}
	for _, block := range e.blocks {
		slot := proposedSlot(block)
		if envelope, asked := e.read[block]; asked {
			slot.Envelope = &envelope
		}
		if slot.Bid != nil {
			// A node's spec may not announce the fork.
			gloas.FirstSlot = min(gloas.FirstSlot, block.Slot)
		}
		if span.Holds(block.Slot) {
			bundle.Chain.Slots[block.Slot-span.Start].Envelope = slot.Envelope
		} else {
			gloas.Following = append(gloas.Following, slot)
		}
	}
	if gloas.FirstSlot <= span.End {
		bundle.Chain.Gloas = gloas
	}
}
