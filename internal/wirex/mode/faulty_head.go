package mode

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

const (
	// headReplaced is the fault's name in reports. One test in headReplacedOneIn gets it.
	headReplaced, headReplacedOneIn = "head-replaced", 4
	// replacedHeadWait is how long the client has to ask for the head, and then to import the wrong one.
	replacedHeadWait = 400 * time.Millisecond
)

// replacedHeadStep names the head by its hash alone, as a consensus client does after a restart.
// A peer answers with the header of a valid sibling, and serves that block. A client that does
// not check the hash lets any peer choose its chain. The step is nil for a test that is not to get it.
func (j *Job) replacedHeadStep(target *chain.SyncTarget) *Step {
	chosen := j.Settings.Faults == nil && seedOf(j.Test.ID)%headReplacedOneIn == 0 || len(j.Settings.Faults) == len(devp2p.Faults)
	if !chosen || target.Want != chain.WantCanonical {
		return nil
	}
	byHash := *target
	byHash.Kind, byHash.Call = chain.ByHash, nil
	sibling, _ := target.Sibling()
	if sibling == nil || j.Profile.Quirks.CannotSync(&byHash) != "" {
		return nil
	}
	var replaced atomic.Bool
	step := j.faultySyncStep(&byHash, nil)
	step.Waits, step.Drive = true, func(ctx context.Context, d *Driver) {
		d.transcript.Decision("a peer with the fault %s joins", headReplaced)
		blocks := append(slices.Clone(target.Blocks[:len(target.Blocks)-1]), sibling)
		d.serve(ctx, blocks, []devp2p.Middleware{devp2p.WithholdAccessLists, devp2p.ReplaceHeader(target.Head().Hash, sibling.Hash, func() { replaced.Store(true) })})
		d.Retry(ctx, replacedHeadWait, func() bool {
			if !d.done {
				d.forkchoice(ctx, target.ForkchoiceVersion, target.Forkchoice, target.Head().String())
			}
			return d.done || replaced.Load()
		})
		d.Retry(ctx, replacedHeadWait, func() bool {
			if !d.done {
				d.Seen.ByHash = d.byHash(ctx, sibling)
			}
			return d.done || d.Seen.ByHash != nil
		})
		if d.Peer.Close(); !d.done && d.Seen.ByHash == nil && d.joinHonest(ctx, target.Blocks) {
			d.follow(ctx, &byHash, syncOptions{NoGrace: true})
		}
	}
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := Outcome{Verdict: cmp.Or(judge.ReplacedHead(target.Head(), sibling, seen), judge.Faulty(&byHash, seen))}
		if !replaced.Load() {
			return outcome
		}
		if outcome.Faults = []string{headReplaced}; outcome.Class.Fails() {
			outcome.Detail = "after a peer sent the fault " + headReplaced + ", " + outcome.Detail
		}
		return outcome
	}
	return step
}
