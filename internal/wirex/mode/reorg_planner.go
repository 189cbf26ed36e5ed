package mode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

// These bound the state that is read back at each head.
const maxAuditedAccounts, maxAuditedSlots = 48, 32

// reorgPlanner plans the steps that move one new client from head to head.
type reorgPlanner struct {
	*chain.Branches
	job  *Job
	plan *Plan
	// given has every block that the client has been given so far.
	given []*chain.Block
	err   error
}

// newReorgPlanner builds branches beside a valid chain, or gives the reason to skip the test.
func (j *Job) newReorgPlanner(chains *chain.Plan, blocks []*chain.Block, lowestFork, maxBlocks int) (*reorgPlanner, judge.Verdict) {
	switch {
	case !j.Capabilities.Replace:
		return nil, judge.Unsupported.Because("this mode needs a new client for each test, and assay cannot restart an attached client")
	case j.Profile.Quirks.FreshPerTest:
		return nil, judge.Unsupported.Because("the profile of %s says that the client cannot reorg from one chain to another (fresh_per_test)", j.Profile.Name)
	case chains.Contradiction != nil && blocks == nil:
		return nil, judge.BadFixture.Because("%v", chains.Contradiction)
	case blocks == nil:
		return nil, judge.Uncarriable.Because("the test has no valid chain that can be sent over devp2p")
	}
	plan := &Plan{NoReuse: "it has been through reorgs"}
	if len(blocks)-1 > maxBlocks {
		blocks, plan.Notes = blocks[:maxBlocks+1], []string{fmt.Sprintf("only the first %d blocks of the chain were used", maxBlocks)}
	}
	branches, err := j.Builder.Branches(blocks, lowestFork)
	if err != nil {
		return nil, judge.NotApplicable.Because("%v", err)
	}
	if reason := j.Profile.Quirks.CannotSync(branches.Own.SyncTarget); reason != "" {
		return nil, judge.Unsupported.Because("%s", reason)
	}
	if branches.StateOmitted != nil {
		plan.Notes = append(plan.Notes, "accounts and storage were not checked: "+branches.StateOmitted.Error())
	}
	return &reorgPlanner{Branches: branches, job: j, plan: plan}, judge.Verdict{}
}

func (p *reorgPlanner) add(name string, step *Step) {
	p.plan.Steps = append(p.plan.Steps, inStep(name, step))
}

// inStep has a step's failure say where in the test it came.
func inStep(name string, step *Step) *Step {
	drive, judgeStep := step.Drive, step.Judge
	step.Drive = func(ctx context.Context, d *Driver) {
		d.transcript.Decision("next step: %s", name)
		drive(ctx, d)
	}
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := judgeStep(seen)
		if outcome.Class != "" {
			outcome.Detail = stepPrefix(name) + outcome.Detail
		}
		return outcome
	}
	return step
}

func stepPrefix(name string) string { return fmt.Sprintf("in the step %q: ", name) }

// askUntilDecided repeats a call that a busy client may answer with SYNCING or ACCEPTED.
func (d *Driver) askUntilDecided(ctx context.Context, ask func() judge.Answer) {
	deadline := after(d.settings.VerdictGrace)
	for pause := d.settings.PollInterval; ; pause = min(2*pause, slowestPoll) {
		if status := ask().Status; status != engine.Syncing && status != engine.Accepted || time.Now().After(deadline) || d.ExitsWithin(ctx, pause) {
			return
		}
	}
}

// sendForkchoice sends forkchoiceUpdated for a head that the client has validated.
func (d *Driver) sendForkchoice(ctx context.Context, head *chain.Tip, state engine.Forkchoice) {
	d.askUntilDecided(ctx, func() judge.Answer { return d.forkchoice(ctx, head.ForkchoiceVersion, state, head.Head().String()) })
}

// moveTo announces a head that the peer has, and audits the client there.
func (p *reorgPlanner) moveTo(name string, tip *chain.Tip) {
	p.add(name, p.job.syncStep(tip.SyncTarget))
	p.auditHead(name, tip)
}

