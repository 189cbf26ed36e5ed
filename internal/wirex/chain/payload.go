package chain

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/each"
	"assay/internal/engine"
)

// FromPayload rebuilds the block that a newPayload call delivers. The header's
// shape follows the arguments, not the fork: a wrong shape may be the test.
func FromPayload(args *engine.Arguments) (*Block, error) {
	payload := &args.Payload
	if payload.BaseFee == nil {
		return nil, errors.New("its payload has no base fee")
	}
	body := &rawBody{Transactions: each.Map(payload.Transactions, bodyItem), Uncles: rlp.EmptyList}
	header := &types.Header{
		ParentHash:       payload.ParentHash,
		UncleHash:        types.EmptyUncleHash,
		Coinbase:         payload.FeeRecipient,
		Root:             payload.StateRoot,
		TxHash:           trieRoot(transactionEncodings(body.Transactions)),
		ReceiptHash:      payload.ReceiptsRoot,
		Bloom:            payload.LogsBloom,
		Difficulty:       new(big.Int),
		Number:           new(big.Int).SetUint64(uint64(payload.Number)),
		GasLimit:         uint64(payload.GasLimit),
		GasUsed:          uint64(payload.GasUsed),
		Time:             uint64(payload.Timestamp),
		Extra:            payload.ExtraData,
		MixDigest:        payload.PrevRandao,
		BaseFee:          (*big.Int)(payload.BaseFee),
		BlobGasUsed:      (*uint64)(payload.BlobGasUsed),
		ExcessBlobGas:    (*uint64)(payload.ExcessBlobGas),
		ParentBeaconRoot: args.BeaconRoot,
		SlotNumber:       (*uint64)(payload.SlotNumber),
	}
	if payload.Withdrawals != nil {
		body.Withdrawals = each.Map(payload.Withdrawals, func(w engine.Withdrawal) rlp.RawValue { return mustEncode(&w) })
		header.WithdrawalsHash = new(trieRoot(body.Withdrawals))
	}
	if args.Requests != nil {
		requests := each.Map(args.Requests, func(request hexutil.Bytes) []byte { return request })
		header.RequestsHash = new(types.CalcRequestsHash(requests))
	}
	var accessList []byte
	if payload.BlockAccessList != nil {
		accessList = *payload.BlockAccessList
		header.BlockAccessListHash = new(crypto.Keccak256Hash(accessList))
	}
	block, err := assemble(header, body, accessList)
	if err == nil && block.Hash != payload.BlockHash {
		return nil, fmt.Errorf("its header hashes to %s, not to the declared %s", block.Hash, payload.BlockHash)
	}
	return block, err
}

// bodyItem wraps a typed transaction in a string. A legacy one is a list.
func bodyItem(tx hexutil.Bytes) rlp.RawValue {
	if kind, _, rest, err := rlp.Split(tx); err == nil && kind == rlp.List && len(rest) == 0 {
		return rlp.RawValue(tx)
	}
	return mustEncode([]byte(tx))
}

// mustEncode is for values made of bytes and unsigned integers, which always encode.
func mustEncode[T any](value T) []byte {
	encoded, err := rlp.EncodeToBytes(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Arguments turns a block into the arguments that deliver it. A block does not
// hold its requests, so the caller gives them.
func (b *Block) Arguments(requests [][]byte) (*engine.Arguments, error) {
	body, err := b.Body()
	if err != nil {
		return nil, err
	}
	header := b.Header
	if header.RequestsHash != nil && *header.RequestsHash != types.CalcRequestsHash(requests) {
		return nil, errors.New("the call needs the block's execution requests, and the test has only their hash")
	}
	args := &engine.Arguments{BeaconRoot: header.ParentBeaconRoot, Payload: engine.Payload{
		ParentHash:    header.ParentHash,
		FeeRecipient:  header.Coinbase,
		StateRoot:     header.Root,
		ReceiptsRoot:  header.ReceiptHash,
		LogsBloom:     header.Bloom,
		PrevRandao:    header.MixDigest,
		Number:        math.HexOrDecimal64(b.Number()),
		GasLimit:      math.HexOrDecimal64(header.GasLimit),
		GasUsed:       math.HexOrDecimal64(header.GasUsed),
		Timestamp:     math.HexOrDecimal64(header.Time),
		ExtraData:     header.Extra,
		BaseFee:       (*math.HexOrDecimal256)(header.BaseFee),
		BlockHash:     b.Hash,
		BlobGasUsed:   (*math.HexOrDecimal64)(header.BlobGasUsed),
		ExcessBlobGas: (*math.HexOrDecimal64)(header.ExcessBlobGas),
		SlotNumber:    (*math.HexOrDecimal64)(header.SlotNumber),
	}}
	for _, request := range requests {
		args.Requests = append(args.Requests, request)
	}
	for _, tx := range body.Transactions {
		encoded, err := tx.MarshalBinary()
		if err != nil {
			return nil, err
		}
		args.Payload.Transactions = append(args.Payload.Transactions, encoded)
	}
	args.BlobHashes = blobHashes(body.Transactions)
	if header.WithdrawalsHash != nil {
		if err := rlp.DecodeBytes(mustEncode(body.Withdrawals), &args.Payload.Withdrawals); err != nil {
			return nil, err
		}
	}
	if header.BlockAccessListHash != nil {
		if b.AccessList == nil {
			return nil, errors.New("the call needs the block's access list, and the test has none that matches the header")
		}
		args.Payload.BlockAccessList = (*hexutil.Bytes)(&b.AccessList)
	}
	return args, nil
}

func blobHashes(txs []*types.Transaction) []common.Hash {
	var hashes []common.Hash
	for _, tx := range txs {
		hashes = append(hashes, tx.BlobHashes()...)
	}
	return hashes
}
