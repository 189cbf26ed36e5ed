package commitboost

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"assay/internal/pbs/evidence"
)

const metricPrefix = "cb_pbs_"

// maxCount is the largest that a sample can state exactly. The parser turns a
// negative bucket into one above it.
const maxCount = 1 << 53

var wantedMetrics = []evidence.Metric{
	evidence.RelayStatus, evidence.BeaconStatus, evidence.V2Unsupported, evidence.V2Fallback,
	evidence.RelayLatency, evidence.StreamUpdates, evidence.StreamInvalid, evidence.StreamFallbacks,
}

// ErrNoSeries is a scrape with none of the sidecar's series: that of another
// program, or of a sidecar that has counted nothing yet.
var ErrNoSeries = errors.New("it serves no metric whose name starts with " + metricPrefix)

var errNoCount = errors.New("is not a count")

// Counts is a scrape, or the difference of two.
type Counts map[evidence.Series]uint64

// ParseMetrics reads a scrape in the text format. With ErrNoSeries the counts are valid, and empty.
func ParseMetrics(text []byte) (Counts, error) {
	var parser expfmt.TextParser
	families, err := parser.TextToMetricFamilies(bytes.NewReader(append(slices.Clip(text), '\n')))
	if err != nil {
		return nil, fmt.Errorf("not Prometheus metrics: %w", err)
	}
	counts, ours := Counts{}, false
	for name, family := range families {
		name, prefixed := strings.CutPrefix(name, metricPrefix)
		metric := evidence.Metric(name)
		ours = ours || prefixed
		// Commit-Boost registers this one with half of the prefix in its name,
		// and it has been published with the rest and without.
		if strings.HasSuffix(name, "submit_block_v2_unsupported_total") {
			metric, prefixed, ours = evidence.V2Unsupported, true, true
		}
		if prefixed && slices.Contains(wantedMetrics, metric) {
			for _, sample := range family.GetMetric() {
				if err := counts.addSample(metric, sample); err != nil {
					return nil, fmt.Errorf("a sample of %s %w", family.GetName(), err)
				}
			}
		}
	}
	if !ours {
		return counts, ErrNoSeries
	}
	return counts, nil
}

func (c Counts) addSample(metric evidence.Metric, sample *dto.Metric) error {
	series := evidence.Series{Metric: metric}
	for _, label := range sample.GetLabel() {
		switch label.GetName() {
		case "endpoint":
			series.Endpoint = label.GetValue()
		case "relay_id":
			series.Relay = label.GetValue()
		case "http_status_code":
			series.Code = label.GetValue()
		}
	}
	switch isStatus := metric == evidence.RelayStatus || metric == evidence.BeaconStatus; {
	case isStatus && (series.Endpoint == "" || series.Code == ""):
		return errors.New("lacks the label endpoint or http_status_code")
	case metric == evidence.RelayStatus && series.Relay == "":
		return errors.New("lacks the label relay_id")
	case metric == evidence.RelayLatency || metric == evidence.StreamUpdates:
		return c.addBuckets(series, sample.GetHistogram().GetBucket())
	}
	// The one value that is set is the one of the declared type.
	value := cmp.Or(sample.GetCounter().GetValue(), sample.GetGauge().GetValue(), sample.GetUntyped().GetValue())
	if isCount := value >= 0 && value <= maxCount; !isCount || sample.Histogram != nil || sample.Summary != nil {
		return errNoCount
	}
	c[series] += uint64(value)
	return nil
}

func (c Counts) addBuckets(series evidence.Series, buckets []*dto.Bucket) error {
	if !slices.ContainsFunc(buckets, func(b *dto.Bucket) bool { return math.IsInf(b.GetUpperBound(), 1) }) {
		return errors.New(`lacks the bucket le="+Inf"`)
	}
	for _, bucket := range buckets {
		if bucket.GetCumulativeCount() > maxCount {
			return errNoCount
		}
		series.Bound = strconv.FormatFloat(bucket.GetUpperBound(), 'g', -1, 64)
		c[series] += bucket.GetCumulativeCount()
	}
	return nil
}

// Since is the growth from an earlier scrape. A counter that fell or vanished
// proves a restart, after which all that is counted is new.
func (c Counts) Since(earlier Counts) (growth Counts, restarted bool) {
	for series, count := range earlier {
		if c[series] < count {
			return c, true
		}
	}
	growth = make(Counts, len(c))
	for series, count := range c {
		growth[series] = count - earlier[series]
	}
	return growth, false
}

// Add sums other into c.
func (c Counts) Add(other Counts) {
	for series, count := range other {
		c[series] += count
	}
}

// Samples lists the counts in a fixed order.
func (c Counts) Samples() []evidence.Sample {
	samples := make([]evidence.Sample, 0, len(c))
	for series, count := range c {
		samples = append(samples, evidence.Sample{Series: series, Count: count})
	}
	slices.SortFunc(samples, func(a, b evidence.Sample) int {
		return cmp.Or(cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Endpoint, b.Endpoint),
			cmp.Compare(a.Relay, b.Relay), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Bound, b.Bound))
	})
	return samples
}
