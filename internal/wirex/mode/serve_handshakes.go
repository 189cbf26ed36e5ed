package mode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"

	"assay/internal/devp2p"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/query"
)

// peerVariant is how a peer presents itself.
type peerVariant struct {
	// trait completes "a peer with". It is empty for one that has the client's own chain.
	trait      string
	status     func(*devp2p.Status)
	laterHello bool
	// afterHandshake, if set, sends the peer's first message.
	afterHandshake func(*devp2p.Peer) error
}

func (v peerVariant) suffix() string {
	if v.trait == "" {
		return ""
	}
	return ", from a peer with " + v.trait
}

// compatible lists peers that EIP-2124 has a client accept.
func (r *requester) compatible() []peerVariant {
	const farFuture = 1 << 40
	variants := []peerVariant{
		{},
		{trait: "only the genesis block", status: func(status *devp2p.Status) {
			status.ForkID, status.Latest, status.Head = r.forkIDOf(r.blocks[0]), 0, r.blocks[0].Hash
		}, afterHandshake: func(peer *devp2p.Peer) error {
			if !peer.Greeting().HasRange() {
				return nil
			}
			return peer.Announce(eth.BlockRangeUpdatePacket{LatestBlockHash: r.blocks[0].Hash})
		}},
	}
	head := r.blocks[len(r.blocks)-1]
	if head.Header.Time >= farFuture {
		return variants
	}
	variants = append(variants, peerVariant{
		trait:  "a fork id whose next fork is far in the future",
		status: func(status *devp2p.Status) { status.ForkID.Next = farFuture },
	})
	if last := r.forkIDAt(head.Number(), farFuture); last != r.forkIDOf(head) {
		variants = append(variants, peerVariant{
			trait:  "the fork id of a fork that the client has scheduled, but not reached",
			status: func(status *devp2p.Status) { status.ForkID = last },
		})
	}
	return variants
}

// incompatible lists peers that a client must drop.
func (r *requester) incompatible() []peerVariant {
	head := r.blocks[len(r.blocks)-1]
	peers := []peerVariant{
		{trait: "a different network id", status: func(status *devp2p.Status) { status.Network++ }},
		{trait: "a different genesis hash", status: func(status *devp2p.Status) { status.Genesis = query.Unknown }},
		{trait: "the fork id of another chain", status: func(status *devp2p.Status) { status.ForkID.Hash[0]++ }},
		{trait: "an RLPx frame that does not match its MAC", afterHandshake: (*devp2p.Peer).SendWrongMAC},
	}
	first, rules := r.forkIDOf(r.blocks[0]), r.Genesis.Rules
	switch forked := first.Hash != r.forkIDOf(head).Hash; {
	case !forked:
		peers = append(peers, peerVariant{
			trait:  "a fork id that announces a fork at block 1, which the client has passed without forking",
			status: func(status *devp2p.Status) { status.ForkID.Next = 1 },
		})
	// A client may take a timestamp as early as a test's for a block number, and so not see that it has passed.
	case !rules.After.ByTime():
		peers = append(peers, peerVariant{
			trait:  "a fork id that lacks a fork that the client has already passed",
			status: func(status *devp2p.Status) { status.ForkID = forkid.ID{Hash: first.Hash} },
		})
	}
	if r.protocols[0].Version >= 69 {
		peers = append(peers, peerVariant{
			trait: "a BlockRangeUpdate whose earliest block is above its latest",
			afterHandshake: func(peer *devp2p.Peer) error {
				return peer.Announce(eth.BlockRangeUpdatePacket{EarliestBlock: head.Number() + 1, LatestBlock: head.Number(), LatestBlockHash: head.Hash})
			},
		})
	}
	return peers
}

func (r *requester) forkIDOf(head *devp2p.Block) forkid.ID {
	return r.forkIDAt(head.Number(), head.Header.Time)
}

func (r *requester) forkIDAt(number, time uint64) forkid.ID {
	return forkid.NewID(r.Genesis.Rules.ChainConfig(), types.NewBlockWithHeader(r.blocks[0].Header), number, time)
}

// comeBack connects the same peer again, as after a break in the network. The client may
// take a moment to see that the earlier connection has ended.
func (r *requester) comeBack(ctx context.Context) {
	if !r.going() {
		return
	}
	r.transcript.Decision("disconnecting, and connecting again with the same node key")
	var err error
	r.Retry(ctx, r.replyTime(), func() bool {
		if err = r.peer.Connect(ctx); err == nil && !r.answers(ctx, r.peer) {
			err = cmp.Or(r.peer.Hangup(), errors.New("the client did not answer"))
		}
		return err == nil
	})
	if err != nil {
		r.stop(ctx, judge.HandshakeFailed, fmt.Errorf("the peer had disconnected, and tried for %s to connect again with the same node key: %w", r.replyTime().Round(time.Second), err))
	}
}

// connectIncompatible connects a peer that the client must drop, and gives it time to.
func (r *requester) connectIncompatible(ctx context.Context, as peerVariant) {
	if r.leave(); !r.going() || r.Seen.Serving.Refusals().Class != "" {
		return
	}
	peer, ending := r.dial(ctx, as)
	other := judge.IncompatiblePeer{Flaw: as.trait}
	defer peer.Close()
	if ending == nil {
		select {
		case <-peer.Ended():
		case <-ctx.Done():
		case <-time.After(hostileReplyTime):
			// A client that is only slow has dealt with our Status by the time that it has answered twice.
			other.Served = r.answers(ctx, peer) && !r.ExitsWithin(ctx, client.DeathLag) && r.answers(ctx, peer)
		}
		ending = peer.Hangup()
	}
	other.Disconnect, _ = errors.AsType[*devp2p.Disconnect](ending)
	r.Seen.Serving.Incompatible = append(r.Seen.Serving.Incompatible, other)
}

func (r *requester) answers(ctx context.Context, peer *devp2p.Peer) bool {
	ctx, cancel := context.WithTimeout(ctx, hostileReplyTime)
	defer cancel()
	message := query.Headers{Limit: 1}.Message()
	_, err := peer.Request(ctx, message.Protocol, message.Code, message.Fields...)
	return err == nil
}
