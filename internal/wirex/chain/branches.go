package chain

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"assay/internal/engine"
)

const (
	// maxForkDepth keeps every reorg within the 32 blocks that go-ethereum allows by default.
	maxForkDepth = 24
	// shorterLength is how many blocks the shorter branch has above the fork.
	shorterLength = 2
)

// Branches are a test's valid chain, and others that we build beside it. They fork from one
// block, and take some of the test's transactions into other blocks than the test does.
type Branches struct {
	// Fork is the number of the last block that all have in common.
	Fork uint64
	// First is the lowest block at which they could have forked. It is nil if that is the genesis.
	First *SyncTarget
	// Own is the test's chain, with blocks of ours on top.
	Own, Longer, Shorter *Tip
	// Level is the block of Longer that is as high as Own, and OwnNext a child of Own.
	Level, OwnNext *Tip
	// Ancestor is the first block of Longer above the fork. It has no transactions.
	Ancestor *Tip
	// Next is one block above Longer, and Last one above Next.
	Next, Last *Tip
	// Bad is a sibling of Last with a wrong state root, below two well-formed blocks.
	Bad *SyncTarget
	// StateOmitted says why the tips have no Accounts, if that is so.
	StateOmitted error
}

// Tip is a head to make canonical, and its state.
type Tip struct {
	*SyncTarget
	// Accounts has only what differs between the branches.
	Accounts []Account
}

// Branches forks a valid chain. Call Plan first. The fork is no lower than lowestFork,
// which must be in the chain. An error says why the chain does not suit.
func (b *Builder) Branches(blocks []*Block, lowestFork int) (*Branches, error) {
	merged := slices.IndexFunc(blocks, func(block *Block) bool { return !b.preMerge(block) })
	if merged < 0 {
		return nil, errors.New("the chain ends before the merge, so forkchoiceUpdated cannot move the client between branches")
	}
	a, err := b.newArchiver()
	if err == nil {
		err = a.addBlocks(blocks)
	}
	if err != nil {
		return nil, err
	}
	// A fork above the genesis has a state that the client has had to compute.
	last := len(blocks) - 1
	first := max(merged, lowestFork)
	fork := max(first, last-maxForkDepth, min(last/3+1, last-1))
	ownHead := max(last+1, fork+shorterLength+1)
	var transactions []types.Transactions
	count := 0
	for _, block := range blocks[fork+1:] {
		body, err := block.Body()
		if err != nil {
			return nil, err
		}
		transactions, count = append(transactions, body.Transactions), count+len(body.Transactions)
	}

	builder := branchBuilder{archiver: a}
	own := builder.extendTo("own", blocks, ownHead+1, nil)
	// Half of the transactions move up by one block, a third stay where they are, and the rest are dropped.
	longer := builder.extendTo("longer", blocks[:fork+1], ownHead+4, slices.Insert(firstOf(transactions, (count+1)/2), 0, nil))
	shorter := builder.extendTo("shorter", blocks[:fork+1], fork+shorterLength, firstOf(transactions, count/3))
	if builder.err != nil {
		return nil, builder.err
	}
	branches := &Branches{
		Fork: uint64(fork), Own: builder.tip(own[:ownHead+1], 1), Longer: builder.tip(longer[:ownHead+3], fork+1), Shorter: builder.tip(shorter, len(shorter)),
		Level: builder.tip(longer[:ownHead+1], ownHead+1), OwnNext: builder.tip(own, len(own)),
		Ancestor: builder.tip(longer[:fork+2], fork+2), Next: builder.tip(longer[:ownHead+4], ownHead+4), Last: builder.tip(longer, len(longer)),
	}
	if builder.err != nil {
		return nil, builder.err
	}
	if first > 0 {
		if branches.First, err = a.target(blocks[:first+1], 0); err != nil {
			return nil, err
		}
	}
	if branches.Bad, err = a.invalidateLast(longer); err != nil {
		return nil, err
	}
	branches.StateOmitted = a.addDifferences(branches.Own, branches.Longer, branches.Shorter, branches.Level, branches.Ancestor, branches.Next, branches.Last)
	return branches, nil
}

// firstOf keeps the first transactions of a row of blocks.
func firstOf(blocks []types.Transactions, count int) (kept []types.Transactions) {
	for _, transactions := range blocks {
		taken := min(len(transactions), count)
		kept, count = append(kept, transactions[:taken]), count-taken
	}
	return kept
}

// branchBuilder keeps its first error, and builds nothing after it.
type branchBuilder struct {
	*archiver
	err error
}

