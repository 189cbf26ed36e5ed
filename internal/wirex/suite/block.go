package suite

import (
	"context"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/consensus/misc/eip1559"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/types/bal"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"

	"assay/internal/wirex/network"
)

// block is a block being filled. Its header may change until its first
// transaction. The results are then those of the header as it is, so a client
// that fails to check a field has no other reason to reject the block.
type block struct {
	*chain
	number int
	fork   network.Fork
	// invalid says that this block is to break the recipe's rule.
	invalid bool
	branch  branch

	parent, header *types.Header
	body           types.Body
	// afterwards, if set, changes what executing the block has worked out.
	afterwards func(*types.Header)
	// changeAccesses, if set, changes the block access list before the header commits to it.
	changeAccesses func(bal.BlockAccessList) bal.BlockAccessList

	state    *state.StateDB
	evm      *vm.EVM
	gas      *core.GasPool
	receipts []*types.Receipt
	// logs are searched for deposits.
	logs     []*types.Log
	accesses *bal.ConstructionBlockAccessList
	err      error
}

func (c *chain) newBlock() (*block, error) {
	b := c.childOf(c.blocks[len(c.blocks)-1].Header())
	var err error
	b.state, err = state.New(c.root, c.states)
	return b, err
}

func (c *chain) childOf(parent *types.Header) *block {
	b := &block{chain: c, number: int(parent.Number.Int64()) + 1, parent: parent}
	b.setTime(parent.Time + blockTime)
	return b
}

// setTime starts the block afresh, as the fork and several fields follow from its time.
func (b *block) setTime(time uint64) {
	parent := b.parent
	h := &types.Header{ParentHash: parent.Hash(), Coinbase: coinbase, Number: big.NewInt(int64(b.number)), GasLimit: parent.GasLimit, Time: time, Difficulty: new(big.Int)}
	if !b.merged() {
		h.Difficulty = ethash.CalcDifficulty(b.config, time, parent)
	}
	b.header, b.body, b.fork = h, types.Body{}, b.rules.ForkOf(h)
	if b.fork == network.DAO && uint64(b.number) < b.rules.At+params.DAOForkExtraRange.Uint64() {
		h.Extra = params.DAOForkBlockExtra
	}
	if b.fork.Includes(network.London) {
		if h.BaseFee = eip1559.CalcBaseFee(b.config, parent); parent.BaseFee == nil {
			h.GasLimit *= b.config.ElasticityMultiplier()
		}
	}
	if b.fork.Includes(network.Shanghai) {
		b.body.Withdrawals = types.Withdrawals{}
	}
	if b.fork.Includes(network.Cancun) {
		h.BlobGasUsed, h.ExcessBlobGas, h.ParentBeaconRoot = new(uint64), new(eip4844.CalcExcessBlobGas(b.config, parent, time)), &common.Hash{0xbe, byte(b.number)}
	}
	if b.fork.Includes(network.Amsterdam) {
		h.SlotNumber = new(uint64(b.number))
	}
}

func (b *block) merged() bool {
	if b.rules.Before.Includes(network.Paris) || !b.rules.After.Includes(network.Paris) {
		return b.rules.Before.Includes(network.Paris)
	}
	var total uint64
	for _, ancestor := range b.blocks[:b.number] {
		total += ancestor.Difficulty().Uint64()
	}
	return total >= b.rules.TerminalDifficulty()
}

// begin makes the system calls that come before the transactions, once.
func (b *block) begin() {
	if b.evm != nil {
		return
	}
	environment := core.NewEVMBlockContext(b.header, b.chain, &b.header.Coinbase)
	environment.GetHash = func(number uint64) common.Hash { return b.blocks[number].Hash() }
	b.evm, b.gas, b.accesses = vm.NewEVM(environment, b.state, b.config, vm.Config{}), core.NewGasPool(b.header.GasLimit), bal.NewConstructionBlockAccessList()
	b.accesses.Merge(core.PreExecution(context.Background(), b.header.ParentBeaconRoot, b.parent, b.config, b.evm, b.header.Number, b.header.Time))
}

