package mode

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/devp2p"
	"assay/internal/plural"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

// AccessLists says how the peer answers requests for block access lists.
type AccessLists string

const (
	Withhold AccessLists = "withhold"
	Serve    AccessLists = "serve"
	// Both runs each test that has access lists twice.
	Both AccessLists = "both"
)

var (
	accessListSuffixes = map[AccessLists]string{Withhold: "-bal_withheld", Serve: "-bal_served"}

	withholding = &Mode{Name: Default, Plan: planFull, NeedsCore: true, AccessLists: Withhold}
	serving     = &Mode{Name: Default, Plan: planFull, NeedsCore: true, AccessLists: Serve}
)

func accessListVariants(entry *fixture.Entry, client *profile.Profile, settings *Settings) []*Mode {
	switch rules := entry.Group.Rules; {
	case rules == nil || !rules.After.Includes(network.Amsterdam):
		return nil
	case settings.AccessLists == Serve:
		return []*Mode{serving}
	case settings.AccessLists == Withhold, client.Quirks.IgnoresAccessLists:
		return []*Mode{withholding}
	default:
		return []*Mode{withholding, serving}
	}
}

// planFull has the client full-sync each of the test's chains from our peer.
func planFull(job *Job) (*Plan, error) {
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	}
	branches := slices.DeleteFunc(slices.Clone(chains.Branches), func(branch chain.Branch) bool {
		return !branch.Sync.PreMerge && branch.Length < job.Settings.MinBlocks
	})
	plan := &Plan{Verdict: job.summarize(chains, branches)}
	if plan.Verdict.Class == "" {
		plan.Notes = chains.Omitted
	}
	plan.noteContradiction(chains.Contradiction)
	for _, branch := range branches {
		if reason := job.Profile.Quirks.CannotSync(branch.Sync); reason != "" {
			return skip(judge.Unsupported.Because("%s", reason))
		}
		var step *Step
		switch {
		case !job.Capabilities.Replace:
			step = job.attachedStep(&branch)
		case branch.Sync.Want == chain.WantCanonical:
			step = keepsHonestPeer(func() *Step { return job.branchStep(&branch) })
		default:
			step = job.branchStep(&branch)
		}
		if job.Capabilities.Replace && len(branches) > 1 {
			// A rejected branch can starve the next, so each has a client to itself.
			step.NeedsFresh, plan.NoReuse = always("the test has several chains"), "the test had several chains"
		}
		plan.Steps = append(plan.Steps, step)
	}
	for _, call := range chains.BadCalls {
		plan.Steps = append(plan.Steps, badCallStep(&call))
	}
	return plan, nil
}

// noteContradiction keeps a test from passing. A client can still fail on its blocks.
func (p *Plan) noteContradiction(contradiction error) {
	if contradiction != nil {
		p.Verdict, p.Notes = judge.BadFixture.Because("%v", contradiction), []string{"the fixture contradicts itself: " + contradiction.Error()}
	}
}

// summarize gives the verdict of a test in which nothing failed. Blocks that
// only lead up to one that was omitted do not earn a pass.
func (j *Job) summarize(chains *chain.Plan, ran []chain.Branch) judge.Verdict {
	var proven []string
	for _, branch := range ran {
		switch target := branch.Sync; {
		case target.Want == chain.WantInvalid:
			proven = append(proven, fmt.Sprintf("rejected block #%d", target.Invalid.Number()))
		case !branch.CutShort:
			proven = append(proven, fmt.Sprintf("synced to block #%d", target.Head().Number()))
		}
	}
	if len(chains.BadCalls) > 0 {
		proven = append(proven, "rejected a malformed newPayload call")
	}
	switch {
	case len(proven) > 0:
		if len(chains.Omitted) > 0 {
			proven = append(proven, fmt.Sprintf("assay left out %s that cannot be sent over devp2p", plural.Of(len(chains.Omitted), "block")))
		}
		return judge.Verdict{Detail: strings.Join(proven, "; ")}
	case len(chains.Omitted) > 0:
		return judge.Uncarriable.Because("%s", strings.Join(chains.Omitted, "; "))
	case len(chains.Branches) > 0:
		return judge.TooShort.Because("every chain of the test is shorter than --wirex-min-blocks, which is %d", j.Settings.MinBlocks)
	default:
		return judge.Uncarriable.Because("the test has no blocks")
	}
}

