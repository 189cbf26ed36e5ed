package conformance

import (
	"net/http"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

type change func(*evidence.Exchange)

// healthy has relay a win with 2 wei, and relay b lose with 1.
func healthy(operation evidence.Operation, changes ...change) evidence.Exchange {
	side := func(name string, value uint64) evidence.RelaySide {
		return evidence.RelaySide{
			Name: name, Offer: evidence.OfferValid, Does: "is scripted", Value: *uint256.NewInt(value), Root: common.Hash{byte(value)},
			Registered: 2, Calls: []evidence.HTTPCall{{At: 1, Took: 1, Status: http.StatusOK}},
		}
	}
	x := evidence.Exchange{
		Operation: operation, Timeout: 1000, Registrations: 2, Relays: []evidence.RelaySide{side("a", 2), side("b", 1)},
		Proposer: evidence.HTTPCall{Took: 5, Status: http.StatusOK, Root: common.Hash{2}},
	}
	for _, apply := range changes {
		apply(&x)
	}
	return x
}

func answers(status int) change { return func(x *evidence.Exchange) { x.Proposer.Status = status } }
func serves(root byte) change {
	return func(x *evidence.Exchange) { x.Proposer.Root = common.Hash{root} }
}
func takes(ms evidence.Millis) change  { return func(x *evidence.Exchange) { x.Proposer.Took = ms } }
func paused(ms evidence.Millis) change { return func(x *evidence.Exchange) { x.Paused = ms } }
func queued(ms evidence.Millis) change { return func(x *evidence.Exchange) { x.Queued = ms } }
func watched(x *evidence.Exchange)     { x.Watched = 2000 }

func offers(offers ...evidence.Offer) change {
	return func(x *evidence.Exchange) {
		for i, offer := range offers {
			x.Relays[i].Offer = offer
		}
	}
}

func calls(relay int, made ...evidence.HTTPCall) change {
	return func(x *evidence.Exchange) { x.Relays[relay].Calls = made }
}

func TestRules(t *testing.T) {
	const header, v1, v2, registering = evidence.GetHeader, evidence.SubmitBlockV1, evidence.SubmitBlockV2, evidence.RegisterValidator
	const none, invalid = evidence.OfferNone, evidence.OfferInvalid
	refused := evidence.HTTPCall{Status: 500}
	for _, row := range []struct {
		exchange evidence.Exchange
		want     grade
		says     string
	}{
		{healthy(header), right, ""},
		{healthy(header, serves(1)), wrong, "returned a bid of 0.000000000000000001 ETH from b, but a had a valid bid"},
		{healthy(header, serves(9)), wrong, "no relay sent"},
		{healthy(header, answers(204)), wrong, "returned no bid"},
		{healthy(header, answers(502), offers(none, none)), wrong, "should have returned a bid or 204"},
		{healthy(header, offers(invalid)), wrong, "returned a's bid, but should have rejected it: in this case a is scripted"},
		{healthy(header, offers(invalid), serves(1)), right, ""},
		{healthy(header, offers(invalid), serves(1), calls(0)), wrong, "should have sent getHeader to a"},
		{healthy(header, offers(invalid), serves(1), calls(0, evidence.HTTPCall{})), wrong, "without waiting for a's bid"},
		{healthy(header, offers(evidence.OfferUnchecked)), tolerated, "returned a's invalid bid: in this case a is scripted. This is only a warning"},
		{healthy(header, offers(evidence.OfferOptional)), right, ""},
		{healthy(header, offers(evidence.OfferOptional), serves(1)), right, ""},
		{healthy(header, offers(evidence.OfferUnrouted), serves(1)), wrong, "sent getHeader to a, but should not have: a is scripted"},
		{healthy(header, calls(1, evidence.HTTPCall{Flaw: "another slot"})), wrong, "another slot"},
		{healthy(header, serves(1), takes(1000)), late, ""},
		{healthy(header, serves(1), takes(1000), paused(600)), spoiled, ""},
		{healthy(header, serves(1), takes(1000), calls(0, evidence.HTTPCall{Took: 900})), spoiled, ""},
		{healthy(header, offers(invalid), takes(1000), paused(900)), wrong, "returned a's bid, but should have rejected it: in this case a is scripted"},
		{healthy(header, takes(1400)), right, ""},
		{healthy(header, takes(1401)), late, "took 1401 ms"},
		{healthy(header, takes(1800), queued(400)), spoiled, ""},
		{healthy(header, answers(0), takes(1800)), late, "no answer in 1800 ms"},
		{healthy(header, watched, offers(evidence.OfferValid, none), calls(1, evidence.HTTPCall{Open: true})), late, "getHeader call to b was still open"},

		{healthy(v1), right, ""},
		{healthy(v1, offers(invalid)), wrong, "returned a's payload, but should have rejected it"},
		{healthy(v1, serves(9)), wrong, "no relay sent"},
		{healthy(v1, answers(502)), wrong, "a would have delivered"},
		{healthy(v1, answers(502), offers(invalid, none)), right, ""},
		{healthy(v1, answers(502), offers(invalid, none), calls(0), calls(1)), wrong, "without sending the block"},
		{healthy(v1, answers(204), offers(none, none)), wrong, "200 or an error"},
		{healthy(v1, takes(900), calls(1, evidence.HTTPCall{At: 890, Took: 2, Status: 200})), late, "a relay needed only 1 ms"},
		{healthy(v1, takes(1010), offers(evidence.OfferValid, none), calls(0, evidence.HTTPCall{At: 1005, Took: 1, Status: 200})), late, "a relay needed only 1 ms"},
		{healthy(v1, calls(1, slices.Repeat([]evidence.HTTPCall{refused}, maxCalls+1)...)), wrong, "more than 100 times"},
		{healthy(v1, watched, calls(1, refused, evidence.HTTPCall{At: 1500})), late, "sent submitBlindedBlock to b after 1500 ms"},
		{healthy(v2, answers(202)), right, ""},
		{healthy(v2), wrong, "202 or an error"},
		{healthy(v2, answers(202), calls(0, refused), calls(1, refused)), wrong, "no relay had accepted"},

		{healthy(v1, answers(502), offers(invalid, none), calls(0, evidence.HTTPCall{Open: true})), wrong, "without waiting for a's payload"},

		{healthy(registering), right, ""},
		{healthy(registering, func(x *evidence.Exchange) { x.Relays[1].Registered = 1 }), wrong, "only 1 of 2 registrations reached b"},
		{healthy(registering, offers(none, none)), wrong, "no relay had accepted"},
		{healthy(registering, answers(415), func(x *evidence.Exchange) { x.MayRefuse = []int{415} }), right, ""},
		{healthy(registering, answers(400), func(x *evidence.Exchange) { x.MayRefuse = []int{415} }), wrong, "200 or 415"},
		{healthy(evidence.GetStatus, offers(none, none)), wrong, "no relay is up"},
		{healthy(evidence.GetStatus, offers(none), answers(503)), wrong, "b is up"},
		{healthy(evidence.BadRequest, answers(204)), wrong, "should have answered with a 4xx"},
		{healthy(evidence.BadRequest, answers(502)), right, ""},
		{healthy(evidence.BadRequest, answers(500), calls(0), calls(1)), wrong, "should have answered with a 4xx"},
	} {
		found := judgeExchange(&row.exchange, new(evidence.SidecarConfig))
		assert.Equal(t, row.want, found.grade, "%s: %+v", found.text, row.exchange)
		assert.Contains(t, found.text, row.says)
	}
}

func TestExactlyTheHighestEligibleBidPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Custom(func(t *rapid.T) uint256.Int {
			return uint256.Int{rapid.Uint64Range(0, 3).Draw(t, "low"), rapid.Uint64Range(0, 1).Draw(t, "high")}
		})
		config, x := evidence.SidecarConfig{MinBid: value.Draw(t, "min-bid")}, healthy(evidence.GetHeader)
		template, eligible := x.Relays[0], map[int]uint256.Int{}
		x.Relays = nil
		for i := range rapid.IntRange(1, 16).Draw(t, "relays") {
			side := template
			side.Root, side.Value = common.Hash{byte(i + 1)}, value.Draw(t, "value")
			side.Offer = rapid.SampledFrom([]evidence.Offer{evidence.OfferValid, evidence.OfferInvalid}).Draw(t, "offer")
			if x.Relays = append(x.Relays, side); side.Offer == evidence.OfferValid && side.Value.Cmp(&config.MinBid) >= 0 {
				eligible[i] = side.Value
			}
		}
		served := rapid.IntRange(-1, len(x.Relays)-1).Draw(t, "served")
		got, correct := eligible[served]
		for _, other := range eligible {
			correct = correct && got.Cmp(&other) >= 0
		}
		if serves(byte(served + 1))(&x); served < 0 {
			x.Proposer.Status, correct = http.StatusNoContent, len(eligible) == 0
		}
		require.Equal(t, correct, judgeExchange(&x, &config).grade == right)
	})
}

