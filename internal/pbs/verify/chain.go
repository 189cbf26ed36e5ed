package verify

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/cenkalti/backoff/v5"
	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

var errNoHistory = errors.New("the beacon node has pruned this part of the chain, or has not backfilled it yet")

// reading is what the node said of one slot. With neither field, the slot is empty.
type reading struct {
	block *api.Block
	err   error
}

// chainReader reads the canonical chain over the span, and remembers the blocks
// that it lost to reorgs.
type chainReader struct {
	beacon    api.Beacon
	span      verdict.Window
	clock     api.Clock
	listener  Listener
	delivered func() []evidence.Delivery

	// slots starts at the span's first.
	slots  []reading
	status evidence.Chain

	mu sync.Mutex
	// seen holds a block for every payload that a slot was seen to carry.
	seen map[uint64][]*api.Block
}

func (c *chainReader) poll(ctx context.Context, head uint64) {
	c.status.Head = head
	c.readUpTo(ctx, head)
}

func (c *chainReader) finish(ctx context.Context, head uint64) {
	var asking sync.WaitGroup
	defer asking.Wait()
	c.status.Head = head
	asking.Go(func() {
		c.readSyncStatus(ctx)
		var err error
		c.status.FinalizedEpoch, err = c.beacon.FinalizedEpoch(ctx)
		c.status.FinalityError = errorText(err)
	})
	// No later block vouches for the newest ones, so they are read again.
	newest := len(c.slots)
	for newest > 0 && (c.slots[newest-1].block == nil || c.slots[newest-1].block.Slot > head) {
		newest--
	}
	// If the newest turns out orphaned, the one before it may be too.
	for fresh := max(newest-1, 0); ; fresh = max(newest, 0) {
		c.slots = c.slots[:fresh]
		c.readUpTo(ctx, head)
		if newest = c.before(len(c.slots)); fresh == 0 || newest >= fresh {
			break
		}
	}
	c.repairLinks(ctx)
	c.confirmGaps(ctx, head)
}

// readSyncStatus gives a node time to recover: a healthy one is optimistic for a
// moment when its execution client is slow with a block.
func (c *chainReader) readSyncStatus(ctx context.Context) {
	const tries = 4
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { // The last answer stands.
		status, err := c.beacon.Syncing(ctx)
		c.status.Syncing, c.status.SyncError = status.Syncing, errorText(err)
		c.status.Optimistic, c.status.ExecutionOffline = status.Optimistic, status.ExecutionOffline
		if len(c.status.ExecutionFaults()) > 0 {
			return struct{}{}, errors.New("the execution client is behind")
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(minGrace/(tries-1))), backoff.WithMaxTries(tries))
}

// unknownFork finds a block of a fork that the node's spec did not announce.
func (c *chainReader) unknownFork() error {
	for _, slot := range c.slots {
		if _, found := errors.AsType[*api.UnknownForkError](slot.err); found {
			return slot.err
		}
	}
	return nil
}

// readUpTo reads the new slots, and those that failed before.
func (c *chainReader) readUpTo(ctx context.Context, head uint64) {
	var wanted []int
	for i, slot := range c.slots {
		if slot.err != nil {
			wanted = append(wanted, i)
		}
	}
	for c.span.Start+uint64(len(c.slots)) <= min(head, c.span.End) {
		wanted, c.slots = append(wanted, len(c.slots)), append(c.slots, reading{})
	}
	c.read(ctx, wanted)
}

func (c *chainReader) read(ctx context.Context, indexes []int) {
	c.listener.Read(0, len(indexes))
	_ = askEach(ctx, indexes, func(ctx context.Context, i int) error { // Each slot keeps its own error.
		block, err := c.beacon.BlockAt(ctx, c.span.Start+uint64(i))
		c.slots[i] = reading{block, err}
		c.remember(block)
		c.listener.Read(1, 0)
		return nil
	})
}

func (c *chainReader) remember(block *api.Block) {
	if block == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.saw(block.Slot, block.Payload().BlockHash) {
		c.seen[block.Slot] = append(c.seen[block.Slot], block)
	}
}

func (c *chainReader) saw(slot uint64, payload common.Hash) bool {
	return slices.ContainsFunc(c.seen[slot], func(block *api.Block) bool { return block.Payload().BlockHash == payload })
}

// seenBlocks lists the blocks so far, orphans too, by slot. It is safe beside the
// collector's own methods.
func (c *chainReader) seenBlocks() (blocks []*api.Block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, slot := range slices.Sorted(maps.Keys(c.seen)) {
		blocks = append(blocks, c.seen[slot]...)
	}
	return blocks
}

// canonical lists the chain's blocks in the span, once finish has returned.
func (c *chainReader) canonical() (blocks []*api.Block) {
	for _, slot := range c.slots {
		if slot.block != nil && slot.err == nil {
			blocks = append(blocks, slot.block)
		}
	}
	return blocks
}

// readByRoot reads a block that may never become canonical. It is safe beside the
// collector's own methods.
func (c *chainReader) readByRoot(ctx context.Context, slot uint64, root common.Hash) {
	if c.span.Holds(slot) {
		block, _ := c.beacon.Block(ctx, root.Hex()) // Without it, a reorg is only not proven.
		c.remember(block)
	}
}

