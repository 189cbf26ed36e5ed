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
	plan := &Plan{Probes: blocks.probes, Omitted: blocks.omitted, Contradiction: contradiction}
	for _, leaf := range blocks.nodes {
		if target := targets[leaf.Hash]; target != nil || !leaf.hasChild {
			plan.Paths = append(plan.Paths, b.path(test.ID, leaf, target, final))
		}
	}
	return plan, nil
}

// readTargets indexes the fixture's sync targets by their parents.
func readTargets(written []fixture.Block) (map[common.Hash]*Block, error) {
	targets := make(map[common.Hash]*Block, len(written))
	for i := range written {
		target, probe, err := read(&written[i])
		if err != nil {
			return nil, fmt.Errorf("sync payload %d: %w", i+1, err)
		}
		if probe == nil {
			target.Exception = ""
			targets[target.Header.ParentHash] = target
		}
	}
	return targets, nil
}

func (b *Builder) path(testID string, leaf *node, target *Block, final finalState) Path {
	blocks := leaf.ancestry()
	firstInvalid := slices.IndexFunc(blocks, func(block *Block) bool { return block.Exception != "" })
	valid := firstInvalid < 0
	path := Path{Length: len(blocks), CutShort: valid && leaf.cutShort}
	expect := Adopt
	if !valid {
		expect = Reject
	}
	switch {
	case target != nil && target.Number() == leaf.Number()+1:
		path.Sync = b.goal(append(blocks, target), expect, FixtureChild)
	case leaf.parent.prepended && leaf.call != nil:
		path.Sync, path.Length = b.goal(blocks, expect, OwnHead), len(blocks)-1
	case b.preMerge(leaf.Block):
		path.Sync = b.goal(blocks, expect, ByHash)
	default:
		var post *state.StateDB
		if leaf == final.block {
			post = final.db
		}
		child, err := b.child(testID, blocks, valid, post)
		if err != nil {
			path.Sync = b.goal(blocks, expect, ByHash)
			path.Note = fmt.Sprintf("the head is named by hash, as no child can be built: %v", err)
			break
		}
		path.Sync = b.goal(append(blocks, child), expect, BuiltChild)
		if valid {
			path.WithoutChild = b.goal(blocks, expect, ByHash)
		}
	}
	if firstInvalid > 1 {
		path.Ancestor = b.ancestorGoal(blocks[:firstInvalid])
	}
	return path
}

func (b *Builder) ancestorGoal(blocks []*Block) *Goal {
	head := *blocks[len(blocks)-1]
	if head.call == nil && !b.preMerge(&head) {
		// RLP leaves a block's requests out. If it has any, this gives no call.
		head.call, _ = b.announcement(&head, nil)
	}
	if head.call == nil {
		return b.goal(blocks, Hold, ByHash)
	}
	return b.goal(append(slices.Clone(blocks[:len(blocks)-1]), &head), Hold, OwnHead)
}

// HandOver turns a rejection into one goal for each block up to the invalid one.
// Call it before planning a test with another genesis.
func (b *Builder) HandOver(goal *Goal) ([]*Goal, error) {
	var steps []*Goal
	for number := uint64(1); number <= goal.Invalid.Number(); number++ {
		block := goal.Blocks[number]
		step := &Goal{Blocks: goal.Blocks[:number+1], Expect: Hold, Target: HandedOver, Call: block.call}
		if block == goal.Invalid {
			step.Expect, step.Invalid = Reject, block
		}
		if step.Call == nil {
			args, err := block.Arguments(nil)
			if err == nil {
				// A payload cannot say all that RLP can.
				_, err = FromPayload(args)
			}
			if err == nil {
				step.Call, err = args.Encode(b.genesis.Rules.ForkOf(block.Header).NewPayloadVersion())
			}
			if err != nil {
				return nil, fmt.Errorf("block %s has no payload: %w", block, err)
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

func (b *Builder) goal(blocks []*Block, expect Expect, target Target) *Goal {
	head := blocks[len(blocks)-1]
	goal := &Goal{
		Blocks:            blocks,
		Expect:            expect,
		Target:            target,
		Forkchoice:        engine.Forkchoice{Head: head.Hash},
		ForkchoiceVersion: b.genesis.Rules.ForkOf(head.Header).ForkchoiceVersion(),
		PreMerge:          b.preMerge(head),
	}
	if !b.preMerge(b.root) {
		goal.Forkchoice.Safe, goal.Forkchoice.Finalized = b.root.Hash, b.root.Hash
	}
	onWire := blocks[1:]
	if target != ByHash {
		goal.Call, onWire = head.call, blocks[1:len(blocks)-1]
	}
	goal.Headers, goal.Bodies = onWire, onWire
	if expect == Reject {
		b.relaxForRejection(goal)
	}
	goal.Bodies = slices.DeleteFunc(slices.Clone(goal.Bodies), func(block *Block) bool { return block.Header.EmptyBody() })
	return goal
}

// relaxForRejection asks the wire for no more than a client needs to reject.
func (b *Builder) relaxForRejection(goal *Goal) {
	at := slices.IndexFunc(goal.Blocks, func(block *Block) bool { return block.Exception != "" })
	goal.Invalid = goal.Blocks[at]
	switch {
	case goal.Target == OwnHead:
		goal.Headers, goal.Bodies = nil, nil
	case headerRules.VerifyHeader(b.reader(goal.Blocks[:at]), goal.Invalid.Header) != nil:
		goal.Headers, goal.Bodies = goal.Headers[at-1:], nil
	case goal.Target == ByHash:
		goal.Bodies = nil
	default:
		goal.Bodies = goal.Bodies[:at]
	}
}
