package builderapi

import (
	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	fuluapi "github.com/attestantio/go-eth2-client/api/v1/fulu"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
)

// electraForms adds execution requests and new attestations. Its contents are Deneb's.
type electraForms struct{ denebForms }

func (electraForms) bid(bid *Bid, signature phase0.BLSSignature) (unsigned, withSignature any) {
	return bid, &SignedBid{bid, signature}
}

func (electraForms) decodeBid(body Body) (*SignedBid, error) {
	return decodeAs(body, unchanged[SignedBid])
}

func (electraForms) blind(block *electraapi.BlindedBeaconBlock) *BlindedBlock {
	return electraBlinded(&electraapi.SignedBlindedBeaconBlock{Message: block})
}

func electraBlinded(signed *electraapi.SignedBlindedBeaconBlock) *BlindedBlock {
	block, body := signed.Message, signed.Message.Body
	return &BlindedBlock{
		Message: Message{form: signed}, unsigned: block, Signature: &signed.Signature,
		Block: BlockSummary{block.Slot, block.ProposerIndex, block.ParentRoot, body.ExecutionPayloadHeader, body.BlobKZGCommitments, body.ExecutionRequests},
	}
}

func (electraForms) decodeBlinded(body Body) (*BlindedBlock, error) {
	return decodeAs(body, electraBlinded)
}

func (electraForms) unblind(blinded *BlindedBlock, contents *Contents) (full, publication any) {
	block := blinded.unsigned.(*electraapi.BlindedBeaconBlock)
	body := block.Body
	signed := &electra.SignedBeaconBlock{Signature: *blinded.Signature, Message: &electra.BeaconBlock{
		Slot: block.Slot, ProposerIndex: block.ProposerIndex, ParentRoot: block.ParentRoot, StateRoot: block.StateRoot,
		Body: &electra.BeaconBlockBody{
			RANDAOReveal: body.RANDAOReveal, ETH1Data: body.ETH1Data, Graffiti: body.Graffiti, ProposerSlashings: body.ProposerSlashings,
			AttesterSlashings: body.AttesterSlashings, Attestations: body.Attestations, Deposits: body.Deposits,
			VoluntaryExits: body.VoluntaryExits, SyncAggregate: body.SyncAggregate, BLSToExecutionChanges: body.BLSToExecutionChanges,
			ExecutionPayload: contents.Payload, BlobKZGCommitments: body.BlobKZGCommitments, ExecutionRequests: body.ExecutionRequests,
		},
	}}
	return signed, &electraapi.SignedBlockContents{SignedBlock: signed, KZGProofs: contents.Bundle.Proofs, Blobs: contents.Bundle.Blobs}
}

func (electraForms) decodePublication(body Body) (*Publication, error) {
	return decodeAs(body, func(form *electraapi.SignedBlockContents) *Publication {
		block := form.SignedBlock.Message.Body
		return &Publication{Message{body.Fork, form}, &Contents{block.ExecutionPayload, &BlobsBundle{block.BlobKZGCommitments, form.KZGProofs, form.Blobs}}}
	})
}

// fuluForms differs from Electra only in having a proof for each cell of a blob.
type fuluForms struct{ electraForms }

func (fuluForms) contents(contents *Contents) any { return contents }

func (fuluForms) decodeContents(body Body) (*Contents, error) {
	return decodeAs(body, unchanged[Contents])
}

func (f fuluForms) unblind(blinded *BlindedBlock, contents *Contents) (full, publication any) {
	full, publication = f.electraForms.unblind(blinded, contents)
	return full, (*fuluapi.SignedBlockContents)(publication.(*electraapi.SignedBlockContents))
}

func (fuluForms) decodePublication(body Body) (*Publication, error) {
	return decodeAs(body, func(form *fuluapi.SignedBlockContents) *Publication {
		block := form.SignedBlock.Message.Body
		return &Publication{Message{body.Fork, form}, &Contents{block.ExecutionPayload, &BlobsBundle{block.BlobKZGCommitments, form.KZGProofs, form.Blobs}}}
	})
}
