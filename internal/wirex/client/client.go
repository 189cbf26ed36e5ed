// Package client starts the execution clients that wirex tests.
package client

import (
	"context"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/p2p/enode"

	"assay/internal/engine"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

// Source is where instances of one client come from. It is safe for
// concurrent use.
type Source interface {
	Name() string
	// Profile says which forks the client lacks, and what its quirks are.
	Profile() *profile.Profile
	Capabilities() Capabilities
	// Start returns a client that is at the genesis and ready for calls. The
	// features must be among its Capabilities.
	Start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*Instance, error)
	// Close frees what outlives the instances. Release those first.
	Close()
}

// Description is the part of a Source that never changes. Its Close frees nothing.
type Description struct {
	name         string
	profile      *profile.Profile
	capabilities Capabilities
}

// Describe gives what a Source embeds.
func Describe(name string, described *profile.Profile, capabilities Capabilities) Description {
	return Description{name, described, capabilities}
}

func (d *Description) Name() string               { return d.name }
func (d *Description) Profile() *profile.Profile  { return d.profile }
func (d *Description) Capabilities() Capabilities { return d.capabilities }
func (*Description) Close()                       {}

// Capabilities say what assay can do with a client.
type Capabilities struct {
	// Replace is false for the one client that the user started.
	Replace bool
	// Features are those with which it can be started.
	Features profile.Features
	// FastStart is for a client that is up in milliseconds.
	FastStart bool
}

// ErrCrashed is a client that crashed as it shut down.
var ErrCrashed = errors.New("the client crashed")

// Lifecycle stops a client, and starts it again on the same data and ports.
type Lifecycle interface {
	// Stop asks the client to shut down, and waits until it has. It returns ErrCrashed
	// if the client did not end in good order.
	Stop(ctx context.Context) error
	// Kill ends it at once, and waits for that.
	Kill()
	// Restart returns once a stopped or killed client is ready for calls. The
	// instance has a new Monitor then, whose log continues the old one.
	Restart(ctx context.Context) error
}

// Reporter is a Source that keeps its own account of the tests, as Hive does.
type Reporter interface {
	// Using comes before each step that a check takes on an instance.
	Using(ctx context.Context, checkID string, instance *Instance) error
	// Finished comes once for every check, whether or not it used an instance.
	// The instances that it used may have been told to stop by then.
	Finished(ctx context.Context, check *verdict.Check) error
}

// Instance is a running client.
type Instance struct {
	// The Engine API is at Engine, or if that is nil at EngineURL.
	Engine    engine.Conn
	EngineURL string
	Secret    [32]byte
	Enode     *enode.Node
	// Monitor is nil if the client's process is not ours to see.
	Monitor Monitor
	// LogStart is the mark at which this client's part of the log begins.
	LogStart int64
	// SyncEnded, if not nil, signals a good moment to ask for a verdict. It is
	// no evidence.
	SyncEnded <-chan struct{}
	// Lifecycle may be nil unless the client was started with profile.Restart.
	Lifecycle Lifecycle
	// Release ends the client and deletes its data. It is healthy if it never failed to answer.
	Release func(healthy bool)
}

// Dial connects to the instance's Engine API.
func (i *Instance) Dial(ctx context.Context) (*engine.Client, error) {
	if i.Engine != nil {
		return engine.Over(i.Engine), nil
	}
	return engine.Dial(ctx, i.EngineURL, i.Secret)
}

// Monitor shows a client's process.
type Monitor interface {
	Exited() <-chan struct{}
	ExitStatus() string
	CPUTime() time.Duration
	LogMark() int64
	LogSince(mark int64) []string
	LogTail(mark, most int64) []byte
	DiskFull() bool
}

// StartError is a client that did not come up.
type StartError struct {
	Err error
	Log []string
	// DiskFull says that the log may lack its end.
	DiskFull bool
	// Crashed says that the client itself is to blame, and not its set-up.
	Crashed bool
}

func (e *StartError) Error() string { return e.Err.Error() }
func (e *StartError) Unwrap() error { return e.Err }
