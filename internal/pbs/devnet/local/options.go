// Package local is the backend that needs no Docker: a sidecar's real binary,
// between relays and a proposer that we run and watch.
package local

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// MaxRelays is twice what mainnet has. Each builds its own block in every slot.
const MaxRelays = 16

const (
	// maxSlotTime is mainnet's.
	maxSlotTime = 12 * time.Second
	// maxForkEpoch is nine hours away with slots of one second.
	maxForkEpoch = 1000
)

// Options say what a rig is made of.
type Options struct {
	Spec scenario.Spec
	// Sidecar is nil if the proposer speaks straight to the relays.
	Sidecar        *sidecar.Binary
	SidecarMetrics bool
	// BeaconNode is nil for the built-in proposer.
	BeaconNode *BeaconProfile
	// Fork is 0 for the newest that the programs can serve.
	Fork builderapi.Fork
	// ForkEpoch is when Fork begins. If it is not 0, the chain starts on the fork before.
	ForkEpoch uint64
	// SlotTime is 0 for the beacon node's default.
	SlotTime time.Duration
	// Subsidies has one for each relay, in wei. If it is empty, they are the spec's.
	Subsidies []uint256.Int
	// Faults count their slots from the window's first, and may name a relay by its number.
	Faults []evidence.Fault
	// WindowSlots is 0 to take the window from the plan's epochs.
	WindowSlots uint64

	// settled has the timeouts, min-bid and switches that the sidecar will run with.
	settled *sidecar.Settings
}

// UnsupportedError says why these programs cannot run a scenario.
type UnsupportedError struct{ error }

// Ether is so many ether in wei.
func Ether(amount int) uint256.Int {
	return *new(uint256.Int).Mul(uint256.NewInt(uint64(amount)), uint256.NewInt(params.Ether))
}

func relayName(index int) string { return "relay-" + strconv.Itoa(index) }

// Complete fills in the defaults, and refuses all that can be refused before a launch.
func (o *Options) Complete(windowSlots uint64) error {
	slotTimeGiven := o.SlotTime != 0
	switch {
	case o.BeaconNode != nil:
		o.Fork, o.SlotTime = cmp.Or(o.Fork, o.BeaconNode.DefaultFork), cmp.Or(o.SlotTime, o.BeaconNode.SlotTime)
	case o.Sidecar != nil:
		o.Fork = cmp.Or(o.Fork, o.Sidecar.NewestFork())
	}
	o.Fork, o.SlotTime = cmp.Or(o.Fork, builderapi.Fulu), cmp.Or(o.SlotTime, time.Second)
	if err := cmp.Or(o.Spec.Validate(), o.checkChain(), o.settle(slotTimeGiven)); err != nil {
		return err
	}
	if len(o.Subsidies) == 0 {
		for _, ether := range o.Spec.Subsidies() {
			if ether > 0 {
				// The bids must clear a min-bid of the user's.
				ether += int(o.settled.MinBid)
			}
			o.Subsidies = append(o.Subsidies, Ether(ether))
		}
	}
	if err := o.checkRelays(); err != nil {
		return err
	}
	if err := cmp.Or(o.checkPrograms(), o.checkSettled()); err != nil {
		return UnsupportedError{err}
	}
	given := o.Faults
	o.Faults = nil
	for _, fault := range given {
		if err := o.addFault(fault, windowSlots); err != nil {
			return fmt.Errorf("--fault %s: %w", fault.Name, err)
		}
	}
	return nil
}

func (o *Options) genesisFork() builderapi.Fork {
	if o.ForkEpoch > 0 {
		return o.Fork - 1
	}
	return o.Fork
}

func (o *Options) forkSlot() uint64 { return o.ForkEpoch * SlotsPerEpoch }

func (o *Options) checkChain() error {
	switch node := o.BeaconNode; {
	case o.SlotTime%time.Second != 0 || o.SlotTime > maxSlotTime:
		return fmt.Errorf("--slot-time must be whole seconds, and at most %s", maxSlotTime)
	case o.ForkEpoch > maxForkEpoch:
		return fmt.Errorf("--fork-epoch must be at most %d", maxForkEpoch)
	case node != nil && o.Sidecar.Attached():
		return errors.New("--attach needs the built-in proposer: a real beacon node has a new genesis time in every run")
	case node == nil && o.ForkEpoch > 0:
		return errors.New("--fork-epoch needs --beacon-node, since the built-in proposer stays on one fork")
	case node != nil && o.genesisFork() < node.OldestFork:
		return fmt.Errorf("the chain would start before %s, the oldest fork on which assay can run %s", node.OldestFork, node.Name)
	}
	return nil
}

