package suite

import (
	"bytes"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/network"
)

// The transitions that rules are tested on too.
const (
	toHomestead = " FrontierToHomesteadAt5 "
	toDAO       = " HomesteadToDaoAt5 "
	toByzantium = " EIP158ToByzantiumAt5 "
	toLondon    = " BerlinToLondonAt5 "
	toParis     = " ArrowGlacierToParisAtDiff400000 "
	toShanghai  = " ParisToShanghaiAtTime15k "
	toCancun    = " ShanghaiToCancunAtTime15k "
	toPrague    = " CancunToPragueAtTime15k "
	toOsaka     = " PragueToOsakaAtTime15k "
	toBPO1      = " OsakaToBPO1AtTime15k "
	toBPO2      = " BPO1ToBPO2AtTime15k "
	toAmsterdam = " BPO2ToAmsterdamAtTime15k "
)

var validChains = []recipe{
	{name: "long_chain", networks: "Prague", blocks: 1000, fill: sparseTransfers},
	{name: "large_bodies", networks: "Prague", blocks: 3, fill: megabytesOfData},
	{name: "single_block", networks: "Prague", blocks: 1, fill: everything},
	{name: "execution_requests", networks: "Prague Amsterdam", blocks: 2, fill: requests},
	{name: "ommers", networks: "London", blocks: 4, fill: ommers},
	{name: "receipts", networks: "Homestead Prague", blocks: 2, fill: variedReceipts},
	{name: "large_receipts", networks: "Prague", blocks: 2, fill: megabytesOfLogs},
	{name: "two_branches", networks: "Cancun", blocks: 2, fill: everything, reorged: 1},
	// Clients keep the states of the last 128 blocks at hand, and must compute an older one again.
	{name: "deep_reorg", networks: "Paris", blocks: 140, reorged: 139, fill: sparseCalls},
	{name: "deep_reorg_deletes_account", networks: "Paris", blocks: 140, reorged: 139, fill: accountOnSideBranch, gethFails: true},
	{name: "withdrawals_alone", networks: "Shanghai Prague", blocks: 2, fill: withdrawalsAlone},
	{name: "storage", networks: "Shanghai Prague Amsterdam", blocks: 3, fill: changingState},
	// Most ranges of this state are empty, and so is the last, which a peer serves as a proof alone.
	{name: "small_state", networks: "Shanghai", blocks: 1, fill: sparseTransfers, genesis: senderAlone},
	{name: "base_fee", networks: "London Prague", blocks: 5, fill: aroundGasTarget},
	// At a few wei, a rise of the base fee is rounded up to 1, and a fall down to 0.
	{name: "low_base_fee", networks: "Prague", blocks: 5, fill: aroundGasTarget, genesis: lowBaseFee},
	{name: "difficulty", networks: "Frontier Homestead Byzantium", blocks: len(blockTimes), fill: variedBlockTimes},
	// The fork is in the year 2096, so it is still to come by the client's clock too.
	{name: "scheduled_fork", networks: "CancunToPragueAtTime4000000k", blocks: 2, fill: everything, genesis: atTimeZero},
	// The empty block that assay adds to this chain has exactly the fork's timestamp.
	{name: "head_at_fork", networks: toShanghai + toOsaka + toBPO1, beforeFork: true, fill: oneCall},
	// Prague and Osaka begin in the same second, which the fork id must count once.
	{name: "two_forks_at_once", networks: "CancunToOsakaAtTime15k", fill: everything},
	{name: "transactions", blocks: 2, fill: everything, networks: `Frontier Homestead TangerineWhistle SpuriousDragon Byzantium Constantinople
		ConstantinopleFix Istanbul Berlin London Paris Shanghai Cancun Prague Osaka BPO1 BPO2 BPO3 BPO4 BPO5 Amsterdam AmsterdamBPOIncrease AmsterdamBPODecrease`},
	{name: "fork_transition", blocks: 5, fill: everything, networks: toHomestead + toDAO + toByzantium +
		"HomesteadToEIP150At5 EIP150ToEIP158At5 ByzantiumToConstantinopleFixAt5 ConstantinopleFixToIstanbulAt5 IstanbulToBerlinAt5"},
	{name: "fork_transition", blocks: transitionLength, fill: everything, networks: toLondon + toParis +
		toShanghai + toCancun + toPrague + toOsaka + toBPO1 + toBPO2 + "BPO2ToBPO3AtTime15k" + toAmsterdam},
}

// everything adds each kind of transaction that the fork has, one that fails, and withdrawals.
func everything(b *block) {
	b.call(recipient, 1, callGas, nil)
	b.call(logger, 0, callGas, []byte("assay"))
	b.call(burner, 0, callGas/10, nil)
	b.send(b.legacyTx(&counter, nil))
	b.send(b.legacyTx(nil, deploying(counterCode)))
	if b.fork.Includes(network.Berlin) {
		b.send(b.accessListTx())
	}
	if b.fork.Includes(network.London) {
		b.send(b.dynamicFeeTx())
	}
	if b.fork.Includes(network.Shanghai) {
		b.withdraw(recipient, 32)
		b.withdraw(counter, 1)
	}
	if b.fork.Includes(network.Cancun) {
		b.send(b.blobTx(4))
	}
	if b.fork.Includes(network.Prague) {
		b.send(b.setCodeTx(counter))
	}
}

// oneCall changes the state and logs, in any fork.
func oneCall(b *block) { b.send(b.legacyTx(&counter, nil)) }

