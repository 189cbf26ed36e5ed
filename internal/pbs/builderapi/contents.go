package builderapi

import (
	"errors"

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

// In gives the answer to a blinded block in a fork's form.
func (c *Contents) In(fork Fork) Message { return Message{fork, fork.forms().contents(c)} }

// Contents decodes the answer to a blinded block.
func (b Body) Contents() (*Contents, error) {
	contents, err := b.Fork.forms().decodeContents(b)
	if err == nil && (contents.Payload == nil || contents.Bundle == nil) {
		err = errors.New("the payload or its blobs are missing")
	}
	return contents, err
}

// Header stands for the payload in a bid and in a blinded block.
func (c *Contents) Header() (*deneb.ExecutionPayloadHeader, error) {
	p := c.Payload
	header := &deneb.ExecutionPayloadHeader{
		ParentHash: p.ParentHash, FeeRecipient: p.FeeRecipient, StateRoot: p.StateRoot, ReceiptsRoot: p.ReceiptsRoot, LogsBloom: p.LogsBloom,
		PrevRandao: p.PrevRandao, BlockNumber: p.BlockNumber, GasLimit: p.GasLimit, GasUsed: p.GasUsed, Timestamp: p.Timestamp,
		ExtraData: p.ExtraData, BaseFeePerGas: p.BaseFeePerGas, BlockHash: p.BlockHash, BlobGasUsed: p.BlobGasUsed, ExcessBlobGas: p.ExcessBlobGas,
	}
	var transactionsErr, withdrawalsErr error
	header.TransactionsRoot, transactionsErr = (&bellatrixlists.ExecutionPayloadTransactions{Transactions: p.Transactions}).HashTreeRoot()
	header.WithdrawalsRoot, withdrawalsErr = (&capellalists.ExecutionPayloadWithdrawals{Withdrawals: p.Withdrawals}).HashTreeRoot()
	return header, errors.Join(transactionsErr, withdrawalsErr)
}
