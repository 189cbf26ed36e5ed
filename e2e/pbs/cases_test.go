package pbs_test

import (
	"bytes"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

var (
	uncheckedPayloads  = []string{"payload.wrong-transactions", "payload.wrong-withdrawals"}
	commitBoostDefects = append([]string{"bid.zero-value", "delivery.always-500", "delivery.retry-after-hang-up", "register.batch-of-100000"}, uncheckedPayloads...)
)

// realSidecars has the cases that each fails, as docs/defects.md lists them.
var realSidecars = []struct {
	name, program string
	fails         []string
}{
	{"mev-boost", "mev-boost", append([]string{"register.ssz"}, uncheckedPayloads...)},
	{"commit-boost", v010, append([]string{"encoding.json-block-without-version", "payload.similar-fork-name"}, commitBoostDefects...)},
	{"commit-boost", v011, commitBoostDefects},
}

// requireOnlyKnownDefects gives the number of cases that ran.
func requireOnlyKnownDefects(tb testing.TB, report *verdict.Report, known []string) (ran int) {
	tb.Helper()
	require.Empty(tb, report.Errors)
	require.NoError(tb, hasCheck(report, "sidecar.auctions", verdict.Pass))
	var gating, details []string
	for _, check := range report.Checks {
		if report.Gates(&check) {
			gating, details = append(gating, check.ID), append(details, check.Detail)
		}
		if _, isCase := check.CaseData(); isCase && check.Result != verdict.Skip {
			ran++
		}
	}
	require.ElementsMatch(tb, known, gating, details)
	require.GreaterOrEqual(tb, ran, 100)
	return ran
}

func TestRealSidecarsFailOnlyTheirKnownCases(t *testing.T) {
	for _, sidecar := range realSidecars {
		t.Run(sidecar.program, func(t *testing.T) {
			requireOnlyKnownDefects(t, runRig(t, "--sidecar "+sidecar.name+"="+testenv.Program(t, sidecar.program)).report, sidecar.fails)
		})
	}
}

// BenchmarkSidecarCases times the default command, and fails if any run's verdicts
// differ. Its memory is that of assay and all its sidecars at one time.
func BenchmarkSidecarCases(b *testing.B) {
	for _, sidecar := range realSidecars {
		b.Run(sidecar.program, func(b *testing.B) {
			binary := testenv.Program(b, sidecar.program)
			var peak uint64
			var slowest time.Duration
			var first []verdict.Result
			for b.Loop() {
				var stdout bytes.Buffer
				cmd, began := exec.CommandContext(b.Context(), "assay", "run", "--json", "--sidecar", sidecar.name+"="+binary), time.Now()
				cmd.Stdout = &stdout
				require.NoError(b, cmd.Start())
				ended := make(chan error, 1)
				go func() { ended <- cmd.Wait() }()
				for len(ended) == 0 {
					peak = max(peak, memoryWithChildren(&process.Process{Pid: int32(cmd.Process.Pid)}))
					time.Sleep(200 * time.Millisecond)
				}
				slowest = max(slowest, time.Since(began))
				require.Equal(b, verdict.ExitFail, e2etest.ExitCode(<-ended))
				report, err := verdict.ReadReport(&stdout)
				require.NoError(b, err)
				b.ReportMetric(float64(requireOnlyKnownDefects(b, report, sidecar.fails)), "cases")
				var results []verdict.Result
				for _, check := range slices.DeleteFunc(report.Checks, func(c verdict.Check) bool { return c.Tier != verdict.TierMust }) {
					results = append(results, check.Result)
				}
				if first == nil {
					first = results
				}
				require.Equal(b, first, results)
			}
			b.ReportMetric(slowest.Seconds(), "slowest-s")
			b.ReportMetric(float64(peak)/1e6, "peak-MB")
		})
	}
}

// memoryWithChildren counts a page that processes share once for each.
func memoryWithChildren(parent *process.Process) (total uint64) {
	children, _ := parent.Children() // It may have ended.
	for _, member := range append(children, parent) {
		if memory, err := member.MemoryInfo(); err == nil {
			total += memory.RSS
		}
	}
	return total
}
