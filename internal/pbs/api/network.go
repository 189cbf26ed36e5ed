package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
)

// Clock is a chain's own timing.
type Clock struct {
	Genesis       time.Time
	SlotTime      time.Duration
	SlotsPerEpoch uint64
}

// Start is when a slot begins.
func (c Clock) Start(slot uint64) time.Time {
	return time.UnixMilli(c.Genesis.UnixMilli() + int64(slot)*c.SlotTime.Milliseconds())
}

// SlotAt is the slot that a time is in, or before genesis 0.
func (c Clock) SlotAt(moment time.Time) uint64 {
	return uint64(max(moment.Sub(c.Genesis), 0) / c.SlotTime)
}

// Schedule is when a chain's slots and forks come.
type Schedule struct {
	Clock
	// Forks are those from Capella on that are scheduled, in order.
	Forks []ScheduledFork
	// MaxWithdrawals is for one payload.
	MaxWithdrawals int
}

// Network is what a beacon node says of its chain as a whole.
type Network struct {
	Clock
	Preset         string
	GenesisVersion Version
	ValidatorsRoot common.Hash
	// Forks are as in a Schedule, with their versions.
	Forks []ScheduledFork
}

const (
	genesisPath           = "/eth/v1/beacon/genesis"
	mainnetMaxWithdrawals = 16
)

type spec struct {
	Preset string `json:"PRESET_BASE,omitzero"`
	// A node has one of these two, or both.
	Seconds        uint16    `json:"SECONDS_PER_SLOT,string,omitzero"`
	Millis         uint32    `json:"SLOT_DURATION_MS,string,omitzero"`
	SlotsPerEpoch  uint16    `json:"SLOTS_PER_EPOCH,string"`
	MaxWithdrawals uint16    `json:"MAX_WITHDRAWALS_PER_PAYLOAD,string,omitzero"`
	Others         constants `json:",embed"`
}

// Schedule reads what it takes to watch a chain. It needs no fork version, and
// Prysm v7.1.3 has none for Gloas.
func (b Beacon) Schedule(ctx context.Context) (Schedule, error) {
	schedule, _, err := b.readSpec(ctx)
	return schedule, err
}

func (b Beacon) readSpec(ctx context.Context) (Schedule, *spec, error) {
	genesis, err := getData[struct {
		Time int64 `json:"genesis_time,string"`
	}](ctx, b, request{path: genesisPath})
	if err != nil {
		return Schedule{}, nil, err
	}
	spec, err := getData[spec](ctx, b, request{path: "/eth/v1/config/spec"})
	if err != nil {
		return Schedule{}, nil, err
	}
	slotTime := cmp.Or(time.Duration(spec.Millis)*time.Millisecond, time.Duration(spec.Seconds)*time.Second)
	if slotTime == 0 || spec.SlotsPerEpoch == 0 {
		return Schedule{}, nil, errors.New("/eth/v1/config/spec does not give the length of a slot or of an epoch")
	}
	return Schedule{Clock{time.Unix(genesis.Time, 0), slotTime, uint64(spec.SlotsPerEpoch)}, spec.Others.scheduledForks(), int(cmp.Or(spec.MaxWithdrawals, mainnetMaxWithdrawals))}, &spec, nil
}

// Network reads what it takes to sign on a chain.
func (b Beacon) Network(ctx context.Context) (Network, error) {
	schedule, spec, err := b.readSpec(ctx)
	if err != nil {
		return Network{}, err
	}
	genesis, err := getData[struct {
		ValidatorsRoot common.Hash `json:"genesis_validators_root"`
	}](ctx, b, request{path: genesisPath})
	if err != nil {
		return Network{}, err
	}
	network := Network{Clock: schedule.Clock, Preset: spec.Preset, ValidatorsRoot: genesis.ValidatorsRoot, Forks: schedule.Forks}
	// The genesis endpoint has one too, but Lodestar 1.5 gives that of the fork at slot 0.
	network.GenesisVersion, err = spec.Others.version("genesis")
	for i, fork := range network.Forks {
		if err == nil && slices.Contains(builderForks, fork.Name) {
			network.Forks[i].Version, err = spec.Others.version(fork.Name)
		}
	}
	return network, err
}
