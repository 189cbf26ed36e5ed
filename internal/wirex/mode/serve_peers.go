package mode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/p2p"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
	"assay/internal/wirex/query"
)

const (
	// catchUpTime is how long what a client offers its peers may trail the head that it shows.
	catchUpTime = 3 * time.Second
	// hostileReplyTime is how long we wait for a reply that a client need not send.
	hostileReplyTime = 2 * time.Second
)

// requester sends requests from one new peer after another, until a reply is wrong or missing.
type requester struct {
	*Driver
	servable
	blocks []*devp2p.Block

	peer    *devp2p.Peer
	variant peerVariant
	// protocols are those that the peer offers.
	protocols []p2p.Cap
}

// peerVariant is how a peer presents itself.
type peerVariant struct {
	// trait completes "a peer with". It is empty for one that has the client's own chain.
	trait  string
	status func(*devp2p.Status)
	// update is sent after the handshake.
	update *eth.BlockRangeUpdatePacket
}

func (d *Driver) requestChain(ctx context.Context, asked servable) {
	r := &requester{Driver: d, servable: asked, blocks: chain.OnWire(asked.Chain), protocols: devp2p.Eth(d.settings.EthVersions...)}
	defer r.leave()
	d.Seen.Serving.Head = asked.Chain[len(asked.Chain)-1]
	if d.Features.Has(profile.SnapServe) {
		r.protocols = append(r.protocols, devp2p.Snap(snap.SNAP1, snap.SNAP2)...)
	}
	if !r.awaitHead(ctx) {
		return
	}
	ethVersions, snapVersions := r.shared(eth.ProtocolName), r.shared(snap.ProtocolName)
	if d.Features.Has(profile.SnapServe) && len(snapVersions) == 0 {
		d.stop(ctx, judge.HandshakeFailed, fmt.Errorf("the client's profile has the feature snap_serve, but the client's Hello offers only %v", r.peer.Greeting().Offered))
		return
	}
	r.askHeaders(ctx)
	// The first peer has the highest versions. Those that follow have the others, and
	// the kinds of fork id that a client must accept.
	variants := r.compatible()
	for i := range max(len(ethVersions), len(snapVersions), len(variants)) {
		if i > 0 {
			r.protocols = []p2p.Cap{ethVersions[i%len(ethVersions)]}
			if i < len(snapVersions) {
				r.protocols = append(r.protocols, snapVersions[i])
			}
			r.reconnect(ctx, variants[i%len(variants)])
		}
		ask(ctx, r, query.Headers{Chain: r.blocks, Number: 1, Limit: 1})
		if i < len(ethVersions) {
			r.askBlocks(ctx, ethVersions[i].Version, i == 0)
		}
		if i < len(snapVersions) {
			r.askState(ctx, snapVersions[i].Version, i == 0)
		}
	}
	if r.protocols = ethVersions[:1]; r.Incompatible {
		for _, other := range r.incompatible() {
			r.connectIncompatible(ctx, other)
		}
	}
	// The client must have survived all that.
	if r.going() && d.HasDied(ctx) {
		d.stop(ctx, judge.Died, errors.New("it exited"))
	}
}

// going reports whether all has been right so far.
func (r *requester) going() bool {
	return !r.done && r.Seen.Serving.NoReply == nil && r.Seen.Serving.WrongReply == nil
}

// shared lists the versions of a protocol that both sides offer, the highest first.
func (r *requester) shared(name string) []p2p.Cap {
	versions := slices.DeleteFunc(slices.Clone(r.protocols), func(ours p2p.Cap) bool {
		return ours.Name != name || !slices.Contains(r.peer.Greeting().Offered, ours)
	})
	slices.SortFunc(versions, func(x, y p2p.Cap) int { return y.Cmp(x) })
	return versions
}

// awaitHead connects until the client's Status names its head, or it has had time to.
func (r *requester) awaitHead(ctx context.Context) (connected bool) {
	r.Retry(ctx, catchUpTime, func() bool {
		r.leave()
		r.Seen.Serving.Peers = nil
		return !r.reconnect(ctx, peerVariant{}) || r.SnapSynced || r.peer.Greeting().Head == r.blocks[len(r.blocks)-1].Hash
	})
	return r.going()
}

func (r *requester) dial(ctx context.Context, as peerVariant) (*devp2p.Peer, error) {
	peer := r.newPeer(r.protocols)
	peer.AlterStatus = as.status
	peer.SetChain(r.blocks, r.transcript)
	if as.trait != "" {
		r.transcript.Decision("connecting as a peer with %s", as.trait)
	}
	err := r.connect(ctx, peer)
	if err == nil && as.update != nil {
		err = peer.Announce(*as.update)
	}
	return peer, err
}

