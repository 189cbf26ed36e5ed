package engine

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/rpc"
)

const (
	// These keep a batch's reply under bounded.Reply.
	valuesPerBatch, codesPerBatch, proofsPerBatch = 96, 32, 16
	// MaxProofKeys is how many slots one call of Proofs may ask for.
	MaxProofKeys = 64
)

// Slot names a value in an account's storage.
type Slot struct {
	Address common.Address
	Key     common.Hash
}

// ProofQuery names an account, and some of its slots.
type ProofQuery struct {
	Address common.Address
	Keys    []common.Hash
}

// Proof has the trie nodes on the way to an account, and to each slot that was asked for.
type Proof struct {
	Account []hexutil.Bytes `json:"accountProof"`
	Storage []struct {
		Nodes []hexutil.Bytes `json:"proof"`
	} `json:"storageProof"`
}

// Balances reads the state of the latest block, as the other methods of this file do.
func (c *Client) Balances(ctx context.Context, addresses []common.Address) ([]Result[math.HexOrDecimal256], error) {
	return callEach[math.HexOrDecimal256](ctx, c, valuesPerBatch, "eth_getBalance", addresses, rpc.LatestBlockNumber)
}

// Nonces calls eth_getTransactionCount.
func (c *Client) Nonces(ctx context.Context, addresses []common.Address) ([]Result[math.HexOrDecimal256], error) {
	return callEach[math.HexOrDecimal256](ctx, c, valuesPerBatch, "eth_getTransactionCount", addresses, rpc.LatestBlockNumber)
}

// Codes calls eth_getCode.
func (c *Client) Codes(ctx context.Context, addresses []common.Address) ([]Result[hexutil.Bytes], error) {
	return callEach[hexutil.Bytes](ctx, c, codesPerBatch, "eth_getCode", addresses, rpc.LatestBlockNumber)
}

// Storage calls eth_getStorageAt.
func (c *Client) Storage(ctx context.Context, slots []Slot) ([]Result[math.HexOrDecimal256], error) {
	return callWith[math.HexOrDecimal256](ctx, c, valuesPerBatch, "eth_getStorageAt", slots, func(slot Slot) []any {
		return []any{slot.Address, slot.Key, rpc.LatestBlockNumber}
	})
}

// Proofs calls eth_getProof.
func (c *Client) Proofs(ctx context.Context, queries []ProofQuery) ([]Result[Proof], error) {
	return callWith[Proof](ctx, c, proofsPerBatch, "eth_getProof", queries, func(query ProofQuery) []any {
		return []any{query.Address, append([]common.Hash{}, query.Keys...), rpc.LatestBlockNumber}
	})
}
