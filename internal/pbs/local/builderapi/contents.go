package builderapi

import (
	"errors"

	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/deneb"
	bellatrixlists "github.com/attestantio/go-eth2-client/util/bellatrix"
	capellalists "github.com/attestantio/go-eth2-client/util/capella"
)

// Contents is what a blinded block leaves out, in Fulu's form.
type Contents struct {
	Payload *deneb.ExecutionPayload `json:"execution_payload"`
	Bundle  *BlobsBundle            `json:"blobs_bundle"`
}

// BlobsBundle has a proof for each blob, or from Fulu on for each of its cells.
type BlobsBundle struct {
	Commitments []deneb.KZGCommitment `json:"commitments" ssz-max:"4096" ssz-size:"?,48"`
	Proofs      []deneb.KZGProof      `json:"proofs" ssz-max:"33554432" ssz-size:"?,48"`
	Blobs       []deneb.Blob          `json:"blobs" ssz-max:"4096" ssz-size:"?,131072"`
}

type denebContents struct {
	Payload *deneb.ExecutionPayload `json:"execution_payload"`
	Bundle  *struct {
		Commitments []deneb.KZGCommitment `json:"commitments" ssz-max:"4096" ssz-size:"?,48"`
		Proofs      []deneb.KZGProof      `json:"proofs" ssz-max:"4096" ssz-size:"?,48"`
		Blobs       []deneb.Blob          `json:"blobs" ssz-max:"4096" ssz-size:"?,131072"`
	} `json:"blobs_bundle"`
}

// In gives the answer to a blinded block in a fork's form.
func (c *Contents) In(fork Fork) Message {
	switch fork {
	case Capella:
		return Message{fork, recast[capella.ExecutionPayload](c.Payload)}
	case Deneb, Electra:
		return Message{fork, recast[denebContents](c)}
	default:
		return Message{fork, recast[Contents](c)}
	}
}

// Contents decodes the answer to a blinded block.
func (b Body) Contents() (contents *Contents, err error) {
	switch b.Fork {
	case Capella:
		contents = &Contents{Bundle: new(BlobsBundle)}
		_, contents.Payload, err = decodeAs[capella.ExecutionPayload, deneb.ExecutionPayload](b)
	case Deneb, Electra:
		_, contents, err = decodeAs[denebContents, Contents](b)
	default:
		_, contents, err = decodeAs[Contents, Contents](b)
	}
	if err == nil && (contents.Payload == nil || contents.Bundle == nil) {
		err = errors.New("the payload or its blobs are missing")
	}
	return contents, err
}

// Header stands for the payload in a bid and in a blinded block.
func (c *Contents) Header() (*deneb.ExecutionPayloadHeader, error) {
	header := recast[deneb.ExecutionPayloadHeader](c.Payload)
	var transactionsErr, withdrawalsErr error
	header.TransactionsRoot, transactionsErr = (&bellatrixlists.ExecutionPayloadTransactions{Transactions: c.Payload.Transactions}).HashTreeRoot()
	header.WithdrawalsRoot, withdrawalsErr = (&capellalists.ExecutionPayloadWithdrawals{Withdrawals: c.Payload.Withdrawals}).HashTreeRoot()
	return header, errors.Join(transactionsErr, withdrawalsErr)
}
