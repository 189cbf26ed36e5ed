package builderapi

import (
	denebapi "github.com/attestantio/go-eth2-client/api/v1/deneb"
	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/holiman/uint256"

	"assay/internal/each"
)

// denebForms adds blobs.
type denebForms struct{}

type denebBid struct {
	Header      *deneb.ExecutionPayloadHeader `json:"header"`
	Commitments []deneb.KZGCommitment         `json:"blob_kzg_commitments" ssz-max:"4096" ssz-size:"?,48"`
	Value       *uint256.Int                  `json:"value"`
	Pubkey      phase0.BLSPubKey              `json:"pubkey"`
}

func (denebForms) bid(bid *Bid, signature phase0.BLSSignature) (unsigned, withSignature any) {
	form := &denebBid{bid.Header, bid.Commitments, bid.Value, bid.Pubkey}
	return form, &signed[denebBid]{form, signature}
}

func (denebForms) decodeBid(body Body) (*SignedBid, error) {
	return decodeAs(body, func(form *signed[denebBid]) *SignedBid {
		bid := form.Message
		return &SignedBid{&Bid{Header: bid.Header, Commitments: bid.Commitments, Value: bid.Value, Pubkey: bid.Pubkey}, form.Signature}
	})
}

type denebContents struct {
	Payload *deneb.ExecutionPayload `json:"execution_payload"`
	Bundle  *denebBundle            `json:"blobs_bundle"`
}

// denebBundle is a BlobsBundle with a lower limit on its proofs.
type denebBundle struct {
	Commitments []deneb.KZGCommitment `json:"commitments" ssz-max:"4096" ssz-size:"?,48"`
	Proofs      []deneb.KZGProof      `json:"proofs" ssz-max:"4096" ssz-size:"?,48"`
	Blobs       []deneb.Blob          `json:"blobs" ssz-max:"4096" ssz-size:"?,131072"`
}

func (denebForms) contents(contents *Contents) any {
	return &denebContents{contents.Payload, (*denebBundle)(contents.Bundle)}
}

func (denebForms) decodeContents(body Body) (*Contents, error) {
	return decodeAs(body, func(form *denebContents) *Contents { return &Contents{form.Payload, (*BlobsBundle)(form.Bundle)} })
}

func (denebForms) blind(block *electraapi.BlindedBeaconBlock) *BlindedBlock {
	body := block.Body
	return denebBlinded(&denebapi.SignedBlindedBeaconBlock{Message: &denebapi.BlindedBeaconBlock{
		Slot: block.Slot, ProposerIndex: block.ProposerIndex, ParentRoot: block.ParentRoot, StateRoot: block.StateRoot,
		Body: &denebapi.BlindedBeaconBlockBody{
			RANDAOReveal: body.RANDAOReveal, ETH1Data: body.ETH1Data, Graffiti: body.Graffiti, ProposerSlashings: body.ProposerSlashings,
			AttesterSlashings: each.Map(body.AttesterSlashings, phase0Slashing), Attestations: each.Map(body.Attestations, phase0Attestation), Deposits: body.Deposits,
			VoluntaryExits: body.VoluntaryExits, SyncAggregate: body.SyncAggregate, BLSToExecutionChanges: body.BLSToExecutionChanges,
			ExecutionPayloadHeader: body.ExecutionPayloadHeader, BlobKZGCommitments: body.BlobKZGCommitments,
		},
	}})
}

func denebBlinded(signed *denebapi.SignedBlindedBeaconBlock) *BlindedBlock {
	block, body := signed.Message, signed.Message.Body
	return &BlindedBlock{
		Message: Message{form: signed}, unsigned: block, Signature: &signed.Signature,
		Block: BlockSummary{block.Slot, block.ProposerIndex, block.ParentRoot, body.ExecutionPayloadHeader, body.BlobKZGCommitments, nil},
	}
}

func (denebForms) decodeBlinded(body Body) (*BlindedBlock, error) {
	return decodeAs(body, denebBlinded)
}

func (denebForms) unblind(blinded *BlindedBlock, contents *Contents) (full, publication any) {
	block := blinded.unsigned.(*denebapi.BlindedBeaconBlock)
	body := block.Body
	signed := &deneb.SignedBeaconBlock{Signature: *blinded.Signature, Message: &deneb.BeaconBlock{
		Slot: block.Slot, ProposerIndex: block.ProposerIndex, ParentRoot: block.ParentRoot, StateRoot: block.StateRoot,
		Body: &deneb.BeaconBlockBody{
			RANDAOReveal: body.RANDAOReveal, ETH1Data: body.ETH1Data, Graffiti: body.Graffiti, ProposerSlashings: body.ProposerSlashings,
			AttesterSlashings: body.AttesterSlashings, Attestations: body.Attestations, Deposits: body.Deposits,
			VoluntaryExits: body.VoluntaryExits, SyncAggregate: body.SyncAggregate, BLSToExecutionChanges: body.BLSToExecutionChanges,
			ExecutionPayload: contents.Payload, BlobKZGCommitments: body.BlobKZGCommitments,
		},
	}}
	return signed, &denebapi.SignedBlockContents{SignedBlock: signed, KZGProofs: contents.Bundle.Proofs, Blobs: contents.Bundle.Blobs}
}

func (denebForms) decodePublication(body Body) (*Publication, error) {
	return decodeAs(body, func(form *denebapi.SignedBlockContents) *Publication {
		block := form.SignedBlock.Message.Body
		return &Publication{Message{body.Fork, form}, &Contents{block.ExecutionPayload, &BlobsBundle{block.BlobKZGCommitments, form.KZGProofs, form.Blobs}}}
	})
}