func (o *Options) checkRelays() error {
	switch relays := len(o.Subsidies); {
	case relays > MaxRelays:
		return fmt.Errorf("%d relays are more than the limit of %d", relays, MaxRelays)
	case relays != o.Spec.Relays() && (o.Spec.Topology == scenario.Mux || o.Spec.Poisoned()):
		return UnsupportedError{fmt.Errorf("this scenario needs exactly %s", plural.Of(o.Spec.Relays(), "relay"))}
	case relays > 1 && o.BeaconNode != nil && o.Sidecar == nil:
		return errors.New("a beacon node can call only one relay directly: to use several relays, give --sidecar")
	}
	return nil
}

func (o *Options) checkPrograms() error {
	plain := scenario.Basic()
	plain.Clients = o.Spec.Clients
	if o.Spec.Topology != scenario.Mux {
		plain.Topology = o.Spec.Topology
	}
	switch clients := o.Spec.Clients; {
	case clients == scenario.GethLodestar && (o.BeaconNode == nil || o.BeaconNode.Name != "lodestar"):
		return errors.New("this scenario needs --beacon-node lodestar, or --backend kurtosis")
	case clients != scenario.GethLodestar && clients != scenario.Basic().Clients:
		return fmt.Errorf("the clients %s need --backend kurtosis", clients)
	case o.Sidecar != nil && o.BeaconNode != nil && o.Fork == builderapi.Capella && o.Sidecar.Family() == evidence.CommitBoost:
		return fmt.Errorf("the beacon node runs on %s here, which Commit-Boost does not support: give --sidecar mev-boost or --beacon-node prysm, or give a later --fork if your Lodestar supports one", o.Fork)
	case o.Sidecar != nil:
		return o.Sidecar.Fits(o.Spec.Needs(), o.Fork)
	case o.Spec != plain:
		return errors.New("this scenario tests a feature of a sidecar, so it cannot run with --sidecar none")
	}
	return nil
}

// addFault gives a fault that names no relay to each.
func (o *Options) addFault(fault evidence.Fault, windowSlots uint64) error {
	var names []string
	for i := range o.Subsidies {
		names = append(names, relayName(i))
	}
	if fault.Relay != "" {
		name := "relay-" + strings.TrimPrefix(fault.Relay, "relay-")
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no relay %q: the relays are %s", fault.Relay, strings.Join(names, ", "))
		}
		names = []string{name}
	}
	switch {
	case fault.Slots.Start > windowSlots:
		return fmt.Errorf("slot %d is past the window of %d slots", fault.Slots.Start, windowSlots)
	case fault.Name == evidence.NoV2 && o.Fork < builderapi.Fulu:
		return fmt.Errorf("proposers use submitBlindedBlockV2 only from fulu on, but this run's fork is %s", o.Fork)
	}
	for _, fault.Relay = range names {
		o.Faults = append(o.Faults, fault)
	}
	return nil
}

// faultsIn places the faults in a window. None outlasts it, so that the chain
// gets past its end.
func (o *Options) faultsIn(window verdict.Window) []evidence.Fault {
	faults := slices.Clone(o.Faults)
	for i := range faults {
		slots := &faults[i].Slots
		slots.Start, slots.End = slots.Start+window.Start-1, min(slots.End+window.Start-1, window.End)
	}
	return faults
}

// Expect is what a correct sidecar does in this rig.
func (o *Options) Expect() evidence.Expectation {
	expected := o.Spec.Expect()
	// A fault, or other relays than the scenario's, may leave no slot with unequal bids.
	unequal := slices.ContainsFunc(o.Subsidies, func(s uint256.Int) bool { return s != o.Subsidies[0] })
	if o.Sidecar == nil || len(o.Faults) > 0 || !unequal {
		expected.Features = slices.DeleteFunc(expected.Features, func(id string) bool { return id == "relay.best_bid" })
	}
	return expected
}
