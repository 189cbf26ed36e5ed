package mode

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

// stepTimeout is for a new client to open its devp2p port, for a handshake, and
// for taking one message.
const stepTimeout = 10 * time.Second

// serve makes blocks the chain of the session's peer, and connects that if need be.
func (d *Driver) serve(ctx context.Context, blocks []*chain.Block, middleware []devp2p.Middleware) {
	if d.Peer == nil {
		d.Peer = devp2p.NewPeer(devp2p.Config{
			Remote:      d.Enode,
			Rules:       d.Genesis.Rules.ChainConfig(),
			Protocols:   devp2p.Eth(d.settings.EthVersions...),
			StepTimeout: d.settings.Limit(stepTimeout),
		})
	}
	if d.Peer.SetChain(chain.OnWire(blocks), d.transcript, middleware...); d.Peer.Connected() {
		return
	}
	start := time.Now()
	err := d.connect(ctx, d.Peer)
	if d.connecting += time.Since(start); err != nil && d.checkGenesis(ctx) {
		d.stop(ctx, judge.HandshakeFailed, err)
	}
}

// connect dials until the client listens: its Engine API may open first.
func (d *Driver) connect(ctx context.Context, peer *devp2p.Peer) error {
	deadline := time.Now().Add(stepTimeout)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := peer.Connect(ctx)
		if !errors.Is(err, syscall.ECONNREFUSED) || time.Now().After(deadline) || d.ExitsWithin(ctx, pause) || ctx.Err() != nil {
			return err
		}
	}
}

// checkGenesis ends the step if the client is known to have another genesis than the test.
func (d *Driver) checkGenesis(ctx context.Context) (mayMatch bool) {
	ctx, cancel := context.WithTimeout(ctx, client.DeathLag)
	defer cancel()
	block, _ := d.API.BlockByNumber(ctx, 0)
	if block == nil || block.Hash == d.Genesis.Header.Hash() {
		return true
	}
	d.Seen.Ending, d.Seen.Cause, d.done = judge.WrongGenesis, fmt.Sprintf("the client's genesis is %s, and the test's %s", block.Hash, d.Genesis.Header.Hash()), true
	if err := d.Genesis.Verify(); err != nil {
		d.Seen.Ending, d.Seen.Cause = judge.BadGenesis, err.Error()
	}
	return false
}
