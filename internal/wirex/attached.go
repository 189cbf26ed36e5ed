package wirex

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

func (t *trial) irreplaceable() bool { return t.job.Client.Kind() == client.Irreplaceable }

// CheckAttachable says why one running client cannot do all the jobs.
func CheckAttachable(jobs []*Job) error {
	if len(groups(jobs)) > 1 {
		return errors.New("an attached client has one genesis and one set of rules, and the selected tests need several: narrow them with --sim.limit")
	}
	return nil
}

// runAttachedPath runs a path on a client that we cannot replace. What a fresh
// client would have spared it is not charged to it.
func (t *trial) runAttachedPath(ctx context.Context, path *chain.Path) judge.Verdict {
	var head *engine.Block
	outcome, _ := t.observe(ctx, func(s *session) (judge.Verdict, *judge.Evidence) {
		c := newCaller(s, t.options, t.transcript)
		head = c.canonical(ctx, rpc.LatestBlockNumber)
		return judge.Breakdown(&c.seen), &c.seen
	})
	if outcome.Class != "" {
		return outcome
	}
	unfit := t.session.unfitFor(path.Sync, t.options)
	if head != nil && uint64(head.Number) > path.Sync.Head().Number() {
		if path.Sync.Expect == chain.Reject {
			return t.handOver(ctx, path.Sync)
		}
		unfit = belowHead
	}
	outcome = t.syncPath(ctx, path)
	if outcome.Class == judge.NotOnWire {
		unfit = "it may have known the blocks already"
	} else if outcome.Class != judge.Timeout {
		return outcome
	}
	if unfit == "" {
		return outcome
	}
	return judge.Setup.Because("restart the attached client on an empty data folder: %s (%s)", unfit, outcome.Detail)
}

// handOver delivers a chain through the Engine API, since clients do not sync
// to a head below their own.
func (t *trial) handOver(ctx context.Context, goal *chain.Goal) judge.Verdict {
	steps, err := t.builder.HandOver(goal)
	if err != nil {
		return judge.Setup.Because("restart the attached client on an empty data folder: %s, and %v", belowHead, err)
	}
	t.targets[len(t.targets)-1] = string(chain.HandedOver)
	t.notes = append(t.notes, "handed over through the Engine API, not devp2p: "+belowHead+", and the client cannot be replaced")
	for _, step := range steps {
		outcome, seen := t.sync(ctx, step)
		if step.Expect == chain.Reject {
			t.noteRejection(step.Invalid.Exception, outcome, seen)
		}
		if outcome.Class != "" {
			return outcome
		}
	}
	return judge.Verdict{}
}