// before finds the last slot under i that is not known to be empty, or -1.
func (c *chainReader) before(i int) int {
	for i > 0 && c.slots[i-1] == (reading{}) {
		i--
	}
	return i - 1
}

func (c *chainReader) linked(parent int, child *api.Block) bool {
	return parent >= 0 && c.slots[parent].block != nil && child.Payload().ParentHash != (common.Hash{}) &&
		c.slots[parent].block.Payload().BlockHash == child.Payload().ParentHash
}

// repairLinks walks back from the newest block. Where one does not build on the
// block before it, a reorg came after our reading, and those slots are read again.
func (c *chainReader) repairLinks(ctx context.Context) {
	// Slots from fresh up have been read again already.
	fresh := len(c.slots)
	for i := c.before(len(c.slots)); i > 0; i = c.before(i) {
		child := c.slots[i].block
		if child == nil || (child.Payload() == api.Payload{}) {
			continue
		}
		fresh = min(fresh, i)
		// If the block before turns out orphaned, the one before that may be too.
		for parent := c.before(i); max(parent, 0) < fresh && !c.linked(parent, child); parent = c.before(i) {
			var stale []int
			for ; fresh > max(parent, 0); fresh-- {
				stale = append(stale, fresh-1)
			}
			c.read(ctx, stale)
		}
	}
}

// confirmGaps tells a missed slot from one that the node has pruned or not yet
// backfilled: both are a 404, but only a missed one is passed over by the next block.
func (c *chainReader) confirmGaps(ctx context.Context, head uint64) {
	for end, parent := len(c.slots), 0; end > 0; end = parent {
		if parent = c.before(end); parent == end-1 {
			continue
		}
		var next reading
		if end < len(c.slots) {
			next = c.slots[end]
		} else {
			next = c.blockAfter(ctx, c.span.Start+uint64(end), head)
		}
		// With no next block, the head itself is before the gap.
		if next == (reading{}) || (next.block != nil && c.linked(parent, next.block)) {
			continue
		}
		err := next.err
		if err == nil {
			err = c.passesOver(ctx, next.block, c.span.Start+uint64(parent+1))
		}
		for i := parent + 1; i < end; i++ {
			c.slots[i].err = err
		}
	}
}

// blockAfter looks two epochs ahead. A longer gap on a chain that has moved on
// is more likely the node's than the chain's.
func (c *chainReader) blockAfter(ctx context.Context, from, head uint64) reading {
	for slot := from; slot <= head; slot++ {
		if slot-from == 2*c.clock.SlotsPerEpoch {
			return reading{err: errNoHistory}
		}
		if block, err := c.beacon.BlockAt(ctx, slot); block != nil || err != nil {
			return reading{block, err}
		}
	}
	return reading{}
}

func (c *chainReader) passesOver(ctx context.Context, block *api.Block, gapStart uint64) error {
	parent, err := c.beacon.SlotOf(ctx, block.ParentRoot.Hex())
	if err != nil || parent >= gapStart {
		return errNoHistory
	}
	return nil
}

// follow asks for the other blocks of each slot whose delivery is not on
// the chain, for a reorg that came before we were listening.
func (c *chainReader) follow(ctx context.Context) {
	doubted := map[uint64]bool{}
	for _, delivery := range c.delivered() {
		if !c.saw(delivery.Slot, delivery.BlockHash) {
			doubted[delivery.Slot] = true
		}
	}
	_ = askEach(ctx, slices.Collect(maps.Keys(doubted)), func(ctx context.Context, slot uint64) error { // It gives no error.
		roots, _ := c.beacon.RootsAt(ctx, slot) // Without an answer, a reorg is only not proven.
		for _, root := range roots {
			c.readByRoot(ctx, slot, root)
		}
		return nil
	})
}

func (c *chainReader) record(bundle *evidence.Bundle) {
	chain := c.status
	chain.SlotsPerEpoch = c.clock.SlotsPerEpoch
	readings := c.slots
	// The rest of the window passed with no block.
	if bundle.Ending == evidence.Stalled {
		readings = append(readings, make([]reading, int(c.span.End-c.span.Start)+1-len(readings))...)
	}
	for i, read := range readings {
		slot := evidence.Slot{Number: c.span.Start + uint64(i), State: evidence.Missed}
		switch {
		case read.err != nil:
			slot.State, slot.Error = evidence.Unread, read.err.Error()
		case read.block != nil:
			slot = proposedSlot(read.block)
		}
		for _, block := range c.seen[slot.Number] {
			if hash := block.Payload().BlockHash; read.err == nil && hash != slot.BlockHash {
				slot.Orphans = append(slot.Orphans, hash)
			}
		}
		chain.Slots = append(chain.Slots, slot)
	}
	bundle.Chain = &chain
}

func proposedSlot(block *api.Block) evidence.Slot {
	return evidence.Slot{Number: block.Slot, State: evidence.Proposed, BlockHash: block.Payload().BlockHash, Bid: block.Bid(), ParentVotes: block.PayloadVotes()}
}
