// Package network turns a fixture's network name into consensus rules.
package network

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/core/types"
)

// Rules are all that a client must be told about a network, but its genesis.
// Equal rules compare equal.
type Rules struct {
	// Before holds from genesis, and After from the transition. A network with
	// no transition has the same fork in both.
	Before, After Fork
	// At is the transition: a timestamp, a block number, or for the merge a
	// total difficulty.
	At      uint64
	ChainID uint64
	// Blobs is indexed by fork.
	Blobs [forkCount]Blobs
}

var transitionName = regexp.MustCompile(`(?i)^(\w+?)To(\w+)At(?:Time(\d+)k|Diff([0-9a-f]+)|(\d+))$`)

// Parse reads a name such as Prague or CancunToPragueAtTime15k, in any letter
// case. The rules have chain id 1 and the forks' usual blob schedules.
func Parse(name string) (Rules, error) {
	rules, ok := parse(strings.TrimSpace(name))
	if !ok {
		return Rules{}, fmt.Errorf("unknown network %q", name)
	}
	rules.ChainID = 1
	for fork := range forkCount {
		if rules.After.Includes(fork) {
			rules.Blobs[fork] = forks[fork].blobs
		}
	}
	return rules, nil
}

func parse(name string) (Rules, bool) {
	if fork, ok := ForkNamed(name); ok {
		return Rules{Before: fork, After: fork}, true
	}
	match := transitionName.FindStringSubmatch(name)
	if match == nil {
		return Rules{}, false
	}
	before, knownBefore := ForkNamed(match[1])
	after, knownAfter := ForkNamed(match[2])
	if !knownBefore || !knownAfter || before >= after {
		return Rules{}, false
	}
	var (
		at  uint64
		err error
	)
	switch {
	case after.ByTime():
		at, err = strconv.ParseUint(match[3], 10, 32)
		at *= 1000
	case after == Paris:
		at, err = strconv.ParseUint(match[4], 16, 63)
	default:
		at, err = strconv.ParseUint(match[5], 10, 32)
	}
	return Rules{Before: before, After: after, At: at}, err == nil
}

// ForkNamed finds a fork by any of its names, in any letter case.
func ForkNamed(name string) (Fork, bool) {
	for fork := range forkCount {
		if slices.ContainsFunc(forks[fork].names, func(known string) bool { return strings.EqualFold(name, known) }) {
			return fork, true
		}
	}
	return 0, false
}

// ForkNames lists today's name of every fork.
func ForkNames() []string {
	names := make([]string, forkCount)
	for fork := range forkCount {
		names[fork] = fork.String()
	}
	return names
}

var interned sync.Map

// Interned gives the same pointer for all equal rules. Do not change what it points to.
func (r *Rules) Interned() *Rules {
	shared, _ := interned.LoadOrStore(*r, new(*r))
	return shared.(*Rules)
}

// Activation is the block number or timestamp from which a fork holds.
func (r *Rules) Activation(fork Fork) (at uint64, active bool) {
	if r.Before.Includes(fork) {
		return 0, true
	}
	return r.At, r.After.Includes(fork)
}

// TerminalDifficulty is the total difficulty at which the network merges. A
// network that never does still needs one, or clients open no Engine API.
func (r *Rules) TerminalDifficulty() uint64 {
	if at, merges := r.Activation(Paris); merges {
		return at
	}
	return math.MaxInt64
}

// ForkOf is the fork whose rules judge a block.
func (r *Rules) ForkOf(header *types.Header) Fork {
	var reached bool
	switch {
	case r.After.ByTime():
		reached = header.Time >= r.At
	case r.After == Paris:
		reached = header.Difficulty.Sign() == 0
	default:
		reached = header.Number.Uint64() >= r.At
	}
	if reached {
		return r.After
	}
	return r.Before
}
