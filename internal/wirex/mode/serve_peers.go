package mode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	if r.protocols = ethVersions[:1]; r.Handshakes {
		r.ping(ctx)
		r.comeBack(ctx)
		for _, other := range r.incompatible() {
			r.connectIncompatible(ctx, other)
		}
		r.reconnect(ctx, peerVariant{trait: "a Hello of RLPx version 6, with a further field and an unknown capability (EIP-8)", laterHello: true})
		ask(ctx, r, query.Headers{Chain: r.blocks, Number: 1, Limit: 1})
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
	peer.Presentation = devp2p.Presentation{AlterStatus: as.status, LaterHello: as.laterHello}
	peer.SetChain(r.blocks, r.transcript)
	if as.trait != "" {
		r.transcript.Decision("connecting as a peer with %s", as.trait)
	}
	err := r.connect(ctx, peer)
	if err == nil && as.afterHandshake != nil {
		err = as.afterHandshake(peer)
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

// leave hangs up, and keeps what the client told the peer.
func (r *requester) leave() {
	if r.peer != nil {
		r.peer.Close()
		r.Seen.Serving.Peers, r.peer = append(r.Seen.Serving.Peers, r.notices(r.peer, !r.SnapSynced)), nil
	}
}

// ask sends a request that the client must answer rightly. It does nothing after one that went wrong.
func ask[T any](ctx context.Context, r *requester, q query.Query[T]) (got T, ok bool) {
	if !r.going() {
		return got, false
	}
	if got = exchange(ctx, r, q, r.replyTime()); r.Seen.Serving.NoReply != nil && r.ExitsWithin(ctx, client.DeathLag) {
		r.stop(ctx, judge.Died, r.Seen.Serving.NoReply)
	}
	return got, r.going()
}

func (r *requester) replyTime() time.Duration {
	return r.settings.Limit(time.Until(after(r.settings.VerdictGrace)))
}

// ping needs its Pong, as peers drop a node that sends none.
func (r *requester) ping(ctx context.Context) {
	if !r.going() {
		return
	}
	wait := r.replyTime()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	r.Seen.Serving.Request = ""
	r.transcript.Wire("sent Ping")
	if err := r.peer.Ping(ctx); err != nil {
		r.Seen.Serving.Request, r.Seen.Serving.NoReply = "Ping", notSent("Pong", wait, err)
	}
}

// notSent tells a client that is silent from one whose connection has ended.
func notSent(message string, wait time.Duration, cause error) error {
	if errors.Is(cause, context.DeadlineExceeded) {
		return fmt.Errorf("the client sent no %s within %s", message, wait.Round(time.Millisecond))
	}
	return fmt.Errorf("the client sent no %s: %w", message, cause)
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
	default:
		seen.NoReply = notSent("reply", wait, err)
	}
	return got
}
