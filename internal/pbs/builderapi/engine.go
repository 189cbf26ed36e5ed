package builderapi

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/attestantio/go-eth2-client/spec/bellatrix"
	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	gethengine "github.com/ethereum/go-ethereum/beacon/engine"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/holiman/uint256"

	"assay/internal/engine"
)

// ContentsOf takes a block as the Engine API gives it.
func ContentsOf(built *gethengine.ExecutionPayloadEnvelope) (*Contents, error) {
	data := built.ExecutionPayload
	payload := &deneb.ExecutionPayload{
		ParentHash: phase0.Hash32(data.ParentHash), FeeRecipient: bellatrix.ExecutionAddress(data.FeeRecipient), StateRoot: phase0.Root(data.StateRoot),
		ReceiptsRoot: phase0.Root(data.ReceiptsRoot), PrevRandao: data.Random, BlockNumber: data.Number, GasLimit: data.GasLimit, GasUsed: data.GasUsed,
		Timestamp: data.Timestamp, ExtraData: data.ExtraData, BaseFeePerGas: uint256.MustFromBig(data.BaseFeePerGas), BlockHash: phase0.Hash32(data.BlockHash),
	}
	copy(payload.LogsBloom[:], data.LogsBloom)
	payload.Withdrawals = []*capella.Withdrawal{}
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
	bundle, blobs := new(BlobsBundle), cmp.Or(built.BlobsBundle, new(gethengine.BlobsBundle))
	return &Contents{payload, bundle}, errors.Join(
		fill(&bundle.Commitments, blobs.Commitments, func(c *deneb.KZGCommitment) []byte { return c[:] }),
		fill(&bundle.Proofs, blobs.Proofs, func(p *deneb.KZGProof) []byte { return p[:] }),
		fill(&bundle.Blobs, blobs.Blobs, func(b *deneb.Blob) []byte { return b[:] }))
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

// NewPayload is the Engine API call that has an execution client validate the block.
func (b *BlindedBlock) NewPayload(contents *Contents) (*engine.NewPayload, error) {
	type quantity = math.HexOrDecimal64
	p, version := contents.Payload, 2
	args := engine.Arguments{BlobHashes: []common.Hash{}, BeaconRoot: new(common.Hash(b.Block.ParentRoot)), Payload: engine.Payload{
		ParentHash: common.Hash(p.ParentHash), FeeRecipient: common.Address(p.FeeRecipient), StateRoot: common.Hash(p.StateRoot),
		ReceiptsRoot: common.Hash(p.ReceiptsRoot), LogsBloom: p.LogsBloom, PrevRandao: p.PrevRandao, Number: quantity(p.BlockNumber),
		GasLimit: quantity(p.GasLimit), GasUsed: quantity(p.GasUsed), Timestamp: quantity(p.Timestamp), ExtraData: p.ExtraData,
		BaseFee: (*math.HexOrDecimal256)(p.BaseFeePerGas.ToBig()), BlockHash: common.Hash(p.BlockHash), Withdrawals: []engine.Withdrawal{},
	}}
	for _, transaction := range p.Transactions {
		args.Payload.Transactions = append(args.Payload.Transactions, hexutil.Bytes(transaction))
	}
	for _, w := range p.Withdrawals {
		args.Payload.Withdrawals = append(args.Payload.Withdrawals, engine.Withdrawal{Index: quantity(w.Index), Validator: quantity(w.ValidatorIndex), Address: common.Address(w.Address), Amount: quantity(w.Amount)})
	}
	for _, commitment := range contents.Bundle.Commitments {
		args.BlobHashes = append(args.BlobHashes, kzg4844.CalcBlobHashV1(sha256.New(), new(kzg4844.Commitment(commitment))))
	}
	if b.Fork >= Deneb {
		version, args.Payload.BlobGasUsed, args.Payload.ExcessBlobGas = 3, new(quantity(p.BlobGasUsed)), new(quantity(p.ExcessBlobGas))
	}
	if b.Fork >= Electra {
		version, args.Requests = 4, RequestLists(b.Block.Requests)
	}
	return args.Encode(version)
}
