package checks_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"pgregory.net/rapid"

	. "assay/internal/pbs/evidence" //nolint:revive // The cases are made of its types.
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

const rigSlots = 8

// rigged is the evidence of a correct sidecar between the relays a and b, of which b bids more.
func rigged(config Config, faults ...Fault) *Bundle {
	rig := &Rig{
		BeaconNode: BuiltInProposer, Faults: faults, Sidecar: &RigSidecar{Name: "mev-boost", HeaderTimeout: 400, PayloadTimeout: 500},
		Relays: []RigRelay{{Name: "a", IDs: []string{"a"}}, {Name: "b", IDs: []string{"b"}}}, Pauses: []Pause{},
	}
	b := &Bundle{
		Version: Version, Rules: DefaultRules(), Ending: Complete, Window: &verdict.Window{Start: 1, End: rigSlots}, Config: &config, Rig: rig,
		Inventory: &Inventory{Services: []Service{{Name: "mev-boost", Role: RoleSidecar, Running: true}}},
		Chain:     &Chain{SlotsPerEpoch: 32, Head: rigSlots}, Relays: []Relay{{Name: "a", Registered: 2}, {Name: "b", Registered: 2}},
	}
	for slot := uint64(1); slot <= rigSlots; slot++ {
		block := Slot{Number: slot, State: Proposed, BlockHash: pbstest.PayloadHash(slot, -1)}
		if winner := auction(b, slot); winner >= 0 {
			block = submitTo(b, slot, winner)
		}
		b.Chain.Slots = append(b.Chain.Slots, block)
	}
	return b
}

func auction(b *Bundle, slot uint64) (winner int) {
	rig, proposer := b.Rig, []Pubkey{alice, bob}[slot%2]
	served, winner := HeaderCall{Call: Call{Slot: slot, At: 10, Took: 5, Status: http.StatusNoContent}, Proposer: proposer}, -1
	for i := range rig.Relays {
		relay, bid := &rig.Relays[i], delivery(slot, i)
		call := HeaderCall{Call: Call{Slot: slot, At: 11, Took: 1}, Proposer: proposer}
		switch {
		case rig.Has(relay.Name, slot, Die), len(b.Config.Muxes) > 0 && b.Config.Muxes[i].Validators[0] != proposer:
			continue
		case rig.Has(relay.Name, slot, HTTP5xx):
			call.Status = http.StatusInternalServerError
		case rig.Has(relay.Name, slot, Slow):
			call.Took, served.Took = 400, 402
		case rig.Has(relay.Name, slot, NoBids):
			call.Status = http.StatusNoContent
		default:
			call.Status, call.BlockHash, call.Root, call.Value = http.StatusOK, bid.BlockHash, bid.BlockHash, bid.Value
			if !bid.Value.Lt(&b.Config.MinBid) && (b.Config.SkipSigverify || !rig.Has(relay.Name, slot, BadSignature)) {
				winner, served.Status, served.BlockHash, served.Root, served.Value = i, call.Status, call.BlockHash, call.Root, call.Value
			}
		}
		relay.Headers = append(relay.Headers, call)
	}
	rig.Sidecar.Headers = append(rig.Sidecar.Headers, served)
	return winner
}

func submitTo(b *Bundle, slot uint64, winner int) Slot {
	relay, block := &b.Rig.Relays[winner], Slot{Number: slot, State: Missed}
	call := BlockCall{Call: Call{Slot: slot, At: 20, Took: 5, BlockHash: pbstest.PayloadHash(slot, winner)}, Version: 1}
	answer := call
	switch {
	case b.Rig.Has(relay.Name, slot, NoV2):
		call.Status, answer.Status = http.StatusNotFound, http.StatusBadGateway
	case b.Rig.Has(relay.Name, slot, Withhold):
		call.Took, answer.Took, answer.Status = 500, 600, http.StatusBadGateway
	default:
		call.Status, call.Root, answer.Status, answer.Root = http.StatusOK, common.Hash{1}, http.StatusOK, common.Hash{1}
		block.State, block.BlockHash = Proposed, call.BlockHash
		b.Relays[winner].Deliveries = append(b.Relays[winner].Deliveries, delivery(slot, winner))
	}
	relay.Blocks, b.Rig.Sidecar.Blocks = append(relay.Blocks, call), append(b.Rig.Sidecar.Blocks, answer)
	return block
}

