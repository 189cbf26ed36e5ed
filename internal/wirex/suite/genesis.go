package suite

import (
	"crypto/ecdsa"
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/network"
)

const (
	gasLimit = 200_000_000
	// difficulty is well above the minimum, so that it can fall as well as rise.
	difficulty = 0x100000
	blockTime  = 10
)

// signer is an account whose key the suite has.
type signer struct {
	key     *ecdsa.PrivateKey
	address common.Address
}

func newSigner(seed string) *signer {
	key := crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay " + seed)))
	return &signer{key, crypto.PubkeyToAddress(key.PublicKey)}
}

var (
	sender    = newSigner("sender")
	authority = newSigner("authority")
	// senderWithCode is a contract, and so may send nothing.
	senderWithCode = newSigner("sender with code")
	// lastNonceSender can send one more transaction.
	lastNonceSender = newSigner("last nonce")

	coinbase  = common.Address{0xc0}
	recipient = common.Address{0xaa}

	// counter adds one to its first slot and logs, in Frontier's opcodes.
	counter     = common.Address{0xcc}
	counterCode = program.New().Push(0).Op(vm.SLOAD).Push(1).Op(vm.ADD).Push(0).Op(vm.SSTORE).Push(0).Push(0).Op(vm.LOG0).Bytes()

	// burner fails, and so uses all its gas.
	burner = common.Address{0xfe}

	// logger logs its input with none to four topics. Two of them are the hashes
	// of the last blocks, which a syncing client may not have stored yet.
	logger     = common.Address{0x10}
	loggerCode = func() []byte {
		code := copyInput()
		for topics := range 5 {
			for age := topics; age > 0; age-- {
				if code.Push(age); age <= 2 {
					code.Op(vm.NUMBER, vm.SUB, vm.BLOCKHASH)
				}
			}
			code.Op(vm.CALLDATASIZE).Push(0).Op(vm.LOG0 + vm.OpCode(topics))
		}
		return code.Bytes()
	}()

	// depositCode stands in for the deposit contract. It logs its input as a deposit.
	depositCode = copyInput().Push(crypto.Keccak256([]byte("DepositEvent(bytes,bytes,bytes,bytes,bytes)"))).Op(vm.CALLDATASIZE).Push(0).Op(vm.LOG1).Bytes()
)

// copyInput starts a program that has its input in memory.
func copyInput() *program.Program {
	return program.New().Op(vm.CALLDATASIZE).Push(0).Push(0).Op(vm.CALLDATACOPY)
}

func contract(code []byte) types.Account {
	return types.Account{Balance: new(big.Int), Nonce: 1, Code: code}
}

// genesisVariant is a genesis that a rule needs. Each costs a client's start.
type genesisVariant struct {
	name   string
	change func(*core.Genesis)
}

var (
	usualGenesis    = &genesisVariant{change: func(*core.Genesis) {}}
	atTimeZero      = &genesisVariant{"at time zero", func(g *core.Genesis) { g.Timestamp = 0 }}
	lowestGasLimit  = &genesisVariant{"lowest gas limit", func(g *core.Genesis) { g.GasLimit = params.MinGasLimit + 1 }}
	highestGasLimit = &genesisVariant{"highest gas limit", func(g *core.Genesis) { g.GasLimit = params.MaxGasLimit - 1 }}
	lowBaseFee      = &genesisVariant{"low base fee", func(g *core.Genesis) { g.BaseFee = big.NewInt(7) }}
	smallBlocks     = &genesisVariant{"small blocks", func(g *core.Genesis) { g.GasLimit = 100 * params.BALItemCost }}

	senderAlone = &genesisVariant{"one account", func(g *core.Genesis) { g.Alloc = types.GenesisAlloc{sender.address: g.Alloc[sender.address]} }}

	noWithdrawalContract = &genesisVariant{"no withdrawal contract", func(g *core.Genesis) { delete(g.Alloc, params.WithdrawalQueueAddress) }}
	failingConsolidation = &genesisVariant{"failing consolidation contract", func(g *core.Genesis) {
		g.Alloc[params.ConsolidationQueueAddress] = contract(program.New().Push(0).Push(0).Op(vm.REVERT).Bytes())
	}}
)

func (v *genesisVariant) on(rules *network.Rules) *core.Genesis {
	genesis := &core.Genesis{Config: rules.ChainConfig(), GasLimit: gasLimit, Difficulty: new(big.Int), Alloc: core.SystemContractAllocs()}
	if !rules.Before.Includes(network.Paris) {
		genesis.Difficulty.SetUint64(difficulty)
	}
	if rules.Before != rules.After && rules.After.ByTime() {
		genesis.Timestamp = rules.At - 3*blockTime
	}
	funds := new(big.Int).Mul(big.NewInt(1000), big.NewInt(params.Ether))
	genesis.Alloc[sender.address] = types.Account{Balance: funds}
	genesis.Alloc[senderWithCode.address] = types.Account{Balance: funds, Code: []byte{byte(vm.STOP)}}
	genesis.Alloc[lastNonceSender.address] = types.Account{Balance: funds, Nonce: math.MaxUint64 - 1}
	genesis.Alloc[counter] = contract(counterCode)
	genesis.Alloc[burner] = contract([]byte{byte(vm.INVALID)})
	genesis.Alloc[logger] = contract(loggerCode)
	genesis.Alloc[network.DepositContract] = contract(depositCode)
	if rules.After == network.DAO {
		genesis.Alloc[params.DAODrainList()[0]] = types.Account{Balance: funds}
	}
	v.change(genesis)
	return genesis
}
