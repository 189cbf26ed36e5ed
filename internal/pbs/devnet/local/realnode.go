package local

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/core"
	"github.com/go-json-experiment/json"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/proposer"
)

const (
	// slotsToStart is about what a node takes to start. One that is later misses some slots.
	slotsToStart = 8
	// slotsToFirstBid is for a circuit breaker like Lodestar's, which starts out
	// tripped, and needs blocks in half of up to two epochs.
	slotsToFirstBid = 4 * SlotsPerEpoch
)

// realNode is a real beacon node with its validators.
type realNode struct {
	*rig
	executionGenesis *core.Genesis
	restPort         int
}

// prepare leaves out the validators' root, which only the node can tell.
func (n *realNode) prepare() (network *builderapi.Network, url string, err error) {
	network = n.newNetwork(time.Now().Add(slotsToStart * n.SlotTime).Truncate(time.Second))
	n.executionGenesis = ExecutionGenesis(n.Fork, builderKey, streamKey)
	// prysmctl gives the execution genesis the time of the beacon chain's.
	n.executionGenesis.Timestamp = uint64(network.Genesis.Unix())
	if n.ForkEpoch > 0 {
		*forkTimes(n.executionGenesis.Config)[n.Fork] = uint64(network.Start(n.forkSlot()).Unix())
	}
	if err := n.startExecution(n.executionGenesis); err != nil {
		return nil, "", err
	}
	n.restPort, err = launch.FreePort()
	return network, "http://" + loopback(n.restPort), err
}

func (n *realNode) start(ctx context.Context, endpoints []proposer.Endpoint) (uint64, error) {
	name := n.BeaconNode.Name
	vars, err := n.vars(endpoints[0].URL)
	if err != nil {
		return 0, err
	}
	layout, err := n.BeaconNode.LayOut(vars)
	if err != nil {
		return 0, err
	}
	layout.InitBinary = n.BeaconNode.InitBinary
	node, err := n.launch(ctx, name, evidence.RoleBeacon, n.BeaconNode.Binary, layout, n.restPort)
	if err != nil {
		return 0, err
	}
	awaitGenesis(ctx, node)
	if err := n.connectRelays(ctx); err != nil {
		return 0, err
	}
	urls := []string{"--beacon", "http://" + loopback(n.restPort), "--execution", n.geth.URL()}
	for _, started := range n.relays {
		urls = append(urls, "--relay", "http://"+started.address)
	}
	validator := node
	if profile := n.BeaconNode.Validator; profile != nil {
		if layout, err = profile.LayOut(vars); err != nil {
			return 0, err
		}
		if validator, err = n.launch(ctx, name+"-validator", evidence.RoleOther, profile.Binary, layout, launch.NoPort); err != nil {
			return 0, err
		}
	}
	n.note("to inspect the network while it runs, give assay verify these flags: " + strings.Join(urls, " "))
	n.note(fmt.Sprintf("waiting for %s to call getHeader, which can take an epoch", name))
	timeout := slotsToFirstBid * n.SlotTime
	select {
	case <-n.front.asked:
		go n.failIfEnded(ctx, validator, node)
		return n.firstSlot(), nil
	case <-node.Exited():
		return 0, node.death()
	case <-validator.Exited():
		return 0, validator.death()
	case <-time.After(timeout):
		return 0, fmt.Errorf("%s did not call getHeader within %s: either its registrations were refused, or it missed too many slots and needs a longer --slot-time; --results-dir keeps the logs", name, timeout)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// failIfEnded watches a validator client, which has no API that the observer could
// miss. Its silence must not be charged to the sidecar.
func (n *realNode) failIfEnded(ctx context.Context, validator, node *program) {
	select {
	case <-validator.Exited():
		if validator != node {
			n.fail(fmt.Errorf("%s ended during the run, with %s", validator.service.Name, launch.Death(validator.ExitStatus(), validator.LogSince(0))))
		}
	case <-ctx.Done():
	}
}

// awaitGenesis is for Prysm, which opens its API a moment before it knows its genesis.
func awaitGenesis(ctx context.Context, node *program) {
	ctx, cancel := context.WithTimeout(ctx, launch.StartTimeout)
	defer cancel()
	_ = node.Await(ctx, func() bool { // The relays ask next, and report what still fails.
		_, err := api.Beacon{Endpoint: node.service.API}.Network(ctx)
		return err == nil
	})
}

// firstSlot is the earliest at which the window can start.
func (n *realNode) firstSlot() uint64 {
	// The relays may have built the next slot's block already, with no fault.
	first := n.network.SlotAt(time.Now()) + 2
	if n.Sidecar != nil && first < n.forkSlot() {
		if err := n.Sidecar.Fits(n.Spec.Needs(), n.genesisFork()); err != nil {
			n.note(fmt.Sprintf("the window cannot start before the fork at slot %d, since %v", n.forkSlot(), err))
			return n.forkSlot()
		}
	}
	return first
}

func (n *realNode) vars(builderURL string) (*beaconVars, error) {
	genesis, err := json.Marshal(n.executionGenesis)
	if err != nil {
		return nil, err
	}
	vars := &beaconVars{
		Vars:    launch.Vars{Dir: n.dir, Ports: map[string]int{"http": n.restPort}},
		Network: n.network, Validators: n.validators, ChainID: chainID, GasLimit: gasLimit, DepositContract: depositContract,
		BuilderURL: builderURL, HasSidecar: n.Sidecar != nil,
		ExecutionGenesis: string(genesis), GenesisHash: n.genesis, GenesisFork: n.genesisFork(), ForkEpochs: map[string]string{},
	}
	for fork := builderapi.Capella; fork < n.Fork; fork++ {
		vars.ForkEpochs[fork.String()] = "0"
	}
	vars.ForkEpochs[n.Fork.String()] = strconv.FormatUint(n.ForkEpoch, 10)
	_, vars.EngineURL, err = n.serve(n.tapEngine(proxyTo(n.geth.EngineURL())))
	return vars, err
}

func (*realNode) propose(context.Context, uint64) (stop func()) { return func() {} }
