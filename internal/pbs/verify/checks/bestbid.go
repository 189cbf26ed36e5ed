package checks

import (
	"maps"
	"slices"

	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

type shortfall struct {
	Slot      uint64      `json:"slot"`
	Best      uint256.Int `json:"best_offered_bid"`
	Delivered uint256.Int `json:"delivered"`
}

type bidData struct {
	Competitive int `json:"competitive_slots"`
	WithBids    int `json:"slots_with_bids"`
	Verified    int `json:"verified_slots"`
	Unverified  int `json:"unverified_slots"`
	// Divergent counts the verified slots whose bids were not all equal.
	Divergent       int         `json:"divergent_slots"`
	SuboptimalCount int         `json:"suboptimal_count"`
	Suboptimal      []shortfall `json:"suboptimal"`
}

func compareBids(a, b evidence.Bid) int { return a.Value.Cmp(&b.Value) }

func compareClaims(a, b claim) int { return a.Value.Cmp(&b.Value) }

// decisive picks the request that the proposer acted on: the first that was
// offered the delivered block, since a later one may have come after it signed.
func decisive(requests []evidence.Auction, claims []claim) []evidence.Bid {
	for _, request := range requests {
		if slices.ContainsFunc(request.Bids, func(bid evidence.Bid) bool { return delivers(claims, bid.BlockHash) }) {
			return request.Bids
		}
	}
	return requests[len(requests)-1].Bids
}

func (d *bidData) add(bids []evidence.Bid, claims []claim) {
	d.WithBids++
	if len(bids) < 2 {
		return
	}
	d.Competitive++
	if len(claims) == 0 {
		d.Unverified++
		return
	}
	d.Verified++
	best := slices.MaxFunc(bids, compareBids)
	if compareBids(slices.MinFunc(bids, compareBids), best) != 0 {
		d.Divergent++
	}
	delivered := slices.MaxFunc(claims, compareClaims)
	if delivered.Value.Lt(&best.Value) {
		d.SuboptimalCount++
		d.Suboptimal = append(d.Suboptimal, shortfall{delivered.Slot, best.Value, delivered.Value})
	}
}

func bestBid(b *facts) *outcome {
	switch {
	case len(b.Relays) == 0:
		return noRelay(b)
	case len(b.Relays) == 1:
		return skip("there is only one relay, so there are no bids to choose between")
	case b.auctions == nil:
		return needs("--cb-log")
	}
	requests := map[uint64][]evidence.Auction{}
	for _, auction := range b.auctions.list {
		requests[auction.Slot] = append(requests[auction.Slot], auction)
	}
	var data bidData
	claims := claimsBySlot(b)
	for _, slot := range slices.Sorted(maps.Keys(requests)) {
		data.add(decisive(requests[slot], claims[slot]), claims[slot])
	}
	var found *outcome
	switch {
	case data.SuboptimalCount > 0:
		first := &data.Suboptimal[0]
		found = warn("the highest bid was not delivered in %s in which several relays bid. At slot %d, a bid of %s was delivered, although %s was offered",
			partOf(data.SuboptimalCount, data.Verified, "slot"), first.Slot, evidence.FormatEther(&first.Delivered), evidence.FormatEther(&first.Best))
	case data.Competitive == 0 && b.auctions.incomplete():
		found = inconclusive("there are no bids to compare: %s", b.auctions.unread)
	case data.Competitive == 0:
		found = warn("the sidecar never had to choose between bids: %s had a bid, and none had bids from two relays", plural.Of(data.WithBids, "slot")).absent()
	case data.Verified == 0:
		found = warn("several relays bid in %s, but no payload was delivered there, so assay cannot tell which bid won", plural.Of(data.Competitive, "slot")).absent()
	case data.Divergent == 0:
		found = warn("several relays bid in %s, but their bids were always equal, so this does not show that the sidecar picks the highest", plural.Of(data.Verified, "slot")).absent()
	default:
		found = pass("the highest bid was delivered in %s in which several relays bid, and the bids differed in %d of them", allOf(data.Verified, "slot"), data.Divergent)
	}
	return found.with(data)
}
