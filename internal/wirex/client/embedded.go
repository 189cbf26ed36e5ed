package client

import (
	"context"
	"errors"
	"fmt"
	"sync"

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
	profile *profile.Profile
	cores   int

	mu   sync.Mutex
	idle []*geth.Host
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
	return &Embedded{profile: gethProfile, cores: max(cores, 1)}, nil
}

// Name implements Source.
func (*Embedded) Name() string { return EmbeddedName }

// Profile implements Source.
func (e *Embedded) Profile() *profile.Profile { return e.profile }

// Capabilities implements Source.
func (*Embedded) Capabilities() Capabilities { return Capabilities{Replace: true, FastStart: true} }

// Start implements Source.
func (e *Embedded) Start(ctx context.Context, genesis *fixture.Genesis) (*Instance, error) {
	// A used host may fail through its last node, which is not this test's fault.
	if host := e.takeIdle(); host != nil {
		if instance, err := e.boot(ctx, host, genesis); err == nil || ctx.Err() != nil {
			return instance, err
		}
	}
	host, err := geth.StartHost(e.cores)
	if err != nil {
		return nil, err
	}
	return e.boot(ctx, host, genesis)
}

func (e *Embedded) boot(ctx context.Context, host *geth.Host, genesis *fixture.Genesis) (*Instance, error) {
	mark := host.LogMark()
	node, err := host.Boot(ctx, genesis.Spec())
	if err != nil {
		defer host.Kill()
		failure := &StartError{Err: err, Log: host.LogSince(mark), DiskFull: host.DiskFull()}
		if errors.Is(err, geth.ErrHostDied) {
			failure.Err, failure.Crashed = fmt.Errorf("%w: %s", err, launch.Death(host.ExitStatus(), failure.Log)), true
		}
		return nil, failure
	}
	return &Instance{
		Engine:    host.Engine(),
		Enode:     node,
		Monitor:   host,
		SyncEnded: host.SyncEnded(),
		Release:   func(healthy bool) { e.release(host, healthy) },
	}, nil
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

func (e *Embedded) release(host *geth.Host, healthy bool) {
	if !healthy {
		host.Kill()
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, host)
}

// Close implements Source.
func (e *Embedded) Close() {
	for host := e.takeIdle(); host != nil; host = e.takeIdle() {
		host.Kill()
	}
}
