package checks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	. "assay/internal/pbs/evidence" //nolint:revive // The cases are made of its types.
	"assay/internal/pbs/pbstest"
	"assay/internal/pbs/verify/checks"
	"assay/internal/verdict"
)

const submit = "submit_blinded_block"

func otherBlock(b *Bundle)    { b.Chain.Slots[0].BlockHash = pbstest.PayloadHash(first, -1) }
func orphaned(b *Bundle)      { b.Chain.Slots[0].Orphans = []common.Hash{pbstest.PayloadHash(first, 1)} }
func rivalDelivers(b *Bundle) { b.Relays[0].Deliveries = []Delivery{delivery(first, 0)} }

func eachAuction(change func(*Auction)) fault {
	return func(b *Bundle) {
		for i := range b.Log.Auctions {
			change(&b.Log.Auctions[i])
		}
	}
}

func finalized(epoch uint64) fault { return func(b *Bundle) { b.Chain.FinalizedEpoch = epoch } }

var (
	tied         = eachAuction(func(a *Auction) { a.Bids[0].Value = a.Bids[1].Value })
	streamIdle   = all(logged(MarkStreamHeader, 0), relaysAnswer("get_header_stream", ""))
	minBidBlocks = all(delivered(0), logged(MarkUnderMinBid, 221), logged(MarkWinner, 0))
)

// sharedMatrixCases apply to each endpoint, where the beacon side is silent.
func sharedMatrixCases(endpoint string, failed string) []testCase {
	return []testCase{
		{"25% 5xx", relaysAnswer(endpoint, "75×200 25×500"), "WARN", "25 of 100"},
		{"26% 5xx", relaysAnswer(endpoint, "74×200 26×503"), failed, "from a: 74 × HTTP 200, 26 × HTTP 5xx"},
		{"26% 5xx under another threshold", all(relaysAnswer(endpoint, "74×200 26×503"), func(b *Bundle) { b.Rules.Max5xxRate = 0.26 }), "WARN", ""},
		{"one 5xx, strict", all(relaysAnswer(endpoint, "99×200 1×500"), strict), failed, "--strict"},
		{"5xx storm amid time-outs", relaysAnswer(endpoint, "2×200 1×502 97×555"), failed, "1 of 3"},
		{"25% unanswered", relaysAnswer(endpoint, "75×200 20×555 5×556"), "PASS", `"timeout":20,"transport":5`},
		{"26% unanswered, strict", all(relaysAnswer(endpoint, "74×200 20×555 6×556"), strict), "WARN", "26 of 100"},
		{"none answered", all(relaysAnswer(endpoint, "9×555"), strict), "WARN", ""},
		{"no request", relaysAnswer(endpoint, "0×200"), "SKIP", ""},
		{"no metrics", noMetrics, "SKIP", "--cb-metrics"},
	}
}

