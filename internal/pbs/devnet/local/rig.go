package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"

	"assay/internal/each"
	"assay/internal/geth"
	"assay/internal/launch"
	"assay/internal/pause"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/builder"
	"assay/internal/pbs/mock/proposer"
	"assay/internal/pbs/mock/relay"
	"assay/internal/pbs/verify"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// drainSlots let the calls of the last slot end by themselves.
const drainSlots = 3

// Launcher takes a rig from its start to its tear-down.
type Launcher struct {
	Options
	Workspace *launch.Workspace
	// Trace reports every request of the collectors.
	Trace bool
	// KeepLog is handed the log of each program that was started.
	KeepLog func(service string, log io.Reader) error
}

// beaconNode is the built-in proposer, or a real node in its place.
type beaconNode interface {
	// prepare starts geth and fixes the genesis, which the relays and the sidecar need.
	prepare() (network *builderapi.Network, url string, err error)
	// start returns once the node could ask for a bid, with the first slot in which it can.
	start(ctx context.Context, endpoints []proposer.Endpoint) (uint64, error)
	// propose starts on the window, if the node waited for that. Stop ends with the slot that is under way.
	propose(ctx context.Context, first uint64) (stop func())
}

// rig is one run of a Launcher.
type rig struct {
	*Launcher
	plan   *verify.Plan
	target *verify.Target
	dir    string
	// fail ends the run for a fault of our own.
	fail context.CancelCauseFunc
	// undo runs last to first.
	undo []func()

	geth         *geth.DevNode
	genesis      common.Hash
	builder      *builder.Builder
	validators   []*builderapi.Key
	network      *builderapi.Network
	stopProposer func()
	relays       []*rigRelay
	// front sees what the proposer asks: of the sidecar, or else of the first relay.
	front       *recorder
	frontServer *http.Server
	programs    []*program
	// parents is nil without extra validation.
	parents *parentWatch
	pauses  *pause.Detector
}

type rigRelay struct {
	*relay.Relay
	address  string
	recorder *recorder
	service  *verify.Service
}

// Run gives the evidence of a run, however far it got. The error is a log that could not be kept.
func (l *Launcher) Run(ctx context.Context, name string, plan *verify.Plan) (*evidence.Bundle, error) {
	life, fail := context.WithCancelCause(ctx)
	r := &rig{Launcher: l, plan: plan, target: &verify.Target{Enclave: name}, fail: fail}
	defer r.close()
	started := time.Now().UTC()
	window, err := r.start(life)
	bundle := verify.NewBundle(r.target, plan.Rules)
	bundle.Started = started
	if err == nil {
		plan.Slots, plan.Registrants = &window, each.Map(r.validators, pubkeyOf)
		verify.Observe(life, r.target, plan, bundle)
	}
	switch {
	case ctx.Err() != nil:
		verify.Abort(bundle, r.target, errors.New("interrupted"))
	case err != nil || life.Err() != nil:
		verify.Abort(bundle, r.target, cmp.Or(context.Cause(life), err))
	default:
		bundle.Rig = r.finish(life, window)
		for i, death := range bundle.Deaths {
			if slices.ContainsFunc(r.Faults, func(f evidence.Fault) bool { return f.Name == evidence.Die && f.Relay == death.Service }) {
				bundle.Deaths[i].Cause = "--fault die closed its port"
			}
		}
	}
	return bundle, r.keepLogs()
}

func (r *rig) note(text string) { r.plan.Listener.Note(r.target.Redact(text)) }

func (r *rig) close() {
	r.fail(nil)
	r.target.Close()
	for _, undo := range slices.Backward(r.undo) {
		undo()
	}
}

func (r *rig) start(ctx context.Context) (window verdict.Window, err error) {
	if r.Sidecar == nil {
		r.note(fmt.Sprintf("no sidecar is under test: the proposer calls %s directly, on a live %s chain", plural.Of(len(r.Subsidies), "relay"), r.Fork))
	} else {
		r.note(fmt.Sprintf("testing %s with %s, on a live %s chain", r.Sidecar, plural.Of(len(r.Subsidies), "relay"), r.Fork))
	}
	r.validators, r.target.Supervisor = validatorKeys(), r
	var beacon beaconNode = &builtIn{rig: r}
	if r.BeaconNode != nil {
		beacon = &realNode{rig: r}
	}
	var beaconURL string
	if r.network, beaconURL, err = beacon.prepare(); err != nil {
		return window, err
	}
	endpoints, err := r.startRelays(ctx, beaconURL)
	if err == nil && r.Sidecar != nil {
		endpoints, err = r.startSidecar(ctx)
	}
	if err != nil {
		return window, err
	}
	first, err := beacon.start(ctx, endpoints)
	if err != nil {
		return window, err
	}
	if window = (verdict.Window{Start: first, End: first + r.WindowSlots - 1}); r.WindowSlots == 0 {
		window = r.plan.Window(r.network.Clock, first)
	}
	if window.Start < first {
		return window, fmt.Errorf("the window starts at slot %d, but the proposer cannot call getHeader before slot %d: give a later --target-epoch", window.Start, first)
	}
	r.inject(window)
	r.pauses = pause.Watch(ctx, pause.Jitter/2, pause.Jitter)
	if r.Trace {
		r.target.Trace(r.note)
	}
	r.stopProposer = beacon.propose(ctx, first)
	r.undo = append(r.undo, r.stopProposer)
	return window, nil
}

func pubkeyOf(key *builderapi.Key) evidence.Pubkey { return builderapi.Pubkey(key.Public) }