func attemptOf(changes ...change) evidence.Attempt {
	return evidence.Attempt{Exchanges: []evidence.Exchange{healthy(evidence.GetHeader, changes...)}}
}

func judged(t *testing.T, suite *evidence.Suite) *verdict.Report {
	t.Helper()
	report := new(verdict.Report)
	require.NoError(t, Judge(suite, report))
	report.Conclude()
	return report
}

func TestOnlyARepeatMakesLatenessAFailure(t *testing.T) {
	good, slow, slowWhileBusy, spoilt := attemptOf(), attemptOf(takes(1800)), attemptOf(takes(1800), queued(100)), attemptOf(takes(1800), paused(900))
	crashedAmongOthers, crashedAlone := evidence.Attempt{Crash: "panic"}, evidence.Attempt{Crash: "panic", Alone: true}
	for name, row := range map[string]struct {
		attempts []evidence.Attempt
		want     verdict.Result
	}{
		"a wrong answer":           {[]evidence.Attempt{attemptOf(serves(1))}, verdict.Fail},
		"late once":                {[]evidence.Attempt{slow, good}, verdict.Pass},
		"late twice":               {[]evidence.Attempt{slow, slow}, verdict.Fail},
		"late twice when busy":     {[]evidence.Attempt{slow, slowWhileBusy, good}, verdict.Pass},
		"late three times":         {[]evidence.Attempt{slow, slowWhileBusy, slowWhileBusy}, verdict.Fail},
		"always spoiled":           {slices.Repeat([]evidence.Attempt{spoilt}, maxAttempts), verdict.NoVerdict},
		"never run":                {nil, verdict.NoVerdict},
		"nothing recorded":         {[]evidence.Attempt{{}}, verdict.NoVerdict},
		"another case's crash":     {[]evidence.Attempt{crashedAmongOthers, good}, verdict.Pass},
		"a crash with none beside": {[]evidence.Attempt{crashedAmongOthers, crashedAlone}, verdict.Fail},
	} {
		suite := &evidence.Suite{Cases: []evidence.CaseRun{{ID: "a.b", Variants: []evidence.Variant{{Name: "good", Attempts: []evidence.Attempt{good}}, {Name: "other", Attempts: row.attempts}}}}}
		assert.Equal(t, row.want, judged(t, suite).Result, name)
	}
}

