package evidence

import (
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// SelfBuild is the builder index of a proposer that builds its own payload.
const SelfBuild = math.MaxUint64

// Gwei is the beacon chain's unit.
type Gwei uint64

// Wei converts the amount.
func (g Gwei) Wei() *uint256.Int {
	return new(uint256.Int).Mul(uint256.NewInt(uint64(g)), uint256.NewInt(params.GWei))
}

// PayloadBid is what a block holds in place of its payload, from Gloas on. The
// Slot has the hash of the payload that it promises.
type PayloadBid struct {
	Builder      uint64         `json:"builder_index,string"`
	ParentHash   common.Hash    `json:"parent_block_hash"`
	FeeRecipient common.Address `json:"fee_recipient"`
	// Value is paid from the builder's stake, as a withdrawal in a later payload.
	Value Gwei `json:"value,string"`
	// ExecutionPayment is taken on trust: the payload itself is to pay it.
	ExecutionPayment Gwei `json:"execution_payment,string"`
}

// PayloadVotes counts the payload attestations about one slot. A vote is timely
// if its validator had both the payload and the blob data in time.
type PayloadVotes struct {
	Timely   int `json:"timely"`
	Untimely int `json:"untimely"`
}

// Envelope is what the beacon node said of a block's payload envelope.
type Envelope struct {
	Found    bool           `json:"found"`
	Coinbase common.Address `json:"coinbase,omitzero"`
	// BuilderWithdrawals are the payload's withdrawals from builders' stakes.
	BuilderWithdrawals []BuilderWithdrawal `json:"builder_withdrawals,omitzero"`
	Error              string              `json:"error,omitzero"`
}

// BuilderWithdrawal is a payment from a builder's stake.
type BuilderWithdrawal struct {
	Builder uint64         `json:"builder_index"`
	Address common.Address `json:"address"`
	Amount  Gwei           `json:"amount"`
}

// Gloas is what the checks need to know of a chain whose window reaches that fork.
type Gloas struct {
	FirstSlot      uint64 `json:"first_slot"`
	MaxWithdrawals int    `json:"max_withdrawals_per_payload"`
	// Following are the next few blocks after the span. They show whether its last
	// payloads are on the chain, and hold its last payments.
	Following []Slot `json:"following,omitzero"`
	// FollowingError is why there may be fewer of them than the chain has.
	FollowingError string `json:"following_error,omitzero"`
}
