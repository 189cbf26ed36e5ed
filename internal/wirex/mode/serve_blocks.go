package mode

import (
	"context"
	"math"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/devp2p"
	"assay/internal/wirex/query"
)

const (
	// maxAskedBlocks bounds the blocks whose bodies, receipts and access lists are asked for.
	maxAskedBlocks = 128
	// maxHashes is the longest request that clients commonly serve in full.
	maxHashes = 1024
	// softLimit is the size at which the specification has a client end a reply.
	softLimit = 2 << 20
)

var unknownBlock = query.Wanted{}

// askHeaders starts by number and by hash, at both ends and between them, and goes both ways.
func (r *requester) askHeaders(ctx context.Context) {
	head := uint64(len(r.blocks) - 1)
	for _, reverse := range []bool{false, true} {
		from := func(start *query.Wanted, number uint64) query.Headers {
			return query.Headers{Chain: r.blocks, From: start, Number: number, Reverse: reverse}
		}
		with := func(q query.Headers, limit, skip uint64) query.Headers {
			q.Limit, q.Skip = limit, skip
			return q
		}
		first, last := uint64(0), head
		if reverse {
			first, last = last, first
		}
		for _, start := range []func(uint64) query.Headers{
			func(number uint64) query.Headers { return from(nil, number) },
			func(number uint64) query.Headers { return from(&query.Wanted{Block: r.blocks[number]}, 0) },
		} {
			for _, q := range []query.Headers{
				with(start(first), min(head+3, maxHashes), 0),
				with(start(first), 2, 0),
				with(start(first), 2, 1),
				with(start(first), 2, head-1),
				with(start(first), 2, head),
				with(start(head/2), 8, 2),
				with(start(last), 3, 0),
			} {
				ask(ctx, r, q)
			}
			// A step of skip+1 is 0 or -1 in 64 bits, or in 32.
			for _, skip := range []uint64{math.MaxUint64, math.MaxUint64 - 1, math.MaxUint32} {
				askHostile(ctx, r, with(start(1), 3, skip))
			}
		}
		ask(ctx, r, with(from(nil, head+1), 3, 0))
		ask(ctx, r, with(from(&unknownBlock, 0), 3, 0))
		if r.Side != nil {
			side := from(&query.Wanted{Block: &r.Side.Block, Optional: true}, 0)
			ask(ctx, r, with(side, 3, 0))
			ask(ctx, r, with(side, 3, 1))
		}
	}
	askHostile(ctx, r, query.Headers{Chain: r.blocks, Number: 1})
	askHostile(ctx, r, query.Headers{Chain: r.blocks, From: &query.Wanted{Block: r.blocks[1]}})
	askHostile(ctx, r, query.Headers{Chain: r.blocks, From: &query.Wanted{Block: r.blocks[head]}, Reverse: true})
	askHostile(ctx, r, query.Headers{Chain: r.blocks, Number: head - 1, Limit: math.MaxUint32})
	askHostile(ctx, r, query.Headers{Chain: r.blocks, Number: 1<<32 + 1, Limit: 1})
	askHostile(ctx, r, query.Headers{Chain: r.blocks, Number: math.MaxUint64, Limit: 2, Skip: 1})
}

// wanted picks blocks from the head down, since a reply must follow the request's order and not the chain's.
func (r *requester) wanted() (wanted []query.Wanted) {
	blocks := r.blocks
	if greeting := r.peer.Greeting(); !greeting.HasRange() || greeting.Earliest > 0 || r.SnapSynced {
		blocks = blocks[1:]
	}
	if len(blocks) > maxAskedBlocks {
		// Most blocks of a long chain are empty, so those that are not get half of the room.
		filled := slices.DeleteFunc(slices.Clone(blocks), func(block *devp2p.Block) bool { return block.Header.EmptyBody() })
		blocks = slices.Concat(spread(filled, maxAskedBlocks/2), spread(blocks, maxAskedBlocks/2))
	}
	for _, block := range slices.Backward(blocks) {
		wanted = append(wanted, query.Wanted{Block: block})
	}
	return wanted
}

// askBlocks asks for all that an eth version serves by block hash. Unless it is thorough,
// it asks for no megabytes in a message whose form a higher version shares.
func (r *requester) askBlocks(ctx context.Context, version uint, thorough bool) {
	if !r.going() {
		return
	}
	wanted := r.wanted()
	largest := slices.MaxFunc(wanted, func(x, y query.Wanted) int { return len(x.RawBody) - len(y.RawBody) })
	if thorough {
		inPages(wanted, func(rest []query.Wanted) (int, bool) { return ask(ctx, r, query.Bodies(rest)) })
		if many := overflowing(largest, len(largest.RawBody)); many != nil {
			ask(ctx, r, query.Bodies(many))
		}
		if r.Side != nil {
			ask(ctx, r, query.Bodies{largest, {Block: &r.Side.Block, Optional: true}, wanted[0]})
		}
		ask(ctx, r, query.Bodies{unknownBlock})
	}
	ask(ctx, r, query.Bodies{wanted[len(wanted)/2], unknownBlock, wanted[0]})
	r.askReceipts(ctx, version, wanted, thorough || version < query.PartialReceiptsVersion)
	if old := r.Abandoned; old != nil && !mayNotFit(&old.Block, version) {
		// A client that stores blocks by number may give the canonical one of that height.
		abandoned := []query.Wanted{{Block: &old.Block, Optional: true}}
		ask(ctx, r, query.Bodies(abandoned))
		ask(ctx, r, query.Receipts{Version: version, Blocks: abandoned})
	}
	if version >= eth.ETH71 {
		r.askAccessLists(ctx, 0)
	}
}

