package mode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"assay/internal/devp2p"
	"assay/internal/each"
	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

const (
	// maxReorgBlocks is enough of a chain for a reorg deeper than 128 blocks.
	maxReorgBlocks = 140
	// shorterSyncWait is how long a client has to fetch a branch that ends below its head.
	shorterSyncWait = 2 * time.Second
)

// planReorg moves a client between branches, and audits it after each move. On a test with
// an invalid block, the move is from that block's chain to a valid one.
func planReorg(job *Job) (*Plan, error) {
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	}
	invalid := slices.IndexFunc(chains.Branches, func(branch chain.Branch) bool { return branch.Sync.Want == chain.WantInvalid })
	blocks := chains.Final
	if invalid >= 0 {
		rejected := chains.Branches[invalid].Sync
		if reason := job.Profile.Quirks.CannotSync(rejected); reason != "" {
			return skip(judge.Unsupported.Because("%s", reason))
		}
		blocks = rejected.Blocks[:rejected.Invalid.Number()]
	} else if len(blocks) == 1 {
		blocks = nil
	}
	p, unsuited := job.newReorgPlanner(chains, blocks, 0, maxReorgBlocks)
	if p == nil {
		return skip(unsuited)
	}
	p.plan.Needs = job.Capabilities.Features & profile.SnapServe
	if invalid >= 0 {
		p.leaveBadBranch(chains.Branches[invalid].Sync)
	} else {
		p.reorg(chains)
	}
	p.plan.noteContradiction(chains.Contradiction)
	return p.plan, p.err
}

func (p *reorgPlanner) reorg(chains *chain.Plan) {
	others := p.otherBranches(chains)
	for _, other := range others {
		p.moveTo("sync a side chain of the test", &chain.Tip{SyncTarget: other})
	}
	if len(others) == 0 {
		p.followMovingHead("sync the test's chain while the head moves", p.Shorter, p.Own)
	} else {
		p.leaveSideChain("reorg from a side chain to the test's chain", p.Own)
	}
	p.moveTo("reorg to a longer branch", withSafeParent(p.Longer))
	p.moveTo("reorg back to the test's chain", withSafeParent(withoutCoverage(p.Own)))
	p.moveTo("reorg to a block of the same height", p.Level)
	p.extendSideBranch(p.OwnNext, p.Level)
	p.add("reorg to a shorter branch", p.shorterStep(p.Shorter))
	p.auditHead("reorg to a shorter branch", p.Shorter)
	p.add("serve the shorter branch to a peer", p.job.serveStep(servable{Chain: p.Shorter.Blocks, Abandoned: p.Own.Blocks[p.Fork+1]}))
	p.sendWrongHash("newPayload with forged content and the hash of a new block", p.Next)
	p.extendSideBranch(p.Next, p.Shorter)
	p.add("newPayload for an invalid block on a side branch", badPayloadStep(p.Bad, p.Bad.Invalid, p.job.Builder.Payload(p.Bad.Invalid), false))
	p.moveTo("reorg back to the longer branch", p.Next)
	p.sendWrongHash("newPayload with forged content and the hash of the head", p.Next)
	p.repeatBadBlock(p.Bad, p.Next)
	p.finalizeOtherBranch(p.Next)
	p.rewind(p.Next, p.Ancestor)
	p.moveTo("sync to a valid sibling of the invalid block", p.finalizing(p.Last))
	p.finalizeParent(p.Last)
	p.plan.Verdict.Detail = fmt.Sprintf("followed reorgs between three branches that fork at block #%d, and kept rejecting an invalid block", p.Fork)
}

// otherBranches are the test's own side chains that a client can sync before its final one, shortest first.
func (p *reorgPlanner) otherBranches(chains *chain.Plan) (others []*chain.SyncTarget) {
	final := chains.Final[len(chains.Final)-1]
	for _, branch := range chains.Branches {
		target := branch.Sync
		isFinal := slices.ContainsFunc(target.Blocks, func(block *chain.Block) bool { return block.Hash == final.Hash })
		if !isFinal && target.Want == chain.WantCanonical && !target.PreMerge && len(target.Blocks) <= len(p.Own.Blocks) && p.job.Profile.Quirks.CannotSync(target) == "" {
			others = append(others, target)
		}
	}
	slices.SortStableFunc(others, func(a, b *chain.SyncTarget) int { return cmp.Compare(len(a.Blocks), len(b.Blocks)) })
	return others
}

func (p *reorgPlanner) leaveBadBranch(rejected *chain.SyncTarget) {
	p.add("sync the invalid chain", p.job.syncStep(rejected))
	p.given = append(p.given, rejected.Blocks...)
	p.repeatBadBlock(rejected, nil)
	p.moveTo("reorg from the invalid chain to a valid one", withoutCoverage(p.Own))
	p.repeatBadBlock(rejected, p.Own)
	p.plan.Verdict.Detail = fmt.Sprintf("kept rejecting block #%d, and moved to a valid branch beside it", rejected.Invalid.Number())
}

// withoutCoverage is for a client that may have got some of the blocks in another way.
func withoutCoverage(tip *chain.Tip) *chain.Tip {
	target := *tip.SyncTarget
	target.Headers, target.Bodies = nil, nil
	return &chain.Tip{SyncTarget: &target, Accounts: tip.Accounts}
}

