// Package builder has go-ethereum build the blocks that a relay bids with.
package builder

import (
	"context"
	"crypto/ecdsa"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/holiman/uint256"

	"assay/internal/each"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
)

const (
	// paymentGas lets the fee recipient be a contract.
	paymentGas = 100_000
	// A beacon node may announce a parent just before it tells its execution client.
	headLag, headPoll = 250 * time.Millisecond, 10 * time.Millisecond
)

// RPC reaches a geth that serves the namespaces eth and testing.
type RPC interface {
	CallContext(ctx context.Context, result any, method string, args ...any) error
	Close()
}

// Builder builds on geth's head.
type Builder struct {
	Geth    RPC
	ChainID *big.Int
	// Key is the account that takes a block's fees and pays its proposer.
	Key *ecdsa.PrivateKey
	// Stream, if set, fills the blocks in place of geth's pool.
	Stream *Stream
}

// Order is a block to build.
type Order struct {
	*api.Proposal
	Fork      builderapi.Fork
	Recipient common.Address
	// Tag becomes the extra data, so that no two relays have the same block.
	Tag     string
	Subsidy uint256.Int
	// Underpay sends the recipient half of what the bid promises.
	Underpay bool
}

// Block is a bid that has no key yet, and the contents behind it.
type Block struct {
	Bid      builderapi.Bid
	Contents *builderapi.Contents
}

// Local builds as a proposer's own client would: the fees go to the recipient.
func (b *Builder) Local(ctx context.Context, order *Order) (*Block, error) {
	built, err := b.fill(ctx, order, order.Recipient)
	if err != nil {
		return nil, err
	}
	return newBlock(built, uint256.MustFromBig(built.BlockValue))
}

// Paying builds a block whose last transaction sends the recipient its fees
// and the subsidy. Only building it once without that shows the fees.
func (b *Builder) Paying(ctx context.Context, order *Order) (*Block, error) {
	self := crypto.PubkeyToAddress(b.Key.PublicKey)
	draft, err := b.fill(ctx, order, self)
	if err != nil {
		return nil, err
	}
	transactions, err := withBlobs(draft, order.Fork)
	if err != nil {
		return nil, err
	}
	for room := draft.ExecutionPayload.GasLimit - draft.ExecutionPayload.GasUsed; room < paymentGas && len(transactions) > 0; room += params.TxGas {
		transactions = transactions[:len(transactions)-1]
	}
	nonce, err := nonceAt(ctx, b.Geth, self, order.ParentHash)
	if err != nil {
		return nil, err
	}
	value := new(uint256.Int).Add(uint256.MustFromBig(draft.BlockValue), &order.Subsidy)
	paid := value.ToBig()
	if order.Underpay {
		paid.Rsh(paid, 1)
	}
	payment, err := types.SignNewTx(b.Key, types.LatestSignerForChainID(b.ChainID), &types.DynamicFeeTx{
		ChainID: b.ChainID, Nonce: nonce, GasFeeCap: draft.ExecutionPayload.BaseFeePerGas, Gas: paymentGas, To: &order.Recipient, Value: paid,
	})
	if err != nil {
		return nil, err
	}
	built, err := b.build(ctx, order, self, append(transactions, payment))
	if err != nil {
		return nil, err
	}
	return newBlock(built, value)
}

func nonceAt(ctx context.Context, geth RPC, account common.Address, block common.Hash) (uint64, error) {
	var nonce hexutil.Uint64
	err := geth.CallContext(ctx, &nonce, "eth_getTransactionCount", account, rpc.BlockNumberOrHashWithHash(block, false))
	return uint64(nonce), err
}

func (b *Builder) fill(ctx context.Context, order *Order, coinbase common.Address) (*engine.ExecutionPayloadEnvelope, error) {
	var transactions []*types.Transaction
	if b.Stream != nil {
		nonce, err := nonceAt(ctx, b.Geth, b.Stream.Sender(), order.ParentHash)
		if err != nil {
			return nil, err
		}
		transactions = b.Stream.For(order.Slot, order.Fork, nonce)
	}
	return b.build(ctx, order, coinbase, transactions)
}

