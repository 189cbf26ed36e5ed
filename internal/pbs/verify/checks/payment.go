package checks

import (
	"cmp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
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

// add follows the relays' own rule: the recipient's balance grows by the value,
// or the last transaction sends it that.
func (d *paymentData) add(c claim, payment evidence.Payment, found bool) {
	switch {
	case !c.HasRecipient():
		d.Unread++
		d.firstError = cmp.Or(d.firstError, c.relay+" lists no proposer_fee_recipient")
	case found && payment.Error == "" && (!payment.Transfer.Lt(&c.Value) || (payment.Gain != nil && !payment.Gain.Lt(&c.Value))):
		d.Paid++
	case found && payment.Gain != nil:
		paid := slices.MaxFunc([]*uint256.Int{payment.Gain, &payment.Transfer}, (*uint256.Int).Cmp)
		d.Underpaid = append(d.Underpaid, underpayment{c.Slot, c.relay, c.BlockHash, c.Recipient, c.Value, *paid})
	default:
		d.Unread++
		d.firstError = cmp.Or(d.firstError, payment.Error, "no last transaction pays the value, and the execution client no longer has the balances")
	}
}

func proposerPaid(b *facts) *outcome {
	if missing := needsRelayAndChain(b); missing != nil {
		return missing
	}
	switch {
	case b.Payments == nil:
		return needs("--execution")
	// An enclave need not publish the port. A URL that the user gave must work.
	case b.Payments.Error != "" && b.inEnclave:
		return skip("the execution client did not answer: %s", b.Payments.Error)
	case b.Payments.Error != "":
		return inconclusive("the execution client did not answer: %s", b.Payments.Error).unread()
	}
	type key struct {
		block     common.Hash
		recipient common.Address
	}
	payments := map[key]evidence.Payment{}
	for _, payment := range b.Payments.Blocks {
		payments[key{payment.BlockHash, payment.Recipient}] = payment
	}
	var data paymentData
	claims := claimsBySlot(b)
	for _, slot := range b.Chain.Slots {
		// Relays that share a builder each list its block. The highest promise counts.
		onChain := slices.DeleteFunc(claims[slot.Number], func(c claim) bool { return c.BlockHash != slot.BlockHash })
		if slices.ContainsFunc(onChain, func(c claim) bool { return c.HasRecipient() }) {
			onChain = slices.DeleteFunc(onChain, func(c claim) bool { return !c.HasRecipient() })
		}
		if len(onChain) > 0 {
			c := slices.MaxFunc(onChain, compareClaims)
			payment, found := payments[key{c.BlockHash, c.Recipient}]
			data.add(c, payment, found)
		}
	}
	var found *outcome
	switch {
	case len(data.Underpaid) > 0:
		first := &data.Underpaid[0]
		found = fail("%d of %d block(s) paid less than their bid. At slot %d, %s promised %s wei, and %s got %s",
			len(data.Underpaid), len(data.Underpaid)+data.Paid, first.Slot, first.Relay, first.Promised.Dec(), first.Recipient, first.Paid.Dec())
	case data.Unread > 0:
		found = inconclusive("%d of %d payment(s) could not be read: %s", data.Unread, data.Unread+data.Paid, data.firstError).unread()
	case data.Paid == 0:
		found = skip("no delivered block is on the chain")
	default:
		found = pass("the execution client has all %d delivered block(s), and each paid what its bid promised", data.Paid)
	}
	return found.with(data)
}
