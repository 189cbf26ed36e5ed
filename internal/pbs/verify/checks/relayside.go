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

// polledSlots counts the slots in which some relay was asked more often than the sidecar.
func polledSlots(b *dossier) int {
	polled := map[uint64]bool{}
	for _, a := range b.audits {
		requests := len(a.askedOf(&b.Rig.Sidecar.Traffic))
		for _, relay := range a.routed {
			if len(a.askedOf(&relay.Traffic)) > requests {
				polled[a.request.Slot] = true
			}
		}
	}
	return len(polled)
}

// unmeasuredInRig stands in for advice on flags that a rig does not have.
func unmeasuredInRig(rig *evidence.Rig) string {
	switch {
	case rig.Sidecar == nil:
		return noSidecar
	case rig.Sidecar.Name != evidence.CommitBoost:
		return "it is for Commit-Boost, and the sidecar is " + rig.Sidecar.Name
	default:
		return "not measured: give --sidecar-metrics"
	}
}
