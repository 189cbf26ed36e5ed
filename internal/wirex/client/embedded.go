package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/geth"
	"assay/internal/launch"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

// EmbeddedName is the name of the embedded go-ethereum.
const EmbeddedName = "embedded"

// Embedded is the go-ethereum that is built into assay.
type Embedded struct {
	Description
	cores int

	mu   sync.Mutex
	idle []*geth.Host
	// folders is made for the first instance that keeps its data on disk.
	folders *launch.Workspace
}

// NewEmbedded gives each instance so many cores. With more than their share,
// instances spin against each other.
func NewEmbedded(cores int) (*Embedded, error) {
	gethProfile, err := profile.Catalog.Builtin("geth")
	if err != nil {
		return nil, err
	}
	// This very library generates the built-in suite.
	gethProfile.DraftForks = []profile.Fork{profile.Fork(network.Draft)}
	capabilities := Capabilities{Replace: true, FastStart: true, Features: profile.AllFeatures}
	return &Embedded{Description: Describe(EmbeddedName, gethProfile, capabilities), cores: max(cores, 1)}, nil
}

// Start implements Source.
func (e *Embedded) Start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*Instance, error) {
	node := &embeddedNode{source: e, genesis: genesis, options: geth.Options{PathScheme: features != 0, SnapSync: features.Has(profile.SnapSync)}}
	node.instance = &Instance{Engine: node, Release: node.release}
	if features.Has(profile.Restart) {
		port, err := launch.FreePort()
		if err != nil {
			return nil, err
		}
		node.instance.Lifecycle, node.options.Port = node, uint16(port)
	}
	if features.Has(profile.Restart) || geth.NeedsFolder(genesis.Alloc) {
		if err := node.makeFolder(); err != nil {
			return nil, err
		}
	}
	// A used host may fail through its last node, which is not this test's fault.
	if host := e.takeIdle(); host != nil {
		if err := node.boot(ctx, host); err == nil {
			return node.instance, nil
		}
	}
	err := ctx.Err()
	if err == nil {
		err = node.bootInNewHost(ctx, nil)
	}
	if err != nil {
		node.release(false)
		return nil, err
	}
	return node.instance, nil
}

// embeddedNode is the Lifecycle and the Engine API of one instance, in whichever host it runs.
type embeddedNode struct {
	source   *Embedded
	genesis  *fixture.Genesis
	options  geth.Options
	instance *Instance
	host     atomic.Pointer[geth.Host]
	killed   bool
}

func (n *embeddedNode) makeFolder() error {
	workspace, err := n.source.workspace()
	if err != nil {
		return err
	}
	n.options.DataDir, err = os.MkdirTemp(workspace.Dir, "")
	return err
}

func (n *embeddedNode) CallContext(ctx context.Context, result any, method string, args ...any) error {
	return n.host.Load().Engine.CallContext(ctx, result, method, args...)
}

func (n *embeddedNode) BatchCallContext(ctx context.Context, calls []rpc.BatchElem) error {
	return n.host.Load().Engine.BatchCallContext(ctx, calls)
}

// Close leaves the connection to the host.
func (*embeddedNode) Close() {}

func (n *embeddedNode) Stop(ctx context.Context) error {
	err := n.host.Load().StopNode(ctx)
	if errors.Is(err, geth.ErrHostDied) {
		return ErrCrashed
	}
	return err
}

func (n *embeddedNode) Kill() {
	n.killed = true
	_ = n.host.Load().Signal(context.Background(), syscall.SIGKILL)
}

func (n *embeddedNode) Restart(ctx context.Context) error {
	if n.killed {
		return n.bootInNewHost(ctx, n.host.Load())
	}
	return n.boot(ctx, n.host.Load())
}

func (n *embeddedNode) bootInNewHost(ctx context.Context, earlier *geth.Host) error {
	host, err := geth.StartHost(n.source.cores, earlier)
	if err != nil {
		return err
	}
	return n.boot(ctx, host)
}

func (n *embeddedNode) boot(ctx context.Context, host *geth.Host) error {
	if earlier := n.host.Swap(host); earlier != nil && earlier != host {
		earlier.Kill()
	}
	n.killed, n.instance.Monitor, n.instance.SyncEnded = false, host, host.SyncEnded()
	mark := host.LogMark()
	if n.instance.Enode == nil { // A restart continues the node's log.
		n.instance.LogStart = mark
	}
	node, err := host.Boot(ctx, n.genesis.Spec(), n.options)
	if err == nil {
		n.instance.Enode = node
		return nil
	}
	defer n.Kill()
	failure := &StartError{Err: err, Log: host.LogSince(mark), DiskFull: host.DiskFull()}
	if errors.Is(err, geth.ErrHostDied) {
		failure.Err, failure.Crashed = fmt.Errorf("%w during start-up: %s", err, launch.Death(host.ExitStatus(), failure.Log)), true
	}
	return failure
}

func (n *embeddedNode) release(healthy bool) {
	healthy = healthy && !n.killed
	if n.options.DataDir != "" {
		defer os.RemoveAll(n.options.DataDir) // What is left goes with the workspace.
		// The node must let go of its folder first.
		ctx, cancel := context.WithTimeout(context.Background(), stopTime)
		defer cancel()
		healthy = healthy && n.Stop(ctx) == nil
	}
	if host := n.host.Load(); host != nil && healthy {
		n.source.putIdle(host)
	} else if host != nil {
		host.Kill()
	}
}

func (e *Embedded) workspace() (_ *launch.Workspace, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.folders == nil {
		e.folders, err = launch.NewWorkspace()
	}
	return e.folders, err
}

func (e *Embedded) takeIdle() *geth.Host {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.idle) == 0 {
		return nil
	}
	host := e.idle[len(e.idle)-1]
	e.idle = e.idle[:len(e.idle)-1]
	return host
}

func (e *Embedded) putIdle(host *geth.Host) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, host)
}

// Close implements Source.
func (e *Embedded) Close() {
	for host := e.takeIdle(); host != nil; host = e.takeIdle() {
		host.Kill()
	}
	if e.folders != nil {
		_ = e.folders.Close()
	}
}
