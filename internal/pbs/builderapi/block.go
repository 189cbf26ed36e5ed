package builderapi

import (
	"errors"
	"slices"

	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
)

// BlindedBlock is a signed blinded block. Its Message has all of it.
type BlindedBlock struct {
	Message
	Block BlockSummary
	// BlockRoot is that of the full block too. The proposer signs it.
	BlockRoot common.Hash
	Signature *phase0.BLSSignature

	unsigned any
}

// BlockSummary is what relays and proposers read of a block. What its fork lacks is nil.
type BlockSummary struct {
	Slot          phase0.Slot
	ProposerIndex phase0.ValidatorIndex
	ParentRoot    phase0.Root
	Header        *deneb.ExecutionPayloadHeader
	Commitments   []deneb.KZGCommitment
	Requests      *electra.ExecutionRequests
}

// NewBlindedBlock signs a block in a fork's form. It makes the block's nil lists empty.
// Before Electra, attestations lose their committee bits.
func NewBlindedBlock(fork Fork, block *electraapi.BlindedBeaconBlock, key *Key, domain Domain) (_ *BlindedBlock, err error) {
	body := block.Body
	body.ProposerSlashings, body.AttesterSlashings, body.Attestations = orEmpty(body.ProposerSlashings), orEmpty(body.AttesterSlashings), orEmpty(body.Attestations)
	body.Deposits, body.VoluntaryExits, body.BLSToExecutionChanges = orEmpty(body.Deposits), orEmpty(body.VoluntaryExits), orEmpty(body.BLSToExecutionChanges)
	body.BlobKZGCommitments = orEmpty(body.BlobKZGCommitments)
	blinded := fork.forms().blind(block)
	blinded.Fork = fork
	blinded.BlockRoot, err = rootOf(blinded.unsigned)
	*blinded.Signature = key.Sign(blinded.BlockRoot, domain)
	return blinded, err
}

// BlindedBlock decodes a proposer's submission.
func (b Body) BlindedBlock() (*BlindedBlock, error) {
	blinded, err := b.Fork.forms().decodeBlinded(b)
	if err != nil {
		return nil, err
	}
	blinded.Fork = b.Fork
	blinded.BlockRoot, err = rootOf(blinded.unsigned)
	return blinded, err
}

// BlockHash is the execution payload's.
func (b *BlindedBlock) BlockHash() common.Hash { return common.Hash(b.Block.Header.BlockHash) }

// Matches says whether the block commits to these contents.
func (b *BlindedBlock) Matches(contents *Contents) bool {
	header, err := contents.Header()
	if err != nil {
		return false
	}
	want, wantErr := header.HashTreeRoot()
	got, gotErr := b.Block.Header.HashTreeRoot()
	return errors.Join(wantErr, gotErr) == nil && want == got && slices.Equal(b.Block.Commitments, contents.Bundle.Commitments)
}

// Unblind gives the signed block, and what a beacon node is sent to publish it.
func (b *BlindedBlock) Unblind(contents *Contents) (block, publication Message) {
	full, published := b.Fork.forms().unblind(b, contents)
	return Message{b.Fork, full}, Message{b.Fork, published}
}

// Publication is what a beacon node is sent, and the contents in it.
type Publication struct {
	Message
	Contents *Contents
}

// Publication decodes one.
func (b Body) Publication() (*Publication, error) { return b.Fork.forms().decodePublication(b) }