func throughout(name FaultName, relay string) Fault {
	return Fault{Name: name, Relay: relay, Slots: verdict.Window{Start: 1, End: rigSlots}}
}

func inRig(config Config, faults ...Fault) fault {
	return func(b *Bundle) { *b = *rigged(config, faults...) }
}

// serves changes the first so many answers to a relay's bid, or with -1 to none.
func serves(slots, relay int, took Millis) fault {
	return func(b *Bundle) {
		for i := range slots {
			call := &b.Rig.Sidecar.Headers[i]
			call.Took, call.Status, call.BlockHash, call.Root = took, http.StatusNoContent, common.Hash{}, common.Hash{}
			if relay >= 0 {
				bid := delivery(call.Slot, relay)
				call.Status, call.BlockHash, call.Root, call.Value = http.StatusOK, bid.BlockHash, bid.BlockHash, bid.Value
			}
		}
	}
}

func answersBlock(status int) fault {
	return func(b *Bundle) { b.Rig.Sidecar.Blocks[0].Status = status }
}

func lateProposer(slots int) fault {
	return func(b *Bundle) {
		for i := range slots {
			b.Rig.Sidecar.Headers[i].At = 201
		}
	}
}

// asksAfter has the sidecar delay each request before it asks its relays.
func asksAfter(delay Millis) fault {
	return func(b *Bundle) {
		for i := range rigSlots {
			b.Rig.Sidecar.Headers[i].Took += delay
			b.Rig.Relays[0].Headers[i].At += delay
			b.Rig.Relays[1].Headers[i].At += delay
		}
	}
}

func pausedFor(took Millis) fault {
	return func(b *Bundle) {
		for _, call := range b.Rig.Sidecar.Headers {
			b.Rig.Pauses = append(b.Rig.Pauses, Pause{Slot: call.Slot, At: call.At, Took: took})
		}
	}
}

func skipsValidation(fetch Marker) fault {
	return all(inRig(Config{ExtraValidation: true}), func(b *Bundle) {
		b.Log = &Log{Markers: map[Marker]int{fetch: 8, MarkHeader: 16, MarkValidationSkipped: 16}}
	})
}

func lacksRegistration(relay int, validator Pubkey) fault {
	return func(b *Bundle) { b.Relays[relay].Registered, b.Relays[relay].Unregistered = 1, []Pubkey{validator} }
}

// injected is a rig with metrics, in which a fault of relay a gave so many answers.
func injected(name FaultName, endpoint string, count uint64) fault {
	return all(inRig(Config{}, throughout(name, "a")), func(b *Bundle) {
		b.Metrics, b.Rig.Relays[0].Injected = new(Metrics), []InjectedAnswers{{Fault: name, Endpoint: endpoint, Count: count}}
	})
}

var (
	plainRig = inRig(Config{})
	muxes    = Config{Muxes: []Mux{{ID: "one", Validators: []Pubkey{alice}, Relays: []string{"a"}}, {ID: "two", Validators: []Pubkey{bob}, Relays: []string{"b"}}}}
	// misroutes has relay a asked for the first slot too, which is bob's.
	misroutes = func(b *Bundle) {
		b.Rig.Relays[0].Headers = slices.Insert(b.Rig.Relays[0].Headers, 0, rigged(Config{}).Rig.Relays[0].Headers[0])
	}
)

