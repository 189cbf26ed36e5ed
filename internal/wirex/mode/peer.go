package mode

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/ethereum/go-ethereum/p2p"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

// stepTimeout is for a new client to open its devp2p port, for a handshake, and
// for taking one message.
const stepTimeout = 10 * time.Second

// newPeer makes a peer with an identity of its own. It has no chain, and is not connected.
func (d *Driver) newPeer(protocols []p2p.Cap) *devp2p.Peer {
	return devp2p.NewPeer(devp2p.Config{
		Remote:      d.Enode,
		Rules:       d.Genesis.Rules.ChainConfig(),
		Protocols:   protocols,
		StepTimeout: d.settings.Limit(stepTimeout),
	})
}

// serve makes blocks the chain of the session's peer, and connects that if need be.
func (d *Driver) serve(ctx context.Context, blocks []*chain.Block, middleware []devp2p.Middleware) {
	if d.Peer == nil {
		d.Peer = d.newPeer(devp2p.Eth(d.settings.EthVersions...))
	}
	if d.Peer.SetChain(chain.OnWire(blocks), d.transcript, middleware...); d.Peer.Connected() {
		return
	}
	d.escapeBan()
	if err := d.connect(ctx, d.Peer); err != nil {
		d.failHandshake(ctx, err)
	}
}

// escapeBan comes before the session's peer connects again. A client may rightly have
// banned it for an invalid block of an earlier step or test.
func (d *Driver) escapeBan() {
	if d.SawBadBlock {
		d.Peer.NewIdentity()
	}
}

func (d *Driver) failHandshake(ctx context.Context, err error) {
	if d.checkGenesis(ctx) {
		d.stop(ctx, judge.HandshakeFailed, err)
	}
}

// join connects a new peer, which becomes the session's. The one before it stays connected
// until the step ends, and what it serves counts too. A failed handshake changes nothing.
func (d *Driver) join(ctx context.Context, peer *devp2p.Peer, blocks []*chain.Block, middleware ...devp2p.Middleware) error {
	peer.SetChain(chain.OnWire(blocks), d.transcript, middleware...)
	if err := d.connect(ctx, peer); err != nil {
		return err
	}
	if d.Peer != nil {
		d.earlierPeers = append(d.earlierPeers, d.Peer)
	}
	d.Peer = peer
	return nil
}

// served says what the step's peers have written to the client of a block.
func (d *Driver) served(block *chain.Block) (header, body bool) {
	header, body = d.Peer.Store.Served(block.Hash)
	for _, peer := range d.earlierPeers {
		itsHeader, itsBody := peer.Store.Served(block.Hash)
		header, body = header || itsHeader, body || itsBody
	}
	return header, body
}

// connect dials until the client listens: its Engine API may open first.
func (d *Driver) connect(ctx context.Context, peer *devp2p.Peer) (err error) {
	start := time.Now()
	d.Retry(ctx, stepTimeout, func() bool {
		err = peer.Connect(ctx)
		return !errors.Is(err, syscall.ECONNREFUSED)
	})
	d.connecting += time.Since(start)
	return err
}

// checkGenesis ends the step if the client is known to have another genesis than the test.
func (d *Driver) checkGenesis(ctx context.Context) (mayMatch bool) {
	ctx, cancel := context.WithTimeout(ctx, client.DeathLag)
	defer cancel()
	block, _ := d.API.BlockByNumber(ctx, 0)
	if block == nil || block.Hash == d.Genesis.Header.Hash() {
		return true
	}
	d.Seen.Ending, d.Seen.Cause, d.done = judge.WrongGenesis, fmt.Sprintf("the client's genesis block is %s; expected the test's genesis, %s", block.Hash, d.Genesis.Header.Hash()), true
	if err := d.Genesis.Verify(); err != nil {
		d.Seen.Ending, d.Seen.Cause = judge.BadGenesis, err.Error()
	}
	return false
}
