package local

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/relay"
	"assay/internal/verdict"
)

// standalone replaces the bench's relay with one that logs as assay relay does,
// and is not connected yet. Its beacon node sends one event, if one is given.
func (b *bench) standalone(event string) <-chan string {
	b.t.Helper()
	config, lines := b.relays[0].Config, make(chan string, 100)
	beacon := http.NewServeMux()
	beacon.Handle("/", proxyTo(b.beaconURL))
	beacon.HandleFunc("/eth/v1/events", func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: payload_attributes\ndata: %s\n\n", event)
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	})
	_, beaconURL, err := b.serve(beacon)
	require.NoError(b.t, err)
	config.Beacon.Endpoint, config.Verbose, config.Log = endpoint(beaconURL), true, func(line string) { lines <- line }
	ctx, stop := context.WithCancel(b.t.Context())
	started := relay.New(ctx, config)
	server := httptest.NewServer(started.Handler())
	b.undo = append(b.undo, server.Close, started.Wait, stop)
	b.relays[0].Relay, b.url = started, server.URL
	return lines
}

func TestTheRelayAloneSaysWhyItHasNoBid(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	lines := b.standalone("")
	require.NoError(t, b.connectRelays(t.Context()))
	noBid := func(path, why string) {
		t.Helper()
		require.Equal(t, http.StatusNoContent, b.call("/eth/v1/builder/header"+path, nil, nil).status, why)
		require.Len(t, lines, 1, why)
		require.Contains(t, <-lines, why)
	}
	inSlot := func(slot string) string { return strings.Replace(b.auctionPath(), "/8/", "/"+slot+"/", 1) }
	noBid(inSlot("1"), "into the slot, and bids end after 3s")
	noBid(inSlot("99"), "no bid for slot 99: the slot starts only in 1m")
	noBid(b.auctionPath(), "no bid for slot 8: the beacon node has sent no payload_attributes event for this slot with the parent "+b.genesis.Hex())
	b.relays[0].Prepare(b.proposal)
	noBid(b.auctionPath(), "the slot's proposer has not registered")
	b.open()
	noBid("/8/"+b.genesis.Hex()+"/"+b.validators[0].Public.String(), "but the slot's proposer is "+string(b.duty.Pubkey))
	b.relays[0].Inject([]evidence.Fault{{Name: evidence.NoBids, Relay: "relay-0", Slots: verdict.Window{Start: benchSlot, End: benchSlot}}})
	noBid(b.auctionPath(), "the fault no-bids is on")
}

// Prysm opens its API only once it has the answer.
func TestTheRelayGivesItsStatusBeforeItKnowsTheChain(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	b.standalone("")
	require.Equal(t, http.StatusOK, b.call("/eth/v1/builder/status", nil, nil).status)
}

func TestAnEventIsTakenForTheSlotOfItsTimestamp(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	lines := b.standalone(fmt.Sprintf(`{"data": {"proposal_slot": "9", "parent_block_hash": "%s", "payload_attributes": `+
		`{"timestamp": "%d", "prev_randao": "%s", "withdrawals": [], "parent_beacon_block_root": "%[3]s"}}}`, b.genesis, b.proposal.Attributes.Timestamp, common.Hash{5}))
	require.NoError(t, b.connectRelays(t.Context()))
	require.Equal(t, http.StatusOK, b.register(b.registration(b.validators[b.duty.Index], b.network.Genesis, 0)).status)
	b.relays[0].FollowProposals()
	select {
	case line := <-lines:
		require.Contains(t, line, "the payload_attributes event for slot 9 has the timestamp of slot 8")
	case <-time.After(time.Minute):
		t.Fatal("the relay logged nothing")
	}
	require.Equal(t, b.proposal.Attributes.Timestamp, b.bid().Message.Header.Timestamp)
}
