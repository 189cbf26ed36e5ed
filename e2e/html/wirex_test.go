package html_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"assay/internal/output"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
)

// failingInput holds a test that passes, and one that calls an invalid block valid.
func failingInput(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	failing := fixturetest.New("invalid_state_root[fork_Prague]", fixture.Format("blockchain_test"))
	failing.ClaimValid()
	require.NoError(t, fixturetest.Write(dir, failing, fixturetest.New("transactions[fork_Paris]", failing.Format)))
	return dir
}

func TestAFailureExplainsItselfByKeyboard(t *testing.T) {
	page, out := newTab(t), t.TempDir()
	assay(t, verdict.ExitFail, "wirex", "--input", failingInput(t), "--output-dir", out, "--html", filepath.Join(out, "live.html"))
	page.open(filepath.Join(out, "live.html"))
	require.Regexp(t, `^FAIL The embedded client rejected a valid chain in 1 test 1 passed, 1 failed, 0 skipped`, page.text("h1, .summary"))
	require.Equal(t, []string{"All forks 1 failed 1 passed", "Paris 1 passed", "Prague 1 failed"}, page.texts("#results-by-fork tbody tr"))
	require.Regexp(t, `1 test ?class: rejected .*test_invalid_state_root.*invalid merkle root`, page.text("#failures"))

	page.search("MERKLE prague")
	require.Equal(t, "1 of 2 results", page.text("#tests [role=status]"))
	const controls = 3 // The filters for the outcome and the fork, and "Show all".
	page.press(strings.Repeat(kb.Tab, controls+1) + kb.Enter)
	page.await("dialog[open]")
	require.Regexp(t, `→ assay's peers: GetBlockBodies .* assay's peers → \S+ served .* → assay as consensus client: INVALID.* Failed: `, page.text(".sequence"))
	require.Contains(t, page.text("dialog .log"), "BAD BLOCK")
	rerun, _ := exec.CommandContext(t.Context(), "sh", "-c", page.text(".command code")).Output()
	require.Contains(t, string(rerun), "FAIL: 0 passed, 1 failed")

	address := page.address()
	page.press(kb.Escape)
	page.awaitClosed()
	require.Contains(t, page.text(":focus"), "test_invalid_state_root")
	page.visit(address)
	page.await("dialog[open]")
	require.Contains(t, page.text("dialog h2"), "test_invalid_state_root")

	// The transcript of a pass is in the journal alone, and only its own run's counts.
	timelineOfPass := func() string {
		assay(t, verdict.ExitFail, "report", out)
		page.open(filepath.Join(out, "report.html"))
		page.click("#slowest tr:has(.PASS) button")
		page.await("dialog[open]")
		return page.text(".sequence")
	}
	require.Contains(t, timelineOfPass(), "GetBlockHeaders")
	other := t.TempDir()
	assay(t, verdict.ExitFail, "wirex", "--input", failingInput(t), "--output-dir", other)
	require.NoError(t, os.Rename(filepath.Join(other, "journal.jsonl"), filepath.Join(out, "journal.jsonl")))
	require.Empty(t, timelineOfPass())
}

func checkOf(tb testing.TB, result verdict.Result, detail string, data verdict.TestData) verdict.Check {
	tb.Helper()
	encoded, err := json.Marshal(data)
	require.NoError(tb, err)
	return verdict.Check{ID: data.Test + "-" + data.Client, Tier: verdict.TierMust, Result: result, Detail: detail, Data: encoded}
}

// store writes a report into a new output folder.
func store(tb testing.TB, report *verdict.Report) (dir string) {
	tb.Helper()
	dir = tb.TempDir()
	report.Conclude()
	writeJSON(tb, filepath.Join(dir, output.ReportFile), report)
	return dir
}

func writeJSON[T any](tb testing.TB, path string, value T) {
	tb.Helper()
	file, err := os.Create(path)
	require.NoError(tb, err)
	defer file.Close()
	require.NoError(tb, output.WriteJSON(file, value))
}

// matrixReport runs each test on the clients "new" and "old". The old one fails
// every nth, with evidence of the usual size, and a later test takes longer.
func matrixReport(tb testing.TB, tests, nth int) *verdict.Report {
	tb.Helper()
	report := verdict.NewReport("wirex", time.Now())
	report.Wirex = &verdict.WirexRun{Clients: []verdict.Client{{Name: "new"}, {Name: "old"}}, Planned: 2 * tests}
	for i := range tests {
		fork := []string{"Cancun", "Osaka", "Prague"}[i%3]
		data := verdict.TestData{
			Test:   fmt.Sprintf("tests/prague/eip7702_set_code_tx/test_set_code_txs.py::test_set_code_%d[fork_%s-blockchain_test_from_state_test-call_opcode_DELEGATECALL-case_%d]", i/40, fork, i),
			Client: "new", Network: fork, Format: "blockchain_test", Targets: []string{"built"}, EthVersion: 69, Millis: float64(i) + 0.125,
		}
		report.Checks = append(report.Checks, checkOf(tb, verdict.Pass, "synced to block #2", data))
		result, detail := verdict.Pass, "synced to block #2"
		if data.Client = "old"; i%nth == 0 {
			result, detail = verdict.Fail, fmt.Sprintf("the client rejected a valid chain at block #1: invalid gas used (remote: %d local: 75830)", i)
			data.Class, data.Reproduce = "rejected", "assay wirex --client old --sim.limit 'id:"+data.Test+"'"
			for line := range 30 {
				data.ClientLog = append(data.ClientLog, fmt.Sprintf("WARN [01-01|07:59:%02d.%03d] Skeleton sync failed for case %d hash=%x", line, i%1000, i, i*line*2654435761))
			}
			for event := range 8 {
				data.Transcript = append(data.Transcript, verdict.Event{Millis: float64(event), Channel: "devp2p", Text: fmt.Sprintf("GetBlockHeaders from #%d, limit 1: served %x", event, i*40503)})
			}
		}
		report.Checks = append(report.Checks, checkOf(tb, result, detail, data))
	}
	return report
}

