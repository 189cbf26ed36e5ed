package devp2p

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/rlp"
)

// This file has what a peer can try in RLPx itself, below eth and snap.

// Ping returns once the client has sent a Pong.
func (p *Peer) Ping(ctx context.Context) error {
	c := p.conn
	if err := c.write(pingMsg, rlp.EmptyList); err != nil {
		return err
	}
	select {
	case <-c.pongs:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.done:
		return fmt.Errorf("the connection ended: %w", c.hangup)
	}
}

// SendWrongMAC sends a Ping in a frame that does not match its MAC.
func (p *Peer) SendWrongMAC() error {
	p.conn.writer.breakNext.Store(true)
	return p.conn.write(pingMsg, rlp.EmptyList)
}

// tamperingSocket can change the last byte of a write. A frame is one write, and ends with its MAC.
type tamperingSocket struct {
	net.Conn
	breakNext atomic.Bool
}

func (s *tamperingSocket) Write(frame []byte) (int, error) {
	if s.breakNext.Swap(false) {
		frame = flipLastByte(bytes.Clone(frame))
	}
	return s.Conn.Write(frame)
}
