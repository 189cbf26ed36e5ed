package pbs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

// BenchmarkScaleReplay judges the stored evidence of a day and of ten, with 8 relays and the sidecar's log.
func BenchmarkScaleReplay(b *testing.B) {
	for _, slots := range []int{7200, 72_000} {
		b.Run(fmt.Sprint(slots), func(b *testing.B) {
			n := pbstest.Start(pbstest.Options{
				Relays: slices.Repeat([]pbstest.Flavour{pbstest.Helix, pbstest.Flashbots}, 4), SlotTime: 12 * time.Second, Dir: b.TempDir(),
			})
			defer n.Close()
			n.Advance(slots)
			flags, out := "--beacon "+n.Beacon.URL+" --cb-log "+n.Sidecar.LogPath(), b.TempDir()
			for _, relay := range n.Relays {
				flags += " --relay " + relay.URL
			}
			verify(b, verdict.ExitPass, "%s --slots 0..%d --relay-rate 0 --output-dir %s", flags, slots, out)
			bundle := filepath.Join(out, "evidence.json")
			for b.Loop() {
				report := verify(b, verdict.ExitPass, "--replay %s", bundle)
				require.NoError(b, hasCheck(report, "relay.best_bid", verdict.Pass, fmt.Sprintf(`"verified_slots":%d\b`, slots)))
			}
			stored, err := os.Stat(bundle)
			require.NoError(b, err)
			b.ReportMetric(float64(stored.Size())/1e6, "bundle-MB")
		})
	}
}
