package builderapi

import (
	"slices"

	capellaapi "github.com/attestantio/go-eth2-client/api/v1/capella"
	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/holiman/uint256"

	"assay/internal/each"
)

// capellaForms has no blobs and no execution requests.
type capellaForms struct{}

type capellaBid struct {
	Header *capella.ExecutionPayloadHeader `json:"header"`
	Value  *uint256.Int                    `json:"value"`
	Pubkey phase0.BLSPubKey                `json:"pubkey"`
}

func (capellaForms) bid(bid *Bid, signature phase0.BLSSignature) (unsigned, withSignature any) {
	form := &capellaBid{capellaHeader(bid.Header), bid.Value, bid.Pubkey}
	return form, &signed[capellaBid]{form, signature}
}

func (capellaForms) decodeBid(body Body) (*SignedBid, error) {
	return decodeAs(body, func(form *signed[capellaBid]) *SignedBid {
		return &SignedBid{&Bid{Header: denebHeader(form.Message.Header), Value: form.Message.Value, Pubkey: form.Message.Pubkey}, form.Signature}
	})
}

func (capellaForms) contents(contents *Contents) any { return capellaPayload(contents.Payload) }

func (capellaForms) decodeContents(body Body) (*Contents, error) {
	return decodeAs(body, capellaContents)
}

func (capellaForms) blind(block *electraapi.BlindedBeaconBlock) *BlindedBlock {
	body := block.Body
	return capellaBlinded(&capellaapi.SignedBlindedBeaconBlock{Message: &capellaapi.BlindedBeaconBlock{
		Slot: block.Slot, ProposerIndex: block.ProposerIndex, ParentRoot: block.ParentRoot, StateRoot: block.StateRoot,
		Body: &capellaapi.BlindedBeaconBlockBody{
			RANDAOReveal: body.RANDAOReveal, ETH1Data: body.ETH1Data, Graffiti: body.Graffiti, ProposerSlashings: body.ProposerSlashings,
			AttesterSlashings: each.Map(body.AttesterSlashings, phase0Slashing), Attestations: each.Map(body.Attestations, phase0Attestation), Deposits: body.Deposits,
			VoluntaryExits: body.VoluntaryExits, SyncAggregate: body.SyncAggregate, BLSToExecutionChanges: body.BLSToExecutionChanges,
			ExecutionPayloadHeader: capellaHeader(body.ExecutionPayloadHeader),
		},
	}})
}

func phase0Attestation(a *electra.Attestation) *phase0.Attestation {
	return &phase0.Attestation{AggregationBits: a.AggregationBits, Data: a.Data, Signature: a.Signature}
}

func phase0Slashing(s *electra.AttesterSlashing) *phase0.AttesterSlashing {
	return &phase0.AttesterSlashing{Attestation1: (*phase0.IndexedAttestation)(s.Attestation1), Attestation2: (*phase0.IndexedAttestation)(s.Attestation2)}
}

func capellaBlinded(signed *capellaapi.SignedBlindedBeaconBlock) *BlindedBlock {
	block, body := signed.Message, signed.Message.Body
	return &BlindedBlock{
		Message: Message{form: signed}, unsigned: block, Signature: &signed.Signature,
		Block: BlockSummary{block.Slot, block.ProposerIndex, block.ParentRoot, denebHeader(body.ExecutionPayloadHeader), nil, nil},
	}
}

func (capellaForms) decodeBlinded(body Body) (*BlindedBlock, error) {
	return decodeAs(body, capellaBlinded)
}

func (capellaForms) unblind(blinded *BlindedBlock, contents *Contents) (full, publication any) {
	block := blinded.unsigned.(*capellaapi.BlindedBeaconBlock)
	body := block.Body
	signed := &capella.SignedBeaconBlock{Signature: *blinded.Signature, Message: &capella.BeaconBlock{
		Slot: block.Slot, ProposerIndex: block.ProposerIndex, ParentRoot: block.ParentRoot, StateRoot: block.StateRoot,
		Body: &capella.BeaconBlockBody{
			RANDAOReveal: body.RANDAOReveal, ETH1Data: body.ETH1Data, Graffiti: body.Graffiti, ProposerSlashings: body.ProposerSlashings,
			AttesterSlashings: body.AttesterSlashings, Attestations: body.Attestations, Deposits: body.Deposits,
			VoluntaryExits: body.VoluntaryExits, SyncAggregate: body.SyncAggregate, BLSToExecutionChanges: body.BLSToExecutionChanges,
			ExecutionPayload: capellaPayload(contents.Payload),
		},
	}}
	return signed, signed
}

