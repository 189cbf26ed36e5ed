package checks

import (
	"assay/internal/pbs/evidence"
)

func digestAudits(b *dossier) *evidence.Log {
	log := &evidence.Log{Markers: map[evidence.Marker]int{}, Wins: map[string]int{}}
	for _, a := range b.audits {
		auction := evidence.Auction{Slot: a.request.Slot}
		for _, o := range a.offers {
			// A bid that came late was never the sidecar's to choose.
			if o.barred == "" && !a.undecided && !a.byDeadline {
				auction.Bids = append(auction.Bids, evidence.Bid{Relay: o.relay.Name, Value: o.Value, BlockHash: o.BlockHash})
			}
			if o.belowFloor && !a.undecided && (a.served == nil || a.served.relay != o.relay) {
				log.Markers[evidence.MarkBelowFloor]++
			}
		}
		if len(auction.Bids) > 0 {
			log.Auctions = append(log.Auctions, auction)
		}
		if a.served != nil {
			log.Markers[evidence.MarkWinner]++
		}
		if a.served != nil && a.served.belowFloor {
			log.WinsBelowFloor++
		}
	}
	addRoutes(b, log)
	return log
}

// addRoutes takes a request that reached a relay for a decision for that relay's mux.
func addRoutes(b *dossier, log *evidence.Log) {
	for i := range b.Rig.Relays {
		relay, route := &b.Rig.Relays[i], evidence.Route{Count: 1}
		for _, mux := range b.Config.Muxes {
			if isAmong(relay, mux.Relays) {
				route.Mux = mux.ID
			}
		}
		for _, call := range relay.Headers {
			route.Validator, route.FirstSlot = call.Proposer, call.Slot
			log.Routes = append(log.Routes, route)
			log.Markers[evidence.MarkMux]++
		}
	}
}

// unverifiedWins counts the bids with a wrong signature or key that were offered, and those served.
func unverifiedWins(b *dossier) (offered, served int) {
	for _, a := range b.audits {
		for _, o := range a.offers {
			if o.unverifiable && a.outbids(&o) {
				offered++
			}
		}
		if a.served != nil && a.served.unverifiable {
			served++
		}
	}
	return offered, served
}

// polledSlots counts the requests for which some relay was asked more than once.
func polledSlots(b *dossier) (polled int) {
	for _, a := range b.audits {
		requests := len(a.askedOf(&b.Rig.Sidecar.Traffic))
		for _, relay := range a.routed {
			if len(a.askedOf(&relay.Traffic)) > requests {
				polled++
				break
			}
		}
	}
	return polled
}
