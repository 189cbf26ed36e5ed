package evidence

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Pubkey is a BLS public key in lower-case hex, with its 0x.
type Pubkey string

// Relay is what one relay's Data API served while it lived.
type Relay struct {
	Name       string     `json:"name"`
	Deliveries []Delivery `json:"deliveries"`
	// DeliveriesError is set if the last read failed, so that some may be missing.
	DeliveriesError string `json:"deliveries_error,omitzero"`

	// BuilderBlocks counts the submissions in SampledSlots slots.
	BuilderBlocks int `json:"builder_blocks"`
	SampledSlots  int `json:"sampled_slots"`

	// Validators that the relay gave no answer about are in neither field.
	Registered   int      `json:"registered"`
	Unregistered []Pubkey `json:"unregistered"`
	// RegistrationsError is why some validator has no answer.
	RegistrationsError string `json:"registrations_error,omitzero"`

	// These are kept only for an operator's validators.
	Registrations []Registration `json:"registrations,omitzero"`
	Offers        []Offers       `json:"offers,omitzero"`
}

// Delivery is a payload that a relay says it gave to a proposer.
type Delivery struct {
	Slot      uint64      `json:"slot"`
	BlockHash common.Hash `json:"block_hash"`
	Value     uint256.Int `json:"value"`
	// Recipient is who the value is owed to.
	Recipient common.Address `json:"fee_recipient,omitzero"`
	// ZeroRecipient tells the zero address, which a validator may register, from
	// a recipient that the relay did not list.
	ZeroRecipient bool `json:"zero_fee_recipient,omitzero"`
}

// OwedTo gives the delivery with this recipient.
func (d Delivery) OwedTo(recipient common.Address) Delivery {
	d.Recipient, d.ZeroRecipient = recipient, recipient == common.Address{}
	return d
}

// HasRecipient says whether the relay listed who is owed the value.
func (d *Delivery) HasRecipient() bool { return d.ZeroRecipient || d.Recipient != common.Address{} }

// APIKeys counts the header streams that the relays' logs say they admitted.
type APIKeys struct {
	// KeyBytes is the length of the configured key: 0 if the args-file lacks it.
	KeyBytes    int `json:"expected_key_file_bytes"`
	Admitted    int `json:"accepting_lines"`
	WithAnyKey  int `json:"lines_with_api_key"`
	WithThisKey int `json:"lines_with_expected_key"`
}
