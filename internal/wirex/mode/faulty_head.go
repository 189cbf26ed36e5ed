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

// headReplaced is not in devp2p's table, because it takes steps of its own.
var headReplaced = &devp2p.Fault{Name: "head-replaced", OneIn: 4}

// replacedHeadWait is how long the client has to ask for the head, and then to import the wrong one.
const replacedHeadWait = 400 * time.Millisecond

// headByHashSteps name the head by its hash alone, as a consensus client does after a restart. The
// first peer lacks the head, and the second replaces it. They are nil for a test that they do not suit.
func (j *Job) headByHashSteps(target *chain.SyncTarget, anyDelivered bool) []*Step {
	if target.Want != chain.WantCanonical {
		return nil
	}
	byHash := *target
	byHash.Kind, byHash.Call = chain.ByHash, nil
	sibling, _ := target.Sibling()
	if sibling == nil || j.Profile.Quirks.CannotSync(&byHash) != "" {
		return nil
	}
	return []*Step{inStep("forkchoiceUpdated for a head that no peer has", j.missingHeadStep(&byHash)), j.replacedHeadStep(&byHash, sibling, anyDelivered)}
}

// nameHeadUntilAsked repeats forkchoiceUpdated until the client has asked the session's peer for a block.
func (d *Driver) nameHeadUntilAsked(ctx context.Context, target *chain.SyncTarget) {
	d.Retry(ctx, replacedHeadWait, func() bool {
		if !d.done {
			d.forkchoice(ctx, target.ForkchoiceVersion, target.Forkchoice, target.Head().String())
		}
		requests, _ := d.Peer.Requests()
		return d.done || requests > 0
	})
}

func (j *Job) missingHeadStep(target *chain.SyncTarget) *Step {
	step := j.faultySyncStep(target, nil)
	step.Waits, step.Drive = true, func(ctx context.Context, d *Driver) {
		d.serve(ctx, target.Blocks[:1], nil)
		d.nameHeadUntilAsked(ctx, target)
		d.Peer.Close()
	}
	step.Judge = func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.NotRejected(target, seen)} }
	return step
}

// replacedHeadStep has a peer answer with the header of a valid sibling, and serve that block. A
// client that does not check the hash lets any peer choose its chain.
func (j *Job) replacedHeadStep(target *chain.SyncTarget, sibling *chain.Block, anyDelivered bool) *Step {
	var replaced atomic.Bool
	step := j.syncStep(target)
	step.Drive = func(ctx context.Context, d *Driver) {
		d.transcript.Decision("a peer with the fault %s joins", headReplaced)
		// The peer does not announce the sibling, so the client has no honest reason to fetch it.
		peer, below := d.newPeer(devp2p.Eth(d.settings.EthVersions...)), target.Blocks[:len(target.Blocks)-1]
		peer.Store.SetCanonical(chain.OnWire(append(slices.Clone(below), sibling)))
		replace := devp2p.ReplaceHeader(target.Head().Hash, sibling.Hash, func() { replaced.Store(true) })
		if !d.admitted(ctx, d.join(ctx, peer, below, devp2p.WithholdAccessLists, replace)) {
			return
		}
		d.nameHeadUntilAsked(ctx, target)
		d.Retry(ctx, replacedHeadWait, func() bool {
			if !d.done {
				d.Seen.ByHash = d.byHash(ctx, sibling)
			}
			return d.done || d.Seen.ByHash != nil
		})
		if d.Peer.Close(); !d.done && d.Seen.ByHash == nil && d.joinHonest(ctx, target.Blocks) {
			// A slow client may import the sibling after the wait.
			if d.follow(ctx, target, syncOptions{NoGrace: true}); !d.done {
				d.Seen.ByHash = d.byHash(ctx, sibling)
			}
		}
	}
	step.Judge = func(seen *judge.Evidence) Outcome {
		if !replaced.Load() {
			outcome := Outcome{Verdict: judge.Faulty(target, seen), Notes: []string{notTested(headReplaced.Name)}}
			if !anyDelivered {
				outcome.Verdict = cmp.Or(outcome.Verdict, judge.Unsupported.Because(noFaultTested))
			}
			return outcome
		}
		outcome := Outcome{Verdict: cmp.Or(judge.ReplacedHead(target.Head(), sibling, seen), judge.Faulty(target, seen))}
		if outcome.Faults = []string{headReplaced.Name}; outcome.Class.Fails() {
			outcome.Detail = "after a peer sent the fault " + headReplaced.Name + ", " + outcome.Detail
		}
		return outcome
	}
	return step
}
