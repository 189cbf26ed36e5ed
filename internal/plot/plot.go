// Package plot turns a bundle of pbs evidence into what the HTML report draws.
package plot

import (
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
	"assay/internal/render"
)

// Of gives nil for no bundle.
func Of(b *evidence.Bundle) *render.Pipeline {
	if b == nil {
		return nil
	}
	pipeline := &render.Pipeline{Latencies: latencies(b.Metrics), MaxLatencyMillis: b.Rules.MaxLatencyMillis}
	known := slots{}
	known.addDeliveries(b.Relays, b.Payments)
	if b.Chain != nil {
		pipeline.SlotsPerEpoch = b.Chain.SlotsPerEpoch
		known.addChain(b.Chain, b.Relays)
	}
	if b.Rig != nil {
		pipeline.Programs = programs(b.Rig)
		known.addRig(b.Rig)
	}
	if b.Rig == nil || len(b.Rig.Relays) == 0 {
		known.addLoggedBids(b.Log)
	}
	for _, number := range slices.Sorted(maps.Keys(known)) {
		pipeline.Slots = append(pipeline.Slots, *known[number])
	}
	if b.Rig != nil {
		pipeline.Faults = faults(b.Rig.Faults, pipeline.Slots)
	}
	return pipeline
}

// slots holds those of which there is some evidence.
type slots map[uint64]*render.Slot

func (s slots) at(number uint64) *render.Slot {
	if s[number] == nil {
		s[number] = &render.Slot{Number: number, Origin: render.Unread}
	}
	return s[number]
}

func (s slots) addDeliveries(relays []evidence.Relay, payments *evidence.Payments) {
	byBlock := map[common.Hash][]evidence.Payment{}
	if payments != nil {
		for _, payment := range payments.Blocks {
			byBlock[payment.BlockHash] = append(byBlock[payment.BlockHash], payment)
		}
	}
	for _, relay := range relays {
		for _, delivery := range relay.Deliveries {
			shown := render.Delivery{Relay: relay.Name, Wei: delivery.Value.Dec(), BlockHash: delivery.BlockHash.Hex()}
			for _, payment := range byBlock[delivery.BlockHash] {
				if payment.Recipient == delivery.Recipient && payment.Error == "" && payment.Decides(&delivery.Value) {
					shown.Paid = payment.Amount().Dec()
				}
			}
			slot := s.at(delivery.Slot)
			slot.Deliveries = append(slot.Deliveries, shown)
		}
	}
}

func (s slots) addLoggedBids(log *evidence.Log) {
	if log == nil {
		return
	}
	for _, auction := range log.Auctions {
		slot := s.at(auction.Slot)
		for _, bid := range auction.Bids {
			slot.Bids = append(slot.Bids, render.Bid{Relay: bid.Relay, Wei: bid.Value.Dec()})
		}
	}
}

// addChain comes after the deliveries, which tell where a block came from.
func (s slots) addChain(chain *evidence.Chain, relays []evidence.Relay) {
	undelivered := render.FromLocal
	if len(relays) == 0 || slices.ContainsFunc(relays, func(r evidence.Relay) bool { return r.DeliveriesError != "" }) {
		undelivered = render.Unattributed
	}
	for _, seen := range chain.Slots {
		slot := s.at(seen.Number)
		slot.Error = seen.Error
		for _, orphan := range seen.Orphans {
			slot.Orphans = append(slot.Orphans, orphan.Hex())
		}
		if seen.BlockHash != (common.Hash{}) {
			slot.BlockHash = seen.BlockHash.Hex()
		}
		switch {
		case seen.State == evidence.Missed:
			slot.Origin = render.Missed
		case seen.State != evidence.Proposed:
			slot.Origin = render.Unread
		case seen.Bid != nil && seen.Bid.Builder == evidence.SelfBuild:
			slot.Origin = render.FromLocal
		case seen.Bid != nil:
			slot.Origin = render.FromBuilder
		case slices.ContainsFunc(slot.Deliveries, func(d render.Delivery) bool { return d.BlockHash == slot.BlockHash }):
			slot.Origin = render.FromRelay
		// Unless a reorg took the listed block, the relay may have listed this one under a wrong hash.
		case slices.ContainsFunc(slot.Deliveries, func(d render.Delivery) bool { return !slices.Contains(slot.Orphans, d.BlockHash) }):
			slot.Origin = render.Unattributed
		default:
			slot.Origin = undelivered
		}
	}
}