func missesAnEpoch(b *Bundle) {
	b.Chain.SlotsPerEpoch = rigSlots
	for i := range b.Chain.Slots {
		b.Chain.Slots[i].State, b.Chain.Slots[i].BlockHash = Missed, common.Hash{}
	}
}

func undelivered(b *Bundle) { b.Relays[1].Deliveries = nil }

func direct(b *Bundle) { b.Rig.Sidecar, b.Config = nil, nil }

func faultID(name FaultName) string { return "fault." + strings.ReplaceAll(string(name), "-", "_") }

func faultCases(name FaultName) []testCase {
	faulty := inRig(Config{}, throughout(name, "b"))
	wrong := testCase{"a changed payload", all(faulty, func(b *Bundle) { b.Rig.Sidecar.Blocks[0].Root[1]++ }), "FAIL", "returned a payload that differs"}
	switch name {
	case NoBids, HTTP5xx, Die:
		wrong = testCase{"no bid from the other relay", all(faulty, serves(1, -1, 5)), "FAIL", "getHeader returned no bid, although a had offered 0.00000000000000001 ETH"}
	case Slow:
		wrong = testCase{"waiting in vain", all(faulty, serves(5, -1, 402)), "FAIL", "wrong in 5 of 8"}
	case BadSignature:
		wrong = testCase{"taking the bid", all(faulty, serves(1, 1, 5)), "FAIL", "is not signed with the key"}
	case Withhold, NoV2:
		wrong = testCase{"a false success", all(faulty, answersBlock(http.StatusAccepted)), "FAIL", "answered 202, although b had not accepted"}
	}
	return []testCase{{"a correct sidecar", faulty, "PASS", "in 8 slots"}, {"no sidecar", all(faulty, direct), "SKIP", "no sidecar"}, wrong}
}

func paid(change func(*Payment)) fault { return func(b *Bundle) { change(&b.Payments.Blocks[0]) } }

