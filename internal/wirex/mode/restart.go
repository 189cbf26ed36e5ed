package mode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/devp2p"
	"assay/internal/wait"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

const (
	// maxRestartBlocks is well above the 128 recent states that clients keep apart from the rest.
	maxRestartBlocks = 160
	// importWait is how long a client whose sync is held up may take to import a block.
	// It is stopped either way: the wait only makes it likelier that it has written some.
	importWait = 300 * time.Millisecond
	// restartTime is Hive's limit for a client to come up.
	restartTime = 3 * time.Minute
)

// ending is a way to end a client's process.
type ending bool

const sigkill, sigterm ending = false, true

// planRestart kills and stops a client during a sync and after it, and starts it again on its data.
func planRestart(job *Job) (*Plan, error) {
	if reason := job.Lacks(profile.Restart); reason != "" {
		return skip(judge.Unsupported.Because("%s", reason))
	}
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	}
	blocks := chains.Final
	if len(blocks) == 1 {
		blocks = nil
	}
	p, unsuited := job.newReorgPlanner(chains, blocks, 1, maxRestartBlocks)
	if p == nil {
		return skip(unsuited)
	}
	others := p.otherBranches(chains)
	isDeep := func(side *chain.SyncTarget) bool {
		return len(side.Blocks)-sharedBlocks(side.Blocks, p.Own.Blocks) > maxReorg
	}
	if deep := slices.IndexFunc(others, isDeep); deep >= 0 {
		p.restartAroundDeepReorg(others[deep])
	} else {
		p.restartAroundSyncs()
	}
	p.plan.Needs = profile.Restart | job.Capabilities.Features&profile.SnapServe
	p.plan.Verdict.Detail = "synced and followed reorgs through restarts after SIGTERM and after SIGKILL"
	p.plan.noteContradiction(chains.Contradiction)
	return p.plan, p.err
}

// restartAroundDeepReorg has the client undo blocks that it executed before a restart, and then kills it.
// No sync follows: go-ethereum is left with the state of the genesis alone, and turns to snap sync.
func (p *reorgPlanner) restartAroundDeepReorg(side *chain.SyncTarget) {
	if start := p.upTo(side, uint64(len(side.Blocks)/4)); start != nil {
		p.add("sync the start of a side chain", p.job.syncStep(start))
		p.restartOn("SIGTERM and restart near the start of the side chain", sigterm, side.Blocks)
	}
	p.moveTo("sync the side chain", withoutCoverage(&chain.Tip{SyncTarget: side}))
	p.restartOn("SIGTERM and restart at the end of the side chain", sigterm, side.Blocks)
	p.leaveSideChain("reorg from the side chain to the test's chain after SIGTERM", withoutCoverage(p.Own))
	p.restartOn("SIGKILL and restart just after a deep reorg", sigkill, side.Blocks, p.Own.Blocks)
}

func (p *reorgPlanner) restartAroundSyncs() {
	job := p.job
	// A chain with no bodies is held up at its headers.
	needed := p.Own.Headers[p.First.Head().Number():]
	if bodies := slices.DeleteFunc(slices.Clone(needed), func(block *chain.Block) bool { return block.Header.EmptyBody() }); len(bodies) > 0 {
		needed = bodies
	}
	// SIGTERM saves a state above the genesis. go-ethereum turns to snap sync if SIGKILL leaves it none.
	p.add("sync the first block", job.syncStep(p.First))
	p.interrupt("SIGTERM and restart while the client waits for headers", sigterm, heldBack{block: p.Own.Headers[len(p.Own.Headers)-1], header: true}, false)
	p.interrupt("SIGTERM and restart during the sync", sigterm, bodyOrHeader(needed[(len(needed)-1)/2]), len(needed) > 2)
	p.interrupt("SIGKILL and restart during the sync", sigkill, bodyOrHeader(needed[len(needed)-1]), len(needed) > 2)
	p.moveTo("finish the sync after three restarts", withoutCoverage(p.Own))
	p.moveTo("reorg to a longer branch after three restarts", p.Longer)
	if back := p.shorterStep(withoutCoverage(p.Own)); back != nil {
		// The state of a branch that is not canonical need not outlast a restart.
		p.restart("SIGTERM and restart after a reorg", sigterm)
		p.add("reorg back to the test's chain after SIGTERM", back)
		p.auditHead("reorg back to the test's chain after SIGTERM", p.Own)
		p.moveTo("reorg to the longer branch again", withoutCoverage(p.Longer))
	}
	p.restart("SIGKILL and restart just after a reorg", sigkill)
	// The chain goes on while a node is down. A client may have lost any block, and fetch it again.
	head := p.finalizing(p.Next)
	p.add("sync to a new head after SIGKILL", job.syncStep(head.SyncTarget))
	// Until its first sync has ended, go-ethereum may answer VALID and yet not note the finalized block.
	p.moveTo("sync to a new head after SIGKILL", head)
	p.repeatBadBlock(p.Bad, head)
	p.restart("SIGTERM and restart at the head", sigterm)
	p.add("check the chain after SIGTERM", p.auditStep(head))
	p.add("check the safe and finalized blocks after SIGTERM", finalityStep(head.SyncTarget, true))
	p.add("check the Status message after SIGTERM", job.statusStep(head.Blocks))
	p.add("serve the chain to a peer after SIGTERM", job.serveStep(servable{Chain: head.Blocks}))
	p.repeatBadBlock(p.Bad, head)
	p.moveTo("execute a new block after SIGTERM", p.finalizing(p.Last))
}

