package pbs_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

const addedLatency = 20 * time.Millisecond

// largeNetwork has 8 relays and 10,000 validators, and gives the flags for them.
func largeNetwork(b *testing.B) (*pbstest.Network, string) {
	b.Helper()
	n := pbstest.Start(pbstest.Options{
		Relays:     slices.Repeat([]pbstest.Flavour{pbstest.Helix, pbstest.Flashbots}, 4),
		Validators: 10_000, SlotTime: 12 * time.Second, Latency: addedLatency,
	})
	b.Cleanup(n.Close)
	flags := "--beacon " + n.Beacon.URL + " --cb-metrics " + n.Sidecar.Metrics.URL
	for _, relay := range n.Relays {
		flags += " --relay " + relay.URL
	}
	return n, flags
}

// BenchmarkDay verifies 7,200 past slots. Making its requests one at a time would
// take minutes, so that time is their count times the mean of 100 of them.
func BenchmarkDay(b *testing.B) {
	n, flags := largeNetwork(b)
	n.Advance(7200)
	const sampled = 100
	start := time.Now()
	for i := range sampled {
		response, err := http.Get(fmt.Sprintf("%s/relay/v1/data/validator_registration?pubkey=%s", n.Relays[0].URL, pbstest.Validator(i)))
		require.NoError(b, err)
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(b, err)
		require.NoError(b, response.Body.Close())
	}
	each := time.Since(start) / sampled
	n.Requests.Store(0)
	for b.Loop() {
		report := verify(b, verdict.ExitPass, "%s --slots 0..7200 --relay-rate 0", flags)
		require.NoError(b, hasCheck(report, "payload_hash_match", verdict.Pass, `"matched":7200,`))
		require.NoError(b, hasCheck(report, "relay.validator_registrations", verdict.Pass, `"registered":100,`))
	}
	requests := float64(n.Requests.Load())
	b.ReportMetric(requests/float64(b.N), "requests/op")
	b.ReportMetric(requests*each.Seconds()/b.Elapsed().Seconds(), "times-serial")
}

// BenchmarkReportDelay times a live run from its window's last block to its exit,
// on the network of BenchmarkDay, once the rest of that day has been read.
func BenchmarkReportDelay(b *testing.B) {
	var delay time.Duration
	for b.Loop() {
		n, flags := largeNetwork(b)
		n.Advance(7199)
		ended := make(chan time.Time, 1)
		go func() {
			n.Await(func() bool { return n.Requests.Load() > 7200+800 && len(n.Beacon.Fetched) == 7200 })
			// The stand-ins go quiet when the run has caught up, as it has on a real day.
			for before := int64(0); n.Requests.Load()-before > 20; time.Sleep(200 * time.Millisecond) {
				before = n.Requests.Load()
			}
			ended <- time.Now()
			n.Advance(1)
		}()
		report := verify(b, verdict.ExitPass, "%s --slots 0..7200 --relay-rate 0 --output-dir %s", flags, b.TempDir())
		delay += time.Since(<-ended)
		require.NoError(b, hasCheck(report, "payload_hash_match", verdict.Pass, `"matched":7200,`))
	}
	b.ReportMetric(float64(delay.Milliseconds())/float64(b.N), "ms-to-report")
}

// BenchmarkLog has the command judge logs of two sizes, with a window of a day.
func BenchmarkLog(b *testing.B) {
	for name, format := range pbstest.LogFormats {
		for _, size := range []int64{100e6, 1000e6} {
			b.Run(fmt.Sprintf("%s/%dMB", name, size/1e6), func(b *testing.B) {
				file, err := os.Create(filepath.Join(b.TempDir(), "cb.log"))
				require.NoError(b, err)
				defer file.Close()
				written := 0
				for slot := uint64(0); int64(written) < size; slot++ {
					length, err := file.WriteString(pbstest.BusySlot(slot%7200, format))
					require.NoError(b, err)
					written += length
				}
				b.SetBytes(int64(written))
				for b.Loop() {
					cmd := exec.Command("assay", "verify", "--cb-log", file.Name(), "--slots", "0..7200")
					if out, _ := cmd.Output(); !regexp.MustCompile(`PASS .*cb_log_readable`).Match(out) {
						b.Fatalf("%s", out)
					}
					reportCost(b, "", cmd)
				}
			})
		}
	}
}

// BenchmarkRig is the whole command, with its default window of 32 slots.
func BenchmarkRig(b *testing.B) {
	for _, runs := range []int{1, 4} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			for b.Loop() {
				dir := b.TempDir()
				cmd := exec.Command("assay", "run", "--repeat", fmt.Sprint(runs), "--jobs", fmt.Sprint(runs), "--results-dir", dir)
				require.NoError(b, cmd.Run())
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1000, "peak-MB")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "CPU-s")
				fewest := 32
				bundles, _ := filepath.Glob(filepath.Join(dir, "*.evidence.json"))
				for _, stored := range bundles {
					report := verify(b, verdict.ExitPass, "--replay %s", stored)
					var payments struct{ Paid int }
					require.NoError(b, json.Unmarshal(report.Checks[slices.IndexFunc(report.Checks, func(c verdict.Check) bool { return c.ID == "proposer_paid" })].Data, &payments))
					fewest = min(fewest, payments.Paid)
				}
				b.ReportMetric(float64(fewest), "paid-slots")
			}
		})
	}
}