var cases = map[string][]testCase{
	"setup": {
		{"aborted", func(b *Bundle) { b.Ending, b.Reason = Aborted, "no beacon" }, "FAIL", "no beacon"},
		{"stalled", func(b *Bundle) { b.Ending = Stalled }, "FAIL", ""},
		{"cut short", cutShort, absent, ""},
	},
	"sources": {
		{"a slot unread", slotsAre(Unread, 0, 1), "WARN", "1 of 101 slots could not be read"},
		{"a relay unread", func(b *Bundle) { b.Relays[0].DeliveriesError = "HTTP 404" }, "WARN", "a could not be read: HTTP 404"},
		{"a relay that died in a live window", all(relaysUnread, dead(RoleRelay, "a", "b")), absent, ""},
		{"a relay that died while a past window was read", all(relaysUnread, dead(RoleRelay, "a", "b"), func(b *Bundle) { b.Past = true }), "WARN", ""},
		{"a relay dead from the start", all(dead(RoleRelay, "a"), func(b *Bundle) { b.Relays[0].SampledSlots = 0 }), "WARN", "a was dead before"},
		{"a named relay that loses every auction", noEnclave, absent, ""},
		{"a named relay with nothing", all(noEnclave, func(b *Bundle) { b.Relays[0].BuilderBlocks = 0 }), "WARN", "a lists no delivered payload"},
		{"a named log with no request", all(noEnclave, func(b *Bundle) { b.Log.Markers = map[Marker]int{MarkSecretHeader: 1} }), "WARN", "--cb-log shows no request"},
		{"named metrics that end early", all(noEnclave, func(b *Bundle) { b.Metrics.Stale = true }), "WARN", "after the last checked slot"},
		{"an enclave with no metrics", func(b *Bundle) { b.Metrics = &Metrics{Error: "curl failed"} }, absent, ""},
		{"a control whose log is unread", all(foreignLog, func(b *Bundle) { b.Expects = &Expectation{Verdict: verdict.Fail} }), "WARN", "log could not be read"},
		{"blocks with no payload", slotsAre(Proposed, 0, 101), "WARN", "execution payload"},
	},
	"thresholds": {
		{"the default, given", all(delivered(29), func(b *Bundle) { b.Rules.Given.MEV = true }), anomaly, "--mev-threshold is not met: 29 of 101"},
		{"the default, not given", delivered(29), absent, ""},
		{"in a bundle that does not say so", all(delivered(40), func(b *Bundle) { b.Rules.MinMEVRate = 0.9 }), anomaly, ""},
		{"the head's payload is not listed yet", all(delivered(100), func(b *Bundle) { b.Rules.MinMEVRate = 1 }), "PASS", "100 of 100"},
		{"an older payload is not listed", all(delivered(100), func(b *Bundle) { b.Rules.MinMEVRate, b.Chain.Head = 1, last+1 }), anomaly, ""},
		{"met", func(b *Bundle) { b.Rules.MinMEVRate = 1 }, "PASS", ""},
		{"a relay unread", all(delivered(1), relaysUnread, func(b *Bundle) { b.Rules.Given.MEV = true }), "WARN", "could not be checked"},
		{"a control", all(delivered(0), func(b *Bundle) { b.Rules.Given.MEV, b.Expects = true, &Expectation{Verdict: verdict.Fail} }), absent, ""},
		{"missed", all(slotsAre(Missed, 0, 5), func(b *Bundle) { b.Rules.MaxMissedRate = 0.05 }), anomaly, "--missed-threshold"},
		{"5xx of a stream", all(relaysAnswer("get_header_stream", "8×200 2×500"), func(b *Bundle) { b.Rules.Max5xxRate = 0.1 }), anomaly, "2 of 10"},
		{"5xx of the relay that lost", all(relaysAnswer(submit, "5×202 5×500"), func(b *Bundle) { b.Rules.Max5xxRate = 0.1 }), "PASS", ""},
		{"latency after a late start", func(b *Bundle) { b.Rules.Given.Latency, b.Metrics.Late = true, true }, "PASS", ""},
	},
	"finality_lag": {
		{"5 epochs", finalized(4), "PASS", `{"present_epoch":9,"finalized_epoch":4}`},
		{"6 epochs", finalized(3), anomaly, "6 epochs behind"},
		{"a young chain", all(notFinal, func(b *Bundle) { b.Chain.Head = 191 }), "SKIP", ""},
		{"turned off", all(notFinal, func(b *Bundle) { b.Rules.SkipFinality = true }), "SKIP", ""},
	},
	"execution_status": {
		{"optimistic", func(b *Bundle) { b.Chain.Optimistic = new(true) }, anomaly, "optimistic"},
		{"offline", func(b *Bundle) { b.Chain.ExecutionOffline = new(true) }, anomaly, "offline"},
		{"not said", func(b *Bundle) { b.Chain.Optimistic, b.Chain.ExecutionOffline = nil, nil }, "SKIP", ""},
	},
	"relay.payloads_on_chain": {
		{"25% lost", all(delivered(100), slotsAre(Missed, 0, 25)), "PASS", `{"on_chain":75,"no_block":25,"replaced":0}`},
		{"26% lost", all(delivered(100), slotsAre(Missed, 0, 26), otherBlock, orphaned), anomaly, ""},
		{"2 of 4 lost", all(delivered(4), slotsAre(Missed, 0, 2)), "WARN", ""},
		{"2 of 3 lost", all(delivered(3), slotsAre(Missed, 0, 2)), anomaly, ""},
		{"unread slots are not lost", slotsAre(Unread, 0, 100), "PASS", ""},
		{"no delivery", delivered(0), "SKIP", ""},
	},
	"config.keys": {
		{"unknown", func(b *Bundle) { b.Config.UnknownKeys = []UnknownKey{{Key: "pbs.colour", Line: 3}} }, "WARN", "pbs.colour on line 3"},
		{"misspelt", func(b *Bundle) { b.Config.UnknownKeys = []UnknownKey{{Key: "muxx", Meant: "mux"}} }, inconclusive, "did you mean mux?"},
		{"no config", func(b *Bundle) { b.Config = nil }, "SKIP", "--config"},
	},
	"cb_log_readable": {
		{"foreign", foreignLog, inconclusive, "not recognised"},
		{"no log", noLog, "SKIP", "--cb-log"},
	},
	"chain_finality": {
		{"final before it is due", all(windowEnds(128), finalized(2)), "PASS", `{"finalized_epoch":2}`},
		{"not final at slot 159", all(notFinal, windowEnds(159)), "SKIP", ""},
		{"not final at slot 160", all(notFinal, windowEnds(160)), "FAIL", `{"finalized_epoch":1}`},
		{"not final at slot 40 of short epochs", all(notFinal, windowEnds(40), func(b *Bundle) { b.Chain.SlotsPerEpoch = 8 }), "FAIL", ""},
		{"query failed", func(b *Bundle) { b.Chain.FinalityError = "HTTP 500" }, "FAIL", "HTTP 500"},
		{"turned off", all(notFinal, func(b *Bundle) { b.Rules.SkipFinality = true }), "SKIP", ""},
		{"cut short", all(notFinal, cutShort), "SKIP", ""},
		{"no beacon", noBeacon, "SKIP", "--beacon"},
	},
	"sync_status": {
		{"syncing", func(b *Bundle) { b.Chain.Syncing = true }, "FAIL", ""},
		{"query failed", func(b *Bundle) { b.Chain.SyncError = "HTTP 500" }, "FAIL", "HTTP 500"},
		{"no beacon", noBeacon, "SKIP", "--beacon"},
	},
	"cb_running": {
		{"stopped", func(b *Bundle) { b.Inventory.Services[0].Running = false }, "FAIL", ""},
		{"none", func(b *Bundle) { b.Inventory.Services[0].Role = RoleOther }, "FAIL", ""},
		{"hangs", dead(RoleSidecar, "commit-boost-1"), "FAIL", "it panicked"},
		{"one of two is dead", dead(RoleSidecar, "commit-boost-2"), "PASS", "commit-boost-2 is dead"},
		{"inspect failed", func(b *Bundle) { b.Inventory.Error = "no engine" }, "FAIL", "no engine"},
		{"no enclave", noEnclave, "SKIP", "--enclave"},
		{"no enclave, and its metrics died", all(noEnclave, dead(RoleSidecar, "http://cb")), "FAIL", ""},
	},
	"chain_liveness": {
		{"half", slotsAre(Missed, 0, 50), absent, ""},
		{"over half", slotsAre(Missed, 0, 51), anomaly, `{"missed":51,"readable":100}`},
		{"over half of the readable", all(slotsAre(Missed, 0, 41), slotsAre(Unread, 41, 20)), anomaly, "41 of the 80"},
		{"allowed by the user", all(slotsAre(Missed, 0, 60), func(b *Bundle) { b.Rules.MaxMissedRate = 0.7 }), absent, ""},
		{"less than an epoch", all(slotsAre(Missed, 0, 100), func(b *Bundle) { b.Window.Start = last - 31 }), absent, ""},
		{"a rig", all(plainRig, missesAnEpoch), anomaly, "8 of the 8"},
		{"a rig's fault", all(inRig(Config{}, throughout(Withhold, "b")), missesAnEpoch), absent, ""},
		{"a rig's late proposer", all(plainRig, missesAnEpoch, lateProposer(4)), absent, ""},
		{"a rig that stood still", all(plainRig, missesAnEpoch, pausedFor(390)), absent, ""},
	},
	"missed_slots": {
		{"9%", slotsAre(Missed, 0, 9), "PASS", `"missed":9,"unread":0,"total":100,"rate":0.09,"threshold":0.1,"start_slot":200,"end_slot":300`},
		{"10%", slotsAre(Missed, 0, 10), "WARN", ""},
		{"the last slot is outside", slotsAre(Missed, 91, 10), "PASS", "9 of 100 slots were missed; slot 300, the last of the range, is not counted"},
		{"unread slots that cannot tip it", all(slotsAre(Missed, 0, 5), slotsAre(Unread, 5, 4)), "PASS", `"missed":5,"unread":4`},
		{"unread slots that can", all(slotsAre(Missed, 0, 5), slotsAre(Unread, 5, 5)), inconclusive, ""},
		{"none missed, and none allowed", func(b *Bundle) { b.Rules.MaxMissedRate = 0 }, "PASS", ""},
		{"one slot", func(b *Bundle) { b.Window.Start = last }, "SKIP", ""},
		{"inverted", func(b *Bundle) { b.Window.Start = last + 1 }, "FAIL", ""},
		{"no beacon", noBeacon, "SKIP", "--beacon"},
	},
	"relay.payloads_delivered_multi": {
		{"one", delivered(1), "PASS", `{"count":1,"payloads":[{"slot":200,"block_hash":"0x`},
		{"one slot at two relays", all(delivered(1), rivalDelivers), "PASS", `"count":1`},
		{"none", delivered(0), "FAIL", `{"count":0}`},
		{"none, and the min-bid rejected nothing", all(minBidBlocks, logged(MarkUnderMinBid, 0)), "FAIL", ""},
		{"none, and a bid cleared the min-bid", all(minBidBlocks, logged(MarkWinner, 1)), "FAIL", ""},
		{"the min-bid explains no death", all(minBidBlocks, dead(RoleRelay, "a", "b")), "FAIL", ""},
		{"one relay dead", dead(RoleRelay, "b"), "PASS", "b is dead"},
		{"none, and a relay unread", all(delivered(0), func(b *Bundle) { b.Relays[0].DeliveriesError = "HTTP 429" }), inconclusive, "HTTP 429"},
		{"some, and no relay read to the end", relaysUnread, inconclusive, ""},
		{"none, cut short", all(delivered(0), cutShort), "SKIP", ""},
		{"enclave with no relay", noRelays, "FAIL", ""},
		{"no relay given", all(noRelays, noEnclave), "SKIP", "--relay"},
	},
	"relay.builder_blocks_received": {
		{"none", func(b *Bundle) { b.Relays[0].BuilderBlocks = 0 }, "FAIL", `{"count":0}`},
		{"no answer", func(b *Bundle) { b.Relays = []Relay{{Name: "a"}} }, "SKIP", ""},
	},
	"relay.mev_delivery_rate": {
		{"30%", all(slotsAre(Missed, 100, 1), delivered(30)), "PASS", `{"mev_blocks":30,"total_blocks":100,"rate":0.3}`},
		{"29%", all(slotsAre(Missed, 100, 1), delivered(29)), "WARN", ""},
		{"29% under another threshold", all(slotsAre(Missed, 100, 1), delivered(29), func(b *Bundle) { b.Rules.MinMEVRate = 0.29 }), "PASS", ""},
		{"a delivery that is not on the chain", otherBlock, "PASS", `"mev_blocks":100,"total_blocks":101,"rate":0.9901`},
		{"no block", slotsAre(Missed, 0, 101), "FAIL", ""},
		{"no block known", slotsAre(Unread, 0, 101), inconclusive, ""},
		{"no relay answered", all(delivered(0), relaysUnread), "SKIP", ""},
		{"no beacon", noBeacon, "SKIP", "--beacon"},
	},
	"relay.validator_registrations": {
		{"one missing", registered(1, 127), "WARN", `"registered":127,"total":128,"missing":["` + string(alice)},
		{"one present", registered(0, 1), "WARN", ""},
		{"one missing at both relays", all(registered(0, 127), registered(1, 127)), "WARN", "registered with a; the result is also WARN for b"},
		{"none, at a relay that delivers nothing", registered(0, 0), "FAIL", ""},
		{"none, and no delivery", all(registered(0, 0), registered(1, 0), delivered(0)), "FAIL", ""},
		{"sampled", func(b *Bundle) { b.Validators.Active = 999 }, "PASS", "128 of the 999"},
		{"no validator", func(b *Bundle) { b.Validators.Active = 0 }, "SKIP", ""},
		{"no answer", func(b *Bundle) { b.Relays = []Relay{{Name: "a"}} }, "SKIP", ""},
		{"one missing, and then an error", func(b *Bundle) {
			b.Relays = []Relay{{Name: "a", Unregistered: []Pubkey{alice}, RegistrationsError: "HTTP 500"}}
		}, "SKIP", "HTTP 500"},
		{"validators unknown", func(b *Bundle) { b.Validators.Error = "HTTP 500" }, absent, ""},
	},
	"payload_hash_match": {
		{"false report", otherBlock, anomaly, `"matched":100,"mismatched":1`},
		{"reorg", all(otherBlock, orphaned), "WARN", `"reorg":true`},
		{"reorg of some other block", all(otherBlock, func(b *Bundle) { b.Chain.Slots[0].Orphans = []common.Hash{{1}} }), anomaly, ""},
		{"equivocation", rivalDelivers, anomaly, `"cross_relay_conflicts":1,"conflicts":[{"slot":200,"relays":[{"relay":"a"`},
		{"equivocation, honest relay first", all(rivalDelivers, func(b *Bundle) { slices.Reverse(b.Relays) }), anomaly, ""},
		{"equivocation with no beacon", all(rivalDelivers, noBeacon), anomaly, ""},
		{"two relays agree", func(b *Bundle) { b.Relays[0].Deliveries = []Delivery{delivery(first, 1)} }, "PASS", ""},
		{"no block", slotsAre(Missed, 0, 100), "PASS", `"matched":1,"mismatched":0,"missed":100,"orphaned":0`},
		{"no block after a reorg", all(slotsAre(Missed, 0, 1), orphaned), "PASS", `"missed":1,"orphaned":1`},
		{"no block at all", slotsAre(Missed, 0, 101), inconclusive, ""},
		{"beacon error", slotsAre(Unread, 0, 1), inconclusive, `"missed":0,"orphaned":0,"unread":1`},
		{"a live relay unread", func(b *Bundle) { b.Relays[0].DeliveriesError = "HTTP 404" }, inconclusive, "HTTP 404"},
		{"a dead relay unread", all(relaysUnread, dead(RoleRelay, "a", "b")), "PASS", `"matched":101`},
		{"no delivery", delivered(0), "SKIP", ""},
		{"no beacon", noBeacon, "SKIP", "--beacon"},
	},
	"relay.best_bid": {
		{"one wei short", func(b *Bundle) { b.Log.Auctions[0].Bids[0].Value = wei(21) }, "WARN", `"suboptimal":[{"slot":200,"best_offered_bid":"21","delivered":"20"}]`},
		{"all but one tied", all(tied, func(b *Bundle) { b.Log.Auctions[0].Bids[0].Value = wei(19) }), "PASS", `"divergent_slots":1,`},
		{"a better bid in a later request", func(b *Bundle) {
			b.Log.Auctions = append(b.Log.Auctions, Auction{Slot: first, Bids: []Bid{{Relay: "a", Value: wei(99)}, {Relay: "b", Value: wei(98)}}})
		}, "PASS", ""},
		{"no contest", eachAuction(func(a *Auction) { a.Bids = a.Bids[1:] }), "WARN", `"competitive_slots":0,"slots_with_bids":101`},
		{"one verified", delivered(1), "PASS", `"verified_slots":1,"unverified_slots":100`},
		{"none verified", delivered(0), "WARN", "cannot tell which bid won"},
		{"one relay", func(b *Bundle) { b.Relays = b.Relays[1:] }, "SKIP", ""},
		{"foreign log", foreignLog, inconclusive, "not recognised"},
		{"no log", noLog, "SKIP", "--cb-log"},
	},
	"mux.routing": {
		{"wrong mux", routed(Route{Validator: bob, Mux: "one", FirstSlot: 7}), "FAIL",
			`{"slot":7,"proposer_pubkey":"` + string(bob) + `","routed_to_mux":"one","routed_to_relay":"a","expected_mux":"two","expected_relay":"b"}`},
		{"no mux", routed(Route{Validator: bob}), "FAIL", "the default relays"},
		{"wrong relay", routed(Route{Validator: bob, Relay: "a"}), "FAIL", "went to relay a"},
		{"relay ids unknown", all(routed(Route{Validator: bob, Relay: "a"}), func(b *Bundle) { b.Config.Muxes[1].Relays = nil }), "PASS", ""},
		{"a stranger", routed(Route{Validator: pbstest.Validator(9), Mux: "one"}), "PASS", `"routing_decisions_verified":1`},
		{"debug off", func(b *Bundle) { b.Log.Routes = b.Log.Routes[1:] }, inconclusive, "debug"},
		{"no event", func(b *Bundle) { b.Log = &Log{} }, inconclusive, "no getHeader request"},
		{"foreign log", foreignLog, inconclusive, "not recognised"},
		{"keys from loaders", func(b *Bundle) { b.Config.Muxes = []Mux{{ID: "lido"}} }, "WARN", "loader"},
		{"none configured", func(b *Bundle) { b.Config.Muxes = nil }, "SKIP", ""},
		{"no log", noLog, "SKIP", "--cb-log"},
	},
	"feature.timing_games": {
		{"unseen", logged(MarkTimingGames, 0), inconclusive, `"config_key":"enable_timing_games","proof_markers":["TG:"],"proof_lines_seen":0`},
		{"foreign log", foreignLog, inconclusive, "not recognised"},
		{"no log", noLog, "SKIP", "--cb-log"},
		{"off", func(b *Bundle) { b.Config.TimingGames = false }, absent, ""},
	},
	"feature.extra_validation": {
		{"unseen", logged(MarkFetchingParent, 0), inconclusive, ""},
		{"only the later line", all(logged(MarkFetchingParent, 0), logged(MarkFetchedParent, 1)), "PASS", ""},
		{"one bid validated", logged(MarkValidationSkipped, 2), "PASS", "2 of 3"},
		{"no bid validated", logged(MarkValidationSkipped, 3), inconclusive, "rpc_url"},
		{"off", func(b *Bundle) { b.Config.ExtraValidation = false }, absent, ""},
	},
	"feature.min_bid": {
		{"a winner under the min-bid", func(b *Bundle) { b.Log.WinsUnderMinBid = 1 }, "FAIL", `"floor_eth":5e-18,"rejections":1,"auction_winners":1,"winners_below_floor":1`},
		{"nothing rejected", logged(MarkUnderMinBid, 0), inconclusive, ""},
		{"part of the log lost", func(b *Bundle) { b.Log.Error = "exit status 1" }, inconclusive, ""},
		{"no log", noLog, "SKIP", "--cb-log"},
		{"off", func(b *Bundle) { b.Config.MinBid = wei(0) }, absent, ""},
	},
	"feature.skip_sigverify": {
		{"no winner", func(b *Bundle) { b.Log.Wins = nil }, inconclusive, `"verifiable_at_runtime":true,"poisoned_relay":true,"auction_winners":0`},
		{"only an honest relay wins", func(b *Bundle) { b.Log.Wins = map[string]int{"a": 9} }, inconclusive, ""},
		{"not poisoned", func(b *Bundle) { b.Config.PoisonedRelays = nil }, "WARN", `"poisoned_relay":false}`},
		{"off", func(b *Bundle) { b.Config.SkipSigverify = false }, absent, ""},
	},
	"feature.ws_header_stream": {
		{"unseen", streamIdle, inconclusive, ""},
		{"control", all(streamIdle, streamRefused), "SKIP", ""},
		{"off", func(b *Bundle) { b.Config.Stream = false }, absent, ""},
	},
	"feature.ws_stream_served": {
		{"only the log shows it", noMetrics, "PASS", `"streamed_log_markers":1,"streamed_bids_metric":null`},
		{"only the metrics show it", noLog, "PASS", ""},
		{"only before the window", all(logged(MarkStreamHeader, 0), func(b *Bundle) { b.Metrics.Lifetime = true }), "FAIL", ""},
		{"neither can tell", all(streamIdle, foreignLog), inconclusive, "not recognised"},
		{"no request in the log", all(streamIdle, logged(MarkHeader, 0)), inconclusive, ""},
		{"requests that got no header", all(streamIdle, logged(MarkHeader, 0), logged(MarkNoHeader, 1)), "FAIL", ""},
		{"refused, and serves", streamRefused, "FAIL", `"refuse_all"`},
		{"refused, and falls back", all(streamIdle, streamRefused, logged(MarkStreamFallback, 1)), "PASS", ""},
		{"refused, and never tried", all(streamIdle, streamRefused), inconclusive, ""},
		{"no source", all(noLog, noMetrics), "SKIP", "--cb-log"},
	},
	"feature.ws_stream_fallback": {
		{"once", logged(MarkStreamFallback, 1), "PASS", ""},
		{"twice", logged(MarkStreamFallback, 2), "WARN", `"streamed_headers":1,"fallbacks":2`},
		{"twice by the metrics", counter(StreamFallbacks, "2×a"), "WARN", ""},
		{"once, and never served", all(streamIdle, logged(MarkStreamFallback, 1)), "WARN", ""},
		{"idle", streamIdle, "SKIP", ""},
	},
	"feature.relay_header_file": {
		{"unseen", logged(MarkSecretHeader, 0), inconclusive, ""},
		{"off", func(b *Bundle) { b.Config.SecretHeader = false }, absent, ""},
	},
	"feature.relay_saw_api_key": {
		{"another key", func(b *Bundle) { b.APIKeys.WithThisKey = 0 }, "FAIL", ""},
		{"keys not logged", func(b *Bundle) { b.APIKeys.WithThisKey, b.APIKeys.WithAnyKey = 0, 0 }, inconclusive, ""},
		{"key unknown", func(b *Bundle) { b.APIKeys.KeyBytes = 0 }, inconclusive, ""},
		{"no enclave", func(b *Bundle) { b.APIKeys = nil }, "SKIP", "--enclave"},
	},
	"signer.pubkeys": {
		{"one short", func(b *Bundle) { b.Signer = &Signer{Keys: 127, ActiveKeys: 127} }, "WARN", `{"expected_keys":128,"loaded_keys":127}`},
		{"one", func(b *Bundle) { b.Signer = &Signer{Keys: 1, ActiveKeys: 1} }, "WARN", ""},
		{"as many, and the wrong ones", func(b *Bundle) { b.Signer.ActiveKeys = 0 }, "WARN", ""},
		{"none", func(b *Bundle) { b.Signer = &Signer{} }, "FAIL", "teku-keys"},
		{"refused", func(b *Bundle) { b.Signer = &Signer{Error: "HTTP 401"} }, "FAIL", "HTTP 401"},
		{"validators unknown", func(b *Bundle) { b.Validators = &Validators{Error: "HTTP 500"} }, inconclusive, ""},
		{"configured, and not launched", func(b *Bundle) { b.Signer = nil }, inconclusive, ""},
		{"not configured", func(b *Bundle) { b.Signer, b.Config.Signer = nil, false }, absent, ""},
		{"not given", all(noEnclave, func(b *Bundle) { b.Signer = nil }), "SKIP", "--signer"},
	},
	"cb_get_header_matrix": append(sharedMatrixCases("get_header", escalated), []testCase{
		{"one bid", relaysAnswer("get_header", "1×200 9×204 9×400"), "PASS", `"relay_side":{"totals":{"200":1,"204":9,"4xx":9},"by_relay":{"a":`},
		{"no bid", relaysAnswer("get_header", "9×204"), "WARN", ""},
		{"no bid, strict", all(relaysAnswer("get_header", "9×204"), strict), escalated, ""},
		{"only 4xx", relaysAnswer("get_header", "9×400"), escalated, ""},
		{"4xx and a few 5xx", relaysAnswer("get_header", "9×400 1×500"), escalated, ""},
		{"a sidecar unread", func(b *Bundle) { b.Metrics.Partial = true }, "WARN", "gave no metrics"},
		{"last scrape failed", func(b *Bundle) { b.Metrics.Stale = true }, "WARN", "last reading of the metrics failed"},
		{"enclave with no metrics", func(b *Bundle) { b.Metrics = &Metrics{Error: "curl failed"} }, "SKIP", "curl failed"},
		{"URL with no metrics", all(noEnclave, func(b *Bundle) { b.Metrics = &Metrics{Error: "HTTP 404"} }), inconclusive, "HTTP 404"},
	}...),
	"cb_register_validator_matrix": append(sharedMatrixCases("register_validator", escalated), []testCase{
		{"one refused", all(relaysAnswer("register_validator", "99×200 1×400"), beaconGets("register_validator", "1×502")), "WARN", "with 5xx 1 time"},
		{"all refused", relaysAnswer("register_validator", "9×400"), escalated, ""},
	}...),
	"cb_submit_blinded_block_matrix": append(sharedMatrixCases(submit, escalated), []testCase{
		{"served over v1", beaconGets(submit, "1×200"), "PASS", ""},
		{"one payload lost", beaconGets(submit, "99×202 1×502"), escalated, ""},
		{"none served", beaconGets(submit, "1×400"), "WARN", ""},
		{"none served, strict", all(beaconGets(submit, "1×400"), strict), escalated, ""},
	}...),
	"cb_status_matrix": append(sharedMatrixCases("status", escalated), testCase{"no 200", relaysAnswer("status", "9×404"), "SKIP", ""}),
	"cb_get_header_stream_matrix": append(sharedMatrixCases("get_header_stream", "FAIL"),
		testCase{"control", all(relaysAnswer("get_header_stream", "9×401"), streamRefused), "SKIP", ""}),
	"cb_stream_window": {
		{"an invalid frame", counter(StreamInvalid, "1×a"), "WARN", ""},
		{"never a second update", buckets(StreamUpdates, "0×0 2×1 2×5 2×+Inf"), "WARN", ""},
		{"not counted", buckets(StreamUpdates, ""), "SKIP", ""},
	},
	"cb_relay_v2_unsupported": {
		{"none in the window", counter(V2Unsupported, "0×a"), "PASS", ""},
		{"one", counter(V2Unsupported, "1×a"), escalated, `{"by_relay":{"a":1},"total":1}`},
		{"no metrics", noMetrics, "SKIP", ""},
	},
	"cb_v2_fallback": {
		{"one, strict", all(counter(V2Fallback, "1×a"), strict), "WARN", ""},
	},
	"cb_relay_latency": {
		{"499 ms", buckets(RelayLatency, "0×0.25 95×0.499 100×+Inf"), "PASS", `{"p95_ms":499,"threshold_ms":500,"total_samples":100}`},
		{"500 ms", buckets(RelayLatency, "0×0.25 95×0.5 100×+Inf"), "WARN", ""},
		{"interpolated", buckets(RelayLatency, "90×0.1 100×0.2 100×+Inf"), "PASS", `"p95_ms":150,`},
		{"beyond a high last bucket", buckets(RelayLatency, "1×10 100×+Inf"), "WARN", ""},
		{"beyond a low last bucket", buckets(RelayLatency, "12×0.05 27×+Inf"), "SKIP", ""},
		{"no observation", buckets(RelayLatency, "0×0.5 0×+Inf"), "SKIP", ""},
	},
}