// auditHead audits a client that has made a new head canonical.
func (p *reorgPlanner) auditHead(name string, tip *chain.Tip) {
	p.given = append(p.given, tip.Blocks...)
	p.add(name, p.auditStep(tip))
	if tip.Forkchoice.Safe == tip.Head().Header.ParentHash {
		p.add(name, finalityStep(tip.SyncTarget, false))
	}
}

// auditStep reads the canonical chain, its transactions, and the state in which the branches differ.
func (p *reorgPlanner) auditStep(tip *chain.Tip) *Step {
	chainAudit := audit{Chain: tip.Blocks, Lookups: true}
	listed := map[common.Hash]bool{}
	for i, block := range slices.Concat(tip.Blocks, p.given) {
		if i >= len(tip.Blocks) && !listed[block.Hash] {
			chainAudit.Abandoned = append(chainAudit.Abandoned, block)
		}
		listed[block.Hash] = true
	}
	accounts := slices.Clone(spread(tip.Accounts, maxAuditedAccounts))
	for i := range accounts {
		accounts[i].Slots = spread(accounts[i].Slots, maxAuditedSlots)
	}
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.audit(ctx, chainAudit)
			d.readState(ctx, tip.Head().Header.Root, accounts)
		},
		Judge: func(seen *judge.Evidence) Outcome {
			outcome := judgeAudit(seen)
			outcome.Verdict = cmp.Or(outcome.Verdict, seen.State.Verdict())
			outcome.Notes = append(outcome.Notes, seen.State.Unchecked()...)
			return outcome
		},
	}
}

// upTo cuts a target's chain at a block. It gives nil if newPayload cannot send that block.
func (p *reorgPlanner) upTo(target *chain.SyncTarget, number uint64) *chain.SyncTarget {
	shorter, head := *target, target.Blocks[number]
	if shorter.Call = p.job.Builder.Payload(head); shorter.Call == nil {
		return nil
	}
	shorter.Blocks, shorter.Headers, shorter.Bodies, shorter.Forkchoice.Head = target.Blocks[:number+1], nil, nil, head.Hash
	shorter.ForkchoiceVersion = p.job.Test.Genesis.Rules.ForkOf(head.Header).ForkchoiceVersion()
	return &shorter
}

// withSafeParent names the head's parent as the safe block.
func withSafeParent(tip *chain.Tip) *chain.Tip {
	target := *tip.SyncTarget
	target.Forkchoice.Safe = tip.Head().Header.ParentHash
	return &chain.Tip{SyncTarget: &target, Accounts: tip.Accounts}
}

// finalizing also names the first block above the fork as finalized.
func (p *reorgPlanner) finalizing(tip *chain.Tip) *chain.Tip {
	tip = withSafeParent(tip)
	tip.Forkchoice.Finalized = p.Ancestor.Head().Hash
	return tip
}

// finalityStep reads the safe and the finalized block that a target has named, unless that is the genesis.
// A client that has been restarted may have forgotten them, but must not give a later block.
func finalityStep(target *chain.SyncTarget, restarted bool) *Step {
	var tags []judge.BlockReading
	for _, block := range target.Blocks[1:] {
		if block.Hash == target.Forkchoice.Finalized {
			tags = append(tags, judge.BlockReading{Number: rpc.FinalizedBlockNumber, Want: block, OrEarlier: restarted})
		}
		if block.Hash == target.Forkchoice.Safe {
			tags = append(tags, judge.BlockReading{Number: rpc.SafeBlockNumber, Want: block, OrEarlier: restarted})
		}
	}
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.Seen.Audit.Blocks = slices.Clone(tags)
			// There are no numbers from 1 to 0, so this reads the tags alone.
			d.readChain(ctx, target.Blocks, 1, 0)
		},
		Judge: judgeAudit,
	}
}
