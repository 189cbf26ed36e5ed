package mode

import (
	"cmp"
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

// audited adds the audit that every sync from the honest peer can afford: what the
// client said of itself on the way, and the blocks that have become canonical.
func (j *Job) audited(step *Step, target *chain.SyncTarget) *Step {
	drive, judgeStep, genesis := step.Drive, step.Judge, j.Test.Genesis
	step.Drive = func(ctx context.Context, d *Driver) {
		idle, sawBadBlock := d.Peer == nil, d.SawBadBlock
		if drive(ctx, d); d.Seen.Ending != judge.Answered {
			return
		}
		blocks := target.Blocks
		// The client has just shown the empty child as its latest block. Without that, most tests need one call.
		if (target.Kind == chain.BuiltChild || target.Kind == chain.FixtureChild) && len(d.Audited) < len(blocks) {
			blocks = blocks[:len(blocks)-1]
		}
		d.auditSync(ctx, target, blocks)
		d.Seen.Notices = d.notices(d.Peer, idle)
		d.Seen.OnlyValidBlocks = !sawBadBlock && !d.SawBadBlock
	}
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := judgeStep(seen)
		if outcome.Class != "" || seen.Ending != judge.Answered {
			return outcome
		}
		outcome.Verdict = cmp.Or(judge.Status(genesis, &seen.Notices), seen.Audit.Verdict())
		if target.Want == chain.WantInvalid {
			outcome.Verdict = cmp.Or(outcome.Verdict, judge.InvalidHead(target, seen.Canonical))
		} else if seen.OnlyValidBlocks {
			outcome.Verdict = cmp.Or(outcome.Verdict, judge.BreachOfProtocol(&seen.Notices))
		}
		return outcome
	}
	return step
}

// auditSync reads the head of a client that had to reject the target. Of one that follows the
// target, it reads those of the blocks that have changed since the client's last audit.
func (d *Driver) auditSync(ctx context.Context, target *chain.SyncTarget, blocks []*chain.Block) {
	if target.Want == chain.WantInvalid {
		d.Seen.Canonical = d.canonical(ctx, rpc.LatestBlockNumber)
		return
	}
	if head := d.Seen.Canonical; head == nil || head.Hash != target.Head().Hash {
		return
	}
	from := sharedBlocks(d.Audited, blocks)
	// The client's Status has already given its genesis.
	d.readChain(ctx, blocks, max(from, 1), max(len(blocks), len(d.Audited))-1)
}

// notices takes what the client has told a peer, with the headers of the blocks that it named.
func (d *Driver) notices(peer *devp2p.Peer, idle bool) judge.Notices {
	seen := judge.Notices{Notices: peer.Notices(), Headers: map[common.Hash]*types.Header{}, Ours: d.Monitor != nil, Idle: idle}
	find := func(hash common.Hash) {
		if block := peer.Block(hash); block != nil {
			seen.Headers[hash] = block.Header
		} else if d.Announced[hash] {
			seen.Ours = false // It has blocks that no peer gave it.
		}
	}
	for _, greeting := range seen.Greetings {
		find(greeting.Head)
	}
	for _, update := range seen.Ranges {
		find(update.LatestBlockHash)
	}
	return seen
}
