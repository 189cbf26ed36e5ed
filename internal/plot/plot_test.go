package plot

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/evidence"
	"assay/internal/render"
)

func TestABlockIsLocalOnlyByTheWordOfEveryRelay(t *testing.T) {
	chain := &evidence.Chain{SlotsPerEpoch: 32, Slots: []evidence.Slot{
		{Number: 1, State: evidence.Proposed, BlockHash: common.Hash{1}},
		{Number: 2, State: evidence.Proposed, BlockHash: common.Hash{2}},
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
