package mode

import (
	"context"
	"time"

	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/p2p"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/network"
)

const (
	// nodesBeforeMove is how far healing gets before the pivot moves a second time.
	nodesBeforeMove = 6
	// pivotBodyDelay is for a pivot that is to be abandoned, which mostly happens sooner. Once
	// go-ethereum has its pivot's body, it takes two seconds to turn to another head.
	pivotBodyDelay = time.Second
)

// snapDriver runs one snap sync.
type snapDriver struct {
	*Driver
	sync      *snapSync
	server    *devp2p.SnapServer
	protocols []p2p.Cap
	// middleware is that of the session's peer.
	middleware devp2p.Middleware
}

// snapSync drives a new client to the head, and reads its state and its receipts back.
func (d *Driver) snapSync(ctx context.Context, sync *snapSync) {
	s := snapDriver{Driver: d, sync: sync, server: devp2p.NewSnapServer(sync.Archive, sync.pages, sync.faults)}
	if s.protocols = devp2p.Eth(d.settings.EthVersions...); sync.ethVersion != 0 {
		s.protocols = devp2p.Eth(sync.ethVersion)
	}
	// snap/2 heals with access lists, which no earlier fork has.
	if s.protocols = append(s.protocols, devp2p.Snap(snap.SNAP1)...); d.Genesis.Rules.After.Includes(network.Amsterdam) {
		s.protocols = append(s.protocols, devp2p.Snap(snap.SNAP2)...)
	}
	seen := &d.Seen.Snap
	if seen.Target = sync.Sync; !sync.moves {
		s.announceFinalized(ctx)
	} else {
		seen.Target = sync.Earlier
		s.server.HoldRanges()
	}
	if s.addPeer(ctx); d.done {
		return
	}
	greeting := d.Peer.Greeting()
	if seen.Offered, seen.Agreed = greeting.Offered, greeting.Agreed; len(seen.Agreed) == 1 {
		return
	}
	if sync.restarts && !s.restartTwice(ctx) {
		seen.SnapRecord = s.server.Record()
		return
	}
	for s.followTarget(ctx); seen.Target != sync.Sync && s.canGoOn(); s.followTarget(ctx) {
		s.moveHead(ctx)
	}
	if seen.Target == sync.Sync && judge.Sync(seen.Target, &d.Seen).Class == "" {
		d.readState(ctx, sync.Sync.Head().Header.Root, sync.Accounts)
		d.audit(ctx, audit{Chain: sync.Sync.Blocks, Lookups: true})
	}
	seen.SnapRecord = s.server.Record()
}

// announceFinalized lets the client know the finalized block before it has a peer. Some store
// what is below that block in another way. go-ethereum notes it only in a sync that is under way.
func (s *snapDriver) announceFinalized(ctx context.Context) {
	if s.sync.Finalized != nil {
		s.newPayload(ctx, s.sync.Finalized, s.sync.Sync.Pivot().Hash, "(finalized)")
		s.announceOnce(ctx, s.sync.Sync)
		s.announceOnce(ctx, s.sync.Sync)
	}
}

// restartTwice ends the client's process in the middle of its download of the state, first
// with SIGTERM and then with SIGKILL. It reports whether the client is running again.
func (s *snapDriver) restartTwice(ctx context.Context) bool {
	leaves := countLeaves(s.sync.Accounts)
	for i, how := range []ending{sigterm, sigkill} {
		asked, limit := make(chan struct{}, 1), (i+1)*leaves/3
		s.serve(ctx, s.sync.Sync.Blocks, []devp2p.Middleware{s.server.SilentAfter(limit, asked), s.middleware})
		s.follow(ctx, s.sync.Sync, syncOptions{Events: asked, OnEvent: func(context.Context) bool { return true }})
		if s.done || s.Seen.Imported {
			break
		}
		if !s.end(ctx, how) || !s.startAgain(ctx) {
			return false
		}
		s.Seen.Snap.Restarts++
		s.addPeer(ctx)
	}
	return true
}

func (s *snapDriver) addPeer(ctx context.Context) {
	if s.done {
		return
	}
	if n := len(s.earlierPeers); n >= maxFaultyPeers {
		s.earlierPeers[n-maxFaultyPeers].Close()
	}
	// The time limit is for getting over one fault.
	s.deadline = after(s.settings.SyncTimeout)
	peer := s.newPeer(s.protocols)
	s.middleware = s.server.AddPeer(peer)
	s.admitted(ctx, s.join(ctx, peer, s.Seen.Snap.Target.Blocks, s.allMiddleware()...))
}

func (s *snapDriver) allMiddleware() []devp2p.Middleware {
	if target := s.Seen.Snap.Target; target != s.sync.Sync && s.sync.Between == nil {
		return []devp2p.Middleware{s.middleware, devp2p.DelayBody(&target.Pivot().Block, pivotBodyDelay)}
	}
	return []devp2p.Middleware{s.middleware}
}

// followTarget leaves a head as soon as its pivot is abandoned.
func (s *snapDriver) followTarget(ctx context.Context) {
	s.follow(ctx, s.Seen.Snap.Target, syncOptions{Restarts: s.sync.moves, Events: s.server.Events(), OnEvent: func(ctx context.Context) bool {
		if s.server.NeedsPeer() {
			s.addPeer(ctx)
		}
		return s.Seen.Faults.Refusal != "" || s.server.Looping() || s.server.AwaitsHead()
	}})
}

// canGoOn reports whether the client is ready for a later head.
func (s *snapDriver) canGoOn() bool {
	return !s.done && s.Seen.Faults.Refusal == "" && (s.server.AwaitsHead() || judge.Sync(s.Seen.Snap.Target, &s.Seen).Class == "")
}

func (s *snapDriver) moveHead(ctx context.Context) {
	seen, target := &s.Seen.Snap, s.sync.Sync
	s.server.ReleasePivot(target.Head().Header.Root)
	if seen.Target == s.sync.Earlier && s.sync.Middle != nil && seen.Agreed[1].Version == snap.SNAP1 {
		target = s.sync.Middle
		s.server.HoldHealing(nodesBeforeMove)
	}
	s.transcript.Decision("moving the head from %s to %s, so that the pivot moves", seen.Target.Head(), target.Head())
	seen.Target, s.Seen.Imported = target, false
	// A peer that still had the earlier chain could be asked for headers that it lacks.
	for _, peer := range s.earlierPeers {
		peer.Store.SetCanonical(chain.OnWire(target.Blocks))
	}
	s.serve(ctx, target.Blocks, s.allMiddleware())
	for _, head := range s.sync.Between {
		s.announceOnce(ctx, head)
	}
}
