package builderapi

import (
	"errors"

	"github.com/attestantio/go-eth2-client/spec/capella"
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

type denebBid struct {
	Header      *deneb.ExecutionPayloadHeader `json:"header"`
	Commitments []deneb.KZGCommitment         `json:"blob_kzg_commitments" ssz-max:"4096" ssz-size:"?,48"`
	Value       *uint256.Int                  `json:"value"`
	Pubkey      phase0.BLSPubKey              `json:"pubkey"`
}

type capellaBid struct {
	Header *capella.ExecutionPayloadHeader `json:"header"`
	Value  *uint256.Int                    `json:"value"`
	Pubkey phase0.BLSPubKey                `json:"pubkey"`
}

type signed[T any] struct {
	Message   *T                  `json:"message"`
	Signature phase0.BLSSignature `json:"signature"`
}

// SignedBid is a bid with the relay's signature.
type SignedBid signed[Bid]

// In gives the bid a fork's form.
func (b *Bid) In(fork Fork) Message {
	switch fork {
	case Capella:
		return Message{fork, recast[capellaBid](b)}
	case Deneb:
		return Message{fork, recast[denebBid](b)}
	default:
		return Message{fork, recast[Bid](b)}
	}
}

// In gives the signed bid a fork's form.
func (b *SignedBid) In(fork Fork) Message {
	switch fork {
	case Capella:
		return Message{fork, recast[signed[capellaBid]](b)}
	case Deneb:
		return Message{fork, recast[signed[denebBid]](b)}
	default:
		return Message{fork, recast[SignedBid](b)}
	}
}

// Bid decodes the answer to a header request.
func (b Body) Bid() (bid *SignedBid, err error) {
	switch b.Fork {
	case Capella:
		_, bid, err = decodeAs[signed[capellaBid], SignedBid](b)
	case Deneb:
		_, bid, err = decodeAs[signed[denebBid], SignedBid](b)
	default:
		_, bid, err = decodeAs[SignedBid, SignedBid](b)
	}
	if err != nil {
		return nil, err
	}
	if m := bid.Message; m == nil || m.Header == nil || m.Value == nil || (b.Fork >= Electra && m.Requests == nil) {
		return nil, errors.New("the bid lacks a field")
	}
	return bid, nil
}