// reconnect replaces the peer with a new one, which the client must accept.
func (r *requester) reconnect(ctx context.Context, as peerVariant) bool {
	if r.leave(); !r.going() {
		return false
	}
	peer, err := r.dial(ctx, as)
	if err != nil {
		r.stop(ctx, judge.HandshakeFailed, fmt.Errorf("it tried a new connection that offers %v%s: %w", r.protocols, as.suffix(), err))
		return false
	}
	r.peer, r.variant = peer, as
	return true
}

func (v peerVariant) suffix() string {
	if v.trait == "" {
		return ""
	}
	return ", from a peer with " + v.trait
}

// leave hangs up, and keeps what the client told the peer.
func (r *requester) leave() {
	if r.peer != nil {
		r.peer.Close()
		r.Seen.Serving.Peers, r.peer = append(r.Seen.Serving.Peers, r.notices(r.peer, !r.SnapSynced)), nil
	}
}

// compatible lists peers that EIP-2124 has a client accept.
func (r *requester) compatible() []peerVariant {
	const farFuture = 1 << 40
	variants := []peerVariant{
		{},
		{trait: "only the genesis block", status: func(status *devp2p.Status) {
			status.ForkID, status.Latest, status.Head = r.forkIDAt(r.blocks[0]), 0, r.blocks[0].Hash
		}},
	}
	if r.blocks[len(r.blocks)-1].Header.Time < farFuture {
		variants = append(variants, peerVariant{
			trait:  "a fork id whose next fork is far in the future",
			status: func(status *devp2p.Status) { status.ForkID.Next = farFuture },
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
	}
	first, rules := r.forkIDAt(r.blocks[0]), r.Genesis.Rules
	switch forked := first.Hash != r.forkIDAt(head).Hash; {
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
			trait:  "a BlockRangeUpdate whose earliest block is above its latest",
			update: &eth.BlockRangeUpdatePacket{EarliestBlock: head.Number() + 1, LatestBlock: head.Number(), LatestBlockHash: head.Hash},
		})
	}
	return peers
}

func (r *requester) forkIDAt(head *devp2p.Block) forkid.ID {
	return forkid.NewID(r.Genesis.Rules.ChainConfig(), types.NewBlockWithHeader(r.blocks[0].Header), head.Number(), head.Header.Time)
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

// ask sends a request that the client must answer rightly. It does nothing after one that went wrong.
func ask[T any](ctx context.Context, r *requester, q query.Query[T]) (got T, ok bool) {
	if !r.going() {
		return got, false
	}
	wait := r.settings.Limit(time.Until(after(r.settings.VerdictGrace)))
	if got = exchange(ctx, r, q, wait); r.Seen.Serving.NoReply != nil && r.ExitsWithin(ctx, client.DeathLag) {
		r.stop(ctx, judge.Died, r.Seen.Serving.NoReply)
	}
	return got, r.going()
}

// askHostile sends a request that only a hostile peer would. The client may ignore it
// or hang up, but must not give a wrong reply, and must take another peer afterwards.
func askHostile[T any](ctx context.Context, r *requester, q query.Query[T]) {
	if !r.going() {
		return
	}
	seen := &r.Seen.Serving
	if exchange(ctx, r, q, hostileReplyTime); errors.Is(seen.WrongReply, query.ErrEmpty) {
		seen.WrongReply = nil
	} else if seen.NoReply != nil {
		seen.NoReply = nil
		r.reconnect(ctx, r.variant)
	}
}

func exchange[T any](ctx context.Context, r *requester, q query.Query[T], wait time.Duration) (got T) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var versions []string
	for _, agreed := range r.peer.Greeting().Agreed {
		versions = append(versions, agreed.String())
	}
	seen, message := &r.Seen.Serving, q.Message()
	seen.Request = fmt.Sprintf("%s, over %s%s", q, strings.Join(versions, " and "), r.variant.suffix())
	r.transcript.Wire("sent %s", q)
	reply, err := r.peer.Request(ctx, message.Protocol, message.Code, message.Fields...)
	switch _, bad := errors.AsType[devp2p.BadReply](err); {
	case err == nil:
		got, seen.WrongReply = q.Verify(reply)
	case bad:
		seen.WrongReply = err
	case errors.Is(err, context.DeadlineExceeded):
		seen.NoReply = fmt.Errorf("the client sent no reply within %s", wait.Round(time.Millisecond))
	default:
		seen.NoReply = fmt.Errorf("the client sent no reply: %w", err)
	}
	return got
}
