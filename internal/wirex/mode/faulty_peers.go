package mode

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

const (
	// maxFaultyPeers is how many stay connected at once, well below any client's limit.
	maxFaultyPeers = 4
	// maxReadBack bounds the blocks that are read back for one fault.
	maxReadBack = 4
	// maxAudited bounds the canonical blocks that are read. The mode full reads them all.
	maxAudited = 64
)

// faultyPeers has one peer join after another. Each joins as soon as the one before it
// misbehaves, and the last is honest. A client start costs far more than a handshake.
type faultyPeers struct {
	*Driver
	target *chain.SyncTarget
	// toCome are the faults whose peers have not joined.
	toCome []*devp2p.Fault
	faulty []*devp2p.Misbehaviour
	began  chan struct{}
	// turn picks the newest eth version that the next peer offers.
	turn uint64
	// unspoken is the newest eth version that has proved too old for the client.
	unspoken uint
	honest   bool
}

func (d *Driver) syncFromFaulty(ctx context.Context, target *chain.SyncTarget, faults []*devp2p.Fault, seed uint64) {
	peers := faultyPeers{Driver: d, target: target, toCome: faults, began: make(chan struct{}, 1), turn: seed}
	peers.next(ctx)
	d.follow(ctx, target, syncOptions{Events: peers.began, OnEvent: peers.next, NoGrace: true})
	for len(peers.faulty) > 0 {
		peers.dismissOldest()
	}
	if d.done || d.Seen.Faults.Refusal != "" {
		return
	}
	d.auditSync(ctx, target, target.Blocks[:min(len(target.Blocks), maxAudited)])
	if !d.done && (peers.honest && d.Peer.Connected() || d.joinHonest(ctx, target.Blocks)) {
		d.readBack(ctx)
	}
}

// next has the next peer join, and reports whether the client turned it away.
func (p *faultyPeers) next(ctx context.Context) (refused bool) {
	// The time limit is for getting over one fault.
	p.deadline = after(p.settings.SyncTimeout)
	if count := len(p.faulty); count > 0 && p.faulty[count-1].Fault.Late {
		p.announceSibling(ctx)
	}
	if p.done {
		return false
	}
	if len(p.faulty) == maxFaultyPeers {
		p.dismissOldest()
	}
	if len(p.toCome) == 0 {
		p.honest = true
		return !p.joinHonest(ctx, p.target.Blocks)
	}
	fault := p.toCome[0]
	p.toCome = p.toCome[1:]
	if older := p.olderVersions(fault); older != nil {
		if p.joinFaulty(ctx, fault, older) == nil {
			return false
		}
		p.unspoken = slices.Max(older)
	}
	return !p.admitted(ctx, p.joinFaulty(ctx, fault, p.settings.EthVersions))
}

// announceSibling names another head for a moment, as a consensus client may. A client
// then gives up its requests, which takes it up to a minute if it is left to time out.
func (p *faultyPeers) announceSibling(ctx context.Context) {
	sibling, call := p.target.Sibling()
	if sibling == nil {
		return
	}
	state, subject := p.target.Forkchoice, sibling.String()+" (a sibling of the head)"
	state.Head = sibling.Hash
	p.aside(func(d *Driver) {
		if d.newPayload(ctx, call, sibling.Hash, subject); !d.done {
			d.forkchoice(ctx, p.target.ForkchoiceVersion, state, subject)
		}
	})
}

// olderVersions has the peers take turns at the eth versions, as a client has
// handlers for each. It is nil if the peer is to offer them all.
func (p *faultyPeers) olderVersions(fault *devp2p.Fault) []uint {
	p.turn++
	all := p.settings.EthVersions
	count := int(p.turn%uint64(len(all))) + 1
	if newest := all[count-1]; count == len(all) || newest <= p.unspoken || fault.OnAccessLists() && newest < eth.ETH71 {
		return nil
	}
	return all[:count]
}

func (p *faultyPeers) joinFaulty(ctx context.Context, fault *devp2p.Fault, versions []uint) error {
	peer := p.newPeer(devp2p.Eth(versions...))
	misbehaviour := &devp2p.Misbehaviour{
		Fault: fault, Peer: peer, Silence: p.settings.Silence, Spared: sparedHeader(p.target),
		Began: func() { p.began <- struct{}{} },
	}
	middleware := []devp2p.Middleware{misbehaviour.Middleware()}
	if !fault.OnAccessLists() {
		middleware = append(middleware, devp2p.WithholdAccessLists)
	}
	p.transcript.Decision("a peer with the fault %s joins", fault.Name)
	err := p.join(ctx, peer, p.target.Blocks, middleware...)
	if err == nil {
		p.faulty = append(p.faulty, misbehaviour)
	}
	return err
}

// sparedHeader is a head that is named by its hash alone. A consensus client gives the
// head by newPayload, and go-ethereum holds up forkchoiceUpdated while it asks for it.
func sparedHeader(target *chain.SyncTarget) common.Hash {
	if target.Call != nil {
		return common.Hash{}
	}
	return target.Head().Hash
}

func (p *faultyPeers) dismissOldest() {
	oldest := p.faulty[0]
	if delivery := oldest.Finish(); delivery != nil {
		p.Seen.Faults.Delivered = append(p.Seen.Faults.Delivered, delivery)
	}
	oldest.Peer.Close()
	p.faulty = p.faulty[1:]
}

func (d *Driver) joinHonest(ctx context.Context, blocks []*chain.Block, middleware ...devp2p.Middleware) (admitted bool) {
	d.transcript.Decision("an honest peer joins")
	peer := d.newPeer(devp2p.Eth(d.settings.EthVersions...))
	return d.admitted(ctx, d.join(ctx, peer, blocks, append(middleware, devp2p.WithholdAccessLists)...))
}

// admitted tells a client that turns a further peer away from one that no longer takes any.
func (d *Driver) admitted(ctx context.Context, err error) bool {
	switch {
	case err == nil:
	case d.Peer == nil, errors.Is(err, context.DeadlineExceeded), errors.Is(err, syscall.ECONNREFUSED), d.HasDied(ctx):
		d.failHandshake(ctx, err)
	default:
		d.Seen.Faults.Refusal = err.Error()
	}
	return err == nil
}

// readBack asks the client for the blocks that the faults were about. A forged body can
// execute just as the true one does, and then shows only in what the client serves.
func (d *Driver) readBack(ctx context.Context) {
	var failure error
	ask := func(code uint64, query any) []byte {
		if failure != nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, d.settings.Limit(stepTimeout))
		defer cancel()
		var fields, items []rlp.RawValue
		if fields, failure = d.Peer.Request(ctx, eth.ProtocolName, code, query); len(fields) == 0 || rlp.DecodeBytes(fields[0], &items) != nil || len(items) == 0 {
			return nil
		}
		return items[0]
	}
	seen, asked := &d.Seen.Faults, map[common.Hash]bool{}
	for _, delivery := range seen.Delivered {
		for _, block := range spread(delivery.Blocks, maxReadBack) {
			if !asked[block.Hash] {
				asked[block.Hash] = true
				seen.Stored = append(seen.Stored, judge.StoredBlock{
					Block:  block,
					Header: ask(eth.GetBlockHeadersMsg, &eth.GetBlockHeadersRequest{Origin: eth.HashOrNumber{Hash: block.Hash}, Amount: 1}),
					Body:   ask(eth.GetBlockBodiesMsg, []common.Hash{block.Hash}),
				})
			}
		}
	}
}
