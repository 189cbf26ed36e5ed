package commitboost_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/commitboost"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte("# TYPE cb_pbs_relay_status_code_total counter\n" + `cb_pbs_relay_status_code_total{endpoint="get_header",http_status_code="200",relay_id="a"} 7`))
	f.Add([]byte("# TYPE cb_pbs_relay_latency histogram\n" + `cb_pbs_relay_latency_bucket{le="0.5"} 1` + "\n" + `cb_pbs_relay_latency_bucket{le="+Inf"} 2` + "\ncb_pbs_relay_latency_count 2"))
	f.Add([]byte("# TYPE cb_pbs_relay_latency histogram\n" + `cb_pbs_relay_latency_bucket{le="0.5"} -1`))
	f.Fuzz(func(t *testing.T, text []byte) {
		counts, err := commitboost.ParseMetrics(text)
		if err != nil {
			return
		}
		for series, count := range counts {
			require.Less(t, count, uint64(1<<63), "%v has wrapped around", series)
		}
	})
}
