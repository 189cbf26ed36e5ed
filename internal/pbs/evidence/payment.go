package evidence

import (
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
	// Gain is the growth of its balance, less its withdrawals. It is nil where
	// the client no longer holds that state.
	Gain  *uint256.Int `json:"gain,omitzero"`
	Error string       `json:"error,omitzero"`
}
