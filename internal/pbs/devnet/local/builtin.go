package local

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/proposer"
	"assay/internal/pbs/sidecar"
	"assay/internal/pbs/verify"
)

// leadTime lets the relays build, and the collectors take a baseline, before the
// first slot.
const leadTime = 750 * time.Millisecond

// builtIn is the proposer that runs in this process.
type builtIn struct {
	*rig
	proposer *proposer.Proposer
}

func (b *builtIn) prepare() (network *builderapi.Network, url string, err error) {
	if err := b.startExecution(ExecutionGenesis(b.Fork, builderKey, streamKey)); err != nil {
		return nil, "", err
	}
	// Slot 1 is then at least a second and a half away: time for a sidecar to start.
	genesis := time.Now().Add(3 * time.Second / 2).Truncate(time.Second)
	if b.Sidecar.Attached() {
		genesis = sidecar.AttachedGenesis
	}
	network = b.newNetwork(genesis)
	b.proposer, err = proposer.New(proposer.Config{
		Network: network, Fork: b.Fork, Validators: b.validators, GasLimit: gasLimit, Genesis: b.genesis, Local: b.builder, Log: b.note,
	})
	if err == nil {
		_, url, err = b.serve(b.proposer.Handler())
	}
	if err != nil {
		return nil, "", err
	}
	b.target.Services = append(b.target.Services, &verify.Service{Name: "proposer", Role: evidence.RoleBeacon, API: endpoint(url)})
	return network, url, nil
}

func (b *builtIn) start(ctx context.Context, endpoints []proposer.Endpoint) (uint64, error) {
	if err := b.connectRelays(ctx); err != nil {
		return 0, err
	}
	for _, started := range b.relays {
		started.FollowProposals()
	}
	client := &proposer.BuilderClient{Network: b.network, Fork: b.Fork, Endpoints: endpoints, HTTP: &http.Client{Transport: new(http.Transport)}}
	client.HeaderTimeout, client.PayloadTimeout = b.proposerTimeouts()
	b.undo = append(b.undo, client.HTTP.CloseIdleConnections)
	// A sidecar that loses registrations is for the checks to judge.
	if err := b.proposer.Register(ctx, client); err != nil {
		b.note(err.Error())
	}
	return b.network.SlotAt(time.Now().Add(leadTime)) + 1, ctx.Err()
}

func (b *builtIn) propose(ctx context.Context, first uint64) (stop func()) {
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		if err := b.proposer.Run(ctx, first, stopping); err != nil {
			b.fail(fmt.Errorf("the built-in proposer failed: %w", err))
		}
	})
	return sync.OnceFunc(func() {
		close(stopping)
		running.Wait()
	})
}
