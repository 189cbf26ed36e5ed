package checks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	. "assay/internal/pbs/evidence" //nolint:revive // The cases are made of its types.
	"assay/internal/pbs/pbstest"
	"assay/internal/pbs/verify/checks"
	"assay/internal/verdict"
)

// The healthy window has 100 slots, so that a count is a percentage.
const first, last = 200, 300

var alice, bob = pbstest.Validator(0), pbstest.Validator(1)

func wei(n uint64) uint256.Int { return *uint256.NewInt(n) }

func delivery(slot uint64, relay int) Delivery {
	return Delivery{Slot: slot, BlockHash: pbstest.PayloadHash(slot, relay), Value: wei(uint64(10 + 10*relay)), Recipient: common.Address{1}}
}

func bid(slot uint64, relay int) Bid {
	offered := delivery(slot, relay)
	return Bid{Relay: []string{"a", "b"}[relay], Value: offered.Value, BlockHash: offered.BlockHash}
}

// healthy passes every check, with every feature on. Relay b wins each slot.
func healthy() *Bundle {
	b := &Bundle{
		Version: Version, Enclave: "E", Rules: DefaultRules(), Ending: Complete, Window: &verdict.Window{Start: first, End: last},
		Config: &Config{
			TimingGames: true, ExtraValidation: true, SkipSigverify: true, PoisonedRelays: []string{"b"}, MinBid: wei(5),
			Signer: true, Stream: true, SecretHeader: true, APIKeyFile: true,
			Muxes: []Mux{{ID: "one", Validators: []Pubkey{alice}, Relays: []string{"a"}}, {ID: "two", Validators: []Pubkey{bob}, Relays: []string{"b"}}},
		},
		Inventory:  &Inventory{Services: []Service{{Name: "commit-boost-1", Role: RoleSidecar, Running: true}}},
		Chain:      &Chain{SlotsPerEpoch: 32, Head: last, FinalizedEpoch: 7, Optimistic: new(false), ExecutionOffline: new(false)},
		Validators: &Validators{Active: 128},
		Relays: []Relay{
			{Name: "a", BuilderBlocks: 1, SampledSlots: 10, Registered: 128},
			{Name: "b", SampledSlots: 10, Registered: 128},
		},
		Log: &Log{
			Markers: map[Marker]int{
				MarkTimingGames: 1, MarkFetchingParent: 1, MarkHeader: 3, MarkStreamHeader: 1, MarkSecretHeader: 1,
				MarkWinner: 1, MarkMux: 1, MarkRejected: 1, MarkUnderMinBid: 1,
			},
			Wins:   map[string]int{"b": 1},
			Routes: []Route{{Validator: alice, Mux: "one", Count: 1}, {Validator: alice, Relay: "a", Count: 1}},
		},
		Payments: new(Payments),
		APIKeys:  &APIKeys{KeyBytes: 8, Admitted: 1, WithAnyKey: 1, WithThisKey: 1},
		Signer:   &Signer{Keys: 128, ActiveKeys: 128},
		Metrics:  &Metrics{Samples: []Sample{{Series: Series{Metric: V2Fallback, Relay: "a"}}}},
	}
	for slot := uint64(first); slot <= last; slot++ {
		b.Chain.Slots = append(b.Chain.Slots, Slot{Number: slot, State: Proposed, BlockHash: pbstest.PayloadHash(slot, 1)})
		b.Relays[1].Deliveries = append(b.Relays[1].Deliveries, delivery(slot, 1))
		b.Payments.Blocks = append(b.Payments.Blocks, Payment{BlockHash: pbstest.PayloadHash(slot, 1), Recipient: common.Address{1}, Transfer: wei(20)})
		b.Log.Auctions = append(b.Log.Auctions, Auction{Slot: slot, Bids: []Bid{bid(slot, 0), bid(slot, 1)}})
	}
	for _, endpoint := range []string{"get_header", "get_header_stream", "register_validator", "submit_blinded_block", "status"} {
		relaysAnswer(endpoint, "1×200")(b)
	}
	all(buckets(RelayLatency, "95×0.25 100×0.5 100×+Inf"), buckets(StreamUpdates, "1×1 2×+Inf"))(b)
	return b
}

// fault changes a bundle.
type fault func(*Bundle)

func all(faults ...fault) fault {
	return func(b *Bundle) {
		for _, fault := range faults {
			fault(b)
		}
	}
}

// counted replaces the samples of a metric and endpoint by those of a text such as "48×200 6×204".
func counted(series Series, text string, label func(*Series) *string) fault {
	return func(b *Bundle) {
		b.Metrics.Samples = slices.DeleteFunc(b.Metrics.Samples, func(s Sample) bool { return s.Metric == series.Metric && s.Endpoint == series.Endpoint })
		for term := range strings.FieldsSeq(text) {
			sample := Sample{Series: series}
			if _, err := fmt.Sscanf(term, "%d×%s", &sample.Count, label(&sample.Series)); err != nil {
				panic(err)
			}
			b.Metrics.Samples = append(b.Metrics.Samples, sample)
		}
	}
}

func code(s *Series) *string { return &s.Code }

func relaysAnswer(endpoint, text string) fault {
	return counted(Series{Metric: RelayStatus, Endpoint: endpoint, Relay: "a"}, text, code)
}

func beaconGets(endpoint, text string) fault {
	return counted(Series{Metric: BeaconStatus, Endpoint: endpoint}, text, code)
}

func buckets(metric Metric, text string) fault {
	return counted(Series{Metric: metric}, text, func(s *Series) *string { return &s.Bound })
}

func counter(metric Metric, text string) fault {
	return counted(Series{Metric: metric}, text, func(s *Series) *string { return &s.Relay })
}

func logged(marker Marker, lines int) fault { return func(b *Bundle) { b.Log.Markers[marker] = lines } }

// slotsAre sets the state of the window's slots from an offset on.
func slotsAre(state SlotState, offset, count int) fault {
	return func(b *Bundle) {
		for i := offset; i < offset+count; i++ {
			b.Chain.Slots[i] = Slot{Number: b.Chain.Slots[i].Number, State: state}
		}
	}
}

func delivered(count int) fault {
	return func(b *Bundle) { b.Relays[1].Deliveries = b.Relays[1].Deliveries[:count] }
}

func dead(role Role, names ...string) fault {
	return func(b *Bundle) {
		for _, name := range names {
			b.Deaths = append(b.Deaths, Death{Death: verdict.Death{Service: name, Cause: "it panicked"}, Role: role})
		}
	}
}

func registered(relay, count int) fault {
	return func(b *Bundle) {
		b.Relays[relay].Registered, b.Relays[relay].Unregistered = count, slices.Repeat([]Pubkey{alice}, 128-count)
	}
}

func routed(route Route) fault {
	route.Count = 1
	return func(b *Bundle) { b.Log.Routes = append(b.Log.Routes, route) }
}

func windowEnds(slot uint64) fault {
	return func(b *Bundle) { b.Window = &verdict.Window{Start: 0, End: slot} }
}

func strict(b *Bundle)        { b.Rules.Strict = true }
func notFinal(b *Bundle)      { b.Chain.FinalizedEpoch = 1 }
func noLog(b *Bundle)         { b.Log = nil }
func noMetrics(b *Bundle)     { b.Metrics = nil }
func noBeacon(b *Bundle)      { b.Chain, b.Validators = nil, nil }
func noEnclave(b *Bundle)     { b.Enclave, b.Inventory = "", nil }
func noRelays(b *Bundle)      { b.Relays = nil }
func cutShort(b *Bundle)      { b.Ending, b.Reason = CutShort, "no sidecar was left" }
func streamRefused(b *Bundle) { b.Config.StreamRefused = true }
func foreignLog(b *Bundle) {
	b.Log = &Log{Error: "log format not recognised", Markers: map[Marker]int{}}
}

func relaysUnread(b *Bundle) {
	for i := range b.Relays {
		b.Relays[i].DeliveriesError = "HTTP 429"
	}
}

func judge(tb interface{ Fatal(...any) }, b *Bundle) *verdict.Report {
	report, err := checks.Judge(b)
	if err != nil {
		tb.Fatal(err)
	}
	report.Conclude()
	return report
}

// The outcomes that a case can want, beside the four results.
const (
	inconclusive = "inconclusive"
	anomaly      = "anomaly"
	absent       = "absent"
	escalated    = "tier-1 FAIL"
)

// summarize gives a check's outcome, and its detail and data.
func summarize(report *verdict.Report, id string) (outcome, text string) {
	i := slices.IndexFunc(report.Checks, func(c verdict.Check) bool { return c.ID == id })
	if i < 0 {
		return absent, ""
	}
	check := report.Checks[i]
	entry := checks.Catalog[slices.IndexFunc(checks.Catalog, func(e checks.Entry) bool { return e.ID == id })]
	switch outcome = string(check.Result); {
	case check.Inconclusive && check.Result == verdict.Warn:
		outcome = inconclusive
	case check.Anomaly && check.Result == verdict.Warn:
		outcome = anomaly
	case check.Tier != entry.Tier:
		outcome = fmt.Sprintf("tier-%d %s", check.Tier, check.Result)
	}
	return outcome, check.Detail + " " + string(check.Data)
}

type testCase struct {
	name  string
	fault fault
	want  string
	// says is part of the detail or the data.
	says string
}

func (c testCase) run(t *testing.T, id string) {
	t.Helper()
	t.Run(id+"/"+c.name, func(t *testing.T) {
		b := healthy()
		c.fault(b)
		if got, text := summarize(judge(t, b), id); got != c.want || !strings.Contains(text, c.says) {
			t.Errorf("got %s: %.400s\nwant %s: …%s…", got, text, c.want, c.says)
		}
	})
}
