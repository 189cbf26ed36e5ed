package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// claim is a relay's word that it delivered a payload.
type claim struct {
	relay string
	evidence.Delivery
}

// claimsBySlot has, for an operator, only the slots of its validators.
func claimsBySlot(b *facts) map[uint64][]claim {
	claims := map[uint64][]claim{}
	for _, relay := range b.Relays {
		for _, delivery := range relay.Deliveries {
			if b.Operator == nil || b.ownSlots[delivery.Slot] {
				claims[delivery.Slot] = append(claims[delivery.Slot], claim{relay.Name, delivery})
			}
		}
	}
	return claims
}

func delivers(claims []claim, hash common.Hash) bool {
	return slices.ContainsFunc(claims, func(c claim) bool { return c.BlockHash == hash })
}

func noRelay(b *facts) *outcome {
	if b.Inventory != nil {
		return skip("the enclave has no relay")
	}
	return needs("--relay")
}

func isDead(b *facts, role evidence.Role, service string) bool {
	return slices.ContainsFunc(b.Dead(role), func(d verdict.Death) bool { return d.Service == service })
}

// unreadRelays describes the relays that live, and whose payloads we may lack.
func unreadRelays(b *facts) string {
	var unread []string
	for _, relay := range b.Relays {
		if relay.DeliveriesError != "" && !isDead(b, evidence.RoleRelay, relay.Name) {
			unread = append(unread, relay.Name+" could not be read: "+relay.DeliveriesError)
		}
	}
	return strings.Join(unread, "; ")
}

func payloadsDelivered(b *facts) *outcome {
	if len(b.Relays) == 0 {
		if b.Inventory != nil {
			return fail("the enclave has no relay")
		}
		return noRelay(b)
	}
	claims := claimsBySlot(b)
	data := struct {
		Count    int                 `json:"count"`
		Payloads []evidence.Delivery `json:"payloads,omitzero"`
	}{Count: len(claims)}
	for _, slot := range slices.Sorted(maps.Keys(claims)) {
		data.Payloads = append(data.Payloads, claims[slot][0].Delivery)
	}
	span, deaths, unread := b.Span(), b.Dead(evidence.RoleRelay), unreadRelays(b)
	summary := fmt.Sprintf("the relays delivered %s in slots %d to %d", plural.Of(len(claims), "payload"), span.Start, span.End)
	var found *outcome
	switch {
	case len(deaths) >= len(b.Relays):
		found = fail("every relay is dead; before that, %s", summary)
	case len(claims) > 0 && !slices.ContainsFunc(b.Relays, func(r evidence.Relay) bool { return r.DeliveriesError == "" }):
		found = inconclusive("%s, but no relay's list of payloads could be read in full", summary).unread()
	case len(claims) > 0:
		found = pass("%s", summary)
	case unread != "":
		found = inconclusive("assay found no delivered payload in slots %d to %d", span.Start, span.End).unread()
	case minBidRejectedEveryBid(b):
		found = skip("no payload was delivered, as expected: every bid was under min_bid_eth")
	case rigFellBehind(b):
		found = tooBusy("no payload was delivered, because assay's own proposer or relays were late in every slot")
	case faultsLeftNoPayload(b):
		found = skip("no payload was delivered, as expected: in every slot, a fault kept the payload from the proposer")
	default:
		found = fail("%s", summary).absent()
		// A min-bid would explain it, in the log that could not be read.
		found.sourceUnread = lacksPayloads(b.Chain) || (b.Config != nil && hasMinBid(b.Config) && b.auctions.incomplete())
	}
	return found.noting(len(deaths) > 0, "%s", describeDeaths(deaths)).noting(unread != "", "%s", unread).with(data)
}

func builderBlocksReceived(b *facts) *outcome {
	if len(b.Relays) == 0 {
		return noRelay(b)
	}
	var data struct {
		Count int `json:"count"`
	}
	sampled := 0
	for _, relay := range b.Relays {
		data.Count += relay.BuilderBlocks
		sampled = max(sampled, relay.SampledSlots)
	}
	switch {
	case sampled == 0:
		return skip("no relay answered a builder_blocks_received request")
	case data.Count == 0:
		return fail("no relay received a builder's block in %s", plural.Of(sampled, "sampled slot")).with(data).absent()
	default:
		return pass("the relays received %s in %s", plural.Of(data.Count, "builder block"), plural.Of(sampled, "sampled slot")).with(data)
	}
}

// needsRelayAndChain is nil if both were given.
func needsRelayAndChain(b *facts) *outcome {
	switch {
	case len(b.Relays) == 0:
		return noRelay(b)
	case b.Chain == nil:
		return needs("--beacon")
	}
	return nil
}

func mevDeliveryRate(b *facts) *outcome {
	if missing := needsRelayAndChain(b); missing != nil {
		return missing
	}
	claims := claimsBySlot(b)
	complete := 0
	for _, relay := range b.Relays {
		complete += oneIf(relay.DeliveriesError == "")
	}
	if len(claims) == 0 && complete == 0 {
		return skip("no relay answered a proposer_payload_delivered request")
	}
	var data struct {
		MEV   int     `json:"mev_blocks"`
		Total int     `json:"total_blocks"`
		Rate  float64 `json:"rate"`
	}
	unread := countSlots(b.Chain.Slots, evidence.Unread)
	data.Total = countSlots(b.Chain.Slots, evidence.Proposed)
	for _, slot := range b.Chain.Slots {
		data.MEV += oneIf(slot.State == evidence.Proposed && delivers(claims[slot.Number], slot.BlockHash))
	}
	rate := ratio(data.MEV, data.Total)
	data.Rate = rounded(rate)
	var found *outcome
	switch {
	case data.Total == 0 && unread > 0:
		found = inconclusive("no block could be read from the checked slots")
	case data.Total == 0:
		found = fail("none of the checked slots has a block").absent()
	case rate < b.Rules.MinMEVRate:
		found = warn("%s came from a relay (%s), which is under the threshold of %s", partOf(data.MEV, data.Total, "block"), percent(rate), percent(b.Rules.MinMEVRate))
	default:
		found = pass("%s came from a relay (%s)", partOf(data.MEV, data.Total, "block"), percent(rate))
	}
	return found.noting(unread > 0, "%s could not be read", plural.Of(unread, "slot")).
		noting(complete < len(b.Relays), "the payloads of %s could not be read in full", plural.Of(len(b.Relays)-complete, "relay")).with(data)
}
