package evidence

import (
	"reflect"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Operator is what is known of the validators that --validators lists.
type Operator struct {
	Validators []Validator `json:"validators"`
	// Duties are their proposal duties in the span, in order.
	Duties []Duty `json:"duties"`
	// UnknownSlots have no block, and the beacon node did not say whose duty they were.
	UnknownSlots []uint64 `json:"unknown_slots,omitzero"`
	DutiesError  string   `json:"duties_error,omitzero"`
}

// Validator is one of the operator's. Until the beacon node has been asked, it
// may have only its index or only its key.
type Validator struct {
	Index  *uint64 `json:"index,omitzero"`
	Pubkey Pubkey  `json:"pubkey,omitzero"`
	// Status is the Beacon API's. It is empty if the beacon node does not know the validator.
	Status string `json:"status,omitzero"`
	Preferences
}

// Preferences are what the operator expects of a validator. A zero field is not checked.
type Preferences struct {
	FeeRecipient *common.Address `json:"fee_recipient,omitzero"`
	GasLimit     uint64          `json:"gas_limit,omitzero"`
}

// Equal compares the addresses, and not the pointers to them.
func (p Preferences) Equal(other Preferences) bool { return reflect.DeepEqual(p, other) }

// ID names the validator to the Beacon API.
func (v *Validator) ID() string {
	if v.Pubkey != "" || v.Index == nil {
		return string(v.Pubkey)
	}
	return strconv.FormatUint(*v.Index, 10)
}

// CanPropose is true of an active validator that has not been slashed.
func (v *Validator) CanPropose() bool {
	return v.Status == "active_ongoing" || v.Status == "active_exiting"
}

// Duty is a slot in which one of the operator's validators was to propose.
type Duty struct {
	Slot      uint64 `json:"slot"`
	Validator uint64 `json:"validator_index"`
	// The rest describes the payload of the slot's canonical block, before Gloas.
	Coinbase *common.Address `json:"coinbase,omitzero"`
	// LastPayee is who the last transaction sends ether to.
	LastPayee *common.Address `json:"last_payee,omitzero"`
}

// Registration is what a relay holds for a validator. A zero field was not listed.
type Registration struct {
	Pubkey Pubkey `json:"pubkey"`
	Preferences
}

// Offers sums up the bids that a relay received for one of the operator's blocks.
type Offers struct {
	Slot uint64 `json:"slot"`
	// Best is the highest bid on the same parent as the block. It is nil if there was none.
	Best *uint256.Int `json:"best,omitempty"`
	// Chosen is the bid for the block itself, if the relay received it.
	Chosen *Delivery `json:"chosen,omitzero"`
	Error  string    `json:"error,omitzero"`
}
