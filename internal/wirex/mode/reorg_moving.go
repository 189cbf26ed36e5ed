package mode

import (
	"context"
	"slices"
	"time"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
)

// movingHeadDelay is how long a body is held back, and how long a client has to fetch the headers of a new head.
const movingHeadDelay = 100 * time.Millisecond

// followMovingHead moves the head as a live network does during a sync: first to another branch,
// and then up block by block. A body comes late, so that the client is still downloading.
func (p *reorgPlanner) followMovingHead(name string, first, last *chain.Tip) {
	target, middleware := withoutCoverage(last).SyncTarget, []devp2p.Middleware{devp2p.WithholdAccessLists}
	if at := slices.IndexFunc(first.Blocks[1:], func(block *chain.Block) bool { return !block.Header.EmptyBody() }); at >= 0 {
		middleware = append(middleware, devp2p.DelayBody(&first.Blocks[1+at].Block, movingHeadDelay))
	}
	var heads []*chain.SyncTarget
	for number := first.Head().Number(); number < target.Head().Number(); number++ {
		if head := p.upTo(target, number); head != nil {
			heads = append(heads, head)
		}
	}
	step := p.job.syncStep(target)
	step.Drive = func(ctx context.Context, d *Driver) {
		d.serve(ctx, first.Blocks, middleware)
		d.startSync(ctx, first.SyncTarget)
		if d.done {
			return
		}
		d.serve(ctx, target.Blocks, middleware)
		for i, head := range heads {
			if i == 0 {
				d.startSync(ctx, head)
			} else {
				d.announceOnce(ctx, head)
			}
		}
		d.follow(ctx, target, syncOptions{Restarts: true})
	}
	p.add(name, step)
	p.given = append(p.given, first.Blocks...)
	p.auditHead(name, last)
}

// startSync announces a head, and gives the client a moment to fetch the headers below it.
func (d *Driver) startSync(ctx context.Context, target *chain.SyncTarget) {
	d.announceOnce(ctx, target)
	d.Retry(ctx, movingHeadDelay, func() bool {
		fetched, _ := d.served(target.Blocks[len(target.Blocks)-2])
		return fetched || d.done
	})
}
