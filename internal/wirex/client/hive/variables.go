package hive

import (
	"cmp"
	"math/big"
	"strconv"

	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/network"
)

var never = big.NewInt(network.NeverBlock)

// variables is the environment from which a client's wrapper writes its config.
type variables map[string]string

// newVariables starts from the chain config that our peer takes its fork id
// from, so both sides agree on it, and on the slot of each blob schedule.
func newVariables(rules *network.Rules, syncLoopMillis uint) variables {
	config := rules.ChainConfig()
	v := variables{
		"HIVE_NODETYPE":                  "full",
		"HIVE_DEPOSIT_CONTRACT_ADDRESS":  config.DepositContractAddress.Hex(),
		"HIVE_TERMINAL_TOTAL_DIFFICULTY": config.TerminalTotalDifficulty.String(),
		"HIVE_CHECK_LIVE_PORT":           strconv.Itoa(enginePort),
		// A shared client rewinds to the genesis between tests.
		"HIVE_EXPECT_DEEP_REORGS": "1",
		// Upstream's hints for a faster start.
		"HIVE_OMIT_GENESIS_ALLOC": "1",
		"HIVE_KZG_FAST_SETUP":     "1",
	}
	v.set("CHAIN_ID", rules.ChainID)
	v.set("NETWORK_ID", rules.ChainID)
	if syncLoopMillis > 0 {
		v.set("SYNC_LOOP_INTERVAL_MS", uint64(syncLoopMillis))
	}
	if !rules.Before.Includes(network.Paris) {
		v.set("SKIP_POW", 1)
	}
	v.setBlockForks(rules, config)
	v.setTimeForks(rules, config)
	return v
}

func (v variables) set(name string, value uint64) { v["HIVE_"+name] = strconv.FormatUint(value, 10) }

func (v variables) setBlockForks(rules *network.Rules, config *params.ChainConfig) {
	merge, dao := config.MergeNetsplitBlock, config.DAOForkBlock
	if !rules.After.Includes(network.Paris) {
		// Left unset, reth and Nethermind take every header to be post-merge.
		merge = never
	}
	if !rules.After.Includes(network.TangerineWhistle) {
		dao = cmp.Or(dao, never)
	}
	v.set("FORK_DAO_VOTE", 1)
	// go-ethereum refuses a merge block unless each main fork has a block too.
	for name, block := range map[string]*big.Int{
		"FORK_HOMESTEAD":      cmp.Or(config.HomesteadBlock, never),
		"FORK_DAO_BLOCK":      dao,
		"FORK_TANGERINE":      cmp.Or(config.EIP150Block, never),
		"FORK_SPURIOUS":       cmp.Or(config.EIP158Block, never),
		"FORK_BYZANTIUM":      cmp.Or(config.ByzantiumBlock, never),
		"FORK_CONSTANTINOPLE": cmp.Or(config.ConstantinopleBlock, never),
		"FORK_PETERSBURG":     cmp.Or(config.PetersburgBlock, never),
		"FORK_ISTANBUL":       cmp.Or(config.IstanbulBlock, never),
		"FORK_MUIR_GLACIER":   config.MuirGlacierBlock,
		"FORK_BERLIN":         cmp.Or(config.BerlinBlock, never),
		"FORK_LONDON":         cmp.Or(config.LondonBlock, never),
		"FORK_ARROW_GLACIER":  config.ArrowGlacierBlock,
		"FORK_GRAY_GLACIER":   config.GrayGlacierBlock,
		"MERGE_BLOCK_ID":      merge,
	} {
		if block != nil {
			v.set(name, block.Uint64())
		}
	}
}

func (v variables) setTimeForks(rules *network.Rules, config *params.ChainConfig) {
	slots := cmp.Or(config.BlobScheduleConfig, new(params.BlobScheduleConfig))
	for _, fork := range []struct {
		name  string
		time  *uint64
		blobs network.Blobs
	}{
		{"SHANGHAI", config.ShanghaiTime, network.Blobs{}},
		{"CANCUN", config.CancunTime, rules.Blobs[network.Cancun]},
		{"PRAGUE", config.PragueTime, rules.Blobs[network.Prague]},
		{"OSAKA", config.OsakaTime, rules.Blobs[network.Osaka]},
		{"BPO1", config.BPO1Time, blobsIn(slots.BPO1)},
		{"BPO2", config.BPO2Time, blobsIn(slots.BPO2)},
		{"AMSTERDAM", config.AmsterdamTime, rules.Blobs[network.Amsterdam]},
		{"BPO3", config.BPO3Time, blobsIn(slots.BPO3)},
		{"BOGOTA", config.BogotaTime, rules.Blobs[network.Bogota]},
	} {
		if fork.time == nil {
			continue
		}
		v.set(fork.name+"_TIMESTAMP", *fork.time)
		if fork.blobs != (network.Blobs{}) {
			v.set(fork.name+"_BLOB_TARGET", fork.blobs.Target)
			v.set(fork.name+"_BLOB_MAX", fork.blobs.Max)
			v.set(fork.name+"_BLOB_BASE_FEE_UPDATE_FRACTION", fork.blobs.UpdateFraction)
		}
	}
}

func blobsIn(slot *params.BlobConfig) network.Blobs {
	if slot == nil {
		return network.Blobs{}
	}
	return network.Blobs{Target: uint64(slot.Target), Max: uint64(slot.Max), UpdateFraction: slot.UpdateFraction}
}