func TestTheViewsOfAMatrix(t *testing.T) {
	page, dir := newTab(t), store(t, matrixReport(t, 600, 10))
	assay(t, verdict.ExitFail, "report", dir)
	page.open(filepath.Join(dir, "report.html"))
	require.Equal(t, "All forks 600 passed 60 failed 540 passed", page.texts("#results-by-fork tbody tr")[0])
	require.Contains(t, page.texts("#failures summary")[0], "old rejected a valid chain 60 tests")
	require.Contains(t, page.texts("#slowest tbody tr")[0], "case_599] new full Prague 599.1 ms")
	require.Contains(t, page.text("#disagreements"), "disagree on 60 tests")
	require.Equal(t, "Test new old", page.text("#disagreements thead"))
	require.Regexp(t, `case_0\] ?full mode PASS rejected$`, page.texts("#disagreements tbody tr")[0])

	page.click("#results-by-fork tbody tr:last-child .link.FAIL")
	require.Equal(t, "20 of 1,200 results", page.text("#tests [role=status]"))
	page.press("case_580]")
	page.click("#tests tbody button")
	page.await("dialog[open]")
	require.Contains(t, page.text("dialog .log"), "for case 580 ", "a test far from the first has its own evidence")
	page.click("dialog .facts button")
	page.await("dialog header .PASS")
	page.press(kb.Escape)
	page.awaitClosed()

	page.click("#results-by-fork tbody tr:first-child .link.PASS")
	page.click("#tests .more")
	require.Len(t, page.texts("#tests tbody tr"), 50)
	requireFitsAPhone(t, page)
}

func TestTheThemeFollowsTheSystemAndTheButton(t *testing.T) {
	page, dir := newTab(t), store(t, matrixReport(t, 1, 1))
	assay(t, verdict.ExitFail, "report", dir)
	page.open(filepath.Join(dir, "report.html"))
	isDark := func() bool {
		return evaluate[bool](page, `((style) => style.backgroundColor.match(/\d+/)[0] - style.color.match(/\d+/)[0] < 0)(getComputedStyle(document.body))`)
	}
	page.prefer("light")
	require.False(t, isDark())
	page.prefer("dark")
	require.True(t, isDark())
	page.click("#theme")
	require.False(t, isDark())
}

func TestARunThatProvedNothingIsNotGreen(t *testing.T) {
	report := verdict.NewReport("wirex", time.Now())
	report.Wirex, report.Partial = &verdict.WirexRun{Planned: 3}, true
	report.AddProblem("client geth", "it did not start")
	page, dir := newTab(t), store(t, report)
	assay(t, verdict.ExitNoVerdict, "report", dir)
	page.open(filepath.Join(dir, "report.html"))
	require.Regexp(t, "^NO VERDICT .*it did not start .* Only 0 of 3 tests finished", page.text("h1, .summary"))
	require.Contains(t, page.text("main"), "client geth: it did not start")
	require.Empty(t, page.texts(".PASS"))
}

// BenchmarkOpen times a page of 100,000 results from its address to its first
// frame, in a browser that is running.
func BenchmarkOpen(b *testing.B) {
	for _, run := range []struct {
		name string
		nth  int
	}{{"1000 failures", 50}, {"50000 failures", 1}} {
		b.Run(run.name, func(b *testing.B) {
			page, dir := newTab(b), store(b, matrixReport(b, 50_000, run.nth))
			start := time.Now()
			assay(b, verdict.ExitFail, "report", dir)
			writing, path := time.Since(start), filepath.Join(dir, "report.html")
			for b.Loop() {
				page.open(path)
				require.True(b, evaluate[bool](page, "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))"))
				require.Equal(b, "100,000 of 100,000 results", page.text("#tests [role=status]"))
			}
			start = time.Now()
			page.search("x")
			require.Equal(b, "100,000 of 100,000 results", page.text("#tests [role=status]"))
			b.ReportMetric(time.Since(start).Seconds(), "s/first-search")
			info, err := os.Stat(path)
			require.NoError(b, err)
			b.ReportMetric(float64(info.Size())/1e6, "MB")
			b.ReportMetric(writing.Seconds(), "s/assay-report")
		})
	}
}