// extendTo adds blocks up to a number. The first ones take the transactions. The branch's
// name is its coinbase, so that it has an account that no other has.
func (b *branchBuilder) extendTo(name string, blocks []*Block, head int, transactions []types.Transactions) []*Block {
	coinbase := common.BytesToAddress([]byte(name))
	for i := 0; len(blocks) <= head && b.err == nil; i++ {
		// Transactions that are each valid can still break a limit on the whole block.
		if i < len(transactions) {
			if extended, err := b.extend(blocks, coinbase, transactions[i], coinbase); err == nil {
				blocks = extended
				continue
			}
		}
		extended, err := b.extend(blocks, coinbase, nil, coinbase)
		if err != nil {
			b.err = fmt.Errorf("assay cannot build a block on top of block #%d: %w", len(blocks)-1, err)
		}
		blocks = extended
	}
	return blocks
}

// tip announces the last block. Those from a number up to it must cross the wire.
func (b *branchBuilder) tip(blocks []*Block, firstOnWire int) *Tip {
	target, err := b.target(blocks, 0)
	if err != nil {
		b.err = err
		return nil
	}
	target.Headers = blocks[min(firstOnWire, len(blocks)-1) : len(blocks)-1]
	target.Bodies = slices.DeleteFunc(slices.Clone(target.Headers), func(block *Block) bool { return block.Header.EmptyBody() })
	return &Tip{SyncTarget: target}
}

// invalidateLast gives the last block a wrong state root, and two descendants.
func (a *archiver) invalidateLast(blocks []*Block) (*SyncTarget, error) {
	last := len(blocks) - 1
	header := types.CopyHeader(blocks[last].Header)
	header.Root[0] ^= 1
	bad := newBlock(header, mustEncode(header), blocks[last].RawBody, blocks[last].AccessList)
	bad.Exception = "BlockException.INVALID_STATE_ROOT"
	blocks = append(slices.Clone(blocks[:last]), bad)
	var err error
	if bad.call, err = a.payloadOfLast(blocks); err != nil {
		return nil, err
	}
	for range 2 {
		child, err := a.child("", blocks, false, nil)
		if err != nil {
			return nil, fmt.Errorf("assay cannot build a block on top of block #%d: %w", len(blocks)-1, err)
		}
		blocks = append(blocks, child)
	}
	return a.syncTarget(blocks, WantInvalid, BuiltChild), nil
}

// addDifferences gives each tip the accounts and the slots that are not the same in all.
func (a *archiver) addDifferences(tips ...*Tip) error {
	if err := checkStateSize(a.genesis.Alloc); err != nil {
		return err
	}
	// The first three have every key, as the others differ from them only by system calls.
	keys, err := a.keysOf(tips[0].Head(), tips[1].Head(), tips[2].Head())
	if err != nil {
		return err
	}
	states := make([][]Account, len(tips))
	for i, tip := range tips {
		if states[i], err = a.readAt(tip.Head(), keys); err != nil {
			return err
		}
	}
	for i, first := range states[0] {
		inAny := func(differs func(Account) bool) bool {
			return slices.ContainsFunc(states, func(accounts []Account) bool { return differs(accounts[i]) })
		}
		var slots []int
		for k, slot := range first.Slots {
			if inAny(func(other Account) bool { return other.Slots[k] != slot }) {
				slots = append(slots, k)
			}
		}
		if slots == nil && !inAny(func(other Account) bool {
			return other.Exists != first.Exists || !other.Balance.Eq(first.Balance) || other.Nonce != first.Nonce || !bytes.Equal(other.Code, first.Code)
		}) {
			continue
		}
		for t, tip := range tips {
			account := states[t][i]
			account.Slots = nil
			for _, k := range slots {
				account.Slots = append(account.Slots, states[t][i].Slots[k])
			}
			tip.Accounts = append(tip.Accounts, account)
		}
	}
	return nil
}

// Payload gives the call that delivers a block, or nil if none can. Call Plan first.
func (b *Builder) Payload(block *Block) *engine.NewPayload {
	if block.call != nil || b.preMerge(block) {
		return block.call
	}
	call, _ := b.exactCall(block)
	return call
}

// WithWrongHash changes a payload's extra data, and keeps its block hash.
func WithWrongHash(call *engine.NewPayload) (*engine.NewPayload, error) {
	args, err := call.Decode()
	if err != nil {
		return nil, err
	}
	args.Payload.ExtraData = []byte("forged")
	return args.Encode(call.Version)
}
