package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/beacon/engine"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/local/builderapi"
	"assay/internal/pbs/local/proposer"
	"assay/internal/pbs/local/sidecar"
)

const (
	// LodestarName is the one beacon node that a rig can start.
	LodestarName = "lodestar"
	// lodestarFork is the only one that a real Lodestar has been seen to run here.
	lodestarFork = builderapi.Capella
	// genesisDelay is about what Lodestar takes to start. One that is later misses some slots.
	genesisDelay = 8 * time.Second
	// breakerTimeout is for Lodestar's circuit breaker, which starts out tripped, and
	// needs blocks in half of up to two epochs.
	breakerTimeout = 4 * SlotsPerEpoch * slotTime
)

// lodestar is a real beacon node with its validators.
type lodestar struct {
	*rig
	restPort int
}

// prepare leaves out the validators' root and the forks, which only the node can tell.
func (l *lodestar) prepare() (network *builderapi.Network, url string, err error) {
	clock := api.Clock{Genesis: time.Now().Add(genesisDelay).Truncate(time.Second), SlotTime: slotTime, SlotsPerEpoch: SlotsPerEpoch}
	l.restPort, err = launch.FreePort()
	return &builderapi.Network{Network: api.Network{Clock: clock, Forks: []api.ScheduledFork{{Name: l.Fork.String()}}}}, "http://" + loopback(l.restPort), err
}

func (l *lodestar) start(ctx context.Context, sellers []proposer.Seller) (uint64, error) {
	_, engineURL, err := l.serve(l.tapEngine(proxyTo(l.geth.EngineURL())))
	if err != nil {
		return 0, err
	}
	p2pPort, err := launch.FreePort()
	if err != nil {
		return 0, err
	}
	args := strings.Fields(fmt.Sprintf("dev --dataDir lodestar --genesisValidators %d --startValidators 0..%d --genesisTime %d --genesisEth1Hash %s "+
		"--params.SECONDS_PER_SLOT %.0f --params.TERMINAL_TOTAL_DIFFICULTY 0 --params.ALTAIR_FORK_EPOCH 0 --params.BELLATRIX_FORK_EPOCH 0 "+
		"--execution.urls %s --jwt-secret jwt.hex --suggestedFeeRecipient 0x00000000000000000000000000000000000000fe --builder --builder.urls %s "+
		"--listenAddress 127.0.0.1 --port %d --discv5 false --mdns false --targetPeers 0 --rest.address 127.0.0.1 --rest.port %d --rest.namespace * --beaconNodes http://%s",
		validators, validators-1, l.network.Genesis.Unix(), l.genesis, slotTime.Seconds(), engineURL, sellers[0].URL, p2pPort, l.restPort, loopback(l.restPort)))
	for fork := builderapi.Capella; fork <= l.Fork; fork++ {
		args = append(args, "--params."+strings.ToUpper(fork.String())+"_FORK_EPOCH", "0")
	}
	node, err := l.launch(ctx, LodestarName, evidence.RoleBeacon, l.Lodestar, sidecar.Command{Args: args, Env: []string{"LODESTAR_PRESET=mainnet"}}, l.restPort)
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
		return 0, fmt.Errorf("%s asked for no bid in %s: on a busy machine it misses too many slots to trust a builder", LodestarName, breakerTimeout)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (*lodestar) propose(context.Context, uint64) {}
func (*lodestar) stop()                           {}

// tapEngine tells the relays what Lodestar asks geth to build. Its release 1.5
// has no payload_attributes event.
func (l *lodestar) tapEngine(geth http.Handler) http.Handler {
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

func (l *lodestar) proposalIn(request []byte) *api.Proposal {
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
