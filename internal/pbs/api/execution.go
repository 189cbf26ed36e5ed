package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
	json "github.com/go-json-experiment/json/v1"
	"github.com/holiman/uint256"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
)

// Execution is an execution client's JSON-RPC API.
type Execution struct{ *Endpoint }

// ErrNoBlock is an execution client's word that it does not have a block.
var ErrNoBlock = errors.New("the execution client does not have the block")

// CallContext is that of rpc.Client, with no credentials in its error.
func (e Execution) CallContext(ctx context.Context, result any, method string, args ...any) error {
	client, err := rpc.DialOptions(ctx, e.base.String(), rpc.WithHTTPClient(&http.Client{Transport: bounded.Transport{RoundTripper: e.client.Transport}, Timeout: bodyTimeout}))
	if err == nil {
		defer client.Close()
		err = client.CallContext(ctx, result, method, args...)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The wrapper quotes the URL.
	}
	if err != nil {
		return errors.New(method + ": " + e.quote(err.Error()))
	}
	return nil
}

// call refuses a result that lacks a field, as decode does.
func call[T any](ctx context.Context, e Execution, method string, args ...any) (result T, err error) {
	var text json.RawMessage
	if err := e.CallContext(ctx, &text, method, args...); err != nil {
		return result, err
	}
	if err := decode(text, &result); err != nil {
		return result, errors.New(method + ": " + e.quote(err.Error()))
	}
	return result, nil
}

// Probe says why the client cannot be used, or nil.
func (e Execution) Probe(ctx context.Context) error {
	_, err := call[hexutil.Big](ctx, e, "eth_chainId")
	return err
}

type executionBlock struct {
	ParentHash   common.Hash     `json:"parentHash"`
	Coinbase     *common.Address `json:"miner,omitzero"`
	BaseFee      *hexutil.U256   `json:"baseFeePerGas,omitzero"`
	Transactions []transaction   `json:"transactions"`
	Withdrawals  []struct {
		Address common.Address `json:"address"`
		Gwei    hexutil.Uint64 `json:"amount"`
	} `json:"withdrawals,omitzero"`
}

type transaction struct {
	From  *common.Address `json:"from,omitzero"`
	To    *common.Address `json:"to,omitzero"`
	Value hexutil.U256    `json:"value"`
}

type receipt struct {
	Status       hexutil.Uint64 `json:"status"`
	GasUsed      hexutil.Uint64 `json:"gasUsed,omitzero"`
	GasPrice     hexutil.U256   `json:"effectiveGasPrice,omitzero"`
	BlobGasUsed  hexutil.Uint64 `json:"blobGasUsed,omitzero"`
	BlobGasPrice hexutil.U256   `json:"blobGasPrice,omitzero"`
}

func cost(gas hexutil.Uint64, price *hexutil.U256) *uint256.Int {
	return new(uint256.Int).Mul(uint256.NewInt(uint64(gas)), (*uint256.Int)(price))
}

// Payment reads what a block gave an account.
func (e Execution) Payment(ctx context.Context, hash common.Hash, recipient common.Address) (evidence.Payment, error) {
	payment := evidence.Payment{BlockHash: hash, Recipient: recipient}
	block, err := call[*executionBlock](ctx, e, "eth_getBlockByHash", hash, true)
	if err != nil {
		return payment, err
	} else if block == nil {
		return payment, ErrNoBlock
	}
	isRecipient := func(address *common.Address) bool { return address != nil && *address == recipient }
	txs, last := block.Transactions, len(block.Transactions)-1
	var receipts []receipt
	if last >= 0 && (isRecipient(txs[last].To) || isRecipient(block.Coinbase) || slices.ContainsFunc(txs, func(tx transaction) bool { return isRecipient(tx.From) })) {
		// By block, since a transaction's own receipt is that of the canonical chain, and may not be indexed.
		if receipts, err = call[[]receipt](ctx, e, "eth_getBlockReceipts", hash); err != nil {
			return payment, err
		} else if len(receipts) != len(txs) {
			return payment, errors.New("the execution client does not have the block's receipts")
		}
	}
	spent := new(uint256.Int)
	for i, receipt := range receipts {
		fee, sent := cost(receipt.GasUsed, &receipt.GasPrice), new(uint256.Int)
		if receipt.Status == 1 {
			*sent = uint256.Int(txs[i].Value)
		}
		if i == last && isRecipient(txs[i].To) {
			payment.Transfer = *sent
		}
		if isRecipient(txs[i].From) {
			if spent.Add(spent, fee).Add(spent, cost(receipt.BlobGasUsed, &receipt.BlobGasPrice)); !isRecipient(txs[i].To) {
				spent.Add(spent, sent)
			}
		}
		if isRecipient(block.Coinbase) && block.BaseFee != nil {
			if tip, negative := fee.SubOverflow(fee, cost(receipt.GasUsed, block.BaseFee)); !negative {
				payment.Fees.Add(&payment.Fees, tip)
			}
		}
	}
	payment.Gain = e.gain(ctx, hash, block, recipient, spent)
	return payment, nil
}

func (e Execution) gain(ctx context.Context, hash common.Hash, block *executionBlock, recipient common.Address, spent *uint256.Int) *uint256.Int {
	balanceAt := func(hash common.Hash) (*uint256.Int, error) {
		balance, err := call[hexutil.U256](ctx, e, "eth_getBalance", recipient, rpc.BlockNumberOrHashWithHash(hash, false))
		return (*uint256.Int)(&balance), err
	}
	before, beforeErr := balanceAt(block.ParentHash)
	after, afterErr := balanceAt(hash)
	if beforeErr != nil || afterErr != nil {
		return nil
	}
	for _, withdrawal := range block.Withdrawals {
		if withdrawal.Address == recipient {
			before.Add(before, evidence.Gwei(withdrawal.Gwei).Wei())
		}
	}
	if _, lost := after.SubOverflow(after.Add(after, spent), before); lost {
		after.Clear()
	}
	return after
}
