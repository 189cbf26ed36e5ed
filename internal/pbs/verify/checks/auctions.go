package checks

import (
	"slices"

	"assay/internal/pbs/evidence"
)

// auctions is what any sidecar did with the bids of a window.
type auctions struct {
	// list has the bids that the sidecar could choose from, for each getHeader.
	list   []evidence.Auction
	routes []evidence.Route
	// events counts the signs of a getHeader or of a bid.
	events, wins int
	// A bid is unverifiable if its signature, or the key in its relay's URL, is wrong.
	unverifiableBest, unverifiableWins   int
	rejectedUnderMinBid, winsUnderMinBid int
	// unread is why some of this may be missing.
	unread string
}

func (a *auctions) incomplete() bool { return a != nil && a.unread != "" }

// loggedAuctions are those in Commit-Boost's log.
func loggedAuctions(b *evidence.Bundle) *auctions {
	log := b.Log
	if log == nil {
		return nil
	}
	all := &auctions{
		list: log.Auctions, routes: log.Routes, unread: log.Error, wins: seen(log, evidence.MarkWinner),
		events:              seen(log, evidence.MarkMux, evidence.MarkNoMux, evidence.MarkHeader, evidence.MarkStreamHeader),
		rejectedUnderMinBid: seen(log, evidence.MarkUnderMinBid), winsUnderMinBid: log.WinsUnderMinBid,
	}
	for relay, wins := range log.Wins {
		if b.Config != nil && slices.Contains(b.Config.PoisonedRelays, relay) {
			all.unverifiableWins += wins
		}
	}
	return all
}

// recordedAuctions are those that our relays and our proposer saw.
func recordedAuctions(b *facts) *auctions {
	all := &auctions{}
	for _, a := range b.audits {
		all.add(a)
	}
	// A request that reached a relay is taken for a decision for that relay's mux.
	for i := range b.Rig.Relays {
		relay, mux := &b.Rig.Relays[i], ""
		if i := slices.IndexFunc(b.Config.Muxes, func(m evidence.Mux) bool { return isAmong(relay, m.Relays) }); i >= 0 {
			mux = b.Config.Muxes[i].ID
		}
		for _, call := range relay.Headers {
			all.routes = append(all.routes, evidence.Route{Validator: call.Proposer, Mux: mux, FirstSlot: call.Slot, Count: 1})
		}
	}
	all.events = len(all.routes)
	return all
}

func (a *auctions) add(request *audit) {
	auction, served := evidence.Auction{Slot: request.request.Slot}, request.served
	for _, o := range request.offers {
		// A bid that came late was never the sidecar's to choose.
		if o.ineligible == "" && !request.undecided && !request.byDeadline {
			auction.Bids = append(auction.Bids, evidence.Bid{Relay: o.relay.Name, Value: o.Value, BlockHash: o.BlockHash})
		}
		won := served != nil && served.relay == o.relay
		a.wins += oneIf(won)
		a.winsUnderMinBid += oneIf(won && o.underMinBid)
		a.rejectedUnderMinBid += oneIf(!won && o.underMinBid && !request.undecided)
		a.unverifiableWins += oneIf(won && o.unverifiable)
		a.unverifiableBest += oneIf(o.unverifiable && request.outbids(&o))
	}
	if len(auction.Bids) > 0 {
		a.list = append(a.list, auction)
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
