package html_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/output"
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

func TestAPipelineIsPlotted(t *testing.T) {
	page, out := newTab(t), t.TempDir()
	n := pbstest.Start(pbstest.Options{Dir: t.TempDir(), Relays: []pbstest.Flavour{pbstest.Helix, pbstest.Flashbots}})
	t.Cleanup(n.Close)
	n.Advance(20)
	n.Miss(2)
	n.Reject(3)
	n.Advance(20)
	assay(t, verdict.ExitPass, "verify", "--slots", "1..40", "--beacon", n.Beacon.URL, "--relay", n.Relays[0].URL, "--relay", n.Relays[1].URL,
		"--cb-log", n.Sidecar.LogPath(), "--cb-metrics", n.Sidecar.Metrics.URL, "--output-dir", out, "--html", filepath.Join(out, "live.html"))
	page.open(filepath.Join(out, "live.html"))
	require.Equal(t, []string{"a relay's block (35 slots)", "built locally (3 slots)", "no block (2 slots)"}, page.texts("#slots .legend > span"))
	require.Equal(t, "Slot 21: no block", page.text(".slot-details"), "the first slot that needs a look")
	page.click(".strip .missed")
	page.press(kb.ArrowLeft)
	require.Regexp(t, `^Slot 20: a relay's block Block on the chain 0x\w{64} Reported as delivered .* Bids mev_relay_0: 0\.\d+ ETH mev_relay_1: `, page.text(".slot-details"))
	require.Equal(t, []string{"mev_relay_0", "mev_relay_1", "the delivered bid"}, page.texts("#bids .legend > span"))
	page.await("#bids [role=img]")
	require.Equal(t, 35, evaluate[int](page, `document.querySelector("#bids [role=img] .column").getAttribute("d").split("M").length - 1`))
	require.Contains(t, page.text("#latency"), "mev_relay_1 getHeader")

	require.True(t, evaluate[bool](page, `[...document.querySelectorAll("summary")].find((e) => e.innerText.includes("payload_hash_match")).focus() ?? true`))
	page.press(kb.Enter)
	page.await("details[open] .facts")
	require.Contains(t, page.text("details[open]"), "matched 35 mismatched 0")
	requireFitsAPhone(t, page)

	assay(t, verdict.ExitPass, "report", out)
	live, err := os.ReadFile(filepath.Join(out, "live.html"))
	require.NoError(t, err)
	stored, err := os.ReadFile(filepath.Join(out, "report.html"))
	require.NoError(t, err)
	require.Equal(t, string(live), string(stored))

	require.NoError(t, os.Remove(filepath.Join(out, "evidence.json")))
	assay(t, verdict.ExitPass, "report", out)
	page.open(filepath.Join(out, "report.html"))
	require.Contains(t, page.text("#set-up"), "There are no plots")
	require.Contains(t, page.text("#checks, #other-checks"), "payload_hash_match")
}

// recordedBatch judges bundles of real runs again, and stores them as one batch. They are of
//
//	assay run --window-slots 10 --fault underpay@1:3..4 --fault no-bids:4..6 --fault withhold@1:8
//	assay run --window-slots 4 --fault wrong-hash
//
// A live run on a busy machine would lose some of these slots.
func recordedBatch(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	var runs []verdict.Run
	for _, name := range []string{"three-faults", "wrong-hash"} {
		judged := e2etest.Exits(t, verdict.ExitFail, "assay", "verify", "--json", "--replay", filepath.Join(dir, output.BundleName(name)))
		report, err := verdict.ReadReport(bytes.NewReader(judged.Stdout))
		require.NoError(t, err)
		report.Enclave = name
		writeJSON(t, filepath.Join(dir, name+".json"), report)
		runs = append(runs, verdict.NewRun(name, report, time.Second))
	}
	writeJSON(t, filepath.Join(dir, output.BatchFile), verdict.NewBatch(time.Unix(0, 0), runs))
	return dir
}

