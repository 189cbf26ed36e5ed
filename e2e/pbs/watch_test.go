package pbs_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

// watching is assay verify --watch, with both of its streams as lines.
type watching struct {
	tb         testing.TB
	cmd        *exec.Cmd
	lines      chan string
	metricsURL string
}

func startWatch(tb testing.TB, format string, args ...any) *watching {
	tb.Helper()
	w := &watching{tb: tb, lines: make(chan string, 1000)}
	w.cmd = exec.CommandContext(tb.Context(), "assay", strings.Fields("verify --watch --metrics-port 0 "+fmt.Sprintf(format, args...))...)
	output, err := w.cmd.StdoutPipe()
	require.NoError(tb, err)
	w.cmd.Stderr, w.cmd.Dir = w.cmd.Stdout, tb.TempDir()
	require.NoError(tb, w.cmd.Start())
	go func() {
		defer close(w.lines)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			w.lines <- lines.Text()
		}
	}()
	w.metricsURL = strings.TrimPrefix(w.await("^metrics are at http://127.0.0.1:"), "metrics are at ")
	return w
}

// await gives the next line that matches. It passes over notes, and over no epoch.
func (w *watching) await(pattern string) string {
	w.tb.Helper()
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for wanted := regexp.MustCompile(pattern); ; {
		select {
		case line, open := <-w.lines:
			require.True(w.tb, open, "the watch ended before it printed %s", pattern)
			if _, quiet := w.tb.(*testing.B); !quiet {
				w.tb.Log(line)
			}
			if wanted.MatchString(line) {
				return line
			}
			require.NotRegexp(w.tb, "^epoch", line, "want %s", pattern)
		case <-timeout.C:
			w.tb.Fatalf("the watch did not print %s", pattern)
		}
	}
}

