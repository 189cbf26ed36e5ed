package builderapi

import (
	"errors"
	"fmt"

	"github.com/attestantio/go-eth2-client/spec/bellatrix"
	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
)

// ContentsOf takes a block as the Engine API gives it.
func ContentsOf(built *engine.ExecutionPayloadEnvelope) (*Contents, error) {
	data := built.ExecutionPayload
	payload := &deneb.ExecutionPayload{
		ParentHash: phase0.Hash32(data.ParentHash), FeeRecipient: bellatrix.ExecutionAddress(data.FeeRecipient), StateRoot: phase0.Root(data.StateRoot),
		ReceiptsRoot: phase0.Root(data.ReceiptsRoot), PrevRandao: data.Random, BlockNumber: data.Number, GasLimit: data.GasLimit, GasUsed: data.GasUsed,
		Timestamp: data.Timestamp, ExtraData: data.ExtraData, BaseFeePerGas: uint256.MustFromBig(data.BaseFeePerGas), BlockHash: phase0.Hash32(data.BlockHash),
	}
	copy(payload.LogsBloom[:], data.LogsBloom)
	if data.BlobGasUsed != nil && data.ExcessBlobGas != nil {
		payload.BlobGasUsed, payload.ExcessBlobGas = *data.BlobGasUsed, *data.ExcessBlobGas
	}
	for _, transaction := range data.Transactions {
		payload.Transactions = append(payload.Transactions, transaction)
	}
	for _, w := range data.Withdrawals {
		payload.Withdrawals = append(payload.Withdrawals, &capella.Withdrawal{
			Index: capella.WithdrawalIndex(w.Index), ValidatorIndex: phase0.ValidatorIndex(w.Validator),
			Address: bellatrix.ExecutionAddress(w.Address), Amount: phase0.Gwei(w.Amount),
		})
	}
	bundle := new(BlobsBundle)
	if blobs := built.BlobsBundle; blobs != nil {
		return &Contents{payload, bundle}, errors.Join(
			fill(&bundle.Commitments, blobs.Commitments, func(c *deneb.KZGCommitment) []byte { return c[:] }),
			fill(&bundle.Proofs, blobs.Proofs, func(p *deneb.KZGProof) []byte { return p[:] }),
			fill(&bundle.Blobs, blobs.Blobs, func(b *deneb.Blob) []byte { return b[:] }))
	}
	return &Contents{payload, bundle}, nil
}

func fill[T any](list *[]T, from []hexutil.Bytes, bytesOf func(*T) []byte) error {
	*list = make([]T, len(from))
	for i, item := range from {
		if target := bytesOf(&(*list)[i]); copy(target, item) != len(item) || len(item) < len(target) {
			return fmt.Errorf("the blobs bundle has an item of %d bytes, where %d are due", len(item), len(target))
		}
	}
	return nil
}

// Executable is the payload as a fork's newPayload takes it.
func (c *Contents) Executable(fork Fork) *engine.ExecutableData {
	p := c.Payload
	data := &engine.ExecutableData{
		ParentHash: common.Hash(p.ParentHash), FeeRecipient: common.Address(p.FeeRecipient), StateRoot: common.Hash(p.StateRoot),
		ReceiptsRoot: common.Hash(p.ReceiptsRoot), LogsBloom: p.LogsBloom[:], Random: p.PrevRandao, Number: p.BlockNumber,
		GasLimit: p.GasLimit, GasUsed: p.GasUsed, Timestamp: p.Timestamp, ExtraData: p.ExtraData, BaseFeePerGas: p.BaseFeePerGas.ToBig(),
		BlockHash: common.Hash(p.BlockHash), Transactions: [][]byte{}, Withdrawals: []*types.Withdrawal{},
	}
	if fork >= Deneb {
		data.BlobGasUsed, data.ExcessBlobGas = &p.BlobGasUsed, &p.ExcessBlobGas
	}
	for _, transaction := range p.Transactions {
		data.Transactions = append(data.Transactions, transaction)
	}
	for _, w := range p.Withdrawals {
		data.Withdrawals = append(data.Withdrawals, &types.Withdrawal{Index: uint64(w.Index), Validator: uint64(w.ValidatorIndex), Address: common.Address(w.Address), Amount: uint64(w.Amount)})
	}
	return data
}
