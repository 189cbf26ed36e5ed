package geth

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/ethereum/go-ethereum/rpc"
)

// EngineConn is JSON-RPC to a host's node, over a socket pair. Nobody else can
// reach that, and it costs a run a tenth less than HTTP with its tokens.
type EngineConn struct {
	socket *os.File
	client *rpc.Client
}

func newEngineConn() (ours *EngineConn, theirs *os.File, err error) {
	// No other child may inherit the pair, or it would outlive the host.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	blockErr := syscall.SetNonblock(pair[0], true)
	ours, theirs = &EngineConn{socket: os.NewFile(uintptr(pair[0]), "rpc")}, os.NewFile(uintptr(pair[1]), "rpc")
	if ours.client, err = rpc.DialIO(context.Background(), ours.socket, ours.socket); err != nil || blockErr != nil {
		return nil, nil, errors.Join(err, blockErr, ours.socket.Close(), theirs.Close())
	}
	return ours, theirs, nil
}

// CallContext makes a call. If the context ends first, kill the host.
func (c *EngineConn) CallContext(ctx context.Context, result any, method string, args ...any) error {
	return c.until(ctx, func() error { return c.client.CallContext(ctx, result, method, args...) })
}

// BatchCallContext makes several calls in one request.
func (c *EngineConn) BatchCallContext(ctx context.Context, calls []rpc.BatchElem) error {
	return c.until(ctx, func() error { return c.client.BatchCallContext(ctx, calls) })
}

func (c *EngineConn) until(ctx context.Context, send func() error) error {
	// A hung host does not read, and the write of a large call would never end.
	defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
	err := send()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Close leaves the connection open for the host's next node.
func (*EngineConn) Close() {}

func (c *EngineConn) release() {
	_ = c.socket.Close()
	c.client.Close()
}
