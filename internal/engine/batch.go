package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"
)

// These keep a batch's reply under bounded.Reply, and its length under the 100
// calls that Erigon takes.
const blocksPerBatch, receiptsPerBatch = 32, 4

// batcher is a Conn that can send several calls in one request.
type batcher interface {
	BatchCallContext(ctx context.Context, calls []rpc.BatchElem) error
}

// Result is the answer to one call of several. Its Value is nil if the client
// answered null, or gave an Error.
type Result[T any] struct {
	Value *T
	Error *Error
}

// Unsupported reports whether the client does not offer the method on this port.
func (r Result[T]) Unsupported() bool {
	const methodNotFound, methodNotEnabled = -32601, -32604
	return r.Error != nil && (r.Error.Code == methodNotFound || r.Error.Code == methodNotEnabled)
}

// BlocksByNumber reads blocks of the canonical chain.
func (c *Client) BlocksByNumber(ctx context.Context, numbers []rpc.BlockNumber) ([]Result[Block], error) {
	return callEach[Block](ctx, c, blocksPerBatch, "eth_getBlockByNumber", numbers, false)
}

// BlockReceipts reads the receipts of canonical blocks.
func (c *Client) BlockReceipts(ctx context.Context, numbers []rpc.BlockNumber) ([]Result[types.Receipts], error) {
	return callEach[types.Receipts](ctx, c, receiptsPerBatch, "eth_getBlockReceipts", numbers)
}

// TransactionReceipts looks transactions up by their hashes.
func (c *Client) TransactionReceipts(ctx context.Context, hashes []common.Hash) ([]Result[types.Receipt], error) {
	return callEach[types.Receipt](ctx, c, receiptsPerBatch, "eth_getTransactionReceipt", hashes)
}

// callEach calls a method once for each key, which is its first argument.
func callEach[T, Key any](ctx context.Context, c *Client, perBatch int, method string, keys []Key, rest ...any) ([]Result[T], error) {
	return callWith[T](ctx, c, perBatch, method, keys, func(key Key) []any { return append([]any{key}, rest...) })
}

// callWith calls a method once for each key, with the arguments that it gives.
func callWith[T, Key any](ctx context.Context, c *Client, perBatch int, method string, keys []Key, arguments func(Key) []any) ([]Result[T], error) {
	results, calls := make([]Result[T], len(keys)), make([]rpc.BatchElem, len(keys))
	for i, key := range keys {
		calls[i] = rpc.BatchElem{Method: method, Args: arguments(key), Result: &results[i].Value}
	}
	for batch := range slices.Chunk(calls, perBatch) {
		if err := c.sendBatch(ctx, batch); err != nil {
			return nil, err
		}
		for _, call := range batch {
			trace(ctx, method, call.Args, call.Result, call.Error)
		}
	}
	for i, call := range calls {
		err := fromRPC(call.Error)
		if refusal, refused := errors.AsType[*Error](err); refused {
			results[i].Error = refusal
		} else if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (c *Client) sendBatch(ctx context.Context, calls []rpc.BatchElem) error {
	if conn, ok := c.conn.(batcher); ok && len(calls) > 1 {
		return repeatIfExpired(ctx, func() error { return conn.BatchCallContext(ctx, calls) })
	}
	for i, call := range calls {
		calls[i].Error = repeatIfExpired(ctx, func() error { return c.conn.CallContext(ctx, call.Result, call.Method, call.Args...) })
	}
	return nil
}
