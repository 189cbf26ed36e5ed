package api

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"assay/internal/pbs/evidence"
)

// builderIndexFlag marks the validator index of a withdrawal as a builder's index.
const builderIndexFlag = 1 << 40

type signedBid struct {
	Message struct {
		BlockHash        common.Hash    `json:"block_hash"`
		ParentHash       common.Hash    `json:"parent_block_hash"`
		Builder          uint64         `json:"builder_index,string"`
		FeeRecipient     common.Address `json:"fee_recipient"`
		Value            evidence.Gwei  `json:"value,string"`
		ExecutionPayment evidence.Gwei  `json:"execution_payment,string"`
	} `json:"message"`
}

type payloadAttestation struct {
	Bits hexutil.Bytes `json:"aggregation_bits"`
	Data struct {
		PayloadPresent    bool `json:"payload_present"`
		BlobDataAvailable bool `json:"blob_data_available"`
	} `json:"data"`
}

// Bid is nil before Gloas.
func (b *Block) Bid() *evidence.PayloadBid {
	if b.Body.Bid == nil {
		return nil
	}
	bid := &b.Body.Bid.Message
	return &evidence.PayloadBid{Builder: bid.Builder, ParentHash: bid.ParentHash, FeeRecipient: bid.FeeRecipient, Value: bid.Value, ExecutionPayment: bid.ExecutionPayment}
}

// PayloadVotes counts the block's payload attestations, which are about the slot before it.
func (b *Block) PayloadVotes() (votes evidence.PayloadVotes) {
	for _, attestation := range b.Body.PayloadAttestations {
		count := &votes.Untimely
		if attestation.Data.PayloadPresent && attestation.Data.BlobDataAvailable {
			count = &votes.Timely
		}
		for _, eight := range attestation.Bits {
			*count += bits.OnesCount8(eight)
		}
	}
	return votes
}

// Envelope reads the payload envelope of a canonical block.
func (b Beacon) Envelope(ctx context.Context, block *Block) (evidence.Envelope, error) {
	signed, err := getData[struct {
		Message struct {
			Payload struct {
				BlockHash   common.Hash    `json:"block_hash"`
				Coinbase    common.Address `json:"fee_recipient"`
				Withdrawals []Withdrawal   `json:"withdrawals"`
			} `json:"payload"`
		} `json:"message"`
	}](ctx, b, request{path: "/eth/v1/beacon/execution_payload_envelopes/" + decimal(block.Slot)})
	payload := &signed.Message.Payload
	switch promised := block.Payload().BlockHash; {
	case isNotFound(err):
		return evidence.Envelope{}, nil
	case err != nil:
		return evidence.Envelope{}, err
	case payload.BlockHash != promised:
		return evidence.Envelope{}, fmt.Errorf("the envelope of slot %d holds payload %s, but the block's bid is for %s", block.Slot, payload.BlockHash, promised)
	}
	envelope := evidence.Envelope{Found: true, Coinbase: payload.Coinbase}
	for _, withdrawal := range payload.Withdrawals {
		if withdrawal.Validator&builderIndexFlag != 0 {
			envelope.BuilderWithdrawals = append(envelope.BuilderWithdrawals,
				evidence.BuilderWithdrawal{Builder: withdrawal.Validator &^ builderIndexFlag, Address: withdrawal.Address, Amount: evidence.Gwei(withdrawal.Amount)})
		}
	}
	return envelope, nil
}
