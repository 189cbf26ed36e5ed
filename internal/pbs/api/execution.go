package api

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"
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
	ParentHash   common.Hash `json:"parentHash"`
	Transactions []struct {
		To    *common.Address `json:"to,omitzero"`
		Value hexutil.U256    `json:"value"`
	} `json:"transactions"`
	Withdrawals []struct {
		Address common.Address `json:"address"`
		Gwei    hexutil.Uint64 `json:"amount"`
	} `json:"withdrawals,omitzero"`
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
	if n := len(block.Transactions); n > 0 && block.Transactions[n-1].To != nil && *block.Transactions[n-1].To == recipient {
		// By block, since a transaction's own receipt is that of the canonical chain, and may not be indexed.
		receipts, err := call[[]struct {
			Status hexutil.Uint64 `json:"status"`
		}](ctx, e, "eth_getBlockReceipts", hash)
		if err != nil {
			return payment, err
		}
		if len(receipts) != n {
			return payment, errors.New("the execution client does not have the block's receipts")
		}
		if receipts[n-1].Status == 1 {
			payment.Transfer = uint256.Int(block.Transactions[n-1].Value)
		}
	}
	payment.Gain = e.gain(ctx, hash, block, recipient)
	return payment, nil
}

func (e Execution) gain(ctx context.Context, hash common.Hash, block *executionBlock, recipient common.Address) *uint256.Int {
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
			before.Add(before, new(uint256.Int).Mul(uint256.NewInt(uint64(withdrawal.Gwei)), uint256.NewInt(params.GWei)))
		}
	}
	if _, lost := after.SubOverflow(after, before); lost {
		after.Clear()
	}
	return after
}
