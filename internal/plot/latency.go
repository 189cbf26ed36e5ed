package plot

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"assay/internal/pbs/evidence"
	"assay/internal/render"
)

// latencies takes Prometheus's cumulative buckets apart.
func latencies(metrics *evidence.Metrics) []render.Histogram {
	if metrics == nil {
		return nil
	}
	type route struct{ endpoint, relay string }
	cumulative := map[route]map[float64]uint64{}
	for _, sample := range metrics.Samples {
		millis, err := strconv.ParseFloat(sample.Bound, 64)
		if millis *= 1000; err != nil || sample.Metric != evidence.RelayLatency || !(millis >= 0) {
			continue
		}
		key := route{sample.Endpoint, sample.Relay}
		if cumulative[key] == nil {
			cumulative[key] = map[float64]uint64{}
		}
		cumulative[key][millis] += sample.Count
	}
	var histograms []render.Histogram
	for key, counts := range cumulative {
		histogram := render.Histogram{Relay: key.relay, Endpoint: key.endpoint}
		var below uint64
		for _, bound := range slices.Sorted(maps.Keys(counts)) {
			own := max(counts[bound], below) - below
			if below += own; math.IsInf(bound, 1) {
				histogram.Beyond = own
			} else {
				histogram.Buckets = append(histogram.Buckets, render.Bucket{UpToMillis: bound, Count: own})
			}
		}
		if below > 0 {
			histograms = append(histograms, histogram)
		}
	}
	slices.SortFunc(histograms, func(a, b render.Histogram) int {
		return cmp.Or(cmp.Compare(a.Endpoint, b.Endpoint), cmp.Compare(a.Relay, b.Relay))
	})
	return histograms
}