// knownSender saves recovering a sender, which an invalid signature would not allow.
type knownSender struct {
	types.Signer
	address common.Address
}

func (s knownSender) Sender(*types.Transaction) (common.Address, error) { return s.address, nil }

// include executes a transaction. In an invalid block, overlook first changes it into
// one that go-ethereum runs, with the results that a client lacking the rule would get.
func (b *block) include(tx *types.Transaction, from *signer, overlook func(*core.Message)) {
	b.begin()
	message, err := core.TransactionToMessage(tx, knownSender{address: from.address}, b.header.BaseFee)
	if b.err = errors.Join(b.err, err); err != nil {
		return
	}
	if b.invalid && overlook != nil {
		overlook(message)
	}
	index := len(b.receipts)
	b.state.SetTxContext(tx.Hash(), index, uint32(index+1))
	receipt, accesses, err := core.ApplyTransactionWithEVM(context.Background(), message, b.gas, b.state, b.header.Number, common.Hash{}, b.header.Time, tx, b.evm)
	if b.err = errors.Join(b.err, err); err != nil {
		return
	}
	b.body.Transactions, b.receipts, b.logs = append(b.body.Transactions, tx), append(b.receipts, receipt), append(b.logs, receipt.Logs...)
	if b.accesses.Merge(accesses); b.header.BlobGasUsed != nil {
		*b.header.BlobGasUsed += tx.BlobGas()
	}
}

// seal finishes the block, and makes it the chain's head.
func (b *block) seal() (*types.Block, error) {
	b.begin()
	defer b.evm.Release()
	h := b.header
	requests, accesses, err := core.PostExecution(context.Background(), b.config, h.Number, h.Time, b.logs, b.body.Withdrawals, b.evm, uint32(len(b.receipts)+1))
	// An invalid block may be so for a failed system call. It then claims no requests.
	if b.err != nil || (err != nil && !b.invalid) {
		return nil, errors.Join(b.err, err)
	}
	b.accesses.Merge(accesses)
	if h.GasUsed = b.gas.Used(); b.fork.Includes(network.Prague) {
		h.RequestsHash = new(types.CalcRequestsHash(requests))
	}
	consensusEngine.Finalize(b.chain, h, b.state, &b.body)
	assembled := core.AssembleBlock(b.chain, h, b.state, &b.body, b.receipts, b.accesses)
	if b.root, err = b.state.Commit(b.evm.GetRules(), uint64(b.number)); err != nil {
		return nil, err
	}
	list := assembled.AccessList()
	if b.changeAccesses != nil {
		list = new(b.changeAccesses(*list))
		h.BlockAccessListHash = new(list.Hash())
	}
	if b.afterwards != nil {
		b.afterwards(h)
	}
	sealed := types.NewBlockWithHeader(h).WithBody(b.body).WithAccessListUnsafe(list)
	b.blocks = append(b.blocks, sealed)
	return sealed, nil
}

// spoil changes the finished header, if the block is the invalid one.
func (b *block) spoil(change func(*types.Header)) {
	if b.invalid {
		b.afterwards = change
	}
}

// atMost gives a valid block the highest value that a rule allows, and the invalid one the next.
func (b *block) atMost(limit uint64) uint64 {
	if b.invalid {
		return limit + 1
	}
	return limit
}

// atLeast is atMost for a lower limit.
func (b *block) atLeast(limit uint64) uint64 {
	if b.invalid {
		return limit - 1
	}
	return limit
}

// atMostFrom is atMost for a limit that came with a fork. Blocks before that fork exceed it.
func (b *block) atMostFrom(fork network.Fork, limit uint64) uint64 {
	if !b.fork.Includes(fork) {
		return limit + 1
	}
	return b.atMost(limit)
}