// sparseTransfers gives more bodies than one answer holds, among empty ones.
func sparseTransfers(b *block) {
	if b.number%3 == 1 {
		b.call(recipient, 1, params.TxGas, nil)
	}
}

// sparseCalls pays an account, and changes a storage. Block 2 is the first after the fork. It changes
// the state, as every block does from Cancun on, and creates a slot that the other branch creates too.
func sparseCalls(b *block) {
	if sparseTransfers(b); b.number == 2 || b.number%10 == 0 {
		oneCall(b)
	}
}

func accountOnSideBranch(b *block) {
	if sparseCalls(b); b.branch == sideBranch && b.number == 2 {
		b.call(common.Address{0xde}, 1, params.TxGas, nil)
	}
}

// megabytesOfData makes a 3 MiB body, over the limit for an answer of several, between two small ones.
func megabytesOfData(b *block) {
	const size, gasPerByte = 128 << 10, 40
	// Random data, so that Snappy cannot shrink it.
	source := rand.NewChaCha8([32]byte{byte(b.number)})
	for range []int{1, 24, 1}[b.number-1] {
		data := make([]byte, size)
		_, _ = source.Read(data) // It never fails.
		b.call(recipient, 0, params.TxGas+size*gasPerByte, data)
	}
}

// megabytesOfLogs gives block 1 more receipts than an eth message holds. Those of
// block 2 are small, but fill a message if they are asked for again and again.
func megabytesOfLogs(b *block) {
	transactions, size := 12, 900<<10
	if oneCall(b); b.number > 1 {
		transactions, size = 1, 16<<10
	}
	for range transactions {
		tx := b.legacyTx(nil, program.New().Push(size).Push(0).Op(vm.LOG0).Bytes())
		tx.Gas = params.MaxTxGas
		b.send(tx)
	}
}

// requests makes each type of request. It queues more withdrawals than a block
// takes, so the empty block above the chain has requests too.
func requests(b *block) {
	const withdrawals, fee, pubkey, amount = 20, 1000, 48, 8
	b.call(network.DepositContract, 0, callGas, depositLog())
	for range withdrawals {
		b.call(params.WithdrawalQueueAddress, fee, callGas, make([]byte, pubkey+amount))
	}
	b.call(params.ConsolidationQueueAddress, fee, callGas, bytes.Repeat([]byte{1}, 2*pubkey))
	if b.fork.Includes(network.Amsterdam) {
		const credentials, signature = 32, 96
		oneEther := common.BigToHash(big.NewInt(params.GWei)).Bytes()[32-amount:]
		b.call(params.BuilderDepositAddress, params.Ether+fee, 5*callGas, slices.Concat(bytes.Repeat([]byte{2}, pubkey+credentials), oneEther, make([]byte, signature)))
		b.call(params.BuilderExitAddress, fee, callGas, bytes.Repeat([]byte{2}, pubkey))
	}
}

// depositLog is the ABI encoding of a pubkey, withdrawal credentials, an amount, a signature and an index.
func depositLog() []byte {
	sizes := []int{48, 32, 8, 96, 8}
	var offsets, fields []byte
	for i, size := range sizes {
		offsets = append(offsets, word(32*len(sizes)+len(fields))...)
		fields = slices.Concat(fields, word(size), common.RightPadBytes(bytes.Repeat([]byte{byte(i + 1)}, size), (size+31)/32*32))
	}
	return append(offsets, fields...)
}

func word(value int) []byte { return common.BigToHash(big.NewInt(int64(value))).Bytes() }

// ommers has a block with one ommer, one with two, and one with an ommer alone.
func ommers(b *block) {
	if b.number < 4 {
		everything(b)
	}
	if b.number > 1 {
		b.addOmmer(b.number - 1)
	}
	if b.number == 3 {
		b.addOmmer(1)
	}
}

// variedReceipts has each way for a transaction to fail, and logs of several sizes.
func variedReceipts(b *block) {
	for _, size := range []int{0, 1, 55, 56, 4096} {
		b.call(logger, 0, callGas, bytes.Repeat([]byte{byte(b.number)}, size))
	}
	b.call(counter, 0, params.TxGas+1, nil)
	b.call(burner, 1, callGas, nil)
	for _, end := range []vm.OpCode{vm.REVERT, vm.INVALID, vm.RETURN} {
		b.send(b.legacyTx(nil, program.New().Push(0).Push(0).Op(vm.LOG0).Push(0).Push(0).Op(end).Bytes()))
	}
}

// withdrawalsAlone gives a body that is not empty, although it has no transaction.
func withdrawalsAlone(b *block) {
	b.withdraw(recipient, 1)
	b.withdraw(recipient, math.MaxUint64)
	b.withdraw(common.Address{0xee}, 0)
	b.withdraw(burner, 1)
}

// aroundGasTarget moves the base fee by the most, by the least and not at all, in both directions.
func aroundGasTarget(b *block) {
	target := b.header.GasLimit / b.config.ElasticityMultiplier()
	if used := []uint64{b.header.GasLimit, target + 1, target, target - 1, 0}[b.number-1]; used > 0 {
		b.call(burner, 0, used, nil)
	}
}

// blockTimes lie on both sides of each step in the formulas for the difficulty. The last meets their cap.
var blockTimes = []uint64{1, 8, 9, 10, 12, 13, 17, 18, 19, 20, 2000}

func variedBlockTimes(b *block) {
	// From Byzantium on, an ommer in the parent counts too.
	if b.setTime(b.parent.Time + blockTimes[b.number-1]); b.number%4 == 0 {
		b.addOmmer(b.number - 1)
	}
}
