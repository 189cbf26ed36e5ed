// Package suite generates the tests that wirex runs when it is given no input.
package suite

import (
	"fmt"

	"github.com/ethereum/go-ethereum/version"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// Name stands where a file's name would.
const Name = "built-in"

// recipe says how to make one test.
type recipe struct {
	name    string
	network string
	blocks  int
	fill    func(*block)
	// flaw, if set, spoils the last block.
	flaw *flaw
	// recovers puts the unspoilt block after the spoilt one, as its sibling.
	recovers bool
}

var (
	plainNetworks = []string{
		"Frontier", "Homestead", "TangerineWhistle", "SpuriousDragon", "Byzantium", "Constantinople", "ConstantinopleFix",
		"Istanbul", "Berlin", "London", "Paris", "Shanghai", "Cancun", "Prague", "Osaka", "BPO1", "BPO2", "BPO3", "BPO4", "BPO5",
		"Amsterdam", "AmsterdamBPOIncrease", "AmsterdamBPODecrease",
	}
	transitions = []string{
		"BerlinToLondonAt5", "ParisToShanghaiAtTime15k", "ShanghaiToCancunAtTime15k", "CancunToPragueAtTime15k",
		"PragueToOsakaAtTime15k", "OsakaToBPO1AtTime15k", "BPO2ToBPO3AtTime15k", "BPO2ToAmsterdamAtTime15k",
	}
)

func recipes() []recipe {
	all := []recipe{
		{name: "long_chain", network: "Prague", blocks: 1000, fill: sparseTransfers},
		{name: "large_bodies", network: "Prague", blocks: 3, fill: megabytesOfData},
		{name: "single_block", network: "Prague", blocks: 1, fill: everything},
		{name: "execution_requests", network: "Prague", blocks: 2, fill: withdrawalRequests},
		{name: "ommers", network: "London", blocks: 4, fill: ommers},
		{name: "invalid_then_valid_sibling", network: "Cancun", blocks: 2, fill: everything, flaw: &wrongStateRoot, recovers: true},
		{name: "invalid_first_block", network: "Cancun", blocks: 1, fill: everything, flaw: &wrongStateRoot},
	}
	for _, name := range plainNetworks {
		all = append(all, recipe{name: "transactions", network: name, blocks: 2, fill: everything})
	}
	for _, name := range transitions {
		all = append(all, recipe{name: "fork_transition", network: name, blocks: 6, fill: everything})
	}
	for _, spoilt := range flaws {
		fill := everything
		if spoilt == &wrongBaseFee {
			fill = firstBlockOnly
		}
		for _, name := range spoilt.networks {
			all = append(all, recipe{name: "invalid_" + spoilt.name, network: name, blocks: 2, fill: fill, flaw: spoilt})
		}
	}
	return all
}

// Entries lists the suite. Each test is generated when it is loaded.
func Entries() []*fixture.Entry {
	var entries []*fixture.Entry
	for _, r := range recipes() {
		parsed, err := network.Parse(r.network)
		id, rules := fmt.Sprintf("%s::%s[fork_%s]", Name, r.name, r.network), parsed.Interned()
		revision := ""
		if rules.After.Includes(network.Draft) {
			revision = fmt.Sprintf("go-ethereum v%d.%d.%d", version.Major, version.Minor, version.Patch)
		}
		entries = append(entries, &fixture.Entry{
			DraftRevision: revision,
			ID:            id,
			Name:          id,
			File:          Name,
			Format:        fixture.Blocks,
			Network:       r.network,
			Group:         fixture.Group{Genesis: Name, Rules: rules},
			Blocks:        r.blocks,
			Invalid:       r.flaw != nil,
			Err:           err,
			Generate:      func() (*fixture.Test, error) { return r.generate(id, rules) },
		})
	}
	return entries
}
