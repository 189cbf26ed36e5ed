package plot

import (
	"math"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/evidence"
	"assay/internal/render"
	"assay/internal/verdict"
)

func TestABlockIsLocalOnlyByTheWordOfEveryRelay(t *testing.T) {
	chain := &evidence.Chain{SlotsPerEpoch: 32, Slots: []evidence.Slot{
		{Number: 1, State: evidence.Proposed, BlockHash: common.Hash{1}},
		{Number: 2, State: evidence.Proposed, BlockHash: common.Hash{2}, Orphans: []common.Hash{{9}}},
		{Number: 3, State: evidence.Missed},
		{Number: 4, State: evidence.Unread},
	}}
	relay := evidence.Relay{Deliveries: []evidence.Delivery{
		{Slot: 1, BlockHash: common.Hash{1}}, {Slot: 2, BlockHash: common.Hash{9}}, {Slot: 3, BlockHash: common.Hash{3}}, {Slot: 4},
	}}
	origins := func(relays ...evidence.Relay) (origins []render.Origin) {
		for _, slot := range Of(&evidence.Bundle{Chain: chain, Relays: relays}).Slots {
			origins = append(origins, slot.Origin)
		}
		return origins
	}
	require.Equal(t, []render.Origin{render.FromRelay, render.FromLocal, render.Missed, render.Unread}, origins(relay))
	require.Equal(t, []render.Origin{render.FromRelay, render.Unattributed, render.Missed, render.Unread}, origins(relay, evidence.Relay{DeliveriesError: "refused"}))
	require.Equal(t, []render.Origin{render.Unattributed, render.Unattributed, render.Missed, render.Unread}, origins())
	chain.Slots[1].Orphans = nil
	require.Equal(t, render.Unattributed, origins(relay)[1], "no reorg explains the hash that the relay lists")
}

func TestEachRequestIsInOneBucket(t *testing.T) {
	var metrics evidence.Metrics
	for bound, count := range map[string]uint64{"0.05": 2, "0.5": 2, "10": 7, "+Inf": 8, "NaN": 9} {
		series := evidence.Series{Metric: evidence.RelayLatency, Relay: "a", Endpoint: "get_header", Bound: bound}
		metrics.Samples = append(metrics.Samples, evidence.Sample{Series: series, Count: count})
	}
	require.Equal(t, []render.Histogram{{
		Relay: "a", Endpoint: "get_header", Beyond: 1,
		Buckets: []render.Bucket{{UpToMillis: 50, Count: 2}, {UpToMillis: 500}, {UpToMillis: 10_000, Count: 5}},
	}}, latencies(&metrics))
}

func TestOurOwnRelaysGiveTheBidsAndTheFaults(t *testing.T) {
	bid := func(slot uint64, status int, wei uint64) evidence.HeaderCall {
		return evidence.HeaderCall{Call: evidence.Call{Slot: slot, Status: status, Took: 5}, Value: *uint256.NewInt(wei)}
	}
	pipeline := Of(&evidence.Bundle{
		Log: &evidence.Log{Auctions: []evidence.Auction{{Slot: 1, Bids: []evidence.Bid{{Relay: "logged"}}}}},
		Rig: &evidence.Rig{
			Relays:  []evidence.RigRelay{{Name: "a", Traffic: evidence.Traffic{Headers: []evidence.HeaderCall{bid(1, 200, 7), bid(2, 204, 0)}}}},
			Sidecar: &evidence.RigSidecar{Traffic: evidence.Traffic{Headers: []evidence.HeaderCall{bid(1, 200, 7)}}},
			Faults:  []evidence.Fault{{Name: evidence.NoBids, Relay: "a", Slots: verdict.Window{Start: 2, End: math.MaxUint64}}},
		},
	})
	slots := pipeline.Slots
	require.Len(t, slots, 2)
	require.Equal(t, []render.Bid{{Relay: "a", Wei: "7"}}, slots[0].Bids)
	require.Len(t, slots[0].Calls, 2)
	require.Empty(t, slots[1].Bids)
	require.Equal(t, []render.Fault{{Name: "no-bids", Relays: []string{"a"}, First: 2, Last: 2}}, pipeline.Faults)
}
