package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// minBuilderSample is the fewest blocks whose share is not luck.
const minBuilderSample = 8

// stillInGloas are the checks of a relay, a sidecar or a payment that do not rest on
// getHeader, blinded blocks or registrations, which Gloas does away with.
var stillInGloas = []string{"cb_log_readable", "cb_status_matrix", "cb_relay_latency", "feature.relay_header_file", "validators.block_source"}

func (e *Entry) endsAtGloas() bool {
	return slices.Contains([]Source{fromRelay, fromRelayLog, fromLog, fromMetrics, fromExecution}, e.Source) && !slices.Contains(stillInGloas, e.ID)
}

func (b *facts) reachesGloas() bool { return b.Window != nil && b.Chain != nil && b.Chain.Gloas != nil }

func (b *facts) allGloas() bool { return b.reachesGloas() && b.Chain.Gloas.FirstSlot <= b.Span().Start }

// beforeGloas runs a check over the slots before Gloas.
func beforeGloas(b *facts, judge func(*facts) *outcome) *outcome {
	if !b.reachesGloas() {
		return judge(b)
	}
	if b.allGloas() {
		if judge(b) == nil {
			return nil
		}
		return skip("does not apply: the checked slots are in the Gloas fork, in which relays no longer deliver payloads")
	}
	narrowed, bundle, chain, fork := *b, *b.Bundle, *b.Chain, b.Chain.Gloas.FirstSlot
	narrowed.Bundle, bundle.Chain, bundle.Window = &bundle, &chain, &verdict.Window{Start: b.Span().Start, End: fork - 1}
	narrowed.proposals = where(b.proposals, func(p *Proposal) bool { return p.Slot < fork })
	chain.Slots, bundle.Relays = where(chain.Slots, func(slot evidence.Slot) bool { return slot.Number < fork }), slices.Clone(b.Relays)
	for i, relay := range bundle.Relays {
		bundle.Relays[i].Deliveries = where(relay.Deliveries, func(d evidence.Delivery) bool { return d.Slot < fork })
	}
	found := judge(&narrowed)
	if found == nil {
		return nil
	}
	return found.noting(!found.lacksSource, "this check does not apply from slot %d on, where the Gloas fork starts", fork)
}

// forGloas leaves a check out of a window before that fork.
func forGloas(judge func(*facts) *outcome) func(*facts) *outcome {
	return func(b *facts) *outcome {
		switch {
		case !b.reachesGloas():
			return nil
		case len(b.payloads) == 0 && b.Operator != nil:
			return skip("none of your validators proposed a Gloas block in the checked slots")
		case len(b.payloads) == 0:
			return skip("none of the checked slots has a Gloas block")
		}
		return judge(b)
	}
}

// payloadRow is a payload in a check's data.
type payloadRow struct {
	Slot      uint64        `json:"slot"`
	Validator *uint64       `json:"validator_index,omitzero"`
	Builder   uint64        `json:"builder_index,string"`
	BlockHash common.Hash   `json:"block_hash"`
	Status    payloadStatus `json:"status"`
	Promised  *uint256.Int  `json:"promised"`
	Paid      *uint256.Int  `json:"paid,omitempty"`
}

func (b *facts) proposalAt(slot uint64) *Proposal {
	if i, found := slices.BinarySearchFunc(b.proposals, slot, func(p *Proposal, slot uint64) int { return cmp.Compare(p.Slot, slot) }); found {
		return b.proposals[i]
	}
	return nil
}

func (b *facts) payloadData(judged int, named []*payload) any {
	data := struct {
		Judged   int          `json:"judged"`
		Payloads []payloadRow `json:"payloads"`
	}{Judged: judged}
	for _, p := range named {
		row := payloadRow{p.Number, nil, p.Bid.Builder, p.BlockHash, p.status, p.promised(), p.paid()}
		if proposal := b.proposalAt(p.Number); proposal != nil {
			row.Validator = &proposal.Validator
		}
		data.Payloads = append(data.Payloads, row)
	}
	return data
}

// listPayloads names each one's slot, the operator's validator and the builder.
func (b *facts) listPayloads(payloads []*payload, say func(*payload) string) string {
	return listOf(payloads, "; ", func(p *payload) string {
		slot, builder := fmt.Sprintf("in slot %d", p.Number), fmt.Sprintf("built by builder %d", p.Bid.Builder)
		if proposal := b.proposalAt(p.Number); proposal != nil {
			slot = proposal.String()
		}
		if p.Bid.Builder == evidence.SelfBuild {
			builder = "built by the proposer"
		}
		return fmt.Sprintf("%s, %s, %s", slot, builder, say(p))
	})
}

