package chain

import (
	"cmp"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

const (
	// pivotDepth is how far below the head the snap protocol puts the pivot.
	pivotDepth = 64
	// staleDepth is how far below the head a state need no longer be served.
	staleDepth = 128
	// headGap is the least step of the head that makes go-ethereum pick a new pivot at once.
	headGap = 2
	// maxHealedBlocks bounds how far below a test's last block the first pivot is.
	maxHealedBlocks = 16
	// gasPerWithdrawal keeps a block's access list within the size that its gas limit allows.
	gasPerWithdrawal = 100_000
)

// Snap is a valid chain, padded so that a snap sync's pivot is not below its last block.
type Snap struct {
	Archive *devp2p.Archive
	Sync    *SyncTarget
	// Finalized delivers the pivot of Sync. It is nil before the merge.
	Finalized *engine.NewPayload
	// Earlier is a head whose pivot has another state. It is nil if there can be none.
	Earlier *SyncTarget
	// Middle, if not nil, is a head between those two. Its pivot is the test's last block.
	Middle *SyncTarget
	// Between are the heads from Earlier to Sync, if each is to be announced.
	Between []*SyncTarget
	// Top is a block above the head. It pays a withdrawal to each of Accounts, as far as
	// the fork and the gas limit allow. It is nil before the merge.
	Top *SyncTarget
	// Accounts is the state at the head, with all that an earlier state had and it has not.
	Accounts []Account

	archiver *archiver
	// last is the test's last block. earlierPivot is nil if Earlier is on a side chain.
	last, earlierPivot *Block
}

// Pivot is the block whose state a snap sync to the target downloads.
func (t *SyncTarget) Pivot() *Block { return t.Blocks[t.Head().Number()-pivotDepth] }

// Snap pads a valid chain that ends on the test's last block. Call Plan first. An error
// says why the chain cannot be snap-synced.
func (b *Builder) Snap(test *fixture.Test, blocks []*Block) (*Snap, error) {
	last := blocks[len(blocks)-1]
	if err := b.checkLastBlock(last); err != nil {
		return nil, err
	}
	if err := checkStateSize(b.genesis.Alloc, test.Post.Accounts); err != nil {
		return nil, err
	}
	a, err := b.newArchiver()
	if err == nil && test.Post.Accounts != nil {
		err = a.addState(&test.Post)
	}
	if err == nil {
		err = a.addBlocks(blocks)
	}
	if err != nil {
		return nil, err
	}
	snap := &Snap{Archive: &a.Archive, archiver: a, last: last, earlierPivot: b.earlierPivot(blocks)}
	if err := snap.padTo(blocks, last.Number()+headGap+pivotDepth); err != nil {
		return nil, err
	}
	if pivot := snap.earlierPivot; pivot != nil {
		snap.Earlier, err = snap.earlierHead(pivot.Number())
	} else if parent := blocks[len(blocks)-2]; b.pivotCanBe(parent) && parent.Header.Root != last.Header.Root {
		snap.Earlier, err = a.sideChain(blocks)
	}
	if pivot := snap.earlierPivot; err == nil && snap.Earlier != nil && (pivot == nil || pivot.Number()+headGap <= last.Number()) {
		snap.Middle, err = snap.earlierHead(last.Number())
	}
	return snap, err
}

// padTo sets all that depends on the head.
func (s *Snap) padTo(blocks []*Block, head uint64) error {
	a := s.archiver
	blocks, err := a.pad(blocks, int(head)+1-len(blocks))
	if err != nil {
		return err
	}
	if s.Sync, err = a.target(blocks, head-pivotDepth); err != nil {
		return err
	}
	if s.Accounts, err = a.accounts(blocks[head], a.root, cmp.Or(s.earlierPivot, blocks[s.last.Number()-1]), s.last); err != nil || s.Sync.PreMerge {
		return err
	}
	if s.Finalized, err = a.payloadOfLast(blocks[:head-pivotDepth+1]); err != nil {
		return err
	}
	s.Top, err = a.top(blocks, s.Accounts)
	return err
}

func (s *Snap) earlierHead(pivot uint64) (*SyncTarget, error) {
	return s.archiver.target(s.Sync.Blocks[:pivot+pivotDepth+1], pivot)
}

func (b *Builder) checkLastBlock(last *Block) error {
	switch rules := b.genesis.Rules; {
	case b.preMerge(last) && rules.After.Includes(network.Paris):
		return errors.New("the test's chain ends before the merge that its network has scheduled")
	case last.Header.Root == types.EmptyRootHash:
		return errors.New("the state has no account, and over snap an empty reply means that the peer lacks the state")
	case !b.pivotCanBe(last):
		return errors.New("the test ends before Amsterdam, and snap/2 needs a pivot with access lists")
	}
	return nil
}

func (b *Builder) pivotCanBe(block *Block) bool {
	rules := b.genesis.Rules
	suitsFork := !rules.After.Includes(network.Amsterdam) || rules.ForkOf(block.Header).Includes(network.Amsterdam)
	return suitsFork && block.Header.Root != types.EmptyRootHash
}

// earlierPivot is the first of the test's recent blocks that can be a pivot, and has another state than the last.
func (b *Builder) earlierPivot(blocks []*Block) *Block {
	for _, block := range blocks[max(1, len(blocks)-maxHealedBlocks):] {
		if b.pivotCanBe(block) && block.Header.Root != blocks[len(blocks)-1].Header.Root {
			return block
		}
	}
	return nil
}

// sideChain has its pivot beside the test's last block, so that the two states differ by all
// that the block does. Where it can, the pivot also makes an account that healing has to delete.
func (a *archiver) sideChain(blocks []*Block) (*SyncTarget, error) {
	side, err := a.pad(blocks[:len(blocks)-1], 1+pivotDepth, paddingCoinbase)
	if err != nil {
		return nil, err
	}
	return a.target(side, 0)
}

// top makes the client update each account, which takes every trie node on the way to it.
func (a *archiver) top(blocks []*Block, accounts []Account) (*SyncTarget, error) {
	head := blocks[len(blocks)-1].Header
	var payees []common.Address
	for _, account := range accounts {
		if account.Balance.BitLen() < 256 {
			payees = append(payees, account.Address)
		}
	}
	blocks, err := a.pad(blocks, 1, payees...)
	if err != nil {
		return nil, err
	}
	return a.target(blocks, head.Number.Uint64()-pivotDepth)
}

// EarlierIsAncestor reports whether the pivot of Earlier is one of the test's blocks.
func (s *Snap) EarlierIsAncestor() bool { return s.earlierPivot != nil }

// PivotAtLastBlock has less padding, so that the pivot is the test's last block. Clients
// store a pivot in its own way, and an empty one has no receipts to get wrong.
func (s *Snap) PivotAtLastBlock() (*Snap, error) {
	shorter, head := *s, s.last.Number()+pivotDepth
	shorter.Earlier, shorter.Middle = nil, nil
	return &shorter, shorter.padTo(s.Sync.Blocks[:head+1], head)
}

// Advancing pads the chain until the pivot of Earlier is stale, and sets Between. It is nil
// if Earlier is not on the chain, or if blocks have no payloads.
func (s *Snap) Advancing() (*Snap, error) {
	if s.earlierPivot == nil || s.Earlier.PreMerge {
		return nil, nil
	}
	longer, from := *s, s.earlierPivot.Number()
	longer.Middle = nil
	err := longer.padTo(s.Sync.Blocks, from+staleDepth+1)
	for pivot := from + 1; err == nil && pivot <= from+staleDepth-pivotDepth; pivot++ {
		var head *SyncTarget
		head, err = longer.earlierHead(pivot)
		longer.Between = append(longer.Between, head)
	}
	return &longer, err
}
