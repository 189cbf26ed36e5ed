package checks

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// measured wraps a check of the metrics, and says what time they cover.
func measured(judge func(*facts) *outcome) func(*facts) *outcome {
	return func(b *facts) *outcome {
		metrics := b.Metrics
		switch {
		case metrics == nil:
			return needs("--cb-metrics")
		// Many enclaves turn metrics off. A URL that the user gave must work.
		case metrics.Error != "" && b.inEnclave:
			return skip("Commit-Boost's metrics could not be read: %s", metrics.Error)
		case metrics.Error != "":
			return inconclusive("Commit-Boost's metrics could not be read: %s", metrics.Error)
		}
		found := judge(b)
		if found.result == verdict.Skip {
			return found
		}
		if (metrics.Late || metrics.Stale || metrics.Partial) && found.result == verdict.Pass {
			found.result = verdict.Warn
		}
		return found.noting(metrics.Late, "assay first read the metrics after the first slot, so the earliest requests are not counted").
			noting(metrics.Stale, "the last reading of the metrics failed, so the latest requests are not counted").
			noting(metrics.Partial, "one of the sidecars gave no metrics, so its requests are not counted").
			noting(metrics.Lifetime, "these counts cover the sidecar's whole uptime, because assay did not watch the slots as they passed").
			noting(metrics.Restarts > 0, "the counts are summed across %s of the sidecar", plural.Of(metrics.Restarts, "restart"))
	}
}

type relayCounts struct {
	ByRelay map[string]uint64 `json:"by_relay"`
	Total   uint64            `json:"total"`
	// exposed says whether the counter exists at all.
	exposed bool
}

func countByRelay(samples []evidence.Sample, metric evidence.Metric) relayCounts {
	counts := relayCounts{ByRelay: map[string]uint64{}}
	for _, sample := range samples {
		counts.exposed = counts.exposed || sample.Metric == metric
		if sample.Metric == metric && sample.Count > 0 {
			counts.ByRelay[sample.Relay] += sample.Count
			counts.Total += sample.Count
		}
	}
	return counts
}

func (c relayCounts) relays() string { return strings.Join(slices.Sorted(maps.Keys(c.ByRelay)), ", ") }

const v2Advice = "Check the relay's config first: helix needs GetPayloadV2 in enabled_routes"

func v2Unsupported(b *facts) *outcome {
	lost := countByRelay(b.Metrics.Samples, evidence.V2Unsupported)
	if lost.Total > 0 {
		return fail("%s got a 404 from %s. %s", plural.Of(lost.Total, "submitBlindedBlock v2 request"), lost.relays(), v2Advice).with(lost)
	}
	if notFound := uncounted404s(b.Metrics); !lost.exposed && notFound.Total > 0 {
		return anomaly("%s answered 404 to %s, and may not support v2 (this Commit-Boost does not count v2 requests separately). %s",
			notFound.relays(), plural.Of(notFound.Total, "submitBlindedBlock request"), v2Advice).with(notFound)
	}
	return pass("no relay answered 404 to submitBlindedBlock v2").with(lost)
}

// uncounted404s finds what Commit-Boost v0.10 has no counter of its own for. It
// finds none if the beacon node is known to submit by v1, which is answered 200.
func uncounted404s(metrics *evidence.Metrics) relayCounts {
	if served := matrixOf(metrics, evidence.SubmitEndpoint).Beacon.Totals; served[ok] > 0 && served[accepted] == 0 {
		return relayCounts{}
	}
	notFound := slices.DeleteFunc(slices.Clone(metrics.Samples), func(s evidence.Sample) bool { return s.Endpoint != evidence.SubmitEndpoint || s.Code != "404" })
	return countByRelay(notFound, evidence.RelayStatus)
}

func v2Fallback(b *facts) *outcome {
	switch fallbacks := countByRelay(b.Metrics.Samples, evidence.V2Fallback); {
	case !fallbacks.exposed:
		return skip("the sidecar has no metric that counts fallbacks from submitBlindedBlock v2 to v1")
	case fallbacks.Total > 0:
		return warn("%s fell back from v2 to v1 at %s", plural.Of(fallbacks.Total, "submitBlindedBlock request"), fallbacks.relays()).with(fallbacks)
	default:
		return pass("no submitBlindedBlock request fell back from v2 to v1").with(fallbacks)
	}
}

// histogram is cumulative counts by upper bound, summed over all labels.
type histogram map[float64]uint64

func histogramOf(metrics *evidence.Metrics, metric evidence.Metric) histogram {
	buckets := histogram{}
	for _, sample := range metrics.Samples {
		if bound, err := strconv.ParseFloat(sample.Bound, 64); err == nil && sample.Metric == metric && !math.IsNaN(bound) {
			buckets[bound] += sample.Count
		}
	}
	return buckets
}

func (h histogram) total() uint64 { return h[math.Inf(1)] }

func (h histogram) atMost(limit float64) uint64 {
	var count uint64
	for bound, cumulative := range h {
		if bound <= limit {
			count = max(count, cumulative)
		}
	}
	return min(count, h.total())
}

// percentile interpolates as Prometheus does. Beyond the last finite bound it
// gives that bound, which is then only a minimum.
func (h histogram) percentile(p uint64) (value float64, exact bool) {
	// Scaled by 100, so that a rank on a bucket's edge is not rounded off it.
	rank := float64(p * h.total())
	var lower, below float64
	for _, bound := range slices.Sorted(maps.Keys(h)) {
		if math.IsInf(bound, 0) {
			continue
		}
		count := float64(100 * h[bound])
		if count >= rank {
			return bound - (bound-lower)*(count-rank)/(count-below), true
		}
		lower, below = bound, count
	}
	return lower, false
}

func relayLatency(b *facts) *outcome {
	latencies, threshold := histogramOf(b.Metrics, evidence.RelayLatency), b.Rules.MaxLatencyMillis
	if latencies.total() == 0 {
		return skip("the metrics have no measurement of a relay's latency")
	}
	seconds, exact := latencies.percentile(95)
	data := struct {
		P95       float64 `json:"p95_ms"`
		Threshold float64 `json:"threshold_ms"`
		Samples   uint64  `json:"total_samples"`
	}{rounded(seconds * 1000), threshold, latencies.total()}
	switch {
	case data.P95 >= threshold:
		return warn("the relays' p95 latency is %.1f ms across %s, and should be under %g ms", data.P95, plural.Of(data.Samples, "request"), threshold).with(data)
	case !exact:
		return skip("the relays' p95 latency is over %g ms, where the histogram's buckets end, so it cannot be compared with the threshold", data.P95)
	default:
		return pass("the relays' p95 latency is %.1f ms across %s", data.P95, plural.Of(data.Samples, "request")).with(data)
	}
}
