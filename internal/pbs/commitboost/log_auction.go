package commitboost

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
)

// A slot has one request for each beacon node and parent. Of a relay's polls the
// last counts, or an earlier one if that is rejected. Past these limits the
// oldest are forgotten.
const (
	maxRequestsPerSlot = 8
	maxBidsPerRelay    = 4
	maxBidsPerRequest  = 64 * maxBidsPerRelay
)

// auctions are the header requests of each slot.
type auctions map[uint64][]*auction

type auction struct {
	request string
	// bids are in the order of the log, which writes them before validation.
	bids []evidence.Bid
}

func (a auctions) find(slot uint64, request []byte) *auction {
	for _, known := range a[slot] {
		if known.request == string(request) {
			return known
		}
	}
	return nil
}

func (a auctions) of(slot uint64, request []byte) *auction {
	found := a.find(slot, request)
	if found == nil {
		found = &auction{request: string(request)}
		a[slot] = appendCapped(a[slot], found, maxRequestsPerSlot)
	}
	return found
}

func appendCapped[T any](list []T, item T, most int) []T {
	if len(list) == most {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// offer adds a bid. A winner is the bid that stood for its relay, so it
// rightly comes last, even if a rejection made us drop it.
func (a *auction) offer(e *event, value uint256.Int) {
	bid := evidence.Bid{Relay: string(e.relay), Value: value}
	// It only tells a slot's requests apart. Hash.UnmarshalText takes several times as long.
	if digits, prefixed := bytes.CutPrefix(e.blockHash, []byte("0x")); prefixed && len(digits) == hex.EncodedLen(len(bid.BlockHash)) {
		if _, err := hex.Decode(bid.BlockHash[:], digits); err != nil {
			clear(bid.BlockHash[:])
		}
	}
	oldest, polls := 0, 0
	for i, earlier := range slices.Backward(a.bids) {
		if earlier.Relay == bid.Relay {
			oldest, polls = i, polls+1
		}
	}
	if polls == maxBidsPerRelay {
		a.bids = slices.Delete(a.bids, oldest, oldest+1)
	}
	a.bids = appendCapped(a.bids, bid, maxBidsPerRequest)
}

// withdraw drops what an error rules out. Of several polls, only an error
// about the min-bid says which it means; any other leaves them all in doubt.
func (a auctions) withdraw(slot uint64, e *event) {
	found := a.find(slot, e.request)
	if found == nil {
		return
	}
	var value uint256.Int
	named := e.kind == pollFailed && bytes.Contains(e.err, []byte(evidence.MarkUnderMinBid)) &&
		value.SetFromDecimal(string(e.err[bytes.LastIndexByte(e.err, ' ')+1:])) == nil
	found.bids = slices.DeleteFunc(found.bids, func(bid evidence.Bid) bool {
		return bid.Relay == string(e.relay) && (!named || bid.Value == value)
	})
}

func compareRelays(a, b evidence.Bid) int { return cmp.Compare(a.Relay, b.Relay) }

// list keeps each relay's last bid, which is the one that Commit-Boost compares.
func (a auctions) list() []evidence.Auction {
	var list []evidence.Auction
	for _, slot := range slices.Sorted(maps.Keys(a)) {
		for _, request := range a[slot] {
			last := map[string]evidence.Bid{}
			for _, bid := range request.bids {
				last[bid.Relay] = bid
			}
			if len(last) > 0 {
				list = append(list, evidence.Auction{Slot: slot, Bids: slices.SortedFunc(maps.Values(last), compareRelays)})
			}
		}
	}
	return list
}