func TestBoundaries(t *testing.T) {
	for _, entry := range checks.Catalog {
		want := "PASS"
		if entry.Source == "run" || entry.Source == "local-rig" || entry.ID == "chain_liveness" || strings.HasPrefix(entry.ID, "validators.") || strings.HasPrefix(entry.ID, "gloas.") {
			want = absent
		}
		testCase{"healthy", all(), want, ""}.run(t, entry.ID)
		if !slices.ContainsFunc(cases[entry.ID], func(c testCase) bool { return !slices.Contains([]string{"PASS", "SKIP", absent}, c.want) }) {
			t.Errorf("no case makes %s go red", entry.ID)
		}
		for _, c := range cases[entry.ID] {
			c.run(t, entry.ID)
		}
	}
}

// Each of these is a verdict that cb-verify once got wrong on a real devnet.
func TestRecordedWrongVerdicts(t *testing.T) {
	for _, row := range []struct {
		id string
		testCase
	}{
		{"relay.payloads_delivered_multi", testCase{"all relays die mid-window", all(dead(RoleRelay, "a", "b"), cutShort), "FAIL", `"count":101`}},
		{"cb_relay_v2_unsupported", testCase{"11 v2 submissions lost", counter(V2Unsupported, "11×a"), escalated, "GetPayloadV2"}},
		{"cb_v2_fallback", testCase{"a counter that never existed", counter(V2Fallback, ""), "SKIP", ""}},
		{"feature.ws_stream_served", testCase{"HTTP serves for a dead stream", all(streamIdle, logged(MarkStreamFallback, 64)), "FAIL", "64 getHeader request"}},
		{"relay.best_bid", testCase{"identical bids", tied, "WARN", "always equal"}},
		{"cb_get_header_matrix", testCase{"warm-up 5xx", relaysAnswer("get_header", "60×200 3×500"), "WARN", ""}},
		{"cb_get_header_matrix", testCase{"timing games cancel polls", relaysAnswer("get_header", "48×200 6×204 4×400 42×555"), "WARN", "42 of 100"}},
		{"cb_submit_blinded_block_matrix", testCase{"the losing relay's errors", all(relaysAnswer(submit, "440×202 186×500"), beaconGets(submit, "220×202")), "PASS", ""}},
		{"chain_finality", testCase{"a window that ends at slot 96", all(notFinal, windowEnds(96)), "SKIP", ""}},
		{"relay.mev_delivery_rate", testCase{"a mux splits the deliveries", func(b *Bundle) {
			b.Relays[0].Deliveries, b.Relays[1].Deliveries = b.Relays[1].Deliveries[:10], b.Relays[1].Deliveries[10:]
		}, "PASS", `"rate":1}`}},
		{"relay.payloads_delivered_multi", testCase{"the min-bid rejects all 221 bids", minBidBlocks, "SKIP", "min_bid_eth"}},
		{"relay.payloads_delivered_multi", testCase{"a window of one slot", func(b *Bundle) { b.Window.Start = last }, "PASS", "slots 268 to 300"}},
		{"relay.validator_registrations", testCase{"0 of 128 registered, yet delivering", all(registered(0, 0), registered(1, 0)), "SKIP", ""}},
		{"cb_submit_blinded_block_matrix", testCase{"a relay refuses 26 blinded blocks", all(relaysAnswer(submit, "26×400"), beaconGets(submit, "26×502")), escalated, "from a: 26 × HTTP 4xx"}},
		{"cb_submit_blinded_block_matrix", testCase{"the same with no beacon side", relaysAnswer(submit, "26×400"), escalated, "from a: 26 × HTTP 4xx"}},
	} {
		row.run(t, row.id)
	}
}

func TestADeliveryWithNoFeeRecipientIsNotPaid(t *testing.T) {
	testCase{"not listed", func(b *Bundle) { b.Relays[1].Deliveries[0].Recipient = common.Address{} }, inconclusive, "b lists the block without its proposer_fee_recipient"}.run(t, "proposer_paid")
	testCase{"the zero address", func(b *Bundle) {
		b.Relays[1].Deliveries[0].Recipient, b.Relays[1].Deliveries[0].ZeroRecipient, b.Payments.Blocks[0].Recipient = common.Address{}, true, common.Address{}
	}, "PASS", `"paid":101`}.run(t, "proposer_paid")
}
