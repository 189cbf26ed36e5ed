package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
)

// Origin is what came of a proposal duty.
type Origin string

const (
	FromRelay Origin = "relay"
	// FromBuilder is a builder's block in Gloas, or one that came through a relay that was not given.
	FromBuilder  Origin = "builder"
	BuiltLocally Origin = "local"
	NoBlock      Origin = "missed"
	// UnknownOrigin is a slot that some source could not be asked about.
	UnknownOrigin Origin = "unknown"
)

// Origins are all of them.
var Origins = []Origin{FromRelay, FromBuilder, BuiltLocally, NoBlock, UnknownOrigin}

// Proposal is one duty of an operator's validator. Amounts are in wei, and nil where they are not known.
type Proposal struct {
	Slot      uint64          `json:"slot"`
	Validator uint64          `json:"validator_index"`
	Pubkey    evidence.Pubkey `json:"pubkey"`
	Origin    Origin          `json:"origin"`
	Relays    []string        `json:"relays,omitzero"`
	// Reason says why no relay delivered a block for the slot, or what became of a Gloas payload.
	Reason       string          `json:"reason,omitzero"`
	FeeRecipient *common.Address `json:"fee_recipient,omitzero"`
	Expected     *common.Address `json:"expected_fee_recipient,omitzero"`
	Promised     *uint256.Int    `json:"promised,omitempty"`
	Paid         *uint256.Int    `json:"paid,omitempty"`
	BestBid      *uint256.Int    `json:"best_bid,omitempty"`
	BestRelay    string          `json:"best_bid_relay,omitzero"`
	Shortfall    *uint256.Int    `json:"shortfall,omitempty"`

	state         evidence.SlotState
	registrations *registrationSummary
	// These say why the payment, the fee recipient or some relay's bids could not be read.
	paymentError, recipientError, bidsError string
}

func (p *Proposal) String() string {
	return fmt.Sprintf("in slot %d of %s", p.Slot, nameOf(&p.Validator, p.Pubkey))
}

// Proposals lists the duties of the operator's validators in a bundle.
func Proposals(bundle *evidence.Bundle) []*Proposal { return newFacts(bundle).proposals }

func proposalsOf(b *facts) (proposals []*Proposal) {
	validators, slots, claims := map[uint64]*evidence.Validator{}, slotsByNumber(b.Chain), claimsBySlot(b)
	for i, validator := range b.Operator.Validators {
		if validator.Index != nil {
			validators[*validator.Index] = &b.Operator.Validators[i]
		}
	}
	payloads := map[uint64]*payload{}
	for _, payload := range b.payloads {
		payloads[payload.Number] = payload
	}
	registrations := proposersRegistrations(b, validators)
	for _, duty := range b.Operator.Duties {
		validator, slot := cmp.Or(validators[duty.Validator], &evidence.Validator{}), slots[duty.Slot]
		p := &Proposal{Slot: duty.Slot, Validator: duty.Validator, Pubkey: validator.Pubkey, Expected: validator.FeeRecipient, state: slot.State}
		p.registrations = registrations[p.Pubkey]
		switch {
		case slot.State == evidence.Missed:
			p.Origin, p.Reason = NoBlock, whyMissed(slot, claims[duty.Slot])
		case slot.State != evidence.Proposed:
			p.Origin, p.Reason = UnknownOrigin, "the slot could not be read: "+slot.Error
		case payloads[duty.Slot] != nil:
			p.describeBid(payloads[duty.Slot])
		default:
			p.describeBlock(b, duty, slot.BlockHash, claims[duty.Slot])
		}
		proposals = append(proposals, p)
	}
	return proposals
}

// registrationSummary is what all the relays hold for one validator.
type registrationSummary struct {
	// feeRecipient is the first that a relay lists, or nil.
	feeRecipient *common.Address
	// missing counts the relays that have no registration.
	missing int
}

