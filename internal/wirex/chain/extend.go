package chain

import (
	"cmp"
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/types/bal"
	"github.com/ethereum/go-ethereum/core/vm"
)

// extend adds a valid block that has those of the transactions that are valid in it. From
// Shanghai on it also makes a withdrawal to its coinbase. go-ethereum's chain generator
// will not do: it cannot leave a transaction out, nor execute BLOCKHASH.
func (a *archiver) extend(blocks []*Block, coinbase common.Address, candidates types.Transactions) ([]*Block, error) {
	ctx, chain := context.Background(), a.reader(blocks)
	parent := chain.CurrentHeader()
	header, err := a.childHeader(parent, true)
	if err != nil {
		return nil, err
	}
	db, err := state.New(parent.Root, a.db)
	if err != nil {
		return nil, err
	}
	header.Coinbase = coinbase
	body := new(types.Body)
	if header.WithdrawalsHash != nil {
		if body.Withdrawals = (types.Withdrawals{}); header.GasLimit >= gasPerWithdrawal {
			body.Withdrawals = append(body.Withdrawals, &types.Withdrawal{Address: coinbase, Amount: 1})
		}
	}
	evm := vm.NewEVM(core.NewEVMBlockContext(header, chain, &coinbase), db, a.config, vm.Config{})
	defer evm.Release()
	accesses := bal.NewConstructionBlockAccessList()
	accesses.Merge(core.PreExecution(ctx, header.ParentBeaconRoot, parent, a.config, evm, header.Number, header.Time))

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
	requests, accessed, err := core.PostExecution(ctx, a.config, header.Number, header.Time, logs, body.Withdrawals, evm, uint32(len(receipts)+1))
	if err != nil {
		return nil, err
	}
	if accesses.Merge(accessed); requests != nil {
		header.RequestsHash = new(types.CalcRequestsHash(requests))
	}

	built := core.AssembleBlock(chain, header, db, body, receipts, accesses)
	var accessList []byte
	if list := built.AccessList(); list != nil {
		accessList, err = mustEncode(list), list.Validate(header.GasLimit, len(receipts))
	}
	block, malformed := FromRLP(mustEncode(built), accessList)
	if err = cmp.Or(err, malformed, headerRules.VerifyHeader(chain, built.Header()), a.commit(db, evm.GetRules())); err != nil {
		return nil, err
	}
	block.call, err = a.announcement(block, requests)
	return append(slices.Clip(blocks), block), err
}