func (w *watching) metric(series string) float64 {
	w.tb.Helper()
	response, err := http.Get(w.metricsURL)
	require.NoError(w.tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(w.tb, err)
	_, rest, found := strings.Cut(string(text), "\n"+series+" ")
	require.True(w.tb, found, "no %s in %s", series, text)
	value, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	require.NoError(w.tb, err)
	return value
}

func (w *watching) stop() (exit int) {
	require.NoError(w.tb, w.cmd.Process.Signal(os.Interrupt))
	for line := range w.lines {
		w.tb.Log(line)
	}
	return e2etest.ExitCode(w.cmd.Wait())
}

// watchedNetwork has short epochs, whose slots cannot run out during a test.
func watchedNetwork(tb testing.TB, options pbstest.Options) (*pbstest.Network, string) {
	tb.Helper()
	options.Relays, options.Genesis = []pbstest.Flavour{pbstest.Flashbots}, time.Now().Add(24*time.Hour)
	n := pbstest.Start(options)
	tb.Cleanup(n.Close)
	return n, fmt.Sprintf("--beacon %s --relay %s --execution %s --relay-rate 0", n.Beacon.URL, n.Relays[0].URL, n.Execution.URL)
}

func TestAWatchJudgesEachEpochOnceThroughOutages(t *testing.T) {
	t.Parallel()
	// Our validator proposes in the second slot of each epoch.
	n, flags := watchedNetwork(t, pbstest.Options{EpochLength: 8, SlotTime: 200 * time.Millisecond, Validators: 8, GloasEpoch: 7})
	relay := n.Relays[0]
	n.Advance(8)
	w := startWatch(t, "%s --validators %s --fee-recipient %s", flags, keyFile(t, 1, 1), pbstest.FeeRecipient)
	w.await(`^epoch 0  PASS   8 of 8 slots have a block \| your validators had 1 proposal: 1 from a relay$`)

	n.Miss(1)
	n.Advance(7)
	w.await(`^epoch 1  FAIL .* validators.proposed: .*slot 9 of validator 1 .* report saved in failed-epochs/epoch-1$`)
	require.Equal(t, 1.0, w.metric(`assay_check_failing{check="validators.proposed"}`))
	kept := verify(t, verdict.ExitFail, "--replay %s", filepath.Join(w.cmd.Dir, "failed-epochs", "epoch-1", "evidence.json"))
	require.NoError(t, hasCheck(kept, "validators.proposed", verdict.Fail, "slot 9 of"))

	// Two epochs pass while the beacon node is away.
	n.Beacon.Refuse("/", http.StatusBadGateway)
	n.Advance(16)
	w.await("does not answer")
	require.Equal(t, 0.0, w.metric(fmt.Sprintf("assay_source_up{source=%q}", n.Beacon.URL)))
	n.Beacon.Mend()
	w.await("^epoch 2  PASS")
	w.await("^epoch 3  PASS")

	// A relay that returns in time costs no epoch. One that stays away fails none.
	relay.Refuse("/", http.StatusBadGateway)
	n.Advance(8)
	w.await("does not answer")
	relay.Mend()
	w.await("^epoch 4  PASS")
	relay.Refuse("/", http.StatusBadGateway)
	n.Advance(8)
	w.await("^epoch 5  ERROR")
	relay.Mend()

	// It goes on into Gloas, and waits for the blocks that decide an epoch's last payload.
	n.Advance(8)
	w.await("^epoch 6  PASS")
	n.Propose(pbstest.Proposal{Reveal: pbstest.Withheld})
	n.Advance(8)
	w.await("^epoch 7  FAIL .* gloas.payload_revealed: .*slot 57 of validator 1 ")

	for series, want := range map[string]float64{
		`assay_epochs_total{result="pass"}`: 5, `assay_epochs_total{result="fail"}`: 2, `assay_epochs_total{result="error"}`: 1, "assay_last_epoch": 7,
		`assay_proposals_total{origin="missed"}`: 1, `assay_check_failures_total{check="validators.proposed"}`: 1, `assay_check_failing{check="validators.proposed"}`: 0,
	} {
		require.Equal(t, want, w.metric(series), series)
	}
	require.Equal(t, verdict.ExitFail, w.stop())
	folders, _ := filepath.Glob(filepath.Join(w.cmd.Dir, "failed-epochs", "*"))
	require.Len(t, folders, 3)
}

func TestAWatchGivesEachEpochItsShareOfTheSidecarsLogAndMetrics(t *testing.T) {
	t.Parallel()
	n, flags := watchedNetwork(t, pbstest.Options{EpochLength: 8, SlotTime: 200 * time.Millisecond, Dir: t.TempDir()})
	n.Advance(8)
	w := startWatch(t, "%s --json --target-epoch 1 --cb-log %s --cb-metrics %s", flags, n.Sidecar.LogPath(), n.Sidecar.Metrics.URL)
	require.True(t, n.Await(func() bool { return n.Sidecar.Scrapes >= 2 }))
	// The log is two epochs ahead when the first is judged.
	n.Advance(24)
	for epoch := 1; epoch <= 3; epoch++ {
		w.await(fmt.Sprintf("^epoch %d  PASS", epoch))
		report, err := verdict.ReadReport(strings.NewReader(w.await("^{")))
		require.NoError(t, err)
		require.NoError(t, hasCheck(report, "cb_log_readable", verdict.Pass, "shows 8 bid"))
		require.NoError(t, hasCheck(report, "payload_hash_match", verdict.Pass, `"matched":8,`))
		if epoch == 1 {
			require.NoError(t, hasCheck(report, "cb_get_header_matrix", verdict.Pass, `"200":24`))
		}
	}
	require.Equal(t, verdict.ExitPass, w.stop())
}

// BenchmarkWatch follows 10,000 epochs of 4 slots as they come, and one in a hundred fails. It
// compares the live heap in the second thousand with that in the last.
func BenchmarkWatch(b *testing.B) {
	const epochs, sampled = 10_000, 1000
	for b.Loop() {
		n, flags := watchedNetwork(b, pbstest.Options{EpochLength: 4, SlotTime: 20 * time.Millisecond, Validators: 64})
		n.Advance(4)
		w := startWatch(b, "%s --validators %s", flags, keyFile(b, 1, 4))
		var heap, resident [2][]float64
		for epoch := range epochs {
			w.await(fmt.Sprintf("^epoch %d  (PASS|FAIL)", epoch))
			if part := slices.Index([]int{1, epochs/sampled - 1}, epoch/sampled); part >= 0 && epoch%5 == 0 {
				heap[part], resident[part] = append(heap[part], w.metric("go_memstats_next_gc_bytes")), append(resident[part], w.metric("process_resident_memory_bytes"))
			}
			n.Change(func() {
				relay := n.Relays[0]
				relay.Delivered, relay.Unregistered[pbstest.Validator(1)] = relay.Delivered[max(len(relay.Delivered)-16, 0):], epoch%100 == 0
			})
			n.Advance(4)
		}
		require.Less(b, w.metric("go_goroutines"), 100.0)
		require.Equal(b, verdict.ExitFail, w.stop())
		// The collector's target is twice the live heap.
		early, late := slices.Min(heap[0])/2e6, slices.Min(heap[1])/2e6
		require.Less(b, late-early, 0.25)
		b.ReportMetric(early, "early-heap-MB")
		b.ReportMetric(late, "late-heap-MB")
		b.ReportMetric(slices.Max(resident[0])/1e6, "early-RSS-MB")
		b.ReportMetric(slices.Max(resident[1])/1e6, "late-RSS-MB")
		b.ReportMetric((w.cmd.ProcessState.UserTime() + w.cmd.ProcessState.SystemTime()).Seconds(), "CPU-s")
	}
}

// BenchmarkCatchUp starts a watch a day behind, with a Commit-Boost log of 300 MB for that day.
func BenchmarkCatchUp(b *testing.B) {
	const epochs, logSize = 225, 300_000_000
	n, _ := watchedNetwork(b, pbstest.Options{})
	n.Advance(epochs * pbstest.SlotsPerEpoch)
	log, err := os.Create(filepath.Join(b.TempDir(), "cb.log"))
	require.NoError(b, err)
	defer log.Close()
	for slot := range n.EpochLength * epochs {
		text := pbstest.BusySlot(slot, pbstest.Line.Text)
		_, err := log.WriteString(strings.Repeat(text, logSize/(epochs*pbstest.SlotsPerEpoch*len(text))+1))
		require.NoError(b, err)
	}
	for b.Loop() {
		w := startWatch(b, "--beacon %s --cb-log %s --target-epoch 0", n.Beacon.URL, log.Name())
		for epoch := range epochs {
			w.await(fmt.Sprintf("^epoch %d  PASS", epoch))
		}
		require.Equal(b, verdict.ExitPass, w.stop())
		reportCost(b, "", w.cmd)
	}
}
