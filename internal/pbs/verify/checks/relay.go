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
	summary := fmt.Sprintf("%s delivered in slots %d to %d", plural.Of(len(claims), "payload"), span.Start, span.End)
	var found *outcome
	switch {
	case len(deaths) >= len(b.Relays):
		found = fail("no relay is alive, after %s", summary)
	case len(claims) > 0 && !slices.ContainsFunc(b.Relays, func(r evidence.Relay) bool { return r.DeliveriesError == "" }):
		found = inconclusive("%s, and no relay could be read to the end", summary).unread()
	case len(claims) > 0:
		found = pass("%s", summary)
	case unread != "":
		found = inconclusive("no payload is known in slots %d to %d", span.Start, span.End).unread()
	case minBidRejectedEveryBid(b):
		found = skip("no payload, as expected: every bid was under min_bid_eth")
	case rigFellBehind(b):
		found = tooBusy("no payload, as assay's own proposer or relays were always late")
	case faultsLeftNoPayload(b):
		found = skip("no payload, as expected: every slot had a fault that keeps one from the proposer")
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
		return skip("no relay listed the blocks that it received")
	case data.Count == 0:
		return fail("no relay received a builder's block in %s", plural.Of(sampled, "sampled slot")).with(data).absent()
	default:
		return pass("%s received in %s", plural.Of(data.Count, "builder block"), plural.Of(sampled, "sampled slot")).with(data)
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
		return skip("no relay listed its payloads")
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
		found = inconclusive("no block of the window is known")
	case data.Total == 0:
		found = fail("the window holds no block").absent()
	case rate < b.Rules.MinMEVRate:
		found = warn("%d of %d blocks came from a relay: %s, under the threshold of %s", data.MEV, data.Total, percent(rate), percent(b.Rules.MinMEVRate))
	default:
		found = pass("%d of %d blocks came from a relay: %s", data.MEV, data.Total, percent(rate))
	}
	return found.noting(unread > 0, "%s could not be read", plural.Of(unread, "slot")).
		noting(complete < len(b.Relays), "%s could not be read to the end", plural.Of(len(b.Relays)-complete, "relay")).with(data)
}
