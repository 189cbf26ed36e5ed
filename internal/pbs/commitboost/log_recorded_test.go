package commitboost_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// The files in testdata are the lines about getHeader that the real Commit-Boost wrote in the local rig.
func TestRecordedLogs(t *testing.T) {
	const proposerOfSlot2 = "0x876dd4705157eb66dc71bc2e07fb151ea53e1a62a0bb980a7ce72d15f58944a8a3752d754f52f4a60dbfc7b18169f268"
	type markers = map[evidence.Marker]int
	for name, want := range map[string]struct {
		markers markers
		bids    []string
		routes  []evidence.Route
	}{
		"v0.10.0-mux.log": {
			markers{evidence.MarkMux: 2, evidence.MarkHeader: 2, evidence.MarkWinner: 2},
			[]string{"2 mux_helix 1000084000000000000", "3 mux_helix_1 1000084000000000000"},
			[]evidence.Route{
				{Validator: proposerOfSlot2, Relay: "mux_helix", FirstSlot: 2, Count: 1},
				{Validator: proposerOfSlot2, Mux: "node_0_to_helix", FirstSlot: 2, Count: 1},
			},
		},
		// Relay 0 bids under min-bid.
		"v0.10.0-min-bid.json.log": {
			markers{evidence.MarkNoMux: 2, evidence.MarkHeader: 4, evidence.MarkRejected: 2, evidence.MarkUnderMinBid: 2, evidence.MarkWinner: 2},
			[]string{"1 mev_relay_1 600063000000000000", "2 mev_relay_1 600084000000000000"},
			[]evidence.Route{
				{Validator: proposerOfSlot2, FirstSlot: 2, Count: 1},
				{Validator: proposerOfSlot2, Relay: "mev_relay_0", FirstSlot: 2, Count: 1},
				{Validator: proposerOfSlot2, Relay: "mev_relay_1", FirstSlot: 2, Count: 1},
			},
		},
		// The relay answers 500 in slot 2, and the line that quotes it is broken in two.
		"v0.11.0-rc1-stream.log": {
			markers{evidence.MarkNoMux: 3, evidence.MarkStreamHeader: 2, evidence.MarkStreamFallback: 1, evidence.MarkNoHeader: 1, evidence.MarkWinner: 2},
			[]string{"1 mev_relay_0 1000063000000000000", "3 mev_relay_0 1000084000000000000"},
			[]evidence.Route{{Validator: proposerOfSlot2, FirstSlot: 2, Count: 1}},
		},
		// Each relay is polled four times, with extra validation, and relay 1 signs badly.
		"v0.11.0-rc1-timing-games.log": {
			markers{
				evidence.MarkNoMux: 1, evidence.MarkTimingGames: 10, evidence.MarkFetchingParent: 1, evidence.MarkFetchedParent: 1,
				evidence.MarkHeader: 8, evidence.MarkRejected: 4, evidence.MarkWinner: 1,
			},
			[]string{"1 mev_relay_0 1000063000000000000"},
			nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join("testdata", name))
			require.NoError(t, err)
			d := commitboost.NewDigest(&verdict.Window{Start: 1, End: 3}, &evidence.Config{Muxes: []evidence.Mux{{Validators: []evidence.Pubkey{proposerOfSlot2}}}})
			_, err = d.Write(text)
			require.NoError(t, err)
			var log evidence.Log
			require.NoError(t, d.AddTo(&log))
			maps.DeleteFunc(log.Markers, func(_ evidence.Marker, lines int) bool { return lines == 0 })
			var bids []string
			for _, auction := range log.Auctions {
				for _, bid := range auction.Bids {
					bids = append(bids, fmt.Sprint(auction.Slot, " ", bid.Relay, " ", bid.Value.Dec()))
				}
			}
			assert.Equal(t, want.markers, log.Markers)
			assert.Equal(t, want.bids, bids)
			assert.Equal(t, want.routes, log.Routes)
		})
	}
}
