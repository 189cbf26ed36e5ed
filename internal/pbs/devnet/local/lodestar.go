package local

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/proposer"
)

const (
	// genesisDelay is about what Lodestar takes to start. One that is later misses some slots.
	genesisDelay = 8 * time.Second
	// breakerTimeout is for Lodestar's circuit breaker, which starts out tripped, and
	// needs blocks in half of up to two epochs.
	breakerTimeout = 4 * SlotsPerEpoch * slotTime
)

//go:embed builtin/*.yaml
var builtinProfiles embed.FS

// BeaconNodes are the real ones that a rig can start.
var BeaconNodes = launch.Catalog[BeaconProfile, *BeaconProfile]{Files: builtinProfiles}

// BeaconProfile says how to start a beacon node with its validators. Its templates are over beaconVars.
type BeaconProfile struct {
	launch.Profile `yaml:",inline"`
	DefaultFork    string `yaml:"default_fork"`
	defaultFork    builderapi.Fork
}

// Check reads the default fork.
func (p *BeaconProfile) Check() (err error) {
	p.defaultFork, err = builderapi.ParseFork(p.DefaultFork)
	return err
}

// beaconVars describe the network. The Beacon API is at the port named http.
type beaconVars struct {
	launch.Vars
	Network               *builderapi.Network
	Validators            []*builderapi.Key
	GenesisHash           common.Hash
	EngineURL, BuilderURL string
	// ForkEpochs has the scheduled forks by name. As text, epoch 0 counts as set.
	ForkEpochs map[string]string
}

// realNode is a real beacon node with its validators.
type realNode struct {
	*rig
	restPort int
}

// prepare leaves out the validators' root and the forks, which only the node can tell.
func (l *realNode) prepare() (network *builderapi.Network, url string, err error) {
	clock := api.Clock{Genesis: time.Now().Add(genesisDelay).Truncate(time.Second), SlotTime: slotTime, SlotsPerEpoch: SlotsPerEpoch}
	l.restPort, err = launch.FreePort()
	return &builderapi.Network{Network: api.Network{Clock: clock, Forks: []api.ScheduledFork{{Name: l.Fork.String()}}}}, "http://" + loopback(l.restPort), err
}

func (l *realNode) start(ctx context.Context, sellers []proposer.Seller) (uint64, error) {
	_, engineURL, err := l.serve(l.tapEngine(proxyTo(l.geth.EngineURL())))
	if err != nil {
		return 0, err
	}
	vars := &beaconVars{
		Vars: launch.Vars{Dir: l.dir, Ports: map[string]int{"http": l.restPort}}, Network: l.network, Validators: l.validators,
		GenesisHash: l.genesis, EngineURL: engineURL, BuilderURL: sellers[0].URL, ForkEpochs: map[string]string{},
	}
	for fork := builderapi.Capella; fork <= l.Fork; fork++ {
		vars.ForkEpochs[fork.String()] = "0"
	}
	layout, err := l.BeaconNode.LayOut(vars)
	if err != nil {
		return 0, err
	}
	node, err := l.launch(ctx, l.BeaconNode.Name, evidence.RoleBeacon, l.BeaconNode.Binary, layout, l.restPort)
	if err != nil {
		return 0, err
	}
	if err := l.connectRelays(ctx); err != nil {
		return 0, err
	}
	l.note("waiting for Lodestar's circuit breaker to let it ask for a bid, which takes up to an epoch")
	select {
	case <-l.front.asked:
		// The relays may have built the next slot's block already, with no fault.
		return l.network.SlotAt(time.Now()) + 2, nil
	case <-node.Exited():
		return 0, node.death()
	case <-time.After(breakerTimeout):
		return 0, fmt.Errorf("%s asked for no bid in %s: on a busy machine it misses too many slots to trust a builder", l.BeaconNode.Name, breakerTimeout)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (*realNode) propose(context.Context, uint64) {}
func (*realNode) stop()                           {}

// tapEngine tells the relays what Lodestar asks geth to build. Its release 1.5
// has no payload_attributes event.
func (l *realNode) tapEngine(geth http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body bytes.Buffer
		request.Body = io.NopCloser(io.TeeReader(request.Body, &body))
		seen := &exchange{ResponseWriter: w, caller: request.Context()}
		geth.ServeHTTP(seen, request)
		if proposal := l.proposalIn(body.Bytes()); proposal != nil && seen.status == http.StatusOK {
			for _, started := range l.relays {
				started.Prepare(proposal)
			}
		}
	})
}

func (l *realNode) proposalIn(request []byte) *api.Proposal {
	var call struct {
		Method string
		Params [2]json.RawMessage
	}
	var state engine.ForkchoiceStateV1
	var attributes *engine.PayloadAttributes
	if json.Unmarshal(request, &call) != nil || !strings.HasPrefix(call.Method, "engine_forkchoiceUpdated") ||
		errors.Join(json.Unmarshal(call.Params[0], &state), json.Unmarshal(call.Params[1], &attributes)) != nil || attributes == nil {
		return nil
	}
	proposal := &api.Proposal{Slot: l.network.SlotAt(time.Unix(int64(attributes.Timestamp), 0)), ParentHash: state.HeadBlockHash}
	proposal.Attributes.Timestamp, proposal.Attributes.PrevRandao, proposal.Attributes.ParentRoot = attributes.Timestamp, attributes.Random, attributes.BeaconRoot
	for _, withdrawal := range attributes.Withdrawals {
		proposal.Attributes.Withdrawals = append(proposal.Attributes.Withdrawals, api.Withdrawal(*withdrawal))
	}
	return proposal
}
