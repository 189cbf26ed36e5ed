package client

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"assay/internal/geth"
	"assay/internal/launch"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// EmbeddedName is the name of the embedded go-ethereum.
const EmbeddedName = "embedded"

var gethRefusalLog = regexp.MustCompile(`Beacon backfilling failed\s+err="retrieved hash chain is invalid: (.*)"`)

// Embedded is the go-ethereum that is built into assay. Its zero value is ready.
type Embedded struct {
	// Cores is each instance's share. With more, hosts spin against each other.
	Cores int

	mu   sync.Mutex
	idle []*geth.Host
}

// Name implements Source.
func (*Embedded) Name() string { return EmbeddedName }

// Lacks implements Source.
func (*Embedded) Lacks(rules *network.Rules) string {
	if rules.After.Includes(network.Bogota) {
		return "the embedded go-ethereum has no Engine API for Bogota"
	}
	return ""
}

// Start implements Source.
func (e *Embedded) Start(ctx context.Context, genesis *fixture.Genesis) (*Instance, error) {
	// A used host may fail through its last node, which is not this test's fault.
	if host := e.takeIdle(); host != nil {
		if instance, err := e.boot(ctx, host, genesis); err == nil || ctx.Err() != nil {
			return instance, err
		}
	}
	host, err := geth.StartHost(max(e.Cores, 1))
	if err != nil {
		return nil, err
	}
	return e.boot(ctx, host, genesis)
}

func (e *Embedded) boot(ctx context.Context, host *geth.Host, genesis *fixture.Genesis) (*Instance, error) {
	mark := host.LogMark()
	endpoints, err := host.Boot(ctx, genesis.Spec())
	if err != nil {
		defer host.Kill()
		failure := &StartError{Err: err, Log: host.LogSince(mark)}
		if errors.Is(err, geth.ErrHostDied) {
			failure.Err, failure.Crashed = fmt.Errorf("%w: %s", err, launch.Death(host.ExitStatus(), failure.Log)), true
		}
		return nil, failure
	}
	return &Instance{
		EngineURL:  endpoints.EngineURL,
		Secret:     endpoints.Secret,
		Enode:      endpoints.Enode,
		Monitor:    host,
		SyncEnded:  host.SyncEnded(),
		RefusalLog: gethRefusalLog,
		Stop:       func(healthy bool) { e.release(host, healthy) },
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
