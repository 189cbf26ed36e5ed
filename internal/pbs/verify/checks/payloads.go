package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
)

// payloadStatus is what became of the payload that a Gloas block's bid promised.
type payloadStatus string

const (
	included payloadStatus = "included"
	// includedLate is on the chain, although most payload attestations did not see it in time.
	includedLate payloadStatus = "included-late"
	withheld     payloadStatus = "withheld"
	late         payloadStatus = "late"
	// passedOver came in time, and the next proposer did not build on it.
	passedOver payloadStatus = "passed-over"
	// undecided has no block after it yet.
	undecided     payloadStatus = "undecided"
	unreadPayload payloadStatus = "unread"
)

// payload is a Gloas block, with what the blocks after it show.
type payload struct {
	evidence.Slot
	status      payloadStatus
	explanation string
	// fromStake and inPayload are what has been paid of the bid's value and its
	// execution payment. They are nil if that is not known, or not yet due.
	fromStake, inPayload *uint256.Int
	paymentError         string
}

func (p *payload) onChain() bool { return p.status == included || p.status == includedLate }

func (p *payload) promised() *uint256.Int {
	return new(uint256.Int).Add(p.Bid.Value.Wei(), p.Bid.ExecutionPayment.Wei())
}

func (p *payload) paid() *uint256.Int {
	if p.fromStake == nil || p.inPayload == nil {
		return nil
	}
	return new(uint256.Int).Add(p.fromStake, p.inPayload)
}

// payloadsOf lists the Gloas blocks that are to be judged.
func payloadsOf(b *facts) []*payload {
	// An unread slot stays in the list: the block after it may not be the child of the one before.
	slots := where(slices.Concat(b.Chain.Slots, b.Chain.Gloas.Following), func(slot evidence.Slot) bool {
		return slot.Number > 0 && slot.Number >= b.Chain.Gloas.FirstSlot && slot.State != evidence.Missed
	})
	if problem := b.Chain.Gloas.FollowingError; problem != "" {
		slots = append(slots, evidence.Slot{State: evidence.Unread, Error: problem})
	}
	all := make([]*payload, len(slots))
	for i, slot := range slots {
		all[i] = &payload{Slot: slot}
		all[i].status, all[i].explanation = statusOf(slot, slots[i+1:])
	}
	var judged []*payload
	spent := map[*evidence.BuilderWithdrawal]bool{}
	for i, p := range all {
		if p.Bid == nil || !b.Span().Holds(p.Number) {
			continue
		}
		// Other proposers' bids are matched too, so that none of their withdrawals counts for the operator.
		if p.onChain() {
			p.findWithdrawal(all[i+1:], spent, b.Chain.Gloas.MaxWithdrawals)
			p.findExecutionPayment(b)
		}
		if b.Operator == nil || b.ownSlots[p.Number] {
			judged = append(judged, p)
		}
	}
	return judged
}

func whyNoEnvelope(slot evidence.Slot) string {
	if slot.Envelope != nil && slot.Envelope.Error != "" {
		return slot.Envelope.Error
	}
	return fmt.Sprintf("the beacon node does not have the payload envelope of slot %d", slot.Number)
}

// statusOf follows process_parent_execution_payload: a payload is on the chain if the next bid builds on it.
func statusOf(slot evidence.Slot, later []evidence.Slot) (payloadStatus, string) {
	switch {
	case slot.Bid == nil:
		return unreadPayload, slot.Error
	case len(later) == 0:
		return undecided, "no block follows it yet"
	case later[0].Bid == nil:
		return unreadPayload, "the next block could not be read: " + later[0].Error
	}
	var votes evidence.PayloadVotes
	tally := ""
	if next := later[0]; next.Number == slot.Number+1 && next.ParentVotes != votes {
		votes = next.ParentVotes
		tally = fmt.Sprintf(" (%d of %d payload attestations saw it in time)", votes.Timely, votes.Timely+votes.Untimely)
	}
	switch onChain, envelope := later[0].Bid.ParentHash == slot.BlockHash, cmp.Or(slot.Envelope, &evidence.Envelope{}); {
	case onChain && votes.Untimely > votes.Timely:
		return includedLate, "the payload came late, but is on the chain" + tally
	case onChain:
		return included, ""
	case votes.Timely > votes.Untimely:
		return passedOver, "the next proposer did not build on the payload" + tally
	case envelope.Found:
		return late, "the payload came too late for the chain" + tally
	case envelope.Error != "":
		return withheld, "the payload was withheld or came too late for the chain" + tally
	default:
		return withheld, "the payload was withheld" + tally
	}
}

// findWithdrawal looks for the bid's value in the next payload on the chain. Builders'
// payments come first there, so only a payload that is full of them can put one off.
func (p *payload) findWithdrawal(later []*payload, spent map[*evidence.BuilderWithdrawal]bool, maxWithdrawals int) {
	if p.Bid.Value == 0 {
		p.fromStake = new(uint256.Int)
		return
	}
	for _, next := range later {
		switch {
		case next.status == unreadPayload:
			p.paymentError = next.explanation
			return
		case !next.onChain():
			continue
		case next.Envelope == nil:
			return
		case !next.Envelope.Found:
			p.paymentError = whyNoEnvelope(next.Slot)
			return
		}
		withdrawals, nearest := next.Envelope.BuilderWithdrawals, evidence.Gwei(0)
		for i := range withdrawals {
			withdrawal := &withdrawals[i]
			if spent[withdrawal] || withdrawal.Builder != p.Bid.Builder || withdrawal.Address != p.Bid.FeeRecipient {
				continue
			}
			if withdrawal.Amount == p.Bid.Value {
				spent[withdrawal], p.fromStake = true, p.Bid.Value.Wei()
				return
			}
			// A larger one pays another bid.
			if withdrawal.Amount < p.Bid.Value {
				nearest = max(nearest, withdrawal.Amount)
			}
		}
		if len(withdrawals) < maxWithdrawals-1 {
			p.fromStake = nearest.Wei()
			return
		}
	}
}

func (p *payload) findExecutionPayment(b *facts) {
	if p.Bid.ExecutionPayment == 0 {
		p.inPayload = new(uint256.Int)
	} else if b.Payments != nil && (b.Payments.Error == "" || !b.inEnclave) {
		var problem string
		p.inPayload, problem = b.paid(p.BlockHash, p.Bid.FeeRecipient, p.Bid.ExecutionPayment.Wei())
		p.paymentError = cmp.Or(p.paymentError, problem)
	}
}
