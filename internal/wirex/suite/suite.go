// Package suite generates the tests that wirex runs when it is given no input.
package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/version"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// Name stands where a file's name would.
const Name = "built-in"

// recipe says how to make one test on each of some networks.
type recipe struct {
	name string
	// networks are separated by spaces.
	networks string
	fill     func(*block)
	// blocks is the chain's length, up to its invalid block. If it is zero, fill
	// makes only the invalid block and its parent, and any earlier blocks are empty.
	blocks int
	// genesis is nil for the network's usual one. Tests that share a genesis share a client.
	genesis *genesisVariant

	// exception, if set, is why the last block is invalid.
	exception string
	// beforeFork makes the invalid block, or else the last block, the last before a transition. Otherwise it is the first after it.
	beforeFork bool
	// descendants are further blocks on top of the invalid one.
	descendants int
	// reorged makes so many of the last blocks, whether invalid or not, a side branch. Valid blocks then take their place.
	reorged int
	// gethFails marks a test of a defect that go-ethereum has. It runs only if it is
	// asked for by name, as a suite that the embedded client fails could check no set-up.
	gethFails bool
}

// transitionLength is the length of every chain across a fork by timestamp. A
// client cannot be reused for a chain that is shorter than its last.
const transitionLength = 6

// length counts the blocks up to the invalid one.
func (r *recipe) length(rules *network.Rules) int {
	switch {
	case r.blocks > 0:
		return r.blocks
	case rules.Before == rules.After:
		return 2
	case rules.After.ByTime():
		return transitionLength
	case r.beforeFork:
		return int(rules.At) - 1
	default:
		return int(rules.At)
	}
}

// Entries lists the suite. Each test is generated when it is first loaded, and
// all modes share it.
func Entries() []*fixture.Entry { return EntriesFor("") }

// EntriesFor adds the tests that run only if a pattern, such as --sim.limit, has their name.
func EntriesFor(pattern string) []*fixture.Entry {
	var entries []*fixture.Entry
	for _, r := range slices.Concat(validChains, headerRules, blobRules, resultRules, bodyRules, ommerRules, transactionRules) {
		if r.gethFails && !strings.Contains(pattern, r.name) {
			continue
		}
		for name := range strings.FieldsSeq(r.networks) {
			entries = append(entries, r.entry(name))
		}
	}
	return entries
}

func (r *recipe) entry(networkName string) *fixture.Entry {
	parsed, err := network.Parse(networkName)
	id, rules := fmt.Sprintf("%s::%s[fork_%s]", Name, r.name, networkName), parsed.Interned()
	revision := ""
	if rules.After.Includes(network.Draft) {
		revision = fmt.Sprintf("go-ethereum v%d.%d.%d", version.Major, version.Minor, version.Patch)
	}
	return &fixture.Entry{
		DraftRevision: revision,
		ID:            id,
		Name:          id,
		File:          Name,
		Format:        fixture.Blocks,
		Network:       networkName,
		Group:         fixture.Group{Genesis: Name + cmp.Or(r.genesis, usualGenesis).name, Rules: rules},
		Blocks:        r.length(rules) + r.descendants,
		Invalid:       r.exception != "",
		Err:           err,
		Generate:      sync.OnceValues(func() (*fixture.Test, error) { return r.generate(id, rules) }),
	}
}
