package mode

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

// planServe has the client sync the test's last valid chain, and then serve it to other peers.
func planServe(job *Job) (*Plan, error) {
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	}
	valid := slices.DeleteFunc(slices.Clone(chains.Branches), func(branch chain.Branch) bool { return branch.Sync.Want != chain.WantCanonical })
	if len(valid) == 0 {
		return skip(judge.NotApplicable.Because("the test has no valid chain for the client to serve"))
	}
	branch := &valid[len(valid)-1]
	if reason := job.Profile.Quirks.CannotSync(branch.Sync); reason != "" {
		return skip(judge.Unsupported.Because("%s", reason))
	}
	plan := &Plan{
		Needs:   job.Capabilities.Features & profile.SnapServe,
		Verdict: judge.Verdict{Detail: fmt.Sprintf("served the chain up to block #%d", branch.Sync.Head().Number())},
	}
	plan.noteContradiction(chains.Contradiction)
	if reason := job.Lacks(profile.SnapServe); reason != "" {
		plan.Notes = append(plan.Notes, "snap requests were not tested: "+reason)
	}
	sync := job.branchStep(branch)
	if !job.Capabilities.Replace {
		sync = job.attachedStep(branch)
	}
	asked := servable{Chain: branch.Sync.Blocks, Executed: true, Handshakes: true}
	if side, call, err := job.Builder.SideBlock(job.Test); err == nil {
		asked.Side = side
		plan.Steps = append(plan.Steps, &Step{
			NeedsFresh: sync.NeedsFresh,
			Heavy:      sync.Heavy,
			Drive: func(ctx context.Context, d *Driver) {
				d.newPayload(ctx, call, side.Hash, side.String()+" (a side block)")
				d.Announced[side.Hash] = true
			},
			// Whatever the client makes of the block, it must not serve it as canonical.
			Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.Breakdown(seen)} },
		})
	}
	ask := job.serveStep(asked)
	ask.Heavy, ask.Drive = sync.Heavy, func(ctx context.Context, d *Driver) {
		// The sync leaves out a child of ours that go-ethereum rejects too.
		asked.Chain = d.Longest
		d.requestChain(ctx, asked)
	}
	plan.Steps = append(plan.Steps, sync, ask)
	return plan, nil
}

// servable is what a client that has shown its head must be able to serve.
type servable struct {
	// Chain runs from genesis to the head.
	Chain []*chain.Block
	// Side, if set, is a child of genesis that the client was given, and that is not canonical.
	Side *chain.Block
	// Executed says that the client has executed every block since it started, so
	// that it has their access lists and the recent states.
	Executed bool
	// SnapSynced excuses two things that harm no peer: a Status that names an earlier head
	// until the next block comes, and the body of genesis. go-ethereum gets both wrong.
	SnapSynced bool
	// Abandoned, if set, is a block that was canonical before a reorg.
	Abandoned *chain.Block
	// Handshakes has unusual peers connect too, most of which the client must refuse.
	Handshakes bool
}

// serveStep asks the client of the step before it for its chain, in every eth version
// that it offers, and for its state if it was started with profile.SnapServe.
func (j *Job) serveStep(asked servable) *Step {
	genesis := j.Test.Genesis
	return &Step{
		Drive: func(ctx context.Context, d *Driver) { d.requestChain(ctx, asked) },
		Judge: func(seen *judge.Evidence) Outcome {
			served := &seen.Serving
			breakdown := judge.Breakdown(seen)
			if breakdown.Class != "" && served.Request != "" {
				breakdown.Detail += "; the last request was " + served.Request
			}
			// A refused handshake comes late, and must not hide what the client did wrong before it.
			if breakdown.Class != "" && breakdown.Class != judge.Handshake {
				return Outcome{Verdict: breakdown}
			}
			var found judge.Verdict
			if !asked.SnapSynced {
				found = served.NamesHead()
			}
			for i := range served.Peers {
				found = cmp.Or(found, judge.Status(genesis, &served.Peers[i]))
			}
			return Outcome{Verdict: cmp.Or(served.Replies(), found, served.Refusals(), breakdown)}
		},
	}
}
