package checks

import (
	"cmp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

type underpayment struct {
	Slot      uint64         `json:"slot"`
	Relay     string         `json:"relay"`
	BlockHash common.Hash    `json:"block_hash"`
	Recipient common.Address `json:"fee_recipient"`
	Promised  uint256.Int    `json:"promised"`
	Paid      uint256.Int    `json:"paid"`
}

type paymentData struct {
	Paid      int            `json:"paid"`
	Unread    int            `json:"unread"`
	Underpaid []underpayment `json:"underpaid"`

	firstError string
}

type paymentKey struct {
	block     common.Hash
	recipient common.Address
}

func paymentsByKey(payments *evidence.Payments) map[paymentKey]*evidence.Payment {
	byKey := map[paymentKey]*evidence.Payment{}
	if payments != nil {
		for i, payment := range payments.Blocks {
			byKey[paymentKey{payment.BlockHash, payment.Recipient}] = &payments.Blocks[i]
		}
	}
	return byKey
}

// paid is what a block paid towards a promise, or else why that is not known. It follows
// the relays' own rule: the recipient's balance grows by the value, or the last transaction sends it that.
func (b *facts) paid(block common.Hash, recipient common.Address, promised *uint256.Int) (amount *uint256.Int, problem string) {
	payment := b.payments[paymentKey{block, recipient}]
	switch {
	case b.Payments != nil && b.Payments.Error != "":
		return nil, b.Payments.Error
	case payment != nil && payment.Error != "":
		return nil, payment.Error
	case payment == nil || !payment.Decides(promised):
		return nil, "the block's last transaction does not pay the bid, and the execution client no longer has the state that would show another kind of payment"
	}
	return payment.Amount(), ""
}

// bindingClaim picks among the claims about one block. Relays that share a builder
// each list it, and the highest promise to a named recipient counts.
func bindingClaim(claims []claim) claim {
	if named := where(claims, func(c claim) bool { return c.HasRecipient() }); len(named) > 0 {
		claims = named
	}
	return slices.MaxFunc(claims, compareClaims)
}

func (d *paymentData) add(b *facts, c claim) {
	paid, problem := b.paid(c.BlockHash, c.Recipient, &c.Value)
	if !c.HasRecipient() {
		problem = c.relay + " lists the block without its proposer_fee_recipient"
	}
	switch {
	case problem != "":
		d.Unread++
		d.firstError = cmp.Or(d.firstError, problem)
	case paid.Lt(&c.Value):
		d.Underpaid = append(d.Underpaid, underpayment{c.Slot, c.relay, c.BlockHash, c.Recipient, c.Value, *paid})
	default:
		d.Paid++
	}
}

// needsExecution is nil if the execution client answered.
func needsExecution(b *facts) *outcome {
	switch {
	case b.Payments == nil:
		return needs("--execution")
	// An enclave need not publish the port. A URL that the user gave must work.
	case b.Payments.Error != "" && b.inEnclave:
		return skip("the execution client did not answer: %s", b.Payments.Error)
	case b.Payments.Error != "":
		return inconclusive("the execution client did not answer: %s", b.Payments.Error).unread()
	}
	return nil
}

func proposerPaid(b *facts) *outcome {
	if missing := cmp.Or(needsRelayAndChain(b), needsExecution(b)); missing != nil {
		return missing
	}
	var data paymentData
	claims := claimsBySlot(b)
	for _, slot := range b.Chain.Slots {
		if onChain := where(claims[slot.Number], func(c claim) bool { return c.BlockHash == slot.BlockHash }); len(onChain) > 0 {
			data.add(b, bindingClaim(onChain))
		}
	}
	var found *outcome
	switch {
	case len(data.Underpaid) > 0:
		first := &data.Underpaid[0]
		found = fail("%d of %s paid less than their bid. At slot %d, with the fee recipient %s, %s %s",
			len(data.Underpaid), plural.Of(len(data.Underpaid)+data.Paid, "block"), first.Slot, first.Recipient, first.Relay, bidAndPaid(&first.Promised, &first.Paid))
	case data.Unread > 0:
		found = inconclusive("%d of %s could not be read: %s", data.Unread, plural.Of(data.Unread+data.Paid, "payment"), data.firstError).unread()
	case data.Paid == 0:
		found = skip("no block that a relay delivered is on the chain, so there is no payment to check")
	default:
		found = pass("%s from a relay paid the full bid", allOf(data.Paid, "block"))
	}
	return found.with(data)
}
