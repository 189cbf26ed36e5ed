package checks

import (
	"net/http"
	"slices"

	"assay/internal/pbs/evidence"
)

// missedByLateness is for a fault that met no call on a rig with no sidecar. Proposer and
// relays are then all assay's, so only lateness keeps a relay from winning a slot in
// which no other relay outbids it and no other fault stands in its way.
func missedByLateness(b *facts, fault evidence.Fault) bool {
	if !b.noConsensus || b.Chain == nil {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(blocking), func(name evidence.FaultName) bool { return name == fault.Name })
	return slices.ContainsFunc(b.Chain.Slots, func(slot evidence.Slot) bool {
		return fault.Slots.Holds(slot.Number) && !b.Rig.Has(fault.Relay, slot.Number, others...) && !wasOutbid(b.Rig, fault.Relay, slot.Number)
	})
}

// wasOutbid says that a relay gave a bid, and another relay a valid one that was no lower.
func wasOutbid(rig *evidence.Rig, name string, slot uint64) bool {
	var own *evidence.HeaderCall
	var rivals []evidence.HeaderCall
	for _, relay := range rig.Relays {
		for _, bid := range inSlot(relay.Headers, slot) {
			switch {
			case bid.Status != http.StatusOK:
			case relay.Name == name:
				own = &bid
			case !rig.Has(relay.Name, slot, evidence.BadSignature):
				rivals = append(rivals, bid)
			}
		}
	}
	return own != nil && slices.ContainsFunc(rivals, func(rival evidence.HeaderCall) bool { return !rival.Value.Lt(&own.Value) })
}