func (capellaForms) decodePublication(body Body) (*Publication, error) {
	return decodeAs(body, func(form *capella.SignedBeaconBlock) *Publication {
		return &Publication{Message{body.Fork, form}, capellaContents(form.Message.Body.ExecutionPayload)}
	})
}

func capellaHeader(h *deneb.ExecutionPayloadHeader) *capella.ExecutionPayloadHeader {
	return &capella.ExecutionPayloadHeader{
		ParentHash: h.ParentHash, FeeRecipient: h.FeeRecipient, StateRoot: h.StateRoot, ReceiptsRoot: h.ReceiptsRoot, LogsBloom: h.LogsBloom,
		PrevRandao: h.PrevRandao, BlockNumber: h.BlockNumber, GasLimit: h.GasLimit, GasUsed: h.GasUsed, Timestamp: h.Timestamp,
		ExtraData: h.ExtraData, BaseFeePerGas: toLittleEndian(h.BaseFeePerGas), BlockHash: h.BlockHash, TransactionsRoot: h.TransactionsRoot, WithdrawalsRoot: h.WithdrawalsRoot,
	}
}

func denebHeader(h *capella.ExecutionPayloadHeader) *deneb.ExecutionPayloadHeader {
	return &deneb.ExecutionPayloadHeader{
		ParentHash: h.ParentHash, FeeRecipient: h.FeeRecipient, StateRoot: h.StateRoot, ReceiptsRoot: h.ReceiptsRoot, LogsBloom: h.LogsBloom,
		PrevRandao: h.PrevRandao, BlockNumber: h.BlockNumber, GasLimit: h.GasLimit, GasUsed: h.GasUsed, Timestamp: h.Timestamp,
		ExtraData: h.ExtraData, BaseFeePerGas: fromLittleEndian(h.BaseFeePerGas), BlockHash: h.BlockHash, TransactionsRoot: h.TransactionsRoot, WithdrawalsRoot: h.WithdrawalsRoot,
	}
}

func capellaPayload(p *deneb.ExecutionPayload) *capella.ExecutionPayload {
	return &capella.ExecutionPayload{
		ParentHash: p.ParentHash, FeeRecipient: p.FeeRecipient, StateRoot: p.StateRoot, ReceiptsRoot: p.ReceiptsRoot, LogsBloom: p.LogsBloom,
		PrevRandao: p.PrevRandao, BlockNumber: p.BlockNumber, GasLimit: p.GasLimit, GasUsed: p.GasUsed, Timestamp: p.Timestamp,
		ExtraData: p.ExtraData, BaseFeePerGas: toLittleEndian(p.BaseFeePerGas), BlockHash: p.BlockHash, Transactions: p.Transactions, Withdrawals: p.Withdrawals,
	}
}

func capellaContents(p *capella.ExecutionPayload) *Contents {
	return &Contents{Bundle: new(BlobsBundle), Payload: &deneb.ExecutionPayload{
		ParentHash: p.ParentHash, FeeRecipient: p.FeeRecipient, StateRoot: p.StateRoot, ReceiptsRoot: p.ReceiptsRoot, LogsBloom: p.LogsBloom,
		PrevRandao: p.PrevRandao, BlockNumber: p.BlockNumber, GasLimit: p.GasLimit, GasUsed: p.GasUsed, Timestamp: p.Timestamp,
		ExtraData: p.ExtraData, BaseFeePerGas: fromLittleEndian(p.BaseFeePerGas), BlockHash: p.BlockHash, Transactions: p.Transactions, Withdrawals: p.Withdrawals,
	}}
}

// Capella's types have the base fee as little-endian bytes.
func toLittleEndian(number *uint256.Int) [32]byte {
	bytes := number.Bytes32()
	slices.Reverse(bytes[:])
	return bytes
}

func fromLittleEndian(bytes [32]byte) *uint256.Int {
	slices.Reverse(bytes[:])
	return new(uint256.Int).SetBytes32(bytes[:])
}
