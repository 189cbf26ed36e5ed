package verify

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	// lateSlots is how far back each poll looks again, for payloads that the
	// relay wrote to its database late.
	lateSlots = 32
	// builderSamples are enough to see any builder, and spare a relay a query
	// that can return thousands of rows.
	builderSamples = 10
	// sparingSlots is the time between two polls of a relay that may be a public one.
	sparingSlots = 4
)

// relaySource is one relay, and its place in the bundle.
type relaySource struct {
	relay api.Relay
	index int
	span  verdict.Window
}

// deliveries keeps every payload that a relay has listed.
type deliveries struct {
	relaySource
	// settled is the first slot that may still gain a payload.
	settled uint64
	// cursor is the last one that a poll used.
	cursor uint64
	// Polls are at least interval slots apart. The next is due at nextPoll.
	interval, nextPoll uint64
	err                error

	mu     sync.Mutex
	listed map[evidence.Delivery]bool
}

func (d *deliveries) poll(ctx context.Context, head uint64) {
	if head >= max(d.span.Start, d.nextPoll) {
		if d.interval > 0 {
			d.nextPoll = head + d.interval
		}
		// helix serves a repeated query from a cache that each use keeps alive.
		// Every cursor past the head means the same, so no two polls share one.
		d.cursor = max(d.cursor, head) + 1
		d.read(ctx, head, d.cursor)
	}
}

func (d *deliveries) finish(ctx context.Context, head uint64) {
	d.read(ctx, head, max(d.cursor+1, d.span.End))
}

func (d *deliveries) read(ctx context.Context, head, cursor uint64) {
	d.err = d.relay.Deliveries(ctx, d.settled, cursor, func(delivery evidence.Delivery) {
		if d.span.Holds(delivery.Slot) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.listed[delivery] = true
		}
	})
	if d.err == nil {
		d.settled = max(d.settled, head-min(head, lateSlots))
	}
}

// list is safe beside the collector's own methods.
func (d *deliveries) list() []evidence.Delivery {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Keys(d.listed))
}

func (d *deliveries) record(bundle *evidence.Bundle) {
	relay := &bundle.Relays[d.index]
	relay.Deliveries, relay.DeliveriesError = d.list(), errorText(d.err)
	slices.SortFunc(relay.Deliveries, func(a, b evidence.Delivery) int {
		return cmp.Or(cmp.Compare(a.Slot, b.Slot), bytes.Compare(a.BlockHash[:], b.BlockHash[:]), a.Value.Cmp(&b.Value))
	})
}

// builderBlocks counts submissions at a few slots across the span.
type builderBlocks struct {
	relaySource
	pending         []uint64
	sampled, blocks int
}

func newBuilderBlocks(source relaySource) *builderBlocks {
	b := &builderBlocks{relaySource: source}
	// mev-boost-relay takes slot 0 for no slot at all.
	first := max(source.span.Start, 1)
	for i := range uint64(builderSamples) {
		if first <= source.span.End {
			b.pending = append(b.pending, first+(source.span.End-first)*i/(builderSamples-1))
		}
	}
	b.pending = slices.Compact(b.pending)
	return b
}

func (b *builderBlocks) poll(ctx context.Context, head uint64) {
	for len(b.pending) > 0 && b.pending[0] <= head {
		blocks, err := b.relay.BuilderBlocks(ctx, b.pending[0])
		if err != nil {
			return
		}
		b.pending, b.sampled, b.blocks = b.pending[1:], b.sampled+1, b.blocks+blocks
	}
}

func (b *builderBlocks) finish(ctx context.Context, head uint64) { b.poll(ctx, head) }

func (b *builderBlocks) record(bundle *evidence.Bundle) {
	bundle.Relays[b.index].BuilderBlocks, bundle.Relays[b.index].SampledSlots = b.blocks, b.sampled
}