func TestRunsWithFaults(t *testing.T) {
	page, dir := newTab(t), recordedBatch(t)
	threeFaults := pageOf(t, verdict.ExitFail, filepath.Join(dir, "three-faults.json"))

	t.Run("a single run says once what failed", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.open(threeFaults)
		require.Equal(t, "FAIL proposer_paid failed: 1 of 6 blocks paid less than their bid", page.text("h1"))
		require.Equal(t, "Failures", page.texts("h2")[0])
		require.NotRegexp(t, `scenario|expected|Verdict`, page.text("body"))
	})
	t.Run("an underpaid slot is a failure", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.open(threeFaults)
		page.click(".slot:nth-child(2)")
		require.Contains(t, page.text(".slot-details"), "relay-1 promised 2.000084 ETH and paid 2.000084 ETH")
		page.click(".slot:nth-child(3)")
		require.Equal(t, []string{"3 failed"}, page.texts(".slot.FAIL .face"))
		require.Equal(t, "FAIL proposer_paid relay-1 promised 2.000084 ETH and paid 1.000042 ETH, which is 1.000042 ETH short.", page.text(".slot-details .callout.FAIL"))
		require.True(t, evaluate[bool](page, `new Set([".slot.FAIL .face", ".result"].map((s) => getComputedStyle(document.querySelector(s)).backgroundColor)).size === 1`), "it has the colour of a failure")
		page.openFolds()
		require.NotRegexp(t, ` \d{16,}\b|\(s\)`, page.text("main"), "amounts are in ETH, and plurals are settled")
	})
	t.Run("each fault has its relay and its slots", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.open(threeFaults)
		require.Equal(t, []string{
			"A Injected fault underpay on relay-1, slots 3 to 4: the relay pays half of its bid.",
			"B Injected fault no-bids on relay-0 and relay-1, slots 4 to 6: the relay gives no bid.",
			"C Injected fault withhold on relay-1, slot 8: the relay never answers the signed block.",
		}, page.texts(".faults > div"))
		require.Equal(t, []string{"1 relay", "2 relay", "3 failed A", "4 local A B", "5 local B", "6 local B", "7 relay", "8 missed C", "9 relay", "10 relay"}, page.texts(".slot"))
		page.await("#bids [role=img]")
		require.Len(t, page.texts("#bids [role=img] .fault"), 3)
	})
	t.Run("a wrong hash is not a local block", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.open(pageOf(t, verdict.ExitFail, filepath.Join(dir, "wrong-hash.json")))
		require.Regexp(t, `^Slot 3: a relay's block FAIL payload_hash_match relay-1 reported a wrong block hash: 0x9756\w+ is not on the chain`, page.text(".slot-details"))
		require.Len(t, page.texts(".slot.relay.FAIL"), 2)
	})
	t.Run("the address keeps the run and the slot", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.open(pageOf(t, verdict.ExitFail, dir))
		require.Equal(t, "FAIL 2 of 2 runs failed: three-faults and wrong-hash", page.text("h1"))
		page.click("#runs tbody tr:last-child button")
		page.click(".slot:nth-child(2)")
		page.visit(page.address())
		require.Contains(t, page.text(".chosen"), "is about wrong-hash")
		require.Regexp(t, "^Slot 4: ", page.text(".slot-details"))
		page.visit(strings.Replace(page.address(), "run=wrong-hash", "run=absent", 1))
		require.Contains(t, page.text("main > .callout"), "This report has no such run")
	})
	t.Run("it fits a phone", func(t *testing.T) {
		page := tab{t, page.ctx}
		page.open(pageOf(t, verdict.ExitFail, dir))
		page.openFolds()
		requireFitsAPhone(t, page)
		require.NotEmpty(t, page.texts(".plot text"))
	})
}

func TestTheFirstReleasesReportsOpenWhole(t *testing.T) {
	page := newTab(t)
	for name, exitCode := range map[string]int{"failed": verdict.ExitFail, "batch/local.json": verdict.ExitPass, "enclave/CB-Testnet.json": verdict.ExitPass, "wirex": verdict.ExitPass, "unresponsive": verdict.ExitFail} {
		stored := filepath.Join("..", "pbs", "testdata", "first-release", name)
		page.open(pageOf(t, exitCode, stored))
		if filepath.Ext(stored) == "" {
			stored = filepath.Join(stored, output.ReportFile)
		}
		report, err := output.Read(stored, verdict.ReadReport)
		require.NoError(t, err)
		if report.Wirex == nil {
			page.openFolds()
			require.Len(t, page.texts(".check"), len(report.Checks), name)
			require.NotEmpty(t, page.texts(".slot"), name)
		} else {
			require.Len(t, page.texts("#tests tbody tr"), len(report.Checks), name)
			page.click("#tests tbody button")
			page.await("dialog[open]")
		}
		require.NotRegexp(t, `undefined|NaN|\(s\)`, page.text("body"), name)
	}
}
