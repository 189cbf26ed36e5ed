package evidence

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Payments is what the execution client says of the delivered blocks.
type Payments struct {
	Blocks []Payment `json:"blocks"`
	// Error is set if the client never answered.
	Error string `json:"error,omitzero"`
}

// Payment is what one block gave a fee recipient.
type Payment struct {
	BlockHash common.Hash    `json:"block_hash"`
	Recipient common.Address `json:"fee_recipient"`
	// Transfer is what the last transaction sent it, if that succeeded.
	Transfer uint256.Int `json:"transfer"`
	// Fees are the priority fees that it earned as the block's coinbase.
	Fees uint256.Int `json:"fees,omitzero"`
	// Gain is the growth of its balance, less its withdrawals, plus what its own
	// transactions spent. It is nil where the client no longer holds that state.
	// With omitzero, a gain of 0 would be stored as nil.
	Gain  *uint256.Int `json:"gain,omitempty"`
	Error string       `json:"error,omitzero"`
}

// Amount is the most that the block is known to have paid.
func (p *Payment) Amount() *uint256.Int {
	amounts := []*uint256.Int{&p.Transfer, &p.Fees}
	if p.Gain != nil {
		amounts = append(amounts, p.Gain)
	}
	return slices.MaxFunc(amounts, (*uint256.Int).Cmp)
}

// Decides says whether Amount can be held against a promise. Without the
// balances, a smaller amount may only be a part of what was paid.
func (p *Payment) Decides(promised *uint256.Int) bool {
	return p.Gain != nil || !p.Amount().Lt(promised)
}