func builderShare(b *facts) *outcome {
	won, total, threshold := len(where(b.payloads, func(p *payload) bool { return p.Bid.Builder != evidence.SelfBuild })), len(b.payloads), b.Rules.MinBuilderRate
	unread := len(where(b.Chain.Slots, func(slot evidence.Slot) bool {
		return slot.State == evidence.Unread && slot.Number >= b.Chain.Gloas.FirstSlot
	}))
	rate := ratio(won, total)
	data := struct {
		Won       int     `json:"builder_blocks"`
		Total     int     `json:"total_blocks"`
		Rate      float64 `json:"rate"`
		Threshold float64 `json:"threshold"`
	}{won, total, rounded(rate), threshold}
	share := fmt.Sprintf("%s came from a builder (%s)", partOf(won, total, "Gloas block"), percent(rate))
	switch {
	case rate >= threshold:
		return pass("%s", share).with(data)
	case ratio(won+unread, total+unread) >= threshold:
		return inconclusive("%s, and %s could not be read", share, plural.Of(unread, "slot")).unread().with(data)
	case total < minBuilderSample && !b.Rules.Given.Builder:
		return warn("%s, which is under the threshold of %s, but with so few blocks that may be chance", share, percent(threshold)).with(data)
	default:
		return fail("%s, which is under the threshold of %s. The proposers built the others themselves", share, percent(threshold)).with(data)
	}
}

func payloadsRevealed(b *facts) *outcome {
	having := func(statuses ...payloadStatus) []*payload {
		return where(b.payloads, func(p *payload) bool { return slices.Contains(statuses, p.status) })
	}
	explain := func(p *payload) string { return p.explanation }
	lost, unread, odd, tooNew := having(withheld, late), having(unreadPayload), having(includedLate, passedOver), len(having(undecided))
	judged := len(b.payloads) - tooNew
	var found *outcome
	switch {
	case len(lost) > 0:
		found = fail("%s did not reach the chain: %s", partOf(len(lost), judged, "payload"), b.listPayloads(lost, explain))
	case len(unread) > 0:
		found = inconclusive("%s could not be checked: %s", partOf(len(unread), judged, "payload"), b.listPayloads(unread, explain)).unread()
	case len(odd) > 0:
		found = strictly(b, "%s came late, or the next proposer did not build on %s: %s", partOf(len(odd), judged, "payload"), verb(len(odd), "it", "them"), b.listPayloads(odd, explain))
	case judged == 0:
		found = skip("no payload can be checked yet")
	default:
		found = pass("%s came in time, and reached the chain", allOf(judged, "payload"))
	}
	return found.noting(tooNew > 0, "the last payload is not checked, because no block follows it yet").with(b.payloadData(judged, slices.Concat(lost, unread, odd)))
}

func builderPaid(b *facts) *outcome {
	owed := where(b.payloads, func(p *payload) bool { return p.onChain() && !p.promised().IsZero() })
	shortOfStake := func(p *payload) bool { return p.fromStake != nil && p.fromStake.Lt(p.Bid.Value.Wei()) }
	short := where(owed, func(p *payload) bool {
		return shortOfStake(p) || (p.inPayload != nil && p.inPayload.Lt(p.Bid.ExecutionPayment.Wei()))
	})
	unread := where(owed, func(p *payload) bool { return p.paymentError != "" })
	settled := len(where(owed, func(p *payload) bool { return p.paid() != nil }))
	notDue := len(where(owed, func(p *payload) bool { return p.fromStake == nil && p.paymentError == "" }))
	unasked := len(where(owed, func(p *payload) bool { return p.inPayload == nil && p.paymentError == "" }))
	var found *outcome
	switch {
	case len(short) > 0:
		found = fail("builders did not pay %s in full: %s", partOf(len(short), len(owed), "bid"), b.listPayloads(short, func(p *payload) string {
			if shortOfStake(p) {
				return "the withdrawal from the builder's stake was too small: it " + bidAndPaid(p.Bid.Value.Wei(), p.fromStake)
			}
			return "the builder's execution payment was too small: it " + bidAndPaid(p.Bid.ExecutionPayment.Wei(), p.inPayload)
		}))
	case len(unread) > 0:
		found = inconclusive("%s could not be read: %s", partOf(len(unread), len(owed), "payment"), b.listPayloads(unread, func(p *payload) string { return p.paymentError })).unread()
	case len(owed) == 0:
		found = skip("no payload on the chain came with a builder's payment")
	case settled == 0:
		found = skip("%s could be checked in full", partOf(0, len(owed), "payment"))
	default:
		found = pass("builders paid %s in full", plural.Of(settled, "bid"))
	}
	return found.noting(notDue > 0, "%s %s not due yet", plural.Of(notDue, "payment"), verb(notDue, "is", "are")).
		noting(unasked > 0, "give --execution to check %s", plural.Of(unasked, "execution payment")).with(b.payloadData(settled, slices.Concat(short, unread)))
}