// inPages asks again for what a reply has left out. A valid reply deals with one item at least.
func inPages[T any](items []T, askFor func(rest []T) (done int, ok bool)) {
	for len(items) > 0 {
		done, ok := askFor(items)
		if !ok {
			return
		}
		items = items[done:]
	}
}

// overflowing repeats an item until serving them all would exceed the limit on a
// message. It gives nil for one that is too small for that.
func overflowing[T any](item T, size int) []T {
	if count := devp2p.MaxMessageSize/max(size, 1) + 1; count <= maxHashes {
		return slices.Repeat([]T{item}, count)
	}
	return nil
}

func (r *requester) askReceipts(ctx context.Context, version uint, wanted []query.Wanted, thorough bool) {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(block query.Wanted) bool {
		return mayNotFit(block.Block, version) || !thorough && block.Header.GasUsed > heavyGas
	})
	if len(wanted) == 0 {
		return
	}
	var (
		held, mostReceipts []rlp.RawValue
		largest, fullest   = wanted[0], wanted[0]
		largestSize        int
	)
	inPages(wanted, func(rest []query.Wanted) (int, bool) {
		got, ok := ask(ctx, r, query.Receipts{Version: version, Blocks: rest, Held: held})
		for i, receipts := range got.Complete {
			if size := totalSize(receipts); size > largestSize && size < softLimit {
				largest, largestSize = rest[i], size
			}
			if len(receipts) > len(mostReceipts) {
				fullest, mostReceipts = rest[i], receipts
			}
		}
		held = got.Partial
		return len(got.Complete), ok
	})
	ask(ctx, r, query.Receipts{Version: version, Blocks: []query.Wanted{unknownBlock}})
	ask(ctx, r, query.Receipts{Version: version, Blocks: []query.Wanted{largest, unknownBlock, largest}})
	if many := overflowing(largest, largestSize); many != nil && thorough {
		ask(ctx, r, query.Receipts{Version: version, Blocks: many})
	}
	if version >= query.PartialReceiptsVersion {
		if n := len(mostReceipts); n > 1 {
			// The index is for the first list alone.
			ask(ctx, r, query.Receipts{Version: version, Blocks: []query.Wanted{fullest, largest}, Held: mostReceipts[:n-1]})
		}
		askHostile(ctx, r, query.ReceiptsPastTheEnd(fullest))
	}
}

// mayNotFit reports whether a version may have no way to carry a block's receipts,
// going by the gas that there was for logs.
func mayNotFit(block *devp2p.Block, version uint) bool {
	const room = (devp2p.MaxMessageSize - softLimit) * params.LogDataGas
	if block.Header.GasUsed <= room || version < query.PartialReceiptsVersion {
		return block.Header.GasUsed > room
	}
	body, _ := block.Body() // The client has executed it.
	return slices.ContainsFunc(body.Transactions, func(transaction *types.Transaction) bool { return transaction.Gas() > room })
}

func totalSize(items []rlp.RawValue) (size int) {
	for _, item := range items {
		size += len(item)
	}
	return size
}

// askAccessLists uses snap/2's request, with that soft limit, unless bytes is zero.
func (r *requester) askAccessLists(ctx context.Context, bytes uint64) {
	if !r.going() {
		return
	}
	wanted := r.wanted()
	request := func(blocks []query.Wanted, bytes uint64) query.AccessLists {
		return query.AccessLists{Blocks: blocks, Bytes: bytes, MayLack: !r.Executed}
	}
	largest, largestSize := wanted[0], 0
	wanted = slices.Insert(wanted, 1, unknownBlock)
	if r.Side != nil {
		wanted = slices.Insert(wanted, 1, query.Wanted{Block: &r.Side.Block, Optional: true})
	}
	inPages(wanted, func(rest []query.Wanted) (int, bool) {
		entries, ok := ask(ctx, r, request(rest, bytes))
		for i, entry := range entries {
			if len(entry) > largestSize {
				largest, largestSize = rest[i], len(entry)
			}
		}
		return len(entries), ok
	})
	if many := overflowing(largest, largestSize); many != nil {
		ask(ctx, r, request(many, bytes))
	}
	if bytes > 0 {
		ask(ctx, r, request([]query.Wanted{largest, largest, largest}, 1))
	}
}