var rigCases = map[string][]testCase{
	"sidecar.auctions": {
		{"correct", plainRig, "PASS", "in 8 slots"},
		{"no sidecar", all(plainRig, direct), "SKIP", "no sidecar"},
		{"the lower bid", all(plainRig, serves(1, 0, 5)), "FAIL", "getHeader returned a bid of 0.00000000000000001 ETH from a, although b had offered 0.00000000000000002 ETH"},
		{"the lower bid at its deadline, in 2 of 8 slots", all(plainRig, serves(2, 0, 400)), "WARN", "ran out of time"},
		{"the lower bid at its deadline, in 3", all(plainRig, serves(3, 0, 400)), "FAIL", "3 of 8"},
		{"the lower bid, asked late", all(plainRig, serves(1, 0, 5), lateProposer(1)), "PASS", "1 other slot could not be checked"},
		{"the lower bid, asked late in a long slot", all(plainRig, serves(1, 0, 5), lateProposer(1), func(b *Bundle) { b.Rig.Sidecar.LateInSlot = 2100 }), "FAIL", ""},
		{"the lower bid, asked late in a short slot", all(plainRig, serves(1, 0, 5), lateProposer(1), func(b *Bundle) { b.Rig.Sidecar.LateInSlot = 700 }), "PASS", "1 other slot could not be checked"},
		{"the lower bid, where the higher came late", all(plainRig, serves(1, 0, 5), func(b *Bundle) { b.Rig.Relays[1].Headers[0].Took = 201 }), "PASS", "1 other slot could not be checked"},
		{"always asked late", all(plainRig, lateProposer(rigSlots)), "SKIP", "too busy"},
		{"out of time in one slot, and asked late in the rest", all(plainRig, serves(rigSlots, -1, 400), lateProposer(7)), "SKIP", "too busy"},
		{"out of time in more slots than it was asked late", all(plainRig, serves(rigSlots, -1, 400), lateProposer(3)), "FAIL", "5 of 5"},
		{"a bid of its own", all(plainRig, func(b *Bundle) { b.Rig.Sidecar.Headers[0].Root[0]++ }), "FAIL", "differs from every relay's bid"},
		{"an error for a bid", all(plainRig, serves(1, -1, 5), func(b *Bundle) { b.Rig.Sidecar.Headers[0].Status = 502 }), "FAIL", "should have returned a bid or 204"},
		{"a relay not asked", all(plainRig, func(b *Bundle) { b.Rig.Relays[0].Headers = nil }), "FAIL", "did not send getHeader to a"},
		{"a block not passed on", all(plainRig, answersBlock(502), func(b *Bundle) { b.Rig.Relays[1].Blocks = nil }), "FAIL", "did not pass the signed block on to b"},
		{"a block spoilt", all(plainRig, answersBlock(502), func(b *Bundle) { b.Rig.Relays[1].Blocks[0].Status = 400 }), "FAIL", "b rejected: the relay answered 400"},
		{"a payload lost", all(plainRig, answersBlock(502)), "FAIL", "although b had accepted"},
		{"a bid from outside the mux", all(inRig(muxes), misroutes, serves(1, 0, 5)), "FAIL", "not in the proposer's mux"},
		{"a second request, on another parent", all(plainRig, func(b *Bundle) {
			for _, traffic := range []*Traffic{&b.Rig.Sidecar.Traffic, &b.Rig.Relays[0].Traffic, &b.Rig.Relays[1].Traffic} {
				again := traffic.Headers[0]
				again.Parent[0], again.Root[0] = 1, ^again.Root[0]
				traffic.Headers = slices.Insert(traffic.Headers, 1, again)
			}
		}), "PASS", "in 8 slots"},
		{"a sidecar that adds 300 ms", all(plainRig, asksAfter(300)), "PASS", "added a median of 304 ms"},
		{"the same, in a bundle with no pauses", all(plainRig, asksAfter(300), func(b *Bundle) { b.Rig.Pauses = nil }), "PASS", "in 8 slots"},
		{"it adds 300 ms, and serves the lower bid", all(plainRig, asksAfter(300), serves(rigSlots, 0, 305)), "FAIL", "wrong in 8 of 8"},
		{"it asks too late for any bid", all(plainRig, asksAfter(399), serves(rigSlots, -1, 400)), "FAIL", "wrong in 8 of 8"},
		{"assay stood still for that time", all(plainRig, asksAfter(399), serves(rigSlots, -1, 400), pausedFor(390)), "SKIP", "too busy"},
	},
	"sidecar.registrations": {
		{"all arrive", plainRig, "PASS", "4 registrations"},
		{"no sidecar", all(plainRig, direct), absent, ""},
		{"one is dropped", all(plainRig, lacksRegistration(0, bob)), anomaly, "did not pass on 1 of 4 registrations: a lacks 1"},
		{"a relay outside the validator's mux", all(inRig(muxes), lacksRegistration(0, bob)), "PASS", "3 registrations"},
		{"the relay of its mux", all(inRig(muxes), lacksRegistration(1, bob)), anomaly, "b lacks 1"},
		{"no relay answers", all(plainRig, func(b *Bundle) { b.Relays = []Relay{{Name: "a", RegistrationsError: "refused"}} }), "SKIP", ""},
	},
	"fault.http_5xx": {
		{"two slots, with two requests each", all(inRig(Config{}, Fault{Name: HTTP5xx, Relay: "b", Slots: verdict.Window{Start: 1, End: 2}}), serves(2, -1, 5), func(b *Bundle) {
			asked := b.Rig.Sidecar.Headers
			b.Rig.Sidecar.Headers = slices.Concat(asked[:1], asked[:2], asked[1:])
		}), "FAIL", "wrong in 2 of 2 slots"},
	},
	"fault.bad_signature": {
		{"on the relay that loses anyway", inRig(Config{}, throughout(BadSignature, "a")), inconclusive, "had no effect"},
		{"dropped in spite of skip_sigverify", all(inRig(Config{SkipSigverify: true}, throughout(BadSignature, "b")), serves(1, 0, 5)), "FAIL", "b had offered"},
	},
	"fault.underpay": {
		{"on the relay that loses, with no sidecar", all(inRig(Config{}, throughout(Underpay, "a")), direct), inconclusive, ""},
		{"on a relay that makes no bid", all(inRig(Config{}, throughout(Underpay, "b"), throughout(NoBids, "b")), direct), inconclusive, ""},
		{"its bids came too late for our proposer", all(inRig(Config{}, throughout(Underpay, "b")), direct, func(b *Bundle) { b.Rig.Relays[1].Blocks = nil }), "SKIP", "too busy"},
		{"our proposer's requests never reached it", all(inRig(Config{}, throughout(Underpay, "b")), direct, func(b *Bundle) { b.Rig.Relays[1].Traffic = Traffic{} }), "SKIP", "too busy"},
	},
	"fault.withhold": {{"no answer", all(inRig(Config{}, throughout(Withhold, "b")), func(b *Bundle) {
		for i := range b.Rig.Sidecar.Blocks {
			b.Rig.Sidecar.Blocks[i].Status = 0
		}
	}), "FAIL", "gave no answer"}},
	"payload_hash_match": {{"our own proposer gave up on every block", all(plainRig, direct, missesAnEpoch), "SKIP", "too busy"}},
	"chain_finality":     {{"the built-in proposer", plainRig, "SKIP", "does not finalize blocks"}},
	"cb_running":         {{"a rig with no sidecar", all(plainRig, direct), "SKIP", "no sidecar is under test"}},
	"config.keys":        {{"another sidecar", plainRig, "SKIP", "this sidecar is mev-boost"}},
	"relay.payloads_delivered_multi": {
		{"a rig that was always late", all(plainRig, lateProposer(rigSlots), undelivered), "SKIP", "too busy"},
		{"a sidecar out of time, in a rig that was late", all(plainRig, serves(rigSlots, -1, 400), lateProposer(7), undelivered), "SKIP", "too busy"},
		{"a rig of our own parts", all(plainRig, direct, undelivered), "SKIP", "too busy"},
		{"the same, with a fault that costs no payload", all(inRig(Config{}, throughout(Underpay, "b")), direct, undelivered), "SKIP", "too busy"},
		{"a sidecar in a rig on time", all(plainRig, undelivered), "FAIL", "0 payloads"},
		{"faults leave none", inRig(Config{}, throughout(Slow, "a"), throughout(NoBids, "b")), "SKIP", "as expected"},
		{"faults leave none, with no sidecar", all(inRig(Config{}, throughout(Slow, "a"), throughout(NoBids, "b")), direct), "FAIL", ""},
		{"the min-bid leaves none, by the relays' word", inRig(Config{MinBid: wei(21)}), "SKIP", "under min_bid_eth"},
	},
	"relay.best_bid": {{"by the relays' word", plainRig, "PASS", "in all 8 slots in which several relays bid"}},
	"mux.routing": {
		{"by the relays' word", inRig(muxes), "PASS", "8 getHeader requests of 2 validators"},
		{"misrouted, by the relays' word", all(inRig(muxes), misroutes), "FAIL", "went to mux one"},
	},
	"feature.min_bid": {
		{"by the relays' word", inRig(Config{MinBid: wei(11)}), "PASS", "8 bids under the min-bid"},
		{"ignored, by the relays' word", all(inRig(Config{MinBid: wei(21)}), serves(1, 1, 5)), "FAIL", "1 of 1 winning bid"},
		{"a bid at the min-bid", inRig(Config{MinBid: wei(10)}), inconclusive, ""},
	},
	"feature.skip_sigverify": {
		{"a badly signed bid wins", inRig(Config{SkipSigverify: true}, throughout(BadSignature, "b")), "PASS", "won 8"},
		{"a badly signed bid is dropped", all(inRig(Config{SkipSigverify: true}, Fault{Name: BadSignature, Relay: "b", Slots: verdict.Window{Start: 1, End: 2}}), serves(2, 0, 5)), inconclusive, "in the 2 slots in which that bid had a wrong signature"},
	},
	"feature.extra_validation": {
		{"a parent that came too late", skipsValidation(MarkFetchedParent), "SKIP", "too busy"},
		{"a parent that never came", skipsValidation(MarkFetchingParent), inconclusive, "check rpc_url"},
	},
	"feature.timing_games": {
		{"asked once", inRig(Config{TimingGames: true}), inconclusive, "never sent a relay more than one"},
		{"no slot without a fault", inRig(Config{TimingGames: true}, throughout(Die, "a"), throughout(Die, "b")), "SKIP", "could not be tested"},
		{"a rig that was always late", all(inRig(Config{TimingGames: true}), lateProposer(rigSlots)), "SKIP", "too busy"},
		{"polled", all(inRig(Config{TimingGames: true}), misroutes), "PASS", "in 1 slot"},
	},
	"cb_get_header_matrix": {
		{"injected 5xx", all(injected(HTTP5xx, HeaderEndpoint, 8), relaysAnswer(HeaderEndpoint, "8×200 8×500")), "WARN", "expected effect of the fault http-5xx"},
		{"more 5xx than were injected", all(injected(HTTP5xx, HeaderEndpoint, 1), relaysAnswer(HeaderEndpoint, "8×200 8×500")), escalated, "5xx to 7 of 15 getHeader"},
		{"5xx injected at another endpoint", all(injected(HTTP5xx, StatusEndpoint, 8), relaysAnswer(HeaderEndpoint, "8×200 8×500")), escalated, "8 of 16"},
		{"refusals beside one 5xx", all(injected(HTTP5xx, HeaderEndpoint, 1), relaysAnswer(HeaderEndpoint, "7×400 1×500")), escalated, "rejected getHeader requests with 4xx"},
		{"injected 204s, strict", all(injected(NoBids, HeaderEndpoint, 8), relaysAnswer(HeaderEndpoint, "8×204"), strict), "WARN", "expected effect of the fault no-bids"},
		{"a bundle with no counts of injected answers", all(injected(HTTP5xx, HeaderEndpoint, 0), relaysAnswer(HeaderEndpoint, "8×200 8×500"), func(b *Bundle) {
			b.Rig.Relays[0].Injected = nil
		}), "WARN", "expected effect of the fault http-5xx"},
	},
	"cb_relay_v2_unsupported": {
		{"injected", all(injected(NoV2, SubmitEndpoint, 2), counter(V2Unsupported, "2×a")), "WARN", "expected effect of the fault no-v2"},
		{"more than were injected", all(injected(NoV2, SubmitEndpoint, 2), counter(V2Unsupported, "3×a")), escalated, "1 submitBlindedBlock v2 request"},
		{"404s, and no counter", all(counter(V2Unsupported, ""), relaysAnswer(submit, "30×404 30×200"), beaconGets(submit, "30×202")), anomaly, "a answered 404 to 30"},
		{"404s to a beacon node on v1", all(counter(V2Unsupported, ""), relaysAnswer(submit, "30×404"), beaconGets(submit, "30×200")), "PASS", ""},
		{"404s that the counter leaves out", all(counter(V2Unsupported, "0×a"), relaysAnswer(submit, "30×404")), "PASS", ""},
		{"injected 404s, and no counter", all(injected(NoV2, SubmitEndpoint, 2), relaysAnswer(submit, "2×404 8×202")), "WARN", "expected effect of the fault no-v2"},
	},
	"cb_submit_blinded_block_matrix": {{"a 502 in a rig", all(plainRig, func(b *Bundle) {
		b.Metrics = &Metrics{Samples: []Sample{{Series: Series{Metric: BeaconStatus, Endpoint: submit, Code: "502"}, Count: 1}}}
	}), "WARN", "is at fault"}},
	"cb_status_matrix": {{"metrics that a rig turned on are dead", all(plainRig, func(b *Bundle) { b.Metrics = &Metrics{Error: "refused"} }), inconclusive, "refused"}},
	"proposer_paid": {
		{"a wei short", paid(func(p *Payment) { p.Transfer, p.Gain = wei(19), new(wei(19)) }), "FAIL", "b bid 0.00000000000000002 ETH and paid 0.000000000000000019 ETH, 0.000000000000000001 ETH short"},
		{"by the balance", paid(func(p *Payment) { p.Transfer, p.Gain = wei(0), new(wei(20)) }), "PASS", "all 101 blocks"},
		{"to a contract that passes it on", paid(func(p *Payment) { p.Gain = new(wei(0)) }), "PASS", ""},
		{"no transfer, and no state", paid(func(p *Payment) { p.Transfer = wei(0) }), inconclusive, "no longer has the state"},
		{"a block that geth lacks", paid(func(p *Payment) { p.Error = "no such block" }), inconclusive, "no such block"},
		{"no endpoint", func(b *Bundle) { b.Payments = nil }, "SKIP", "--execution"},
		{"a dead URL", func(b *Bundle) { b.Payments, b.Inventory = &Payments{Error: "refused"}, nil }, inconclusive, "refused"},
		{"an enclave's closed port", func(b *Bundle) { b.Payments = &Payments{Error: "refused"} }, "SKIP", "refused"},
	},
}

