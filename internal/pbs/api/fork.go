package api

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// From Gloas on, a block holds a builder's bid in place of its payload, and no relay is involved.
const gloas = "gloas"

// The forks whose blocks assay can judge, in order.
var (
	forksBeforeMerge = []string{"phase0", "altair"}
	builderForks     = []string{"capella", "deneb", "electra", "fulu"}
	// Old nodes call Bellatrix "merge".
	knownForks = slices.Concat(forksBeforeMerge, []string{"merge", "bellatrix"}, builderForks, []string{gloas})
)

// Version is a fork version.
type Version [4]byte

// MarshalText implements encoding.TextMarshaler.
func (v Version) MarshalText() ([]byte, error) { return hexutil.Bytes(v[:]).MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (v *Version) UnmarshalText(text []byte) error {
	return hexutil.UnmarshalFixedText("fork version", text, v[:])
}

// ScheduledFork is a fork's place in a chain.
type ScheduledFork struct {
	Name string
	// Version is read only for the forks from Capella to Fulu, in which we sign.
	Version Version
	Epoch   uint64
}

// UnknownForkError is a slot in a fork whose blocks assay cannot judge.
type UnknownForkError struct {
	Fork string
	Slot uint64
}

func (e *UnknownForkError) Error() string {
	return fmt.Sprintf("slot %d is in the %.40s fork, and assay can only check the forks up to %s", e.Slot, e.Fork, knownForks[len(knownForks)-1])
}

// CheckForks gives an UnknownForkError unless every slot from first to last can be judged.
func (s *Schedule) CheckForks(first, last uint64) error {
	for _, fork := range s.Forks {
		if !slices.Contains(knownForks, fork.Name) && fork.Epoch <= last/s.SlotsPerEpoch {
			return &UnknownForkError{fork.Name, max(first, fork.Epoch*s.SlotsPerEpoch)}
		}
	}
	return nil
}

// GloasSlot is the first slot of Gloas, or math.MaxUint64 if that fork is not scheduled.
func (s *Schedule) GloasSlot() uint64 {
	for _, fork := range s.Forks {
		if fork.Name == gloas && fork.Epoch < math.MaxUint64/s.SlotsPerEpoch {
			return fork.Epoch * s.SlotsPerEpoch
		}
	}
	return math.MaxUint64
}

// constants are a spec's values by name.
type constants map[string]jsontext.Value

// scheduledForks lists those from Capella on that have an epoch, known or not.
// An epoch that is no number schedules nothing: each block names its fork too.
func (c constants) scheduledForks() []ScheduledFork {
	var forks []ScheduledFork
	for key, value := range c {
		name, isFork := strings.CutSuffix(strings.ToLower(key), "_fork_epoch")
		epoch, err := strconv.ParseUint(strings.Trim(string(value), `"`), 10, 64)
		if isFork && err == nil && epoch != math.MaxUint64 && (slices.Contains(builderForks, name) || name == gloas || !slices.Contains(knownForks, name)) {
			forks = append(forks, ScheduledFork{Name: name, Epoch: epoch})
		}
	}
	// A later fork has the index -1, which as a uint comes last.
	rank := func(fork ScheduledFork) uint { return uint(slices.Index(builderForks, fork.Name)) }
	slices.SortFunc(forks, func(a, b ScheduledFork) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Epoch, b.Epoch), strings.Compare(a.Name, b.Name))
	})
	return forks
}

func (c constants) version(fork string) (version Version, err error) {
	key := strings.ToUpper(fork) + "_FORK_VERSION"
	if c[key].Kind() != '"' || json.Unmarshal(c[key], &version) != nil {
		return version, fmt.Errorf("/eth/v1/config/spec has no readable %s", key)
	}
	return version, nil
}
