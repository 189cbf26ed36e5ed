package chain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/engine"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// Builder plans tests. It keeps what it worked out for the last genesis, so
// give it the tests of a group in a row. It is not safe for concurrent use.
type Builder struct {
	genesis     *fixture.Genesis
	root        *Block
	config      *params.ChainConfig
	states      state.Database
	genesisRoot common.Hash
}

// Plan fails only for a fixture whose blocks contradict each other.
func (b *Builder) Plan(test *fixture.Test) (*Plan, error) {
	if b.genesis != test.Genesis {
		if test.Genesis.Header.Number.Sign() != 0 {
			return nil, errors.New("the genesis block's number is not 0")
		}
		root, err := assembleEmpty(test.Genesis.Header, nil)
		if err != nil {
			return nil, fmt.Errorf("genesis: %w", err)
		}
		*b = Builder{genesis: test.Genesis, root: root, config: test.Genesis.Rules.ChainConfig()}
	}
	blocks, err := newTree(b.root, test.Blocks)
	if err != nil {
		return nil, err
	}
	targets, err := readTargets(test.Targets)
	if err != nil {
		return nil, err
	}
	final, contradiction := b.checkFinalState(test, blocks)
	plan := &Plan{BadCalls: blocks.badCalls, Omitted: blocks.omitted, Contradiction: contradiction}
	plan.Final = final.block.ancestry()
	for _, leaf := range blocks.nodes {
		if target := targets[leaf.Hash]; target != nil || !leaf.hasChild {
			plan.Branches = append(plan.Branches, b.branch(test.ID, leaf, target, final))
		}
	}
	return plan, nil
}

// readTargets indexes the fixture's sync targets by their parents.
func readTargets(written []fixture.Block) (map[common.Hash]*Block, error) {
	targets := make(map[common.Hash]*Block, len(written))
	for i := range written {
		target, badCall, err := read(&written[i])
		if err != nil {
			return nil, fmt.Errorf("sync payload %d: %w", i+1, err)
		}
		if badCall == nil {
			target.Exception = ""
			targets[target.Header.ParentHash] = target
		}
	}
	return targets, nil
}

func (b *Builder) branch(testID string, leaf *node, target *Block, final finalState) Branch {
	blocks := leaf.ancestry()
	firstInvalid := slices.IndexFunc(blocks, func(block *Block) bool { return block.Exception != "" })
	valid := firstInvalid < 0
	branch := Branch{Length: len(blocks), CutShort: valid && leaf.cutShort}
	want := WantCanonical
	if !valid {
		want = WantInvalid
	}
	switch {
	case target != nil && target.Number() == leaf.Number()+1:
		branch.Sync = b.syncTarget(append(blocks, target), want, FixtureChild)
	case leaf.parent.prepended && leaf.call != nil:
		branch.Sync, branch.Length = b.syncTarget(blocks, want, OwnHead), len(blocks)-1
	case b.preMerge(leaf.Block):
		branch.Sync = b.syncTarget(blocks, want, ByHash)
	default:
		var post *state.StateDB
		if leaf == final.block {
			post = final.db
		}
		child, err := b.child(testID, blocks, valid, post)
		if err != nil {
			branch.Sync = b.syncTarget(blocks, want, ByHash)
			branch.Note = fmt.Sprintf("assay usually starts a sync by adding an empty block to the chain and sending it with newPayload. Here it could not, and sent only forkchoiceUpdated. The checks were the same: %v", err)
			break
		}
		branch.Sync = b.syncTarget(append(blocks, child), want, BuiltChild)
		if valid {
			branch.WithoutChild = b.syncTarget(blocks, want, ByHash)
		}
	}
	if firstInvalid > 1 {
		branch.Ancestor = b.ancestorTarget(blocks[:firstInvalid])
	}
	return branch
}

func (b *Builder) ancestorTarget(blocks []*Block) *SyncTarget {
	head := *blocks[len(blocks)-1]
	if head.call == nil && !b.preMerge(&head) {
		// RLP leaves a block's requests out. If it has any, this gives no call.
		head.call, _ = b.announcement(&head, nil)
	}
	if head.call == nil {
		return b.syncTarget(blocks, WantValid, ByHash)
	}
	return b.syncTarget(append(slices.Clone(blocks[:len(blocks)-1]), &head), WantValid, OwnHead)
}

// HandOver turns a rejection into one target for each block up to the invalid one.
// Call it before planning a test with another genesis.
func (b *Builder) HandOver(target *SyncTarget) ([]*SyncTarget, error) {
	var steps []*SyncTarget
	for number := uint64(1); number <= target.Invalid.Number(); number++ {
		block := target.Blocks[number]
		step := &SyncTarget{Blocks: target.Blocks[:number+1], Want: WantValid, Kind: HandedOver, Call: block.call}
		if block == target.Invalid {
			step.Want, step.Invalid = WantInvalid, block
		}
		if step.Call == nil {
			var err error
			if step.Call, err = b.exactCall(block); err != nil {
				return nil, fmt.Errorf("block %s cannot be sent by newPayload: %w", block, err)
			}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (b *Builder) announcement(block *Block, requests [][]byte) (*engine.NewPayload, error) {
	args, err := block.Arguments(requests)
	if err != nil {
		return nil, err
	}
	return args.Encode(b.genesis.Rules.ForkOf(block.Header).NewPayloadVersion())
}

func (b *Builder) preMerge(block *Block) bool {
	return !b.genesis.Rules.ForkOf(block.Header).Includes(network.Paris)
}

func (b *Builder) syncTarget(blocks []*Block, want Want, kind TargetKind) *SyncTarget {
	head := blocks[len(blocks)-1]
	target := &SyncTarget{
		Blocks:            blocks,
		Want:              want,
		Kind:              kind,
		Forkchoice:        engine.Forkchoice{Head: head.Hash},
		ForkchoiceVersion: b.genesis.Rules.ForkOf(head.Header).ForkchoiceVersion(),
		PreMerge:          b.preMerge(head),
	}
	if !b.preMerge(b.root) {
		target.Forkchoice.Safe, target.Forkchoice.Finalized = b.root.Hash, b.root.Hash
	}
	onWire := blocks[1:]
	if kind != ByHash {
		target.Call, onWire = head.call, blocks[1:len(blocks)-1]
	}
	target.Headers, target.Bodies = onWire, onWire
	if want == WantInvalid {
		b.relaxForRejection(target)
	}
	target.Bodies = slices.DeleteFunc(slices.Clone(target.Bodies), func(block *Block) bool { return block.Header.EmptyBody() })
	return target
}

// relaxForRejection asks the wire for no more than a client needs to reject.
func (b *Builder) relaxForRejection(target *SyncTarget) {
	at := slices.IndexFunc(target.Blocks, func(block *Block) bool { return block.Exception != "" })
	target.Invalid = target.Blocks[at]
	switch {
	case target.Kind == OwnHead:
		target.Headers, target.Bodies = nil, nil
	case headerRules.VerifyHeader(b.reader(target.Blocks[:at]), target.Invalid.Header) != nil:
		target.Headers, target.Bodies = target.Headers[at-1:], nil
	case target.Kind == ByHash:
		target.Bodies = nil
	default:
		target.Bodies = target.Bodies[:at]
	}
}
