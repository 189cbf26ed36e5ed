package local

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/relay"
	"assay/internal/verdict"
)

func refused(t *testing.T, got answer, status int, says string) {
	t.Helper()
	assert.Equal(t, status, got.status, says)
	assert.Contains(t, string(got.body), says)
}

func TestTheRelayVerifiesRegistrations(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	key, genesis := b.validators[0], b.network.Genesis
	forged := b.registration(key, genesis, 0)
	forged.Message.GasLimit++
	refused(t, b.register(forged), 400, "failed to verify validator signature")
	refused(t, b.register(b.registration(key, time.Now().Add(time.Minute), 0)), 400, "timestamp too far in the future")
	refused(t, b.register(b.registration(builderapi.InteropKey(validators), genesis, 0)), 400, "not a known validator")
	const path = "/eth/v1/builder/validators"
	refused(t, b.call(path, http.Header{}, []byte("[null]")), 400, "a registration is null")
	refused(t, b.call(path, http.Header{}, []byte{}), 400, "empty request")
	refused(t, b.call(path, http.Header{"Content-Type": {"text/plain"}}, []byte("[]")), 415, "only application/json")
	refused(t, b.call(path, http.Header{}, make([]byte, 32<<20+1)), 413, "limit of 32 MiB")

	lookUp := "/relay/v1/data/validator_registration?pubkey=" + key.Public.String()
	refused(t, b.call(lookUp, nil, nil), 400, "no registration found for validator")
	// The newer one stands, in whichever order they come.
	assert.Equal(t, 200, b.register(b.registration(key, genesis.Add(time.Second), 0x22)).status)
	assert.Equal(t, 200, b.register(b.registration(key, genesis, 0x11)).status)
	assert.Contains(t, strings.ToLower(string(b.call(lookUp, nil, nil).body)), `"fee_recipient":"0xfe22`)
}

func TestTheRelayUnblindsOnlyWhatTheProposerSigned(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	const headers, v1, v2 = "/eth/v1/builder/header", "/eth/v1/builder/blinded_blocks", "/eth/v2/builder/blinded_blocks"
	b.relays[0].Prepare(b.proposal)
	assert.Equal(t, 204, b.call(headers+b.auctionPath(), nil, nil).status, "the proposer has not registered")
	b.open()
	assert.Equal(t, 204, b.call(headers+"/8/"+b.genesis.Hex()+"/"+b.validators[0].Public.String(), nil, nil).status, "another validator asks")
	refused(t, b.call(headers+"/8/0x12/"+string(b.duty.Pubkey), nil, nil), 400, "invalid hash")
	refused(t, b.call(headers+strings.Replace(b.auctionPath(), "/8/", "/6/", 1), nil, nil), 400, "slot is too old")
	refused(t, b.call(headers+b.auctionPath(), http.Header{"Accept": {"text/html"}}, nil), 406, "only application/json")

	bid, own := b.bid().Message, b.validators[b.duty.Index]
	refused(t, b.send(v2, builderapi.JSON, b.sign(bid, b.duty.Index, b.validators[0])), 400, "could not verify payload signature")
	refused(t, b.send(v2, builderapi.SSZ, b.sign(bid, 0, b.validators[0])), 400, "not the expected proposer index")
	bid.Header.GasUsed++
	refused(t, b.send(v1, builderapi.SSZ, b.sign(bid, b.duty.Index, own)), 400, "invalid execution payload header")
	bid.Header.GasUsed--
	bid.Header.BlockHash[0]++
	refused(t, b.send(v1, builderapi.JSON, b.sign(bid, b.duty.Index, own)), 400, "no execution payload for this request")
	bid.Header.BlockHash[0]--
	block := b.sign(bid, b.duty.Index, own)
	encoded, err := block.Encode(builderapi.SSZ)
	require.NoError(t, err)
	refused(t, b.call(v2, http.Header{"Content-Type": {string(builderapi.SSZ)}}, encoded), 400, builderapi.VersionHeader)
	const delivered = "/relay/v1/data/bidtraces/proposer_payload_delivered"
	assert.JSONEq(t, "[]", string(b.call(delivered, nil, nil).body))

	assert.Equal(t, 202, b.send(v2, builderapi.SSZ, block).status)
	assert.Equal(t, 202, b.send(v2, builderapi.JSON, block).status, "a sidecar may repeat it")
	for query, rows := range map[string]int{"": 1, "?cursor=8": 1, "?cursor=7": 0, "?slot=9": 0, "?limit=0": 0, "?block_hash=" + block.BlockHash().Hex(): 1} {
		var traces []map[string]string
		require.NoError(t, json.Unmarshal(b.call(delivered+query, nil, nil).body, &traces))
		assert.Len(t, traces, rows, query)
	}
}

