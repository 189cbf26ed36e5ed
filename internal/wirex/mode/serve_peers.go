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
	// oddReplyTime is how long we wait for a reply that a client need not send.
	oddReplyTime = 2 * time.Second
)

// asker sends requests from one new peer after another, until a reply is wrong or missing.
type asker struct {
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

func (d *Driver) askBack(ctx context.Context, asked servable) {
	a := &asker{Driver: d, servable: asked, blocks: chain.OnWire(asked.Chain), protocols: devp2p.Eth(d.settings.EthVersions...)}
	defer a.leave()
	d.Seen.Serving.Head = asked.Chain[len(asked.Chain)-1]
	if d.Features.Has(profile.SnapServe) {
		a.protocols = append(a.protocols, devp2p.Snap(snap.SNAP1, snap.SNAP2)...)
	}
	if !a.awaitHead(ctx) {
		return
	}
	ethVersions, snapVersions := a.shared(eth.ProtocolName), a.shared(snap.ProtocolName)
	if d.Features.Has(profile.SnapServe) && len(snapVersions) == 0 {
		d.stop(ctx, judge.HandshakeFailed, fmt.Errorf("the client's profile has the feature snap_serve, but it offers only %v", a.peer.Greeting().Offered))
		return
	}
	a.askHeaders(ctx)
	// The first peer has the highest versions. Those that follow have the others, and
	// the kinds of fork id that a client must accept.
	variants := a.compatible()
	for i := range max(len(ethVersions), len(snapVersions), len(variants)) {
		if i > 0 {
			a.protocols = []p2p.Cap{ethVersions[i%len(ethVersions)]}
			if i < len(snapVersions) {
				a.protocols = append(a.protocols, snapVersions[i])
			}
			a.reconnect(ctx, variants[i%len(variants)])
		}
		ask(ctx, a, query.Headers{Chain: a.blocks, Number: 1, Limit: 1})
		if i < len(ethVersions) {
			a.askBlocks(ctx, ethVersions[i].Version, i == 0)
		}
		if i < len(snapVersions) {
			a.askState(ctx, snapVersions[i].Version, i == 0)
		}
	}
	if a.protocols = ethVersions[:1]; a.Incompatible {
		for _, other := range a.incompatible() {
			a.connectIncompatible(ctx, other)
		}
	}
	// The client must have survived all that.
	if a.going() && d.HasDied(ctx) {
		d.stop(ctx, judge.Died, errors.New("it exited"))
	}
}

// going reports whether all has been right so far.
func (a *asker) going() bool {
	return !a.done && a.Seen.Serving.NoReply == nil && a.Seen.Serving.WrongReply == nil
}

// shared lists the versions of a protocol that both sides offer, the highest first.
func (a *asker) shared(name string) []p2p.Cap {
	versions := slices.DeleteFunc(slices.Clone(a.protocols), func(ours p2p.Cap) bool {
		return ours.Name != name || !slices.Contains(a.peer.Greeting().Offered, ours)
	})
	slices.SortFunc(versions, func(x, y p2p.Cap) int { return y.Cmp(x) })
	return versions
}

// awaitHead connects until the client's Status names its head, or it has had time to.
func (a *asker) awaitHead(ctx context.Context) (connected bool) {
	a.Retry(ctx, catchUpTime, func() bool {
		a.leave()
		a.Seen.Serving.Peers = nil
		return !a.reconnect(ctx, peerVariant{}) || a.SnapSynced || a.peer.Greeting().Head == a.blocks[len(a.blocks)-1].Hash
	})
	return a.going()
}

func (a *asker) dial(ctx context.Context, as peerVariant) (*devp2p.Peer, error) {
	peer := a.newPeer(a.protocols)
	peer.AlterStatus = as.status
	peer.SetChain(a.blocks, a.transcript)
	if as.trait != "" {
		a.transcript.Decision("connecting as a peer with %s", as.trait)
	}
	err := a.connect(ctx, peer)
	if err == nil && as.update != nil {
		err = peer.Announce(*as.update)
	}
	return peer, err
}

// reconnect replaces the peer with a new one, which the client must accept.
func (a *asker) reconnect(ctx context.Context, as peerVariant) bool {
	if a.leave(); !a.going() {
		return false
	}
	peer, err := a.dial(ctx, as)
	if err != nil {
		a.stop(ctx, judge.HandshakeFailed, fmt.Errorf("as a further peer that offers %v%s: %w", a.protocols, as.suffix(), err))
		return false
	}
	a.peer, a.variant = peer, as
	return true
}

func (v peerVariant) suffix() string {
	if v.trait == "" {
		return ""
	}
	return ", from a peer with " + v.trait
}

// leave hangs up, and keeps what the client told the peer.
func (a *asker) leave() {
	if a.peer != nil {
		a.peer.Close()
		a.Seen.Serving.Peers, a.peer = append(a.Seen.Serving.Peers, a.notices(a.peer, !a.SnapSynced)), nil
	}
}

// compatible lists peers that EIP-2124 has a client accept.
func (a *asker) compatible() []peerVariant {
	const farFuture = 1 << 40
	variants := []peerVariant{
		{},
		{trait: "only the genesis block", status: func(status *devp2p.Status) {
			status.ForkID, status.Latest, status.Head = a.forkIDAt(a.blocks[0]), 0, a.blocks[0].Hash
		}},
	}
	if a.blocks[len(a.blocks)-1].Header.Time < farFuture {
		variants = append(variants, peerVariant{
			trait:  "a fork id whose next fork is far in the future",
			status: func(status *devp2p.Status) { status.ForkID.Next = farFuture },
		})
	}
	return variants
}

// incompatible lists peers that a client must drop.
func (a *asker) incompatible() []peerVariant {
	head := a.blocks[len(a.blocks)-1]
	peers := []peerVariant{
		{trait: "another network id", status: func(status *devp2p.Status) { status.Network++ }},
		{trait: "another genesis hash", status: func(status *devp2p.Status) { status.Genesis = query.Unknown }},
		{trait: "the fork id of another chain", status: func(status *devp2p.Status) { status.ForkID.Hash[0]++ }},
	}
	first, rules := a.forkIDAt(a.blocks[0]), a.Genesis.Rules
	switch forked := first.Hash != a.forkIDAt(head).Hash; {
	case !forked:
		peers = append(peers, peerVariant{
			trait:  "a fork id whose next fork, at 1, the client has passed without forking",
			status: func(status *devp2p.Status) { status.ForkID.Next = 1 },
		})
	// A client may take a timestamp as early as a test's for a block number, and so not see that it has passed.
	case !rules.After.ByTime():
		peers = append(peers, peerVariant{
			trait:  "a fork id that does not know of the fork that the client has passed",
			status: func(status *devp2p.Status) { status.ForkID = forkid.ID{Hash: first.Hash} },
		})
	}
	if a.protocols[0].Version >= 69 {
		peers = append(peers, peerVariant{
			trait:  "a BlockRangeUpdate whose earliest block is above its latest",
			update: &eth.BlockRangeUpdatePacket{EarliestBlock: head.Number() + 1, LatestBlock: head.Number(), LatestBlockHash: head.Hash},
		})
	}
	return peers
}

func (a *asker) forkIDAt(head *devp2p.Block) forkid.ID {
	return forkid.NewID(a.Genesis.Rules.ChainConfig(), types.NewBlockWithHeader(a.blocks[0].Header), head.Number(), head.Header.Time)
}

// connectIncompatible connects a peer that the client must drop, and gives it time to.
func (a *asker) connectIncompatible(ctx context.Context, as peerVariant) {
	if a.leave(); !a.going() || a.Seen.Serving.Refusals().Class != "" {
		return
	}
	peer, ending := a.dial(ctx, as)
	other := judge.IncompatiblePeer{Flaw: as.trait}
	defer peer.Close()
	if ending == nil {
		select {
		case <-peer.Ended():
		case <-ctx.Done():
		case <-time.After(oddReplyTime):
			// A client that is only slow has dealt with our Status by the time that it has answered twice.
			other.Served = a.answers(ctx, peer) && !a.ExitsWithin(ctx, client.DeathLag) && a.answers(ctx, peer)
		}
		ending = peer.Hangup()
	}
	other.Disconnect, _ = errors.AsType[*devp2p.Disconnect](ending)
	a.Seen.Serving.Incompatible = append(a.Seen.Serving.Incompatible, other)
}

func (a *asker) answers(ctx context.Context, peer *devp2p.Peer) bool {
	ctx, cancel := context.WithTimeout(ctx, oddReplyTime)
	defer cancel()
	message := query.Headers{Limit: 1}.Message()
	_, err := peer.Request(ctx, message.Protocol, message.Code, message.Fields...)
	return err == nil
}

// ask sends a request that the client must answer rightly. It does nothing after one that went wrong.
func ask[T any](ctx context.Context, a *asker, q query.Query[T]) (got T, ok bool) {
	if !a.going() {
		return got, false
	}
	wait := a.settings.Limit(time.Until(after(a.settings.VerdictGrace)))
	if got = exchange(ctx, a, q, wait); a.Seen.Serving.NoReply != nil && a.ExitsWithin(ctx, client.DeathLag) {
		a.stop(ctx, judge.Died, a.Seen.Serving.NoReply)
	}
	return got, a.going()
}

// askOdd sends a request that only a hostile peer would. The client may ignore it
// or hang up, but must not give a wrong reply, and must take another peer afterwards.
func askOdd[T any](ctx context.Context, a *asker, q query.Query[T]) {
	if !a.going() {
		return
	}
	seen := &a.Seen.Serving
	if exchange(ctx, a, q, oddReplyTime); errors.Is(seen.WrongReply, query.ErrEmpty) {
		seen.WrongReply = nil
	} else if seen.NoReply != nil {
		seen.NoReply = nil
		a.reconnect(ctx, a.variant)
	}
}

func exchange[T any](ctx context.Context, a *asker, q query.Query[T], wait time.Duration) (got T) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var versions []string
	for _, agreed := range a.peer.Greeting().Agreed {
		versions = append(versions, agreed.String())
	}
	seen, message := &a.Seen.Serving, q.Message()
	seen.Request = fmt.Sprintf("%s, over %s%s", q, strings.Join(versions, " and "), a.variant.suffix())
	a.transcript.Wire("sent %s", q)
	reply, err := a.peer.Request(ctx, message.Protocol, message.Code, message.Fields...)
	switch _, bad := errors.AsType[devp2p.BadReply](err); {
	case err == nil:
		got, seen.WrongReply = q.Verify(reply)
	case bad:
		seen.WrongReply = err
	case errors.Is(err, context.DeadlineExceeded):
		seen.NoReply = fmt.Errorf("no reply in %s", wait.Round(time.Millisecond))
	default:
		seen.NoReply = fmt.Errorf("no reply: %w", err)
	}
	return got
}