// syncStep has the client sync to one target.
func (j *Job) syncStep(target *chain.SyncTarget) *Step {
	var middleware []devp2p.Middleware
	if j.Mode.AccessLists != Serve {
		middleware = append(middleware, devp2p.WithholdAccessLists)
	}
	return &Step{
		Heavy: slices.ContainsFunc(target.Blocks, func(block *chain.Block) bool { return block.Header.GasUsed > heavyGas }),
		Drive: func(ctx context.Context, d *Driver) { d.sync(ctx, target, middleware) },
		Judge: func(seen *judge.Evidence) Outcome { return judgeSync(target, seen) },
	}
}

func judgeSync(target *chain.SyncTarget, seen *judge.Evidence) Outcome {
	outcome := Outcome{Verdict: judge.Sync(target, seen)}
	if target.Want == chain.WantInvalid {
		outcome.noteRejection(target.Invalid.Exception, seen)
	}
	if seen.ReceiptRequests > 0 {
		outcome.Notes = []string{fmt.Sprintf("the client asked for receipts, which a full sync does not need (%s)", plural.Of(seen.ReceiptRequests, "GetReceipts request"))}
	}
	return outcome
}

func (o *Outcome) noteRejection(declared string, seen *judge.Evidence) {
	if o.Class == "" || o.Class == judge.WrongReason {
		o.Rejections = append(o.Rejections, judge.Rejection(declared, seen))
	}
}

// branchStep syncs one of the test's chains, and follows up on what the client made of it.
func (j *Job) branchStep(branch *chain.Branch) *Step {
	step := j.syncStep(branch.Sync)
	step.NeedsFresh = func(s *client.Session) string { return j.notReusable(s, branch.Sync) }
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := judgeSync(branch.Sync, seen)
		if outcome.Target = branch.Sync.Kind; branch.Note != "" {
			outcome.Notes = append(outcome.Notes, branch.Note)
		}
		switch {
		case outcome.Class == "" && branch.Ancestor != nil:
			outcome.Next = []*Step{j.syncStep(branch.Ancestor)}
		case outcome.Class == judge.WrongReason && seen.LoggedReason != "" && seen.Reused:
			again := j.branchStep(branch)
			again.NeedsFresh = always("the reason in its log may be about an earlier test")
			return Outcome{Next: []*Step{again}}
		case outcome.Class == judge.Rejected && judge.RejectedOnlyAbove(branch.Sync, seen) && seen.FetchedAll():
			return Outcome{Next: []*Step{j.secondOpinionStep(branch, outcome.Detail)}}
		}
		return outcome
	}
	return j.audited(step, branch.Sync)
}

// secondOpinionStep is for a client that took all the author's blocks, and rejected
// only the child that we built. That block is no claim of the fixture's, so it
// counts against the client only if go-ethereum accepts it.
func (j *Job) secondOpinionStep(branch *chain.Branch, rejection string) *Step {
	const rejected = "the client rejected the empty block that assay built on top of the test's chain"
	step := j.syncStep(branch.Sync)
	step.OnEmbedded = true
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := Outcome{Target: branch.Sync.Kind}
		switch opinion, cannot := judge.Sync(branch.Sync, seen), j.Profile.Quirks.CannotSync(branch.WithoutChild); {
		case opinion.Class == "":
			outcome.Verdict = judge.ChildRejected.Because("the client accepted the test's blocks, but rejected the empty block that assay built on top, which go-ethereum accepts: %s", rejection)
		case opinion.Class != judge.Rejected:
			outcome.Verdict = judge.Setup.Because("%s, and the embedded go-ethereum could not tell whether that block is valid: %s", rejected, opinion.Detail)
		case cannot != "":
			outcome.Verdict = judge.Unsupported.Because("%s (%s); go-ethereum rejects that block too, and without it %s", rejected, rejection, cannot)
		default:
			byHash := j.syncStep(branch.WithoutChild)
			byHash.NeedsFresh = always("it has rejected a block of this chain")
			outcome.Target, outcome.Next = chain.ByHash, []*Step{byHash}
			outcome.Notes = []string{rejected + "; so does go-ethereum, so assay announced the test's last block by its hash instead (" + rejection + ")"}
		}
		return outcome
	}
	return step
}

func badCallStep(call *chain.BadCall) *Step {
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.newPayload(ctx, call.Call, common.Hash{}, "(malformed on purpose)")
			d.SawBadBlock = true
		},
		Judge: func(seen *judge.Evidence) Outcome {
			outcome := Outcome{Verdict: judge.BadCall(call, seen)}
			if call.ErrorCode == 0 {
				outcome.noteRejection(call.Exception, seen)
			}
			return outcome
		},
	}
}
