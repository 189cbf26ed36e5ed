package pbs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

// keyFile lists the keys of so many validators, from the first on.
func keyFile(tb testing.TB, first, count int) string {
	tb.Helper()
	var keys strings.Builder
	for i := range count {
		fmt.Fprintln(&keys, pbstest.Validator(first+i))
	}
	path := filepath.Join(tb.TempDir(), "keys.txt")
	require.NoError(tb, os.WriteFile(path, []byte(keys.String()), 0o600))
	return path
}

func mainnetSized(tb testing.TB) *pbstest.Network {
	tb.Helper()
	n := pbstest.Start(pbstest.Options{Relays: []pbstest.Flavour{pbstest.Flashbots}, Validators: 1_000_000})
	tb.Cleanup(n.Close)
	return n
}

func TestAnOperatorWhoIsNotRegisteredFailsOnAHealthyNetwork(t *testing.T) {
	t.Parallel()
	n := mainnetSized(t)
	n.Change(func() {
		for i := range 100 {
			n.Relays[0].Unregistered[pbstest.Validator(57+i)] = true
		}
	})
	n.Advance(56)
	for range 8 {
		n.Propose(pbstest.Proposal{Local: true})
	}
	report := verify(t, verdict.ExitFail, "--beacon %s --relay %s --relay-rate 0 --slots 1..64 --validators %s", n.Beacon.URL, n.Relays[0].URL, keyFile(t, 57, 100))
	require.NoError(t, hasCheck(report, "validators.registered", verdict.Fail, `100 of 100 validators .* no registration for validator 57 .* and 96 more`, string(pbstest.Validator(156))))
	require.NoError(t, hasCheck(report, "validators.block_source", verdict.Warn, `8 of 8 blocks were built locally: in slot 57 of validator 57 .* not registered with any relay`))
}

func TestEachPaymentIsLookedUpOnce(t *testing.T) {
	t.Parallel()
	n := mainnetSized(t)
	n.Advance(16)
	report := verify(t, verdict.ExitPass, "--beacon %s --relay %s --execution %s --relay-rate 0 --slots 1..16 --validators %s",
		n.Beacon.URL, n.Relays[0].URL, n.Execution.URL, keyFile(t, 1, 16))
	require.NoError(t, hasCheck(report, "validators.paid", verdict.Pass, "all 16 blocks"))
	// The block, its receipts, and the balance before and after it.
	require.Equal(t, int64(16*4), n.Execution.Requests.Load())
}

func TestRequestsDoNotGrowWithTheChain(t *testing.T) {
	t.Parallel()
	n := mainnetSized(t)
	n.Advance(200)
	flags := fmt.Sprintf("--beacon %s --relay %s", n.Beacon.URL, n.Relays[0].URL)
	report := verify(t, verdict.ExitPass, "%s --relay-rate 0 --slots 1..200", flags)
	require.NoError(t, hasCheck(report, "relay.validator_registrations", verdict.Pass, `"registered":100,`))
	require.Less(t, n.Relays[0].Requests.Swap(0), int64(120))
	n.Change(func() { require.Zero(t, n.Beacon.FullLists) })

	// By default, 20 requests go at once and then 10 a second.
	start := time.Now()
	verify(t, verdict.ExitPass, "%s --slots 1..16", flags)
	requests := n.Relays[0].Requests.Load()
	require.Greater(t, requests, int64(25))
	require.GreaterOrEqual(t, time.Since(start), time.Duration(requests-20)*time.Second/10)
}

// BenchmarkOperator judges 64 slots for 100 validators of a million. Every slot is theirs, which is the most that it can cost.
// Run it alone: Linux counts the memory of this process towards the peak of a child.
func BenchmarkOperator(b *testing.B) {
	n, keys := mainnetSized(b), keyFile(b, 1, 100)
	n.Advance(64)
	for b.Loop() {
		n.Relays[0].Requests.Store(0)
		n.Beacon.Requests.Store(0)
		cmd := exec.Command("assay", "verify", "--beacon", n.Beacon.URL, "--relay", n.Relays[0].URL, "--execution", n.Execution.URL,
			"--validators", keys, "--fee-recipient", pbstest.FeeRecipient.Hex(), "--slots", "1..64", "--relay-rate", "0")
		start := time.Now()
		output, err := cmd.CombinedOutput()
		require.NoError(b, err, "%s", output)
		require.Contains(b, string(output), "all 64 blocks from a relay paid")
		require.Less(b, time.Since(start), 5*time.Second)
		require.Less(b, peakMB(cmd), 100.0)
		require.LessOrEqual(b, n.Relays[0].Requests.Load(), int64(300))
		reportCost(b, "", cmd)
		b.ReportMetric(float64(n.Relays[0].Requests.Load()), "relay-requests")
		b.ReportMetric(float64(n.Beacon.Requests.Load()), "beacon-requests")
	}
}

func peakMB(cmd *exec.Cmd) float64 {
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e3
}

func reportCost(b *testing.B, prefix string, cmd *exec.Cmd) {
	b.Helper()
	b.ReportMetric(peakMB(cmd), prefix+"peak-MB")
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), prefix+"CPU-s")
}

// BenchmarkLargeOperator checks a day in which every slot is the operator's, and a tenth of the
// blocks are built locally. It stores the report, the page and the evidence, and replays that.
func BenchmarkLargeOperator(b *testing.B) {
	const slots = 7200
	for _, size := range []struct{ validators, relays int }{{10_000, 1}, {10_000, 8}, {100_000, 1}} {
		b.Run(fmt.Sprintf("validators=%d,relays=%d", size.validators, size.relays), func(b *testing.B) {
			n := pbstest.Start(pbstest.Options{Relays: slices.Repeat([]pbstest.Flavour{pbstest.Flashbots}, size.relays), Validators: 1_000_000})
			defer n.Close()
			for slot := range slots {
				n.Propose(pbstest.Proposal{Local: slot%10 == 0})
			}
			out := b.TempDir()
			args := []string{
				"verify", "--beacon", n.Beacon.URL, "--execution", n.Execution.URL, "--validators", keyFile(b, 1, size.validators),
				"--fee-recipient", pbstest.FeeRecipient.Hex(), "--slots", fmt.Sprint("1..", slots), "--relay-rate", "0",
				"--output-dir", out, "--html", filepath.Join(out, "report.html"),
			}
			for _, relay := range n.Relays {
				args = append(args, "--relay", relay.URL)
			}
			run := func(prefix string, args ...string) {
				cmd := exec.Command("assay", args...)
				output, err := cmd.CombinedOutput()
				require.NoError(b, err, "%s", output)
				require.Contains(b, string(output), "all 6480 blocks from a relay paid")
				require.Contains(b, string(output), "720 of 7200 blocks were built locally")
				reportCost(b, prefix, cmd)
			}
			for b.Loop() {
				n.Requests.Store(0)
				run("", args...)
				run("replay-", "verify", "--replay", filepath.Join(out, "evidence.json"))
				b.ReportMetric(float64(n.Requests.Load()), "requests")
			}
		})
	}
}
