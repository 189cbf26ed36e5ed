package suite

import (
	"math/big"
	"math/rand/v2"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"assay/internal/wirex/network"
)

var (
	senderKey    = crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay sender")))
	authorityKey = crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("assay authority")))
	sender       = crypto.PubkeyToAddress(senderKey.PublicKey)
	authority    = crypto.PubkeyToAddress(authorityKey.PublicKey)
	recipient    = common.Address{0xaa}

	// counter adds one to its first slot and logs, in Frontier's opcodes.
	counter     = common.Address{0xcc}
	counterCode = program.New().Push(0).Op(vm.SLOAD).Push(1).Op(vm.ADD).Push(0).Op(vm.SSTORE).Push(0).Push(0).Op(vm.LOG0).Bytes()

	gasPrice = uint256.NewInt(10 * params.GWei)
	chainID  = uint256.NewInt(1)
)

const callGas = 1_000_000

// block is a block being filled.
type block struct {
	*core.BlockGen
	index int
	fork  network.Fork
}

func (b *block) send(tx types.TxData) { b.AddTx(types.MustSignNewTx(senderKey, b.Signer(), tx)) }

func (b *block) sendLegacy(to *common.Address, value int64, gas uint64, data []byte) {
	b.send(&types.LegacyTx{Nonce: b.TxNonce(sender), GasPrice: gasPrice.ToBig(), Gas: gas, To: to, Value: big.NewInt(value), Data: data})
}

// everything adds each kind of transaction that the fork has, and withdrawals.
func everything(b *block) {
	b.sendLegacy(&recipient, 1, callGas, nil)
	b.sendLegacy(&counter, 0, callGas, nil)
	b.sendLegacy(nil, 0, callGas, program.New().ReturnViaCodeCopy(counterCode).Bytes())
	if b.fork.Includes(network.Berlin) {
		b.send(&types.AccessListTx{
			ChainID: chainID.ToBig(), Nonce: b.TxNonce(sender), GasPrice: gasPrice.ToBig(), Gas: callGas, To: &counter,
			AccessList: types.AccessList{{Address: counter, StorageKeys: []common.Hash{{}}}},
		})
	}
	if b.fork.Includes(network.London) {
		b.send(&types.DynamicFeeTx{
			ChainID: chainID.ToBig(), Nonce: b.TxNonce(sender), GasTipCap: common.Big1, GasFeeCap: gasPrice.ToBig(), Gas: callGas, To: &counter,
		})
	}
	if b.fork.Includes(network.Shanghai) {
		b.AddWithdrawal(&types.Withdrawal{Validator: uint64(b.index), Address: recipient, Amount: 32})
	}
	if b.fork.Includes(network.Cancun) {
		b.send(&types.BlobTx{
			ChainID: chainID, Nonce: b.TxNonce(sender), GasTipCap: new(uint256.Int), GasFeeCap: gasPrice, Gas: callGas, To: counter,
			BlobFeeCap: gasPrice, BlobHashes: []common.Hash{{1}, {1, 1}, {1, 2}, {1, 3}},
		})
	}
	if b.fork.Includes(network.Prague) {
		b.delegate()
	}
}

func (b *block) delegate() {
	// A stale nonce makes a later authorization void, which is valid too.
	authorization, err := types.SignSetCode(authorityKey, types.SetCodeAuthorization{ChainID: *chainID, Address: counter})
	if err != nil {
		panic(err) // As the generator does for a transaction that it cannot apply.
	}
	b.send(&types.SetCodeTx{
		ChainID: chainID, Nonce: b.TxNonce(sender), GasTipCap: new(uint256.Int), GasFeeCap: gasPrice, Gas: callGas, To: authority,
		AuthList: []types.SetCodeAuthorization{authorization},
	})
}

func firstBlockOnly(b *block) {
	if b.index == 0 {
		everything(b)
	}
}

// sparseTransfers gives more bodies than one answer holds, among empty ones.
func sparseTransfers(b *block) {
	if b.index%3 == 0 {
		b.sendLegacy(&recipient, 1, params.TxGas, nil)
	}
}

// megabytesOfData makes a 3 MiB body, over the limit for an answer of several.
func megabytesOfData(b *block) {
	const transactions, size, gasPerByte = 24, 128 << 10, 40
	// Random data, so that Snappy cannot shrink it.
	source := rand.NewChaCha8([32]byte{byte(b.index)})
	for range transactions {
		data := make([]byte, size)
		_, _ = source.Read(data) // It never fails.
		b.sendLegacy(&recipient, 0, params.TxGas+size*gasPerByte, data)
	}
}

// withdrawalRequests queues more than a block takes, so the empty block above
// the chain has requests too.
func withdrawalRequests(b *block) {
	const requests, requestSize, fee = 20, 56, 1000
	for range requests {
		b.sendLegacy(&params.WithdrawalQueueAddress, fee, callGas, make([]byte, requestSize))
	}
}

func ommers(b *block) {
	everything(b)
	if b.index >= 2 {
		ommer := b.PrevBlock(b.index - 1).Header()
		ommer.Extra = []byte("ommer")
		b.AddUncle(ommer)
	}
}
