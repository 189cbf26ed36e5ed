package launch

import (
	"context"
	"errors"
	"net"
	"time"
)

// ErrExited is a process that ended while it was waited for.
var ErrExited = errors.New("it exited")

// Await asks until ready holds, the process ends or the context does. No program
// signals that it is up, so it asks: often at first, and then ever more seldom.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	for start := time.Now(); !ready(); {
		select {
		case <-p.exited:
			return ErrExited
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(max(time.Since(start)/16, 5*time.Millisecond)):
		}
	}
	return nil
}

// AwaitListener is Await for a TCP address to take connections.
func (p *Process) AwaitListener(ctx context.Context, address string) error {
	dialer := net.Dialer{Timeout: time.Second}
	return p.Await(ctx, func() bool {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		return err == nil && conn.Close() == nil
	})
}
