package chain

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/types/bal"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wirex/network"
)

// extend adds a valid block that has those of the transactions that are valid in it. From
// Shanghai on it also pays a withdrawal to as many of the payees as its gas limit allows.
// go-ethereum's chain generator will not do: it cannot leave a transaction out, nor execute BLOCKHASH.
func (a *archiver) extend(blocks []*Block, coinbase common.Address, candidates types.Transactions, payees ...common.Address) ([]*Block, error) {
	chain := a.reader(blocks)
	parent := chain.CurrentHeader()
	header, err := a.childHeader(parent, true)
	if err != nil {
		return nil, err
	}
	db, err := state.New(parent.Root, a.db)
	if err != nil {
		return nil, err
	}
	if header.Coinbase = coinbase; !a.genesis.Rules.After.Includes(network.Paris) {
		a.makeProofOfWork(header, parent)
	}
	body := new(types.Body)
	if header.WithdrawalsHash != nil {
		body.Withdrawals = types.Withdrawals{}
		for i, payee := range payees[:min(uint64(len(payees)), header.GasLimit/gasPerWithdrawal)] {
			body.Withdrawals = append(body.Withdrawals, &types.Withdrawal{Index: uint64(i), Address: payee, Amount: 1})
		}
	}
	block, err := a.build(header, blocks, db, body, candidates)
	if err == nil && block.AccessList != nil {
		var list bal.BlockAccessList
		err = cmp.Or(rlp.DecodeBytes(block.AccessList, &list), list.Validate(header.GasLimit, len(body.Transactions)))
	}
	if err != nil {
		return nil, err
	}
	rules := a.config.Rules(header.Number, !a.preMerge(block), header.Time)
	return append(slices.Clip(blocks), block), cmp.Or(headerRules.VerifyHeader(chain, block.Header), a.commit(db, rules))
}

// makeProofOfWork changes the result of childHeader to suit a network that never merges.
func (b *Builder) makeProofOfWork(header, parent *types.Header) {
	header.Difficulty = ethash.CalcDifficulty(b.config, header.Time, parent)
	if !b.config.IsLondon(header.Number) {
		header.BaseFee = nil
	} else if !b.config.IsLondon(parent.Number) {
		header.GasLimit *= b.config.ElasticityMultiplier()
	}
	if b.config.IsDAOFork(header.Number) && new(big.Int).Sub(header.Number, b.config.DAOForkBlock).Cmp(params.DAOForkExtraRange) < 0 {
		header.Extra = params.DAOForkBlockExtra
	}
}

// build executes a child of the blocks on their state, and completes its header. It adds
// to the body those of the transactions that are valid.
func (b *Builder) build(header *types.Header, blocks []*Block, db *state.StateDB, body *types.Body, candidates types.Transactions) (*Block, error) {
	ctx, chain := context.Background(), b.reader(blocks)
	evm := vm.NewEVM(core.NewEVMBlockContext(header, chain, &header.Coinbase), db, b.config, vm.Config{})
	defer evm.Release()
	accesses := bal.NewConstructionBlockAccessList()
	accesses.Merge(core.PreExecution(ctx, header.ParentBeaconRoot, chain.CurrentHeader(), b.config, evm, header.Number, header.Time))

	var (
		gas      = core.NewGasPool(header.GasLimit)
		receipts types.Receipts
		logs     []*types.Log
	)
	for _, transaction := range candidates {
		stateBefore, gasBefore := db.Snapshot(), gas.Snapshot()
		db.SetTxContext(transaction.Hash(), len(receipts), uint32(len(receipts)+1))
		receipt, accessed, err := core.ApplyTransaction(ctx, evm, gas, db, header, transaction)
		if err != nil {
			db.RevertToSnapshot(stateBefore)
			gas.Set(gasBefore)
			continue
		}
		accesses.Merge(accessed)
		body.Transactions, receipts, logs = append(body.Transactions, transaction), append(receipts, receipt), append(logs, receipt.Logs...)
		if header.GasUsed = gas.Used(); header.BlobGasUsed != nil {
			*header.BlobGasUsed += transaction.BlobGas()
		}
	}
	requests, accessed, err := core.PostExecution(ctx, b.config, header.Number, header.Time, logs, body.Withdrawals, evm, uint32(len(receipts)+1))
	if err != nil {
		return nil, err
	}
	if accesses.Merge(accessed); requests != nil {
		header.RequestsHash = new(types.CalcRequestsHash(requests))
	}
	headerRules.Finalize(chain, header, db, body) // It pays the reward of a proof-of-work block.

	block, err := fromBuilt(core.AssembleBlock(chain, header, db, body, receipts, accesses))
	if err = cmp.Or(err, db.Error()); err == nil && !b.preMerge(block) {
		block.call, err = b.announcement(block, requests)
	}
	return block, err
}

// fromBuilt encodes a block that go-ethereum has assembled.
func fromBuilt(block *types.Block) (*Block, error) {
	if list := block.AccessList(); list != nil {
		return FromRLP(mustEncode(block), mustEncode(list))
	}
	return FromRLP(mustEncode(block), nil)
}
