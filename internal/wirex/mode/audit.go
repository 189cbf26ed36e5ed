package mode

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

const (
	// maxLookupBlocks bounds the blocks of a chain whose transactions are looked up.
	maxLookupBlocks = 32
	// indexLag is how long a client may take to update its index of transactions, and to remove
	// the blocks above a lower head. reth removes those from its disk in the background.
	indexLag = 5 * time.Second
)

// audit says what a client's canonical chain must be, once it has shown the head.
type audit struct {
	// Chain runs from genesis to the head.
	Chain []*chain.Block
	// Abandoned are blocks that the client has had. Those that are also in Chain are ignored.
	Abandoned []*chain.Block
	// Lookups has receipts read too, by block and by transaction hash.
	Lookups bool
}

// judgeAudit passes if there was no audit.
func judgeAudit(seen *judge.Evidence) Outcome {
	return Outcome{Verdict: cmp.Or(judge.Breakdown(seen), seen.Audit.Verdict()), Notes: seen.Audit.Unchecked()}
}

// audit reads the head, every block by its number, and the numbers above the head.
// It does nothing once the client has failed to answer.
func (d *Driver) audit(ctx context.Context, a audit) {
	top := len(a.Chain)
	for _, block := range a.Abandoned {
		top = max(top, int(block.Number()))
	}
	d.Retry(ctx, indexLag, func() bool {
		d.Seen.Audit = judge.Audit{Blocks: []judge.BlockReading{{Number: rpc.LatestBlockNumber, Want: a.Chain[len(a.Chain)-1]}}}
		d.readChain(ctx, a.Chain, 0, top)
		return d.done || !d.Seen.Audit.WrongOnlyAboveHead()
	})
	if !a.Lookups || d.Seen.Audit.Verdict().Class != "" {
		return
	}
	a.planLookups(&d.Seen.Audit)
	d.Retry(ctx, indexLag, func() bool { return !d.readLookups(ctx) || d.Seen.Audit.Verdict().Class == "" })
}

func (d *Driver) readChain(ctx context.Context, blocks []*chain.Block, from, to int) {
	seen := &d.Seen.Audit
	for number := from; number <= to; number++ {
		reading := judge.BlockReading{Number: rpc.BlockNumber(number)}
		if number < len(blocks) {
			reading.Want = blocks[number]
		}
		seen.Blocks = append(seen.Blocks, reading)
	}
	readEach(ctx, d, "getBlockByNumber", d.API.BlocksByNumber, seen.Blocks, func(r *judge.BlockReading) (rpc.BlockNumber, *engine.Result[engine.Block]) {
		return r.Number, &r.Result
	})
	d.Audited = blocks
}

func (d *Driver) readLookups(ctx context.Context) (answered bool) {
	seen := &d.Seen.Audit
	readEach(ctx, d, "getBlockReceipts", d.API.BlockReceipts, seen.Receipts, func(r *judge.ReceiptsReading) (rpc.BlockNumber, *engine.Result[types.Receipts]) {
		return rpc.BlockNumber(r.Block.Number()), &r.Result
	})
	readEach(ctx, d, "getTransactionReceipt", d.API.TransactionReceipts, seen.Lookups, func(l *judge.Lookup) (common.Hash, *engine.Result[types.Receipt]) {
		return l.Transaction, &l.Result
	})
	return d.Seen.Ending == judge.Answered
}

// readEach makes one call for each reading. parts gives its argument, and where its answer goes.
func readEach[Reading, Key, Value any](ctx context.Context, d *Driver, name string, read func(context.Context, []Key) ([]engine.Result[Value], error),
	readings []Reading, parts func(*Reading) (Key, *engine.Result[Value]),
) {
	if len(readings) == 0 || d.Seen.Ending != judge.Answered {
		return
	}
	keys := make([]Key, len(readings))
	for i := range readings {
		keys[i], _ = parts(&readings[i])
	}
	// A slow sync must not leave the audit too little time.
	d.deadline = after(d.settings.SyncTimeout)
	var results []engine.Result[Value]
	refusal := d.call(ctx, name, func(ctx context.Context) (err error) {
		results, err = read(ctx, keys)
		return err
	})
	if refusal != nil {
		d.stop(ctx, judge.CallFailed, refusal)
	}
	for i, result := range results {
		_, answer := parts(&readings[i])
		*answer = result
	}
	d.transcript.engine("audit: %d calls of %s", len(keys), name)
}

// planLookups takes the first and the last transaction of a block. It leaves out
// heavy blocks, whose receipts can exceed the limit on a JSON-RPC reply.
func (a audit) planLookups(seen *judge.Audit) {
	canonical := map[common.Hash]bool{}
	if len(a.Abandoned) > 0 {
		for _, block := range a.Chain {
			for _, hash := range transactionHashes(block) {
				canonical[hash] = true
			}
		}
	}
	unsuited := func(block *chain.Block) bool {
		return block.Header.TxHash == types.EmptyTxsHash || block.Header.GasUsed > heavyGas
	}
	for _, block := range spread(slices.DeleteFunc(slices.Clone(a.Chain[1:]), unsuited), maxLookupBlocks) {
		hashes := transactionHashes(block)
		seen.Receipts = append(seen.Receipts, judge.ReceiptsReading{Block: block, Transactions: hashes})
		for _, hash := range spread(hashes, 2) {
			seen.Lookups = append(seen.Lookups, judge.Lookup{Transaction: hash, Block: block, Index: slices.Index(hashes, hash)})
		}
	}
	for _, block := range spread(slices.DeleteFunc(slices.Clone(a.Abandoned), unsuited), maxLookupBlocks) {
		for _, hash := range spread(slices.DeleteFunc(transactionHashes(block), func(hash common.Hash) bool { return canonical[hash] }), 2) {
			seen.Lookups = append(seen.Lookups, judge.Lookup{Transaction: hash, Block: block, Abandoned: true})
		}
	}
}

func transactionHashes(block *chain.Block) (hashes []common.Hash) {
	body, _ := block.Body() // Only an invalid block does not decode.
	for _, transaction := range body.Transactions {
		hashes = append(hashes, transaction.Hash())
	}
	return hashes
}

// spread picks at most so many items, evenly, with the first and the last among them.
func spread[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	picked := make([]T, most)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(most-1)]
	}
	return picked
}