// proposersRegistrations has an entry for each validator with a duty.
func proposersRegistrations(b *facts, validators map[uint64]*evidence.Validator) map[evidence.Pubkey]*registrationSummary {
	summaries := map[evidence.Pubkey]*registrationSummary{}
	for _, duty := range b.Operator.Duties {
		summaries[cmp.Or(validators[duty.Validator], &evidence.Validator{}).Pubkey] = &registrationSummary{}
	}
	for _, relay := range b.Relays {
		for _, registration := range relay.Registrations {
			if summary := summaries[registration.Pubkey]; summary != nil {
				summary.feeRecipient = cmp.Or(summary.feeRecipient, registration.FeeRecipient)
			}
		}
		for _, key := range relay.Unregistered {
			if summary := summaries[key]; summary != nil {
				summary.missing++
			}
		}
	}
	return summaries
}

func slotsByNumber(chain *evidence.Chain) map[uint64]evidence.Slot {
	slots := map[uint64]evidence.Slot{}
	if chain != nil {
		for _, slot := range chain.Slots {
			slots[slot.Number] = slot
		}
	}
	return slots
}

func whyMissed(slot evidence.Slot, claims []claim) string {
	switch {
	case len(slot.Orphans) > 0:
		return "a reorg removed the block"
	case len(claims) > 0:
		return claims[0].relay + " delivered a payload, but no block reached the chain"
	default:
		return "no block reached the chain"
	}
}

func (p *Proposal) describeBid(payload *payload) {
	if payload.status != included {
		p.Reason = payload.explanation
	}
	if payload.Bid.Builder != evidence.SelfBuild {
		p.Origin, p.FeeRecipient, p.Promised, p.Paid = FromBuilder, &payload.Bid.FeeRecipient, payload.promised(), payload.paid()
		p.Reason = strings.TrimSuffix(fmt.Sprintf("the proposer took the bid of builder %d; %s", payload.Bid.Builder, p.Reason), "; ")
		return
	}
	p.Origin, p.Reason = BuiltLocally, strings.TrimSuffix("the proposer took no builder's bid; "+p.Reason, "; ")
	// The proposer's own bid pays nothing, so its fee recipient need not be set.
	if envelope := payload.Envelope; envelope != nil && envelope.Found {
		p.FeeRecipient = &envelope.Coinbase
	} else if payload.onChain() {
		p.recipientError = whyNoEnvelope(payload.Slot)
	}
}

func (p *Proposal) describeBlock(b *facts, duty evidence.Duty, hash common.Hash, claims []claim) {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return c.BlockHash != hash })
	// A relay lists a delivery some time after making it, and has listed the bid before.
	if received := p.addOffers(b); len(claims) == 0 {
		claims = received
	}
	if len(claims) == 0 {
		p.describeUnclaimed(b, duty, hash)
	} else {
		p.describeClaimed(b, duty, claims)
	}
	if earned := cmp.Or(p.Promised, p.Paid); earned != nil && p.BestBid != nil {
		if p.Shortfall = new(uint256.Int); earned.Lt(p.BestBid) {
			p.Shortfall.Sub(p.BestBid, earned)
		}
	}
}

// addOffers notes the best bid, and gives the bids that were for the block itself.
func (p *Proposal) addOffers(b *facts) (received []claim) {
	for _, relay := range b.Relays {
		i, found := slices.BinarySearchFunc(relay.Offers, p.Slot, func(o evidence.Offers, slot uint64) int { return cmp.Compare(o.Slot, slot) })
		if !found {
			continue
		}
		offers := relay.Offers[i]
		if offers.Error != "" {
			p.bidsError = relay.Name + " did not list the bids that it received: " + offers.Error
		}
		if offers.Best != nil && (p.BestBid == nil || p.BestBid.Lt(offers.Best)) {
			p.BestBid, p.BestRelay = offers.Best, relay.Name
		}
		if offers.Chosen != nil {
			received = append(received, claim{relay.Name, *offers.Chosen})
		}
	}
	return received
}

