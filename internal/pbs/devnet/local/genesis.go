package local

import (
	"crypto/ecdsa"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	evm "github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
)

const (
	SlotsPerEpoch = 32
	validators    = 64
	// gasLimit is also what a beacon node's validators register.
	gasLimit = 30_000_000
	chainID  = 1337
)

// Anyone can derive these: they hold nothing outside a rig.
var (
	builderKey = crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay builder")))
	streamKey  = crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay stream")))
)

var depositContract = params.MainnetChainConfig.DepositContractAddress

// ExecutionGenesis starts at a fork, with some accounts funded.
func ExecutionGenesis(fork builderapi.Fork, funded ...*ecdsa.PrivateKey) *core.Genesis {
	from := func(first builderapi.Fork) *uint64 {
		if fork < first {
			return nil
		}
		return new(uint64)
	}
	config := *params.AllDevChainProtocolChanges
	config.ChainID = big.NewInt(chainID)
	config.CancunTime, config.PragueTime, config.OsakaTime = from(builderapi.Deneb), from(builderapi.Electra), from(builderapi.Fulu)
	config.AmsterdamTime, config.BogotaTime = nil, nil
	genesis := &core.Genesis{Config: &config, GasLimit: gasLimit, Difficulty: new(big.Int), BaseFee: big.NewInt(params.InitialBaseFee), Alloc: core.SystemContractAllocs()}
	config.DepositContractAddress = depositContract
	genesis.Alloc[depositContract] = types.Account{Balance: new(big.Int), Code: noDeposits()}
	for _, key := range funded {
		genesis.Alloc[crypto.PubkeyToAddress(key.PublicKey)] = types.Account{Balance: new(big.Int).Lsh(big.NewInt(1), 160)}
	}
	return genesis
}

// noDeposits is code that answers every call as get_deposit_count does before the
// first deposit: with eight zero bytes. Without an answer, Prysm takes geth to be offline.
func noDeposits() []byte {
	return evm.New().Push(32).Push(0).Op(vm.MSTORE).Push(8).Push(32).Op(vm.MSTORE).Return(0, 96).Bytes()
}

// forkTimes are the execution layer's times for the forks after Capella.
func forkTimes(config *params.ChainConfig) map[builderapi.Fork]*uint64 {
	return map[builderapi.Fork]*uint64{builderapi.Deneb: config.CancunTime, builderapi.Electra: config.PragueTime, builderapi.Fulu: config.OsakaTime}
}

// newNetwork has versions of its own, so that a sidecar that ignores its
// config and takes mainnet's cannot pass.
func (o *Options) newNetwork(genesis time.Time) *builderapi.Network {
	version := func(index byte) api.Version { return api.Version{0x10 * (index + 1), 0, 0, 0x38} }
	network := api.Network{
		Clock: api.Clock{Genesis: genesis, SlotTime: o.SlotTime, SlotsPerEpoch: SlotsPerEpoch}, Preset: "mainnet",
		GenesisVersion: version(0), ValidatorsRoot: crypto.Keccak256Hash([]byte("assay validators")),
	}
	for fork := o.genesisFork(); fork <= o.Fork; fork++ {
		network.Forks = append(network.Forks, api.ScheduledFork{Name: fork.String(), Version: version(byte(fork))})
	}
	network.Forks[len(network.Forks)-1].Epoch = o.ForkEpoch
	return &builderapi.Network{Network: network}
}

func validatorKeys() []*builderapi.Key {
	keys := make([]*builderapi.Key, validators)
	for i := range keys {
		keys[i] = builderapi.InteropKey(uint64(i))
	}
	return keys
}
