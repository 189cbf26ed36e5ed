package local

import (
	"crypto/ecdsa"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
)

const (
	slotTime      = time.Second
	SlotsPerEpoch = 32
	validators    = 64
	// gasLimit is also what Lodestar's validators register.
	gasLimit = 30_000_000
	chainID  = 1337
)

// Anyone can derive these: they hold nothing outside a rig.
var (
	builderKey = crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay builder")))
	streamKey  = crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay stream")))
)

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
	genesis := &core.Genesis{Config: &config, GasLimit: gasLimit, Difficulty: new(big.Int), Alloc: core.SystemContractAllocs()}
	for _, key := range funded {
		genesis.Alloc[crypto.PubkeyToAddress(key.PublicKey)] = types.Account{Balance: new(big.Int).Lsh(big.NewInt(1), 160)}
	}
	return genesis
}

// builtInNetwork has versions of its own, so that a sidecar that ignores its
// config and takes mainnet's cannot pass.
func builtInNetwork(fork builderapi.Fork, genesis time.Time) *builderapi.Network {
	version := func(index byte) api.Version { return api.Version{0x10 * (index + 1), 0, 0, 0x38} }
	return &builderapi.Network{Network: api.Network{
		Clock: api.Clock{Genesis: genesis, SlotTime: slotTime, SlotsPerEpoch: SlotsPerEpoch}, Preset: "mainnet",
		GenesisVersion: version(0), ValidatorsRoot: crypto.Keccak256Hash([]byte("assay validators")),
		Forks: []api.ScheduledFork{{Name: fork.String(), Version: version(byte(fork))}},
	}}
}

func validatorKeys() []*builderapi.Key {
	keys := make([]*builderapi.Key, validators)
	for i := range keys {
		keys[i] = builderapi.InteropKey(uint64(i))
	}
	return keys
}
