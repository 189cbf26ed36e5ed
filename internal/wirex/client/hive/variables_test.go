package hive

import (
	"encoding/json"
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/client/hive/hivetest"
	"assay/internal/wirex/network"
)

var transitions = []string{
	"FrontierToHomesteadAt5", "HomesteadToDaoAt5", "HomesteadToEIP150At5", "EIP158ToByzantiumAt5",
	"ByzantiumToConstantinopleFixAt5", "BerlinToLondonAt5", "ArrowGlacierToParisAtDiffC0000",
	"ParisToShanghaiAtTime15k", "ShanghaiToCancunAtTime15k", "CancunToPragueAtTime15k", "PragueToOsakaAtTime15k",
	"OsakaToBPO1AtTime15k", "BPO1ToBPO2AtTime15k", "BPO2ToBPO3AtTime15k", "BPO3ToBPO4AtTime15k", "BPO4ToBPO5AtTime15k",
	"BPO2ToAmsterdamAtTime15k", "AmsterdamToBPOIncreaseAtTime15k", "AmsterdamToBPODecreaseAtTime15k", "AmsterdamToBogotaAtTime15k",
}

func parseRules(t *testing.T, name string) *network.Rules {
	t.Helper()
	rules, err := network.Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return &rules
}

// wrapped is the config that go-ethereum gets in Hive.
func wrapped(t *testing.T, rules *network.Rules) *params.ChainConfig {
	t.Helper()
	config := new(params.ChainConfig)
	text, err := hivetest.ChainConfig(newVariables(rules, 0))
	if err == nil {
		err = json.Unmarshal(text, config)
	}
	if err == nil {
		err = config.CheckConfigForkOrder()
	}
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestVariablesGiveEveryNetworkItsRules(t *testing.T) {
	for _, name := range append(network.ForkNames(), transitions...) {
		t.Run(name, func(t *testing.T) {
			rules := parseRules(t, name)
			rules.ChainID = 7
			// Unlike the usual schedules, these are no wrapper's defaults.
			for fork := range rules.Blobs {
				if rules.Blobs[fork].Max > 0 {
					rules.Blobs[fork].Max += 100
					rules.Blobs[fork].Target += 50
				}
			}
			got, want := wrapped(t, rules), rules.ChainConfig()
			got.BogotaTime = want.BogotaTime // No wrapper maps it.
			if got.ChainID.Uint64() != 7 || got.TerminalTotalDifficulty.Cmp(want.TerminalTotalDifficulty) != 0 {
				t.Errorf("chain id %s, terminal difficulty %s", got.ChainID, got.TerminalTotalDifficulty)
			}
			for _, at := range []uint64{0, 4, 5, 14_999, 15_000} {
				compareAt(t, rules, got, want, at)
			}
		})
	}
}

// compareAt uses at as the block's number and as its time.
func compareAt(t *testing.T, rules *network.Rules, got, want *params.ChainConfig, at uint64) {
	t.Helper()
	header := &types.Header{Number: new(big.Int).SetUint64(at), Time: at, Difficulty: new(big.Int)}
	fork := rules.ForkOf(header)
	merged := fork.Includes(network.Paris)
	if a, b := got.Rules(header.Number, merged, at), want.Rules(header.Number, merged, at); a != b {
		t.Errorf("at %d the rules are %+v, want %+v", at, a, b)
	}
	if a, b := got.IsDAOFork(header.Number) && got.DAOForkSupport, fork.Includes(network.DAO); a != b {
		t.Errorf("at %d the DAO fork holds: %t, want %t", at, a, b)
	}
	genesis := types.NewBlockWithHeader(&types.Header{Number: new(big.Int)})
	if a, b := forkid.NewID(got, genesis, at, at), forkid.NewID(want, genesis, at, at); a.Hash != b.Hash {
		t.Errorf("at %d the fork id is %x, and our peer's %x", at, a.Hash, b.Hash)
	}
	blobs := rules.Blobs[fork]
	if most, target := eip4844.MaxBlobsPerBlock(got, at), eip4844.TargetBlobsPerBlock(got, at); most != int(blobs.Max) || target != int(blobs.Target) {
		t.Errorf("at %d the blob target is %d of %d, want %+v", at, target, most, blobs)
	}
}

// The go-ethereum wrapper shows nothing of these.
func TestVariablesForOtherWrappers(t *testing.T) {
	for _, c := range []struct{ network, variable, want string }{
		{"London", "HIVE_MERGE_BLOCK_ID", "1000000000"},
		{"London", "HIVE_SKIP_POW", "1"},
		{"Paris", "HIVE_MERGE_BLOCK_ID", "0"},
		{"Paris", "HIVE_SKIP_POW", ""},
		{"Paris", "HIVE_SYNC_LOOP_INTERVAL_MS", ""},
		{"Osaka", "HIVE_OSAKA_BLOB_MAX", "9"},
		{"BPO4", "HIVE_BPO2_BLOB_BASE_FEE_UPDATE_FRACTION", "13739630"},
		{"BPO4", "HIVE_BPO3_TIMESTAMP", ""},
		{"AmsterdamToBPOIncreaseAtTime15k", "HIVE_BPO3_TIMESTAMP", "15000"},
		{"AmsterdamToBogotaAtTime15k", "HIVE_BOGOTA_TIMESTAMP", "15000"},
	} {
		if got := newVariables(parseRules(t, c.network), 0)[c.variable]; got != c.want {
			t.Errorf("%s: %s is %q, want %q", c.network, c.variable, got, c.want)
		}
	}
}
