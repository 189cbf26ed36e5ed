package builderapi

import (
	"errors"
	"slices"

	capellaapi "github.com/attestantio/go-eth2-client/api/v1/capella"
	denebapi "github.com/attestantio/go-eth2-client/api/v1/deneb"
	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	fuluapi "github.com/attestantio/go-eth2-client/api/v1/fulu"
	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
)

// BlindedBlock is a signed blinded block.
type BlindedBlock struct {
	Message
	// Block is in Electra's form, and so lacks an earlier fork's attestations.
	Block *electraapi.BlindedBeaconBlock
	// BlockRoot is that of the full block too. The proposer signs it.
	BlockRoot common.Hash
	Signature phase0.BLSSignature
}

// NewBlindedBlock signs a block in a fork's form.
func NewBlindedBlock(fork Fork, block *electraapi.BlindedBeaconBlock, key *Key, domain Domain) (*BlindedBlock, error) {
	wrapped := &electraapi.SignedBlindedBeaconBlock{Message: block}
	blinded := &BlindedBlock{Message: Message{Fork: fork}, Block: block}
	switch fork {
	case Capella:
		blinded.form = recast[capellaapi.SignedBlindedBeaconBlock](wrapped)
	case Deneb:
		blinded.form = recast[denebapi.SignedBlindedBeaconBlock](wrapped)
	default:
		blinded.form = recast[electraapi.SignedBlindedBeaconBlock](wrapped)
	}
	message, signature := blinded.parts()
	root, err := rootOf(message)
	blinded.BlockRoot, blinded.Signature = root, key.Sign(root, domain)
	*signature = blinded.Signature
	return blinded, err
}

func (b *BlindedBlock) parts() (message any, signature *phase0.BLSSignature) {
	switch form := b.form.(type) {
	case *capellaapi.SignedBlindedBeaconBlock:
		return form.Message, &form.Signature
	case *denebapi.SignedBlindedBeaconBlock:
		return form.Message, &form.Signature
	default:
		newest := form.(*electraapi.SignedBlindedBeaconBlock)
		return newest.Message, &newest.Signature
	}
}

// BlindedBlock decodes a proposer's submission.
func (b Body) BlindedBlock() (*BlindedBlock, error) {
	decode := decodeAs[electraapi.SignedBlindedBeaconBlock, electraapi.SignedBlindedBeaconBlock]
	switch b.Fork {
	case Capella:
		decode = decodeAs[capellaapi.SignedBlindedBeaconBlock, electraapi.SignedBlindedBeaconBlock]
	case Deneb:
		decode = decodeAs[denebapi.SignedBlindedBeaconBlock, electraapi.SignedBlindedBeaconBlock]
	}
	form, newest, err := decode(b)
	if err != nil {
		return nil, err
	}
	if newest.Message == nil || newest.Message.Body == nil || newest.Message.Body.ExecutionPayloadHeader == nil {
		return nil, errors.New("the block lacks a field")
	}
	blinded := &BlindedBlock{Message: form, Block: newest.Message, Signature: newest.Signature}
	message, _ := blinded.parts()
	blinded.BlockRoot, err = rootOf(message)
	return blinded, err
}

// BlockHash is the execution payload's.
func (b *BlindedBlock) BlockHash() common.Hash {
	return common.Hash(b.Block.Body.ExecutionPayloadHeader.BlockHash)
}

// Matches says whether the block commits to these contents.
func (b *BlindedBlock) Matches(contents *Contents) bool {
	header, err := contents.Header()
	if err != nil {
		return false
	}
	want, wantErr := header.HashTreeRoot()
	got, gotErr := b.Block.Body.ExecutionPayloadHeader.HashTreeRoot()
	return errors.Join(wantErr, gotErr) == nil && want == got && slices.Equal(b.Block.Body.BlobKZGCommitments, contents.Bundle.Commitments)
}

// Unblind gives the signed block, and what a beacon node is sent to publish it.
func (b *BlindedBlock) Unblind(contents *Contents) (block, publication Message) {
	block.Fork, publication.Fork = b.Fork, b.Fork
	bundle := recast[BlobsBundle](contents.Bundle)
	switch form := b.form.(type) {
	case *capellaapi.SignedBlindedBeaconBlock:
		full := recast[capella.SignedBeaconBlock](form)
		full.Message.Body.ExecutionPayload = recast[capella.ExecutionPayload](contents.Payload)
		block.form, publication.form = full, full
	case *denebapi.SignedBlindedBeaconBlock:
		full := recast[deneb.SignedBeaconBlock](form)
		full.Message.Body.ExecutionPayload = recast[deneb.ExecutionPayload](contents.Payload)
		block.form, publication.form = full, &denebapi.SignedBlockContents{SignedBlock: full, KZGProofs: bundle.Proofs, Blobs: bundle.Blobs}
	case *electraapi.SignedBlindedBeaconBlock:
		full := recast[electra.SignedBeaconBlock](form)
		full.Message.Body.ExecutionPayload = recast[deneb.ExecutionPayload](contents.Payload)
		block.form, publication.form = full, &fuluapi.SignedBlockContents{SignedBlock: full, KZGProofs: bundle.Proofs, Blobs: bundle.Blobs}
		if b.Fork == Electra {
			publication.form = &electraapi.SignedBlockContents{SignedBlock: full, KZGProofs: bundle.Proofs, Blobs: bundle.Blobs}
		}
	}
	return block, publication
}

// Publication decodes what a beacon node is sent, and gives the contents in it.
func (b Body) Publication() (Message, *Contents, error) {
	decode := decodeAs[fuluapi.SignedBlockContents, fuluapi.SignedBlockContents]
	switch b.Fork {
	case Capella:
		decode = func(b Body) (Message, *fuluapi.SignedBlockContents, error) {
			form, block, err := decodeAs[capella.SignedBeaconBlock, electra.SignedBeaconBlock](b)
			return form, &fuluapi.SignedBlockContents{SignedBlock: block}, err
		}
	case Deneb:
		decode = decodeAs[denebapi.SignedBlockContents, fuluapi.SignedBlockContents]
	case Electra:
		decode = decodeAs[electraapi.SignedBlockContents, fuluapi.SignedBlockContents]
	}
	form, newest, err := decode(b)
	if err != nil {
		return form, nil, err
	}
	block := newest.SignedBlock
	if block == nil || block.Message == nil || block.Message.Body == nil || block.Message.Body.ExecutionPayload == nil {
		return form, nil, errors.New("the block lacks a field")
	}
	body := block.Message.Body
	return form, &Contents{body.ExecutionPayload, &BlobsBundle{body.BlobKZGCommitments, newest.KZGProofs, newest.Blobs}}, nil
}
