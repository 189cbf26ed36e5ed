package launch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// ErrExited is a process that ended while it was waited for.
var ErrExited = errors.New("it exited")

// Await asks until ready holds, the process ends or the context does. No program
// signals that it is up, so it asks: often at first, and then ever more seldom.
func (p *Process) Await(ctx context.Context, ready func() bool) error {
	const maxPause = time.Second
	for start := time.Now(); !ready(); {
		select {
		case <-p.exited:
			return ErrExited
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(max(time.Since(start)/16, 5*time.Millisecond), maxPause)):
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

// AwaitListener waits for a program that another has started.
func AwaitListener(ctx context.Context, address string) error {
	return new(Process).AwaitListener(ctx, address) // One that was never started never exits.
}

const (
	// StartTimeout is how long a program may take to listen.
	StartTimeout = 2 * time.Minute
	// NoPort is for a program that serves nothing, as a validator client.
	NoPort = 0
)

// LaunchServer is Launch that returns once the program listens on a loopback port.
// If a process was started, it comes with the error too.
func (w *Workspace) LaunchServer(ctx context.Context, name, binary string, layout *Layout, port int) (*Process, error) {
	process, err := w.Launch(ctx, binary, layout)
	if process == nil {
		return nil, fmt.Errorf("%s did not start: %w", name, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, StartTimeout, fmt.Errorf("%s did not listen on port %d within %s", name, port, StartTimeout))
	defer cancel()
	if err == nil && port != NoPort {
		err = process.AwaitListener(ctx, fmt.Sprintf("127.0.0.1:%d", port))
	}
	if errors.Is(err, ErrExited) {
		err = fmt.Errorf("%s exited during start-up, with %s", name, Death(process.ExitStatus(), process.LogSince(0)))
	}
	return process, err
}
