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

// peerLine has one peer join after another. Each joins as soon as the one before it
// misbehaves, and the last is honest. A client start costs far more than a handshake.
type peerLine struct {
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
	line := peerLine{Driver: d, target: target, toCome: faults, began: make(chan struct{}, 1), turn: seed}
	line.next(ctx)
	d.follow(ctx, target, syncOptions{Events: line.began, OnEvent: line.next, NoGrace: true})
	for len(line.faulty) > 0 {
		line.dismissOldest()
	}
	if d.done || d.Seen.Faults.Refusal != "" {
		return
	}
	d.auditSync(ctx, target, target.Blocks[:min(len(target.Blocks), maxAudited)])
	if !d.done && (line.honest && d.Peer.Connected() || d.joinHonest(ctx, target.Blocks)) {
		d.readBack(ctx)
	}
}

// next has the next peer join, and reports whether the client turned it away.
func (l *peerLine) next(ctx context.Context) (refused bool) {
	// The time limit is for getting over one fault.
	l.deadline = after(l.settings.SyncTimeout)
	if count := len(l.faulty); count > 0 && l.faulty[count-1].Fault.Late {
		l.announceSibling(ctx)
	}
	if l.done {
		return false
	}
	if len(l.faulty) == maxFaultyPeers {
		l.dismissOldest()
	}
	if len(l.toCome) == 0 {
		l.honest = true
		return !l.joinHonest(ctx, l.target.Blocks)
	}
	fault := l.toCome[0]
	l.toCome = l.toCome[1:]
	if older := l.olderVersions(fault); older != nil {
		if l.joinFaulty(ctx, fault, older) == nil {
			return false
		}
		l.unspoken = slices.Max(older)
	}
	return !l.admitted(ctx, l.joinFaulty(ctx, fault, l.settings.EthVersions))
}

// announceSibling names another head for a moment, as a consensus client may. A client
// then gives up its requests, which takes it up to a minute if it is left to time out.
func (l *peerLine) announceSibling(ctx context.Context) {
	call, hash := l.target.Sibling()
	if call == nil {
		return
	}
	state, subject := l.target.Forkchoice, hash.TerminalString()+" (a sibling of the head)"
	state.Head = hash
	l.aside(func(d *Driver) {
		if d.newPayload(ctx, call, subject); !d.done {
			d.forkchoice(ctx, l.target.ForkchoiceVersion, state, subject)
		}
	})
}

// olderVersions has the peers take turns at the eth versions, as a client has
// handlers for each. It is nil if the peer is to offer them all.
func (l *peerLine) olderVersions(fault *devp2p.Fault) []uint {
	l.turn++
	all := l.settings.EthVersions
	count := int(l.turn%uint64(len(all))) + 1
	if newest := all[count-1]; count == len(all) || newest <= l.unspoken || fault.OnAccessLists() && newest < eth.ETH71 {
		return nil
	}
	return all[:count]
}

func (l *peerLine) joinFaulty(ctx context.Context, fault *devp2p.Fault, versions []uint) error {
	peer := l.newPeer(devp2p.Eth(versions...))
	misbehaviour := &devp2p.Misbehaviour{
		Fault: fault, Peer: peer, Silence: l.settings.Silence, Spared: sparedHeader(l.target),
		Began: func() { l.began <- struct{}{} },
	}
	middleware := []devp2p.Middleware{misbehaviour.Middleware()}
	if !fault.OnAccessLists() {
		middleware = append(middleware, devp2p.WithholdAccessLists)
	}
	l.transcript.Decision("a peer with the fault %s joins", fault.Name)
	err := l.join(ctx, peer, l.target.Blocks, middleware...)
	if err == nil {
		l.faulty = append(l.faulty, misbehaviour)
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

func (l *peerLine) dismissOldest() {
	oldest := l.faulty[0]
	if delivery := oldest.Finish(); delivery != nil {
		l.Seen.Faults.Delivered = append(l.Seen.Faults.Delivered, delivery)
	}
	oldest.Peer.Close()
	l.faulty = l.faulty[1:]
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