// shorterStep announces a head below the client's own. A client need not sync to that, so
// one that has not done so soon gets the blocks by newPayload, as a consensus client sends them.
// The step is nil if newPayload cannot send one of the test's blocks.
func (p *reorgPlanner) shorterStep(tip *chain.Tip) *Step {
	target := tip.SyncTarget
	blocks := target.Blocks[p.Fork+1:]
	calls := each.Map(blocks, p.job.Builder.Payload)
	if slices.Contains(calls, nil) {
		return nil
	}
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.serve(ctx, target.Blocks, []devp2p.Middleware{devp2p.WithholdAccessLists})
			due := make(chan struct{}, 1)
			defer time.AfterFunc(shorterSyncWait, func() { due <- struct{}{} }).Stop()
			d.follow(ctx, target, syncOptions{Events: due, OnEvent: func(ctx context.Context) bool {
				d.Seen.Interrupted = true
				for i, block := range blocks {
					if d.Announced[block.Hash] = true; !d.done {
						d.newPayload(ctx, calls[i], block.Hash, block.String())
					}
				}
				return d.Seen.FirstInvalid() != nil
			}})
		},
		Judge: func(seen *judge.Evidence) Outcome {
			outcome := Outcome{Verdict: judge.Sync(target, seen)}
			if seen.Interrupted {
				outcome.Notes = []string{fmt.Sprintf("the client did not fetch a branch shorter than its own chain within %s, which is allowed, so assay sent that branch by newPayload", shorterSyncWait)}
			}
			return outcome
		},
	}
}

// extendSideBranch sends a new block of another branch. Only forkchoiceUpdated may move the head.
func (p *reorgPlanner) extendSideBranch(side, head *chain.Tip) {
	const name = "newPayload for a side branch, with no forkchoiceUpdated"
	p.given = append(p.given, side.Head())
	p.add(name, &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.newPayload(ctx, side.Call, side.Head().Hash, side.Head().String())
		},
		Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.NotRejected(side.SyncTarget, seen)} },
	})
	p.add(name, p.auditStep(head))
}

// leaveSideChain is a reorg of any depth. If the client refuses it as too deep, the test goes on with a new client.
func (p *reorgPlanner) leaveSideChain(name string, tip *chain.Tip) {
	again := inStep("sync the test's chain", p.job.syncStep(tip.SyncTarget))
	again.NeedsFresh = always("it has refused a deep reorg")
	p.add(name, unlessTooDeep(p.job.syncStep(tip.SyncTarget), "the reorg from the test's side chain", again))
	p.auditHead(name, tip)
}

// rewind names an ancestor of the head. A client may stay where it is only if that is below the finalized block.
func (p *reorgPlanner) rewind(head, ancestor *chain.Tip) {
	const name = "forkchoiceUpdated for an ancestor of the head, above the finalized block"
	step := p.job.syncStep(ancestor.SyncTarget)
	judgeSync, wentBack := step.Judge, inStep(name, p.auditStep(ancestor))
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := judgeSync(seen)
		outcome.Next = []*Step{wentBack}
		return outcome
	}
	what := fmt.Sprintf("to go back by %d blocks", head.Head().Number()-ancestor.Head().Number())
	p.add(name, unlessTooDeep(step, what, inStep(name, p.auditStep(head))))
}

// unlessTooDeep lets a client refuse a reorg with the error that the Engine API has for that.
func unlessTooDeep(step *Step, refused string, instead *Step) *Step {
	judgeStep := step.Judge
	step.Judge = func(seen *judge.Evidence) Outcome {
		if judge.RefusedAsTooDeep(seen) {
			return Outcome{Next: []*Step{instead}, Notes: []string{"the client refused " + refused + " with error -38006 (too deep reorg), which is allowed"}}
		}
		return judgeStep(seen)
	}
	return step
}

// finalizeParent moves the safe and the finalized block, and not the head.
func (p *reorgPlanner) finalizeParent(head *chain.Tip) {
	const name = "forkchoiceUpdated that keeps the head, and moves the safe and finalized blocks"
	target := *head.SyncTarget
	target.Forkchoice.Safe, target.Forkchoice.Finalized = head.Head().Hash, head.Head().Header.ParentHash
	p.add(name, p.job.syncStep(&target))
	p.add(name, finalityStep(&target, false))
}

// finalizeOtherBranch names a valid block that the head does not descend from as safe, and then as finalized.
func (p *reorgPlanner) finalizeOtherBranch(head *chain.Tip) {
	foreign := p.Own.Blocks[p.Fork+1].Hash
	safe, finalized := head.Forkchoice, head.Forkchoice
	safe.Safe, finalized.Finalized = foreign, foreign
	for i, state := range []engine.Forkchoice{safe, finalized} {
		p.add(fmt.Sprintf("forkchoiceUpdated with a %s block from another branch", []string{"safe", "finalized"}[i]), &Step{
			Drive: func(ctx context.Context, d *Driver) { d.sendForkchoice(ctx, head, state) },
			Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.InvalidForkchoiceState(seen)} },
		})
	}
}

func (p *reorgPlanner) sendWrongHash(name string, tip *chain.Tip) {
	call, err := chain.WithWrongHash(tip.Call)
	p.err = cmp.Or(p.err, err)
	p.add(name, &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.newPayload(ctx, call, tip.Head().Hash, tip.Head().String()+" (forged)")
		},
		Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.WrongHash(seen)} },
	})
}
