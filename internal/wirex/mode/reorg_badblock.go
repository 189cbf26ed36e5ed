package mode

import (
	"context"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

// repeatBadBlock names a bad block and its descendants, each twice and by both methods. Head
// is the client's head, which must not move. It is nil if that may be any valid block.
func (p *reorgPlanner) repeatBadBlock(bad *chain.SyncTarget, head *chain.Tip) {
	blocks := bad.Blocks[bad.Invalid.Number():]
	for _, block := range spread(blocks, 3) {
		what := "a descendant of the invalid block"
		if block == bad.Invalid {
			what = "the invalid block"
		}
		if call := p.job.Builder.Payload(block); call != nil {
			extendsHead := head != nil && block.Header.ParentHash == head.Head().Hash
			p.add("newPayload for "+what, badPayloadStep(bad, block, call, extendsHead))
			p.add("a repeated newPayload for "+what, badPayloadStep(bad, block, call, extendsHead))
			p.add("forkchoiceUpdated for "+what, badHeadStep(bad, block, head))
		}
	}
	p.add("request the invalid block by its hash", &Step{
		Drive: func(ctx context.Context, d *Driver) { d.Seen.ByHash = d.byHash(ctx, bad.Invalid) },
		Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.ShownBadBlock(bad.Invalid, seen)} },
	})
	if head != nil {
		p.add("check the chain after the rejection of the invalid block", p.auditStep(head))
	}
}

func badPayloadStep(bad *chain.SyncTarget, block *chain.Block, call *engine.NewPayload, mustValidate bool) *Step {
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.Announced[block.Hash], d.SawBadBlock = true, true
			ask := func() judge.Answer { return d.newPayload(ctx, call, block.Hash, block.String()) }
			if mustValidate {
				d.askUntilDecided(ctx, ask)
			} else {
				ask()
			}
		},
		Judge: func(seen *judge.Evidence) Outcome {
			return Outcome{Verdict: judge.BadBlockAgain(bad, mustValidate, seen)}
		},
	}
}

func badHeadStep(bad *chain.SyncTarget, block *chain.Block, head *chain.Tip) *Step {
	state := bad.Forkchoice
	if head != nil {
		state = head.Forkchoice
	}
	state.Head = block.Hash
	return &Step{
		Drive: func(ctx context.Context, d *Driver) { d.forkchoice(ctx, bad.ForkchoiceVersion, state, block.String()) },
		Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.BadBlockAgain(bad, false, seen)} },
	}
}