func (r *rig) startExecution(genesis *core.Genesis) (err error) {
	if r.dir, err = os.MkdirTemp(r.Workspace.Dir, ""); err != nil {
		return err
	}
	r.undo = append(r.undo, func() { _ = os.RemoveAll(r.dir) }) // What is left goes with the workspace.
	if r.geth, err = geth.StartDevNode(genesis, filepath.Join(r.dir, "jwt.hex")); err != nil {
		return fmt.Errorf("the embedded geth did not start: %w", err)
	}
	r.undo = append(r.undo, func() { _ = r.geth.Close() }) // It is all in memory.
	id := big.NewInt(chainID)
	r.genesis = genesis.ToBlock().Hash()
	r.builder = &builder.Builder{Geth: r.geth.Client, ChainID: id, Key: builderKey, Stream: &builder.Stream{ChainID: id, Key: streamKey}}
	r.target.Execution = endpoint(r.geth.URL())
	return nil
}

// endpoint is for an address of our own making.
func endpoint(address string) *api.Endpoint {
	made, _ := api.NewEndpoint(address)
	return made
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// serve answers on a new loopback port until the rig closes.
func (r *rig) serve(handler http.Handler) (*http.Server, string, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, "", err
	}
	server := builderapi.Serve(listener, handler)
	r.undo = append(r.undo, func() { _ = server.Close() }) // Nobody is left to answer.
	return server, "http://" + listener.Addr().String(), nil
}

func (r *rig) startRelays(ctx context.Context, beaconURL string) (endpoints []proposer.Endpoint, err error) {
	var delayBid func(context.Context, uint64, common.Hash)
	if r.settled.ExtraValidation {
		r.parents = &parentWatch{network: r.network, headerTimeout: r.settled.HeaderTimeout}
		delayBid = r.parents.await
	}
	for i, subsidy := range r.Subsidies {
		listener, err := r.Sidecar.ListenAsRelay(i)
		if err != nil {
			return nil, err
		}
		name, address, seen := relayName(i), listener.Addr().String(), newRecorder(r.network)
		started := relay.New(ctx, relay.Config{
			Name: name, Key: builderapi.DevKey([]byte(name)), Subsidy: subsidy, Builder: r.builder, Beacon: api.Beacon{Endpoint: endpoint(beaconURL)},
			AdmitsStream: func(header http.Header) bool { return header.Get("X-Api-Key") == scenario.StreamAPIKey },
			DelayBid:     delayBid, Streamed: seen.addHeader, Log: r.note, MinSlowDelay: r.settled.HeaderTimeout * 5 / 4,
		})
		started.Serve(listener, seen.around(started.Handler()))
		r.undo = append(r.undo, started.Beacon.Close, started.Wait)
		service := &verify.Service{Name: name, Role: evidence.RoleRelay, API: endpoint(address)}
		r.relays, r.front = append(r.relays, &rigRelay{started, address, seen, service}), cmp.Or(r.front, seen)
		r.target.Services = append(r.target.Services, service)
		endpoints = append(endpoints, proposer.Endpoint{Name: name, URL: "http://" + address, Key: &started.Key.Public})
	}
	return endpoints, nil
}

func (r *rig) connectRelays(ctx context.Context) error {
	for _, started := range r.relays {
		if _, err := started.Connect(ctx); err != nil {
			return fmt.Errorf("%s cannot read the beacon node: %w", started.Name, err)
		}
	}
	r.awaitRelayCheck(ctx)
	return nil
}

func (r *rig) inject(window verdict.Window) {
	for _, started := range r.relays {
		own := slices.DeleteFunc(r.faultsIn(window), func(f evidence.Fault) bool { return f.Relay != started.Name })
		for i := range own {
			switch {
			case own[i].Name != evidence.Die:
			// A relay that is dead at the end must be found so.
			case own[i].Slots.End == window.End:
				own[i].Slots.End = relay.Forever
			default:
				started.service.WillReturn = true
			}
		}
		started.Inject(own)
	}
}

// finish stops the proposer and the relays, and gives what they saw.
func (r *rig) finish(ctx context.Context, window verdict.Window) *evidence.Rig {
	r.stopProposer()
	seen := &evidence.Rig{Fork: r.Fork.String(), BeaconNode: evidence.BuiltInProposer, Faults: r.faultsIn(window)}
	if r.BeaconNode != nil {
		seen.BeaconNode = r.BeaconNode.Name
	}
	if r.Sidecar != nil {
		draining, cancel := context.WithTimeout(ctx, drainSlots*r.SlotTime)
		defer cancel()
		if r.frontServer.Shutdown(draining) != nil {
			_ = r.frontServer.Close() // Its calls are recorded as unanswered.
		}
		seen.Sidecar = &evidence.RigSidecar{
			Name: r.Sidecar.Name, Extends: strings.ToLower(r.Sidecar.Extends), Version: r.Sidecar.Version, Attached: r.Sidecar.Attached(), Traffic: r.front.in(window),
			HeaderTimeout: evidence.InMillis(r.settled.HeaderTimeout), PayloadTimeout: evidence.InMillis(r.settled.PayloadTimeout),
			LateInSlot: evidence.InMillis(r.settled.LateInSlot),
		}
	}
	seen.Pauses = r.pausesIn(window)
	r.fail(nil)
	for i, started := range r.relays {
		seen.Relays = append(seen.Relays, evidence.RigRelay{
			Name: started.Name, IDs: scenario.RelayIDs(i), Traffic: started.recorder.in(window), Injected: started.Injected(),
		})
	}
	return seen
}
