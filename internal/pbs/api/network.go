package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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

// Version is a fork version.
type Version [4]byte

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return hexutil.Bytes(v[:]).MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) error {
	return hexutil.UnmarshalFixedText("fork version", text, v[:])
}

// Network is what a beacon node says of its chain as a whole.
type Network struct {
	Clock
	Preset         string
	GenesisVersion Version
	ValidatorsRoot common.Hash
	// Forks are those from Capella on that the node knows, in order.
	Forks []ScheduledFork
}

// ScheduledFork is a fork's place in a chain.
type ScheduledFork struct {
	Name    string
	Version Version
	Epoch   uint64
}

// Network reads the chain's genesis and spec.
func (b Beacon) Network(ctx context.Context) (Network, error) {
	genesis, err := getData[struct {
		Time           int64       `json:"genesis_time,string"`
		ValidatorsRoot common.Hash `json:"genesis_validators_root"`
	}](ctx, b, request{path: "/eth/v1/beacon/genesis"})
	if err != nil {
		return Network{}, err
	}
	spec, err := getData[struct {
		Preset string `json:"PRESET_BASE"`
		// The genesis endpoint has one too, but Lodestar 1.5 gives that of the fork at slot 0.
		Version       Version                   `json:"GENESIS_FORK_VERSION"`
		Seconds       uint16                    `json:"SECONDS_PER_SLOT,string"`
		Millis        uint32                    `json:"SLOT_DURATION_MS,string"`
		SlotsPerEpoch uint16                    `json:"SLOTS_PER_EPOCH,string"`
		Others        map[string]jsontext.Value `json:",embed"`
	}](ctx, b, request{path: "/eth/v1/config/spec"})
	if err != nil {
		return Network{}, err
	}
	slotTime := cmp.Or(time.Duration(spec.Millis)*time.Millisecond, time.Duration(spec.Seconds)*time.Second)
	if slotTime == 0 || spec.SlotsPerEpoch == 0 {
		return Network{}, errors.New("its spec lacks the length of a slot or of an epoch")
	}
	network := Network{Clock{time.Unix(genesis.Time, 0), slotTime, uint64(spec.SlotsPerEpoch)}, spec.Preset, spec.Version, genesis.ValidatorsRoot, nil}
	for _, name := range []string{"CAPELLA", "DENEB", "ELECTRA", "FULU", "GLOAS"} {
		fork, epoch := ScheduledFork{Name: strings.ToLower(name)}, spec.Others[name+"_FORK_EPOCH"]
		if epoch == nil {
			continue
		}
		if fork.Epoch, err = strconv.ParseUint(strings.Trim(string(epoch), `"`), 10, 64); err == nil {
			err = json.Unmarshal(spec.Others[name+"_FORK_VERSION"], &fork.Version)
		}
		if err != nil {
			return Network{}, fmt.Errorf("its spec has an unreadable %s fork: %w", fork.Name, err)
		}
		network.Forks = append(network.Forks, fork)
	}
	return network, nil
}

// Clock reads the chain's timing.
func (b Beacon) Clock(ctx context.Context) (Clock, error) {
	network, err := b.Network(ctx)
	return network.Clock, err
}
