package builderapi

import (
	"errors"

	"github.com/attestantio/go-eth2-client/spec/deneb"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/holiman/uint256"
)

// Bid is a BuilderBid in the form of Electra and Fulu. Earlier forks leave out
// what they lack.
type Bid struct {
	Header      *deneb.ExecutionPayloadHeader `json:"header"`
	Commitments []deneb.KZGCommitment         `json:"blob_kzg_commitments" ssz-max:"4096" ssz-size:"?,48"`
	Requests    *electra.ExecutionRequests    `json:"execution_requests"`
	Value       *uint256.Int                  `json:"value"`
	Pubkey      phase0.BLSPubKey              `json:"pubkey"`
}

type signed[T any] struct {
	Message   *T                  `json:"message"`
	Signature phase0.BLSSignature `json:"signature"`
}

// SignedBid is a bid with the relay's signature.
type SignedBid signed[Bid]

// In gives the bid a fork's form.
func (b *Bid) In(fork Fork) Message {
	form, _ := fork.forms().bid(b, phase0.BLSSignature{})
	return Message{fork, form}
}

// In gives the signed bid a fork's form.
func (b *SignedBid) In(fork Fork) Message {
	_, form := fork.forms().bid(b.Message, b.Signature)
	return Message{fork, form}
}

// Bid decodes the answer to a header request.
func (b Body) Bid() (*SignedBid, error) {
	bid, err := b.Fork.forms().decodeBid(b)
	if err != nil {
		return nil, err
	}
	if m := bid.Message; m == nil || m.Header == nil || m.Value == nil || (b.Fork >= Electra && m.Requests == nil) {
		return nil, errors.New("the bid lacks a field")
	}
	return bid, nil
}