// build takes nil for the transactions of geth's pool.
func (b *Builder) build(ctx context.Context, order *Order, coinbase common.Address, transactions []*types.Transaction) (*engine.ExecutionPayloadEnvelope, error) {
	attributes := engine.PayloadAttributes{
		Timestamp: order.Attributes.Timestamp, Random: order.Attributes.PrevRandao, SuggestedFeeRecipient: coinbase,
		BeaconRoot:  order.Attributes.ParentRoot,
		Withdrawals: each.Map(order.Attributes.Withdrawals, func(w api.Withdrawal) *types.Withdrawal { return new(types.Withdrawal(w)) }),
	}
	var encoded []hexutil.Bytes
	for _, transaction := range transactions {
		raw, err := transaction.MarshalBinary()
		if err != nil {
			return nil, err
		}
		encoded = append(encoded, raw)
	}
	return backoff.Retry(ctx, func() (built *engine.ExecutionPayloadEnvelope, err error) {
		err = b.Geth.CallContext(ctx, &built, "testing_buildBlockV1", order.ParentHash, attributes, encoded, hexutil.Bytes(order.Tag))
		if err == nil && built == nil {
			err = fmt.Errorf("geth gave no block on %s", order.ParentHash)
		}
		if err != nil && !strings.Contains(err.Error(), "not current head") {
			err = backoff.Permanent(err)
		}
		return built, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(headPoll)), backoff.WithMaxElapsedTime(headLag))
}

// withBlobs gives a block's transactions as they came, since geth builds with no bare blob transaction.
func withBlobs(built *engine.ExecutionPayloadEnvelope, fork builderapi.Fork) ([]*types.Transaction, error) {
	transactions, err := engine.DecodeTransactions(built.ExecutionPayload.Transactions)
	if err != nil {
		return nil, err
	}
	contents, err := builderapi.ContentsOf(built)
	if err != nil {
		return nil, err
	}
	bundle, next := contents.Bundle, 0
	for i, transaction := range transactions {
		if transaction.Type() != types.BlobTxType {
			continue
		}
		sidecar := newSidecar(fork)
		for range transaction.BlobHashes() {
			proofs := proofsPerBlob(fork)
			if next >= min(len(bundle.Blobs), len(bundle.Commitments), len(bundle.Proofs)/proofs) {
				return nil, fmt.Errorf("geth gave too few blobs or proofs for %s", fork)
			}
			sidecar.Blobs = append(sidecar.Blobs, kzg4844.Blob(bundle.Blobs[next]))
			sidecar.Commitments = append(sidecar.Commitments, kzg4844.Commitment(bundle.Commitments[next]))
			for _, proof := range bundle.Proofs[next*proofs:][:proofs] {
				sidecar.Proofs = append(sidecar.Proofs, kzg4844.Proof(proof))
			}
			next++
		}
		transactions[i] = transaction.WithBlobTxSidecar(sidecar)
	}
	return transactions, nil
}

func newSidecar(fork builderapi.Fork) *types.BlobTxSidecar {
	if fork >= builderapi.Fulu {
		return &types.BlobTxSidecar{Version: types.BlobSidecarVersion1}
	}
	return &types.BlobTxSidecar{Version: types.BlobSidecarVersion0}
}

func proofsPerBlob(fork builderapi.Fork) int {
	if fork >= builderapi.Fulu {
		return kzg4844.CellProofsPerBlob
	}
	return 1
}

func newBlock(built *engine.ExecutionPayloadEnvelope, value *uint256.Int) (*Block, error) {
	contents, err := builderapi.ContentsOf(built)
	if err != nil {
		return nil, err
	}
	requests, err := builderapi.RequestsOf(built.Requests)
	if err != nil {
		return nil, err
	}
	header, err := contents.Header()
	return &Block{builderapi.Bid{Header: header, Commitments: contents.Bundle.Commitments, Requests: requests, Value: value}, contents}, err
}