// interrupt syncs the test's chain until the client asks for a block, and ends the client
// instead of answering.
func (p *reorgPlanner) interrupt(name string, how ending, at heldBack, awaitImport bool) {
	target := withoutCoverage(p.Own).SyncTarget
	p.add(name, &Step{
		Drive: func(ctx context.Context, d *Driver) {
			from, asked := d.canonical(ctx, rpc.LatestBlockNumber), make(chan struct{}, 1)
			if d.done {
				return
			}
			d.serve(ctx, target.Blocks, []devp2p.Middleware{devp2p.WithholdAccessLists, holdUp(at, asked)})
			d.follow(ctx, target, syncOptions{Events: asked, OnEvent: func(ctx context.Context) bool {
				d.Seen.Interrupted = true
				for end := time.Now().Add(importWait); awaitImport && from != nil && !d.done && time.Now().Before(end); {
					if head := d.canonical(ctx, rpc.LatestBlockNumber); head != nil && head.Hash != from.Hash || d.ExitsWithin(ctx, importWait/16) {
						break
					}
				}
				return true
			}})
		},
		Judge: func(seen *judge.Evidence) Outcome {
			if seen.Interrupted {
				return Outcome{Verdict: judge.Breakdown(seen)}
			}
			// A client that fetches from the top down may have kept that block from its last run.
			return Outcome{Verdict: judge.Sync(target, seen), Notes: []string{fmt.Sprintf("the client had already finished its sync in the step %q", name)}}
		},
	})
	p.restartOn(name, how, target.Blocks)
}

// heldBack is a block's header or its body.
type heldBack struct {
	block  *chain.Block
	header bool
}

func bodyOrHeader(block *chain.Block) heldBack { return heldBack{block, block.Header.EmptyBody()} }

// holdUp leaves each request for one part of a block unanswered.
func holdUp(part heldBack, asked chan<- struct{}) devp2p.Middleware {
	return func(next devp2p.Handler) devp2p.Handler {
		return func(request devp2p.Message) (*devp2p.Reply, error) {
			reply, err := next(request)
			if reply == nil {
				return nil, err
			}
			served := reply.Bodies
			if part.header {
				served = reply.Headers
			}
			if !slices.ContainsFunc(served, func(other *devp2p.Block) bool { return other.Hash == part.block.Hash }) {
				return reply, err
			}
			wait.Signal(asked)
			return nil, err
		}
	}
}

func (p *reorgPlanner) restart(name string, how ending) {
	p.restartOn(name, how, p.Own.Blocks, p.Next.Blocks)
}

// restartOn ends the client and starts it again. It must then be on one of the chains, with no gap below its head.
func (p *reorgPlanner) restartOn(name string, how ending, chains ...[]*chain.Block) {
	p.add(name, &Step{
		Drive: func(ctx context.Context, d *Driver) {
			seen := &d.Seen.Restart
			if seen.Before = d.canonical(ctx, rpc.LatestBlockNumber); d.done || !d.end(ctx, how) || !d.startAgain(ctx) {
				return
			}
			seen.After = d.canonical(ctx, rpc.LatestBlockNumber)
			for _, blocks := range chains {
				if head := seen.After; head != nil && uint64(head.Number) < uint64(len(blocks)) && blocks[head.Number].Hash == head.Hash {
					seen.Chain = blocks[:head.Number+1]
				}
			}
			d.readChain(ctx, seen.Chain, 0, len(seen.Chain)-1)
		},
		Judge: func(seen *judge.Evidence) Outcome {
			return Outcome{Verdict: cmp.Or(judge.Breakdown(seen), seen.Restart.Verdict(), seen.Audit.Verdict())}
		},
	})
}

// end reports whether the client's process ended as it should.
func (d *Driver) end(ctx context.Context, how ending) bool {
	defer d.Peer.Close()
	seen := &d.Seen.Restart
	if seen.Graceful = how == sigterm; how == sigkill {
		d.transcript.Decision("sending SIGKILL to the client")
		d.Lifecycle.Kill()
		return true
	}
	d.transcript.Decision("sending SIGTERM to the client")
	ctx, cancel := context.WithDeadline(ctx, after(d.settings.SyncTimeout))
	defer cancel()
	err := d.Lifecycle.Stop(ctx)
	if errors.Is(err, client.ErrCrashed) {
		seen.Crash = d.Death(d.logMark)
	} else if err != nil {
		seen.Hung = fmt.Sprintf("it was still running %s later (--wirex-sync-timeout)", d.settings.SyncTimeout)
	}
	if err != nil {
		d.Lifecycle.Kill()
	}
	return err == nil
}

func (d *Driver) startAgain(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, d.settings.Limit(restartTime))
	defer cancel()
	if err := d.Lifecycle.Restart(ctx); err != nil {
		_, launched := errors.AsType[*client.StartError](err)
		d.Seen.Restart.StartError, d.Seen.Restart.Blameless = err.Error(), !launched || client.PortTaken(err)
		return false
	}
	d.transcript.Decision("the client has started again")
	// A client may come up with another key, and owes the earlier peer nothing.
	d.deadline, d.Peer = after(d.settings.SyncTimeout), nil
	return true
}

// statusStep connects a peer to a client that has just started, and holds its Status against its chain.
func (j *Job) statusStep(blocks []*chain.Block) *Step {
	genesis := j.Test.Genesis
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			if d.serve(ctx, blocks, nil); !d.done {
				d.Seen.Notices = d.notices(d.Peer, true)
			}
		},
		Judge: func(seen *judge.Evidence) Outcome {
			return Outcome{Verdict: cmp.Or(judge.Breakdown(seen), judge.Status(genesis, &seen.Notices))}
		},
	}
}
