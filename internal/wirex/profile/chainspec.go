package profile

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/holiman/uint256"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// chainspec is a Parity-style genesis file, as Nethermind reads it.
type chainspec struct {
	Engine struct {
		Ethash struct {
			Params ethashParams `json:"params"`
		} `json:"Ethash"`
	} `json:"engine"`
	Params   chainspecParams                   `json:"params"`
	Genesis  chainspecHeader                   `json:"genesis"`
	Accounts map[common.Address]GenesisAccount `json:"accounts"`
}

type ethashParams struct {
	MinimumDifficulty      *hexutil.Big                    `json:"minimumDifficulty"`
	DifficultyBoundDivisor *hexutil.Big                    `json:"difficultyBoundDivisor"`
	DurationLimit          *hexutil.Big                    `json:"durationLimit"`
	Homestead              hexutil.Uint64                  `json:"homesteadTransition"`
	EIP100                 hexutil.Uint64                  `json:"eip100bTransition"`
	DAO                    *hexutil.Uint64                 `json:"daoHardforkTransition,omitzero"`
	DAOBeneficiary         common.Address                  `json:"daoHardforkBeneficiary"`
	Rewards                map[hexutil.Uint64]*hexutil.Big `json:"blockReward"`
	BombDelays             map[hexutil.Uint64]uint64       `json:"difficultyBombDelays,omitempty"`
}

type chainspecParams struct {
	ChainID            hexutil.Uint64  `json:"chainID"`
	NetworkID          hexutil.Uint64  `json:"networkID"`
	TerminalDifficulty hexutil.Uint64  `json:"terminalTotalDifficulty"`
	DepositContract    common.Address  `json:"depositContractAddress"`
	BlobSchedule       []scheduledBlob `json:"blobSchedule,omitempty"`
	FromProfile        chainConfig     `json:",embed"`
}

type scheduledBlob struct {
	Timestamp      hexutil.Uint64 `json:"timestamp"`
	Target         hexutil.Uint64 `json:"target"`
	Max            hexutil.Uint64 `json:"max"`
	UpdateFraction hexutil.Uint64 `json:"baseFeeUpdateFraction"`
}

type chainspecHeader struct {
	Seal struct {
		Ethereum struct {
			Nonce   types.BlockNonce `json:"nonce"`
			MixHash common.Hash      `json:"mixHash"`
		} `json:"ethereum"`
	} `json:"seal"`
	Author common.Address `json:"author"`
	sharedHeader
}

func (f *GenesisFormat) chainspec(genesis *fixture.Genesis) *chainspec {
	rules, block := genesis.Rules, NewGenesisBlock(genesis)
	spec := &chainspec{
		Params: chainspecParams{
			ChainID:            hexutil.Uint64(rules.ChainID),
			NetworkID:          hexutil.Uint64(rules.ChainID),
			TerminalDifficulty: hexutil.Uint64(rules.TerminalDifficulty()),
			DepositContract:    network.DepositContract,
			BlobSchedule:       blobSchedule(rules),
			FromProfile:        f.transitions(rules),
		},
		Genesis:  chainspecHeader{Author: block.Coinbase, sharedHeader: block.sharedHeader},
		Accounts: make(map[common.Address]GenesisAccount, len(block.Alloc)),
	}
	f.addKeys(spec.Params.FromProfile, rules)
	spec.Engine.Ethash.Params = newEthashParams(rules)
	spec.Genesis.Seal.Ethereum.Nonce, spec.Genesis.Seal.Ethereum.MixHash = block.Nonce, block.MixHash
	for address, account := range block.Alloc {
		spec.Accounts[common.Address(address)] = account
	}
	return spec
}

func (f *GenesisFormat) transitions(rules *network.Rules) chainConfig {
	config := chainConfig{}
	for named, features := range f.Transitions {
		fork := network.Fork(named)
		suffix, at := "Transition", activationBlock(rules, fork)
		if fork.ByTime() {
			time, active := rules.Activation(fork)
			if !active {
				continue
			}
			suffix, at = "TransitionTimestamp", hexutil.Uint64(time)
		}
		for _, feature := range features {
			config[feature+suffix] = jsontext.Value(`"` + at.String() + `"`)
		}
	}
	return config
}

// activationBlock also schedules a fork that the network lacks. Left out, the
// early ones would hold from genesis.
func activationBlock(rules *network.Rules, fork network.Fork) hexutil.Uint64 {
	at, active := rules.Activation(fork)
	// A merge after genesis comes at a difficulty, which is no block number.
	if !active || fork == network.Paris && at > 0 {
		return network.NeverBlock
	}
	return hexutil.Uint64(at)
}

// blobSchedule has one entry for a timestamp, since Nethermind keeps no more.
func blobSchedule(rules *network.Rules) (schedule []scheduledBlob) {
	add := func(fork network.Fork, at uint64) {
		if blobs := rules.Blobs[fork]; fork.Includes(network.Cancun) {
			schedule = append(schedule, scheduledBlob{
				Timestamp:      hexutil.Uint64(at),
				Target:         hexutil.Uint64(blobs.Target),
				Max:            hexutil.Uint64(blobs.Max),
				UpdateFraction: hexutil.Uint64(blobs.UpdateFraction),
			})
		}
	}
	if rules.At > 0 {
		add(rules.Before, 0)
	}
	add(rules.After, rules.At)
	return schedule
}

// ethashSteps are the forks that change the block reward, or delay the
// difficulty bomb by more blocks.
var ethashSteps = []struct {
	fork      network.Fork
	reward    *uint256.Int
	bombDelay uint64
}{
	{network.Frontier, ethash.FrontierBlockReward, 0},
	{network.Byzantium, ethash.ByzantiumBlockReward, 3_000_000},
	{network.Constantinople, ethash.ConstantinopleBlockReward, 2_000_000},
	{network.MuirGlacier, nil, 4_000_000},
	{network.London, nil, 700_000},
	{network.ArrowGlacier, nil, 1_000_000},
	{network.GrayGlacier, nil, 700_000},
}

func newEthashParams(rules *network.Rules) ethashParams {
	engine := ethashParams{
		MinimumDifficulty:      (*hexutil.Big)(params.MinimumDifficulty),
		DifficultyBoundDivisor: (*hexutil.Big)(params.DifficultyBoundDivisor),
		DurationLimit:          (*hexutil.Big)(params.DurationLimit),
		Homestead:              activationBlock(rules, network.Homestead),
		EIP100:                 activationBlock(rules, network.Byzantium),
		DAOBeneficiary:         params.DAORefundContract,
		Rewards:                map[hexutil.Uint64]*hexutil.Big{},
		BombDelays:             map[hexutil.Uint64]uint64{},
	}
	if at, active := rules.Activation(network.DAO); active {
		engine.DAO = (*hexutil.Uint64)(&at)
	}
	for _, step := range ethashSteps {
		at, active := rules.Activation(step.fork)
		if active && step.reward != nil {
			engine.Rewards[hexutil.Uint64(at)] = (*hexutil.Big)(step.reward.ToBig())
		}
		if active && step.bombDelay > 0 {
			engine.BombDelays[hexutil.Uint64(at)] += step.bombDelay
		}
	}
	return engine
}