func (p *Proposal) describeClaimed(b *facts, duty evidence.Duty, claims []claim) {
	for _, c := range claims {
		p.Relays = append(p.Relays, c.relay)
	}
	c := bindingClaim(claims)
	p.Origin, p.Relays, p.Promised = FromRelay, slices.Compact(p.Relays), &c.Value
	if !c.HasRecipient() {
		p.paymentError = c.relay + " lists the block without its proposer_fee_recipient"
		if p.Expected != nil && (isAddress(duty.Coinbase, p.Expected) || isAddress(duty.LastPayee, p.Expected)) {
			p.FeeRecipient = p.Expected
		} else {
			p.recipientError = p.paymentError
		}
		return
	}
	p.FeeRecipient = &c.Recipient
	p.Paid, p.paymentError = b.paid(c.BlockHash, c.Recipient, &c.Value)
}

func isAddress(a, b *common.Address) bool { return a != nil && b != nil && *a == *b }

// describeUnclaimed is for a block that no relay lists. A builder's block has the
// builder as its coinbase, so another coinbase is not yet a wrong fee recipient.
func (p *Proposal) describeUnclaimed(b *facts, duty evidence.Duty, hash common.Hash) {
	owner := cmp.Or(p.Expected, p.registrations.feeRecipient)
	earned := func(recipient *common.Address) *uint256.Int {
		if recipient == nil {
			return nil
		}
		if payment := b.payments[paymentKey{hash, *recipient}]; payment != nil && payment.Error == "" && (payment.Gain != nil || !payment.Amount().IsZero()) {
			return payment.Amount()
		}
		return nil
	}
	switch paid := earned(owner); {
	case duty.Coinbase == nil || isAddress(duty.Coinbase, owner):
	case isAddress(duty.LastPayee, owner):
		p.Origin, p.FeeRecipient, p.Paid = FromBuilder, owner, paid
		p.Reason = "a builder paid the fee recipient, but assay did not find the block at any of your relays"
		return
	case paid != nil && !paid.IsZero():
		p.Origin = UnknownOrigin
		p.Reason = fmt.Sprintf("no relay lists the block, and its coinbase is %s. The %s that the fee recipient gained may be a builder's payment or an unrelated transfer",
			duty.Coinbase, evidence.FormatEther(paid))
		p.recipientError = p.Reason
		return
	}
	if i := slices.IndexFunc(b.Relays, func(r evidence.Relay) bool { return r.DeliveriesError != "" }); i >= 0 {
		p.Origin, p.Reason = UnknownOrigin, b.Relays[i].Name+" could not be read: "+b.Relays[i].DeliveriesError
		if !isAddress(duty.Coinbase, owner) {
			p.recipientError = p.Reason
			return
		}
	}
	if p.FeeRecipient, p.Paid = duty.Coinbase, earned(duty.Coinbase); duty.Coinbase == nil {
		p.recipientError = "the beacon node returned the block without a fee_recipient"
	}
	if len(b.Relays) == 0 {
		p.Origin, p.Reason = UnknownOrigin, "no --relay was given"
	} else if p.Origin == "" {
		p.Origin, p.Reason = BuiltLocally, p.whyLocal(b)
	}
}

func (p *Proposal) whyLocal(b *facts) string {
	switch {
	case p.registrations.missing >= len(b.Relays):
		return "the validator is not registered with any relay"
	case p.BestBid == nil && p.bidsError != "":
		return "no relay delivered the block, and " + p.bidsError
	case p.BestBid == nil:
		return "no relay received a bid"
	}
	best := fmt.Sprintf("the highest bid (%s at %s)", evidence.FormatEther(p.BestBid), p.BestRelay)
	switch {
	case p.Paid != nil && !p.Paid.Lt(p.BestBid):
		return "the local block paid at least as much as " + best
	case b.Config != nil && p.BestBid.Lt(&b.Config.MinBid):
		return best + " was under the min-bid"
	default:
		return best + " was not taken (check your min-bid, your beacon node's builder settings and your sidecar's log)"
	}
}
