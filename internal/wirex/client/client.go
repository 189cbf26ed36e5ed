// Package client starts the execution clients that wirex tests.
package client

import (
	"context"
	"regexp"

	"github.com/ethereum/go-ethereum/p2p/enode"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// Source is where instances of one client come from. It is safe for
// concurrent use.
type Source interface {
	Name() string
	// Lacks says why the client cannot run a network, or is empty.
	Lacks(rules *network.Rules) string
	// Start returns a client that is at the genesis and ready for calls.
	Start(ctx context.Context, genesis *fixture.Genesis) (*Instance, error)
	// Close frees what outlives the instances. Stop those first.
	Close()
}

// Instance is a running client.
type Instance struct {
	EngineURL string
	Secret    [32]byte
	Enode     *enode.Node
	// Monitor is nil if the client's process is not ours to see.
	Monitor Monitor
	// SyncEnded, if not nil, signals a good moment to ask for a verdict. It is
	// no evidence.
	SyncEnded <-chan struct{}
	// RefusalLog, if not nil, finds why the client refused a block, in its
	// first group. Some clients give that reason to their log alone.
	RefusalLog *regexp.Regexp
	// Stop ends the client. It is healthy if it never failed to answer.
	Stop func(healthy bool)
}

// Monitor shows a client's process.
type Monitor interface {
	Exited() <-chan struct{}
	ExitStatus() string
	LogMark() int64
	LogSince(mark int64) []string
}

// StartError is a client that did not come up.
type StartError struct {
	Err error
	Log []string
	// Crashed says that the client itself is to blame, and not its set-up.
	Crashed bool
}

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }
