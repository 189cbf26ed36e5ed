package commitboost_test

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/testenv"
)

func TestSamples(t *testing.T) {
	const relay = "mev_relay_0"
	for name, want := range map[string]commitboost.Counts{
		"cb_metrics_status_latency.prom": {
			{Metric: evidence.RelayStatus, Endpoint: "get_header", Relay: relay, Code: "200"}:    27,
			{Metric: evidence.RelayStatus, Endpoint: "get_header", Relay: relay, Code: "555"}:    17,
			{Metric: evidence.V2Unsupported, Relay: relay}:                                       11,
			{Metric: evidence.RelayLatency, Endpoint: "get_header", Relay: relay, Bound: "0.05"}: 12,
			{Metric: evidence.RelayLatency, Endpoint: "get_header", Relay: relay, Bound: "+Inf"}: 27,
		},
		"cb_metrics_stream.prom": {
			{Metric: evidence.StreamFallbacks, Relay: relay}:              1,
			{Metric: evidence.StreamUpdates, Relay: relay, Bound: "0"}:    2,
			{Metric: evidence.StreamUpdates, Relay: relay, Bound: "1"}:    2,
			{Metric: evidence.StreamUpdates, Relay: relay, Bound: "5"}:    4,
			{Metric: evidence.StreamUpdates, Relay: relay, Bound: "+Inf"}: 29,
		},
	} {
		text, err := os.ReadFile(testenv.Shared(t, "samples/pbs/"+name))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := commitboost.ParseMetrics(text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v (%v)", name, got, err)
		}
	}
}

// The files in testdata are scrapes of the real Commit-Boost, whose relay 1 had the fault no-v2.
func TestRecordedScrapes(t *testing.T) {
	const relay = "mev_relay_1"
	notFound := evidence.Series{Metric: evidence.RelayStatus, Endpoint: evidence.SubmitEndpoint, Relay: relay, Code: "404"}
	lost := evidence.Series{Metric: evidence.V2Unsupported, Relay: relay}
	timed := evidence.Series{Metric: evidence.RelayLatency, Endpoint: evidence.SubmitEndpoint, Relay: relay, Bound: "+Inf"}
	for name, want := range map[string]commitboost.Counts{
		"v0.10.0-no-v2.prom":     {notFound: 1, timed: 2},
		"v0.11.0-rc1-no-v2.prom": {notFound: 4, lost: 4, timed: 5},
	} {
		text, err := os.ReadFile("testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		got, err := commitboost.ParseMetrics(text)
		maps.DeleteFunc(got, func(s evidence.Series, _ uint64) bool { return s != notFound && s != lost && s != timed })
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%s: got %v (%v)", name, got, err)
		}
	}
}

func TestOtherTextIsRefused(t *testing.T) {
	if _, err := commitboost.ParseMetrics([]byte("cb_signer_signer_status_code_total 1\n")); !errors.Is(err, commitboost.ErrNoSeries) {
		t.Errorf("the signer's metrics gave %v", err)
	}
	if _, err := commitboost.ParseMetrics([]byte("<html></html>")); err == nil || errors.Is(err, commitboost.ErrNoSeries) {
		t.Errorf("a web page gave %v", err)
	}
}

func TestAMissingOrBrokenValueIsNotReadAsZero(t *testing.T) {
	const lost = `cb_pbs_pbs_submit_block_v2_unsupported_total`
	for text, want := range map[string]string{
		lost + `{relay_id="a"} NaN`:                                                       "not a count",
		lost + `{relay_id="a"} -1`:                                                        "not a count",
		"# TYPE " + lost + " summary\n" + lost + "_count 3":                               "not a count",
		`cb_pbs_relay_status_code_total{endpoint="get_header",code="500",relay_id="a"} 9`: "http_status_code",
		`cb_pbs_relay_status_code_total{endpoint="get_header",http_status_code="500"} 9`:  "relay_id",
		`cb_pbs_beacon_node_status_code_total{http_status_code="502"} 9`:                  "endpoint",
		"# TYPE cb_pbs_relay_latency histogram\ncb_pbs_relay_latency_bucket{le=\"1\"} 9":  "+Inf",
	} {
		if _, err := commitboost.ParseMetrics([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestGrowthAddsUpAcrossRestarts(t *testing.T) {
	code := rapid.SampledFrom([]string{"200", "204", "500"})
	rapid.Check(t, func(t *rapid.T) {
		last := commitboost.Counts{{Code: "200"}: 1000}
		want, got := commitboost.Counts{}, commitboost.Counts{}
		for range rapid.IntRange(1, 10).Draw(t, "scrapes") {
			now := maps.Clone(last)
			events := rapid.SliceOfN(code, 0, 5).Draw(t, "events")
			// A restart can be seen only if some counter falls.
			restarts := rapid.Bool().Draw(t, "restarts") && last[evidence.Series{Code: "200"}] > uint64(len(events))
			if restarts {
				clear(now)
			}
			for _, code := range events {
				now[evidence.Series{Code: code}]++
				want[evidence.Series{Code: code}]++
			}
			growth, restarted := now.Since(last)
			if restarted != restarts {
				t.Fatalf("from %v to %v: restarted is %t", last, now, restarted)
			}
			got.Add(growth)
			last = now
		}
		maps.DeleteFunc(got, func(_ evidence.Series, count uint64) bool { return count == 0 })
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