func init() {
	for _, id := range slices.Sorted(maps.Keys(rigCases)) {
		cases[id] = append(cases[id], rigCases[id]...)
	}
	for _, name := range FaultNames {
		cases[faultID(name)] = append(cases[faultID(name)], faultCases(name)...)
	}
}

func TestNoMixOfFaultsIsChargedToACorrectSidecar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := rapid.SampledFrom([]Config{{}, muxes, {SkipSigverify: true}, {MinBid: wei(15)}}).Draw(t, "config")
		faults := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Fault {
			start := rapid.Uint64Range(1, rigSlots).Draw(t, "start")
			return Fault{
				Name: rapid.SampledFrom(FaultNames).Draw(t, "name"), Relay: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "relay"),
				Slots: verdict.Window{Start: start, End: rapid.Uint64Range(start, rigSlots).Draw(t, "end")},
			}
		}), 0, 5).Draw(t, "faults")
		for _, check := range judge(t, rigged(config, faults...)).Checks {
			if check.Tier == verdict.TierMust && check.Result == verdict.Fail {
				t.Fatalf("%s: %s", check.ID, check.Detail)
			}
		}
	})
}

func TestABusyMachineGivesNoVerdict(t *testing.T) {
	b := rigged(Config{})
	lateProposer(rigSlots)(b)
	if code := judge(t, b).ExitCode(); code != verdict.ExitNoVerdict {
		t.Errorf("got exit code %d", code)
	}
}

func TestOnlyTheDefaultGateFailsOnWhatCBVerifyPasses(t *testing.T) {
	for name, broken := range map[string]fault{
		"404s that v0.10 does not count": all(counter(V2Unsupported, ""), relaysAnswer(submit, "30×404"), beaconGets(submit, "30×202")),
		"a dropped registration":         all(plainRig, lacksRegistration(0, bob)),
	} {
		for gate, want := range map[verdict.Gate]int{verdict.GateDefault: verdict.ExitFail, verdict.GateTier1: verdict.ExitPass} {
			b := healthy()
			broken(b)
			b.Rules.Gate = gate
			if code := judge(t, b).ExitCode(); code != want {
				t.Errorf("%s, with the gate %s: got exit code %d", name, gate, code)
			}
		}
	}
}
