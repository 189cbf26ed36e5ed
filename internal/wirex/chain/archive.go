package chain

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/triedb"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/wirex/fixture"
)

// paddingCoinbase makes our empty blocks differ from any of a test's.
var paddingCoinbase = common.BytesToAddress([]byte("assay"))

// archiver works out the states and receipts of a test's blocks, and of those that we add.
type archiver struct {
	*Builder
	devp2p.Archive
	db state.Database
}

func (b *Builder) newArchiver() (*archiver, error) {
	a := &archiver{Builder: b, Archive: devp2p.Archive{
		Tries:       triedb.NewDatabase(rawdb.NewMemoryDatabase(), &triedb.Config{Preimages: true}),
		GenesisRoot: b.root.Header.Root,
		Receipts:    map[common.Hash]types.Receipts{b.root.Hash: nil},
		AccessLists: map[common.Hash][]byte{},
	}}
	a.db = state.NewDatabase(a.Tries, nil)
	return a, a.addState(&fixture.PostState{Accounts: b.genesis.Alloc})
}

func (a *archiver) addState(written *fixture.PostState) error {
	db, err := openState(a.db, a.GenesisRoot, written)
	if err != nil {
		return err
	}
	return a.commit(db, keepEmptyAccounts)
}

func (a *archiver) commit(db *state.StateDB, rules params.Rules) error {
	root, err := db.Commit(rules, 0)
	if err != nil {
		return err
	}
	return a.Tries.Commit(root, false)
}

// addBlocks executes a valid chain. Whatever go-ethereum makes of a block counts only if
// it hashes to the header's roots. The last state is the fixture's, if that gives one.
func (a *archiver) addBlocks(blocks []*Block) error {
	for _, block := range blocks[1:] {
		header := block.Header
		result, db, err := a.execute(blocks[:block.Number()+1])
		if err != nil {
			return fmt.Errorf("this mode needs the receipts of block #%d, and the embedded go-ethereum cannot execute that block: %w", block.Number(), err)
		}
		if types.DeriveSha(result.Receipts, trie.NewStackTrie(nil)) != header.ReceiptHash {
			return fmt.Errorf("this mode needs the receipts of block #%d, and those that the embedded go-ethereum computes do not match the header", block.Number())
		}
		if err := a.commit(db, a.config.Rules(header.Number, header.Difficulty.Sign() == 0, header.Time)); err != nil {
			return err
		}
		if _, err := a.db.OpenTrie(header.Root); err != nil {
			return fmt.Errorf("this mode needs the state after block #%d, and the state that the embedded go-ethereum computes does not match the header", block.Number())
		}
		a.Receipts[block.Hash], a.AccessLists[block.Hash] = result.Receipts, block.AccessList
	}
	return nil
}

// execute runs the last of the blocks on its parent's state.
func (a *archiver) execute(blocks []*Block) (*core.ProcessResult, *state.StateDB, error) {
	block, below := blocks[len(blocks)-1], a.reader(blocks[:len(blocks)-1])
	body, err := block.Body()
	if err != nil {
		return nil, nil, err
	}
	db, err := state.New(below.CurrentHeader().Root, a.db)
	if err != nil {
		return nil, nil, err
	}
	whole := types.NewBlockWithHeader(block.Header).WithBody(body)
	result, err := core.NewStateProcessor(below).Process(context.Background(), whole, db, nil, nil, vm.Config{}, nil, nil)
	return result, db, err
}

// pad adds blocks that have no transactions. The first pays a withdrawal to each of the payees.
func (a *archiver) pad(blocks []*Block, count int, payees ...common.Address) ([]*Block, error) {
	for range count {
		padded, err := a.extend(blocks, paddingCoinbase, nil, payees...)
		if err != nil {
			return nil, fmt.Errorf("assay cannot build an empty block on top of block #%d: %w", len(blocks)-1, err)
		}
		added := padded[len(blocks)]
		a.Receipts[added.Hash], a.AccessLists[added.Hash] = nil, added.AccessList
		blocks, payees = padded, nil
	}
	return blocks, nil
}

// target announces the last of the blocks, and names an earlier one as finalized.
func (a *archiver) target(blocks []*Block, finalized uint64) (*SyncTarget, error) {
	head, kind := *blocks[len(blocks)-1], ByHash
	if !a.preMerge(&head) {
		var err error
		if head.call, err = a.payloadOfLast(blocks); err != nil {
			return nil, fmt.Errorf("block #%d cannot be sent by newPayload: %w", head.Number(), err)
		}
		kind = OwnHead
	}
	target := a.syncTarget(append(slices.Clone(blocks[:len(blocks)-1]), &head), WantCanonical, kind)
	// Any block may have come as an earlier head. It is the state that must cross the wire.
	target.Headers, target.Bodies = nil, nil
	if final := blocks[finalized]; !a.preMerge(final) {
		target.Forkchoice.Safe, target.Forkchoice.Finalized = final.Hash, final.Hash
	}
	return target, nil
}

func (a *archiver) payloadOfLast(blocks []*Block) (*engine.NewPayload, error) {
	head := blocks[len(blocks)-1]
	var requests [][]byte
	if committed := head.Header.RequestsHash; committed != nil && *committed != types.EmptyRequestsHash {
		result, _, err := a.execute(blocks)
		if err != nil {
			return nil, err
		}
		requests = result.Requests
	}
	return a.announcement(head, requests)
}