func TestFigures(t *testing.T) {
	suiteOf := func(a evidence.Attempt) *evidence.Suite {
		return &evidence.Suite{Cases: []evidence.CaseRun{{ID: "time.x", Variants: []evidence.Variant{{Attempts: []evidence.Attempt{a}}}}}}
	}
	latency := func(header, block evidence.Millis) evidence.Attempt {
		direct := slices.Repeat([]evidence.Millis{1}, 100)
		ramp := func(from evidence.Millis) []evidence.Millis {
			return several(100, func(i uint64) evidence.Millis { return from + evidence.Millis(100-i) })
		}
		return evidence.Attempt{Latency: &evidence.Latency{Header: ramp(header), DirectHeader: direct, Block: ramp(block), DirectBlock: direct}}
	}
	usage := func(after evidence.Resources) evidence.Attempt {
		return evidence.Attempt{Usage: &evidence.Usage{Auctions: 2000, AtOnce: soakWorkers, Before: evidence.Resources{MemoryBytes: 1, Descriptors: 1}, After: after}}
	}
	before := judged(t, suiteOf(latency(0, 100)))
	require.Equal(t, verdict.Pass, before.Result)
	require.Equal(t, []verdict.Measurement{{Name: "get_header.added_median", Unit: "ms", Value: 49}, {Name: "get_header.added_p99", Unit: "ms", Value: 98}}, before.Measurements[:2])
	diff, err := verdict.Compare(before, judged(t, suiteOf(latency(6, 100))))
	require.NoError(t, err)
	require.Equal(t, []verdict.MeasurementChange{{Name: "get_header.added_median", Unit: "ms", From: 49, To: 55}}, diff.Measurements)

	few := usage(evidence.Resources{})
	few.Usage.Auctions = soakWorkers * maxMoreOpen
	require.Equal(t, spoiled, judgeAttempt(&few).grade)

	peaked := usage(evidence.Resources{})
	peaked.Usage.PeakConnections = 200
	require.Equal(t, verdict.Fail, judged(t, suiteOf(peaked)).Result)
	require.Equal(t, verdict.Pass, judged(t, suiteOf(usage(evidence.Resources{MemoryBytes: maxMoreMemory, Descriptors: 80, Connections: 80}))).Result)
	for says, attempt := range map[string]evidence.Attempt{
		"every getHeader": latency(101, 0), "every submitBlindedBlock": latency(0, 101), "memory grew": usage(evidence.Resources{MemoryBytes: 2 * maxMoreMemory}),
		"descriptors grew": usage(evidence.Resources{Descriptors: 200}), "connections to relays grew": usage(evidence.Resources{Connections: 200}),
	} {
		report := judged(t, suiteOf(attempt))
		assert.Equal(t, verdict.Fail, report.Result)
		assert.Contains(t, report.Checks[0].Detail, says)
	}
}
