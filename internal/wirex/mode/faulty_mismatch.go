package mode

import (
	"context"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/devp2p"
	"assay/internal/wait"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

// mismatchFault names, in reports, the fault that a test brings with it.
const mismatchFault = "test-body"

// planMismatches serves each unusable body of a test, and then the valid chain below it.
func (j *Job) planMismatches(mismatches []chain.Mismatch) *Plan {
	plan := new(Plan)
	var proven []string
	for _, mismatch := range mismatches {
		target := mismatch.Sync
		if reason := j.Profile.Quirks.CannotSync(target); reason != "" {
			return &Plan{Verdict: judge.Unsupported.Because("%s", reason)}
		}
		plan.Steps = append(plan.Steps, &Step{
			NeedsFresh: always("the test needs a client that has none of its blocks"),
			Drive:      func(ctx context.Context, d *Driver) { d.syncToMismatch(ctx, target) },
			Judge: func(seen *judge.Evidence) Outcome {
				outcome := Outcome{Verdict: judge.Mismatch(target, seen)}
				if seen.Faults.BodyServed {
					outcome.Faults = []string{mismatchFault}
				}
				return outcome
			},
		})
		proven = append(proven, fmt.Sprintf("did not import block #%d, whose body does not match its header", target.Invalid.Number()))
		if recovery := mismatch.Recovery; recovery != nil && j.Profile.Quirks.CannotSync(recovery) == "" {
			plan.Steps = append(plan.Steps, recoveryStep(recovery, target.Invalid))
			proven = append(proven, fmt.Sprintf("then synced the valid chain to block #%d", recovery.Head().Number()))
		}
	}
	plan.Verdict.Detail = strings.Join(proven, "; ")
	return plan
}

// syncToMismatch serves the body from one peer, and then has a peer join that lacks it.
// A client that asks for the body a second time has thrown it away.
func (d *Driver) syncToMismatch(ctx context.Context, target *chain.SyncTarget) {
	asked, block := make(chan struct{}, 2), &target.Invalid.Block
	note := func() { wait.Signal(asked) }
	if d.serve(ctx, target.Blocks, []devp2p.Middleware{devp2p.WatchBody(block, note), devp2p.WithholdAccessLists}); d.done {
		return
	}
	faulty := d.Peer
	d.follow(ctx, target, syncOptions{Events: asked, NoGrace: true, OnEvent: func(ctx context.Context) (leave bool) {
		if d.Peer == faulty {
			return !d.joinHonest(ctx, target.Blocks, devp2p.WithholdBody(block), devp2p.WatchBody(block, note))
		}
		d.Seen.Faults.AskedAgain = true
		return true
	}})
	faulty.AwaitRead(ctx)
	if _, d.Seen.Faults.BodyServed = faulty.Store.Served(block.Hash); !d.done {
		d.Seen.Canonical = d.canonical(ctx, rpc.LatestBlockNumber)
	}
}

func recoveryStep(target *chain.SyncTarget, unusable *chain.Block) *Step {
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			// The peer before this one may be known to lack what the client asks for.
			if d.joinHonest(ctx, target.Blocks) {
				d.follow(ctx, target, syncOptions{NoGrace: true})
			}
		},
		Judge: func(seen *judge.Evidence) Outcome {
			found := judge.Faulty(target, seen)
			if found.Class.Fails() {
				found.Detail = fmt.Sprintf("in the sync of the valid chain that followed the mismatched body of block %s, %s", unusable, found.Detail)
			}
			return Outcome{Verdict: found}
		},
	}
}