func TestTheDataAPIHasARealRelaysLimits(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	for query, says := range map[string]string{
		"proposer_payload_delivered?limit=201":           "maximum limit is 200",
		"proposer_payload_delivered?slot=1&cursor=1":     "cannot specify both slot and cursor",
		"proposer_payload_delivered?block_hash=0x1":      "invalid block_hash argument",
		"proposer_payload_delivered?proposer_pubkey=0x1": "invalid proposer_pubkey argument",
		"builder_blocks_received":                        "need to query for specific slot",
		"builder_blocks_received?slot=0":                 "need to query for specific slot",
		"builder_blocks_received?slot=1&limit=501":       "maximum limit is 500",
		"builder_blocks_received?cursor=1":               "cursor argument not supported",
	} {
		refused(t, b.call("/relay/v1/data/bidtraces/"+query, nil, nil), 400, says)
	}
}

func TestTheStreamCarriesTheBidToThoseWithTheKey(t *testing.T) {
	b := newBench(t, builderapi.Fulu)
	b.open()
	path := "/eth/v1/builder/header_stream" + b.auctionPath()
	refused(t, b.call(path, nil, nil), 401, "API key")
	conn, _, err := websocket.Dial(t.Context(), b.url+path, &websocket.DialOptions{HTTPHeader: http.Header{"X-Api-Key": {scenario.StreamAPIKey}}}) //nolint:bodyclose // The connection owns it.
	require.NoError(t, err)
	_, frame, err := conn.Read(t.Context())
	require.NoError(t, err)
	_, _, err = conn.Read(t.Context())
	assert.Equal(t, websocket.StatusNormalClosure, websocket.CloseStatus(err))
	assert.Equal(t, append([]byte{1, 6}, b.body("/eth/v1/builder/header"+b.auctionPath(), builderapi.SSZ, nil).Data...), frame)

	calls := b.relays[0].recorder.in(verdict.Window{End: benchSlot}).Headers
	require.Len(t, calls, 2)
	assert.Equal(t, calls[0].Root, calls[1].Root, "a streamed bid is recorded as a polled one is")
}

func TestDamagedMessagesAreRefusedOrDecoded(t *testing.T) {
	for fork := builderapi.Capella; fork <= builderapi.Fulu; fork++ {
		b := newBench(t, fork)
		b.open()
		bid := b.bid()
		messages := []builderapi.Message{bid.In(fork), b.sign(bid.Message, 0, b.validators[0]).Message}
		rapid.Check(t, func(t *rapid.T) {
			body := builderapi.Body{Fork: fork, Encoding: rapid.SampledFrom([]builderapi.Encoding{builderapi.JSON, builderapi.SSZ}).Draw(t, "encoding")}
			whole, err := rapid.SampledFrom(messages).Draw(t, "message").Encode(body.Encoding)
			require.NoError(t, err)
			at := rapid.IntRange(0, len(whole)-1).Draw(t, "at")
			if body.Data = whole; rapid.Bool().Draw(t, "null") {
				body.Data = []byte(string(whole[:at]) + strings.Replace(string(whole[at:]), "[]", "[null]", 1))
			} else {
				body.Data[at] = rapid.Byte().Draw(t, "byte")
			}
			if decoded, err := body.Bid(); err == nil {
				decoded.Describe(fork, new(evidence.HeaderCall))
			}
			if decoded, err := body.BlindedBlock(); err == nil {
				_, err := decoded.Root()
				require.NoError(t, err)
			}
		})
	}
}

func TestFaultsReadAsTheyAreTyped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := evidence.Fault{Name: rapid.SampledFrom(evidence.FaultNames).Draw(t, "name"), Relay: rapid.SampledFrom([]string{"", "1", "relay-0"}).Draw(t, "relay")}
		first := rapid.Uint64Range(1, 1e6).Draw(t, "first")
		last := rapid.Uint64Range(first, 2e6).Draw(t, "last")
		alone := verdict.Window{Start: first, End: first}
		if want.Name == evidence.Die {
			alone.End = relay.Forever
		}
		for slots, window := range map[string]verdict.Window{
			"": {Start: 1, End: relay.Forever}, fmt.Sprint(":", first): alone, fmt.Sprint(":", first, ".."): {Start: first, End: relay.Forever},
			fmt.Sprint(": ", first, " .. ", last): {Start: first, End: last}, fmt.Sprint(":", first, "-", last): {Start: first, End: last},
		} {
			got, err := relay.ParseFault(strings.ToUpper(strings.TrimSuffix(string(want.Name)+"@"+want.Relay, "@")) + slots)
			want.Slots = window
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		_, err := relay.ParseFault(fmt.Sprint(want.Name, ":", last+1, "..", first))
		require.Error(t, err)
	})
}
