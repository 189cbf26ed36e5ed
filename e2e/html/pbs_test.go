package html_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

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
	require.Equal(t, []string{"R from a relay: 35", "L built locally: 3", "× missed: 2"}, page.texts("#slots .legend > span"))
	require.Equal(t, "Slot 21 missed", page.text(".slot-details"), "the first slot that needs a look")
	page.click(".strip .missed")
	page.press(kb.ArrowLeft)
	require.Regexp(t, `^Slot 20 from a relay Block 0x\w{64} Delivered .* Bids mev_relay_0: 0\.\d+ ETH mev_relay_1: `, page.text(".slot-details"))
	require.Equal(t, []string{"mev_relay_0", "mev_relay_1", "delivered"}, page.texts("#bids .legend > span"))
	require.Equal(t, 35, evaluate[int](page, `document.querySelector("#bids [role=img] .column").getAttribute("d").split("M").length - 1`))
	require.Contains(t, page.text("#latency"), "mev_relay_1 get_header")

	require.True(t, evaluate[bool](page, `[...document.querySelectorAll("summary")].find((e) => e.innerText.includes("payload_hash_match")).focus() ?? true`))
	page.press(kb.Enter)
	page.await("details[open] .facts")
	require.Contains(t, page.text("details[open]"), "matched 35 mismatched 0")

	assay(t, verdict.ExitPass, "report", out)
	live, err := os.ReadFile(filepath.Join(out, "live.html"))
	require.NoError(t, err)
	stored, err := os.ReadFile(filepath.Join(out, "report.html"))
	require.NoError(t, err)
	require.Equal(t, string(live), string(stored))

	require.NoError(t, os.Remove(filepath.Join(out, "evidence.json")))
	assay(t, verdict.ExitPass, "report", out)
	page.open(filepath.Join(out, "report.html"))
	require.Contains(t, page.text("#verdict"), "There are no plots")
	require.Contains(t, page.text("#checks, #other-checks"), "payload_hash_match")
}

func TestEachRunOfABatchShowsItsFaults(t *testing.T) {
	page, out := newTab(t), t.TempDir()
	assay(t, verdict.ExitFail, "run", "--window-slots", "4", "--repeat", "2", "--fault", "underpay@1:2..3", "--html", filepath.Join(out, "runs.html"))
	page.open(filepath.Join(out, "runs.html"))
	require.Contains(t, page.text("h1"), "FAIL 0 of 2 scenarios as expected")
	require.Contains(t, page.text("#findings"), "FAIL tier 1 proposer_paid")
	require.Len(t, page.texts(".strip .slot"), 4)
	require.Len(t, page.texts(".strip .fault"), 2)
	page.click(".strip .fault")
	require.Regexp(t, `Fault active underpay on relay-1 .* get_header relay-1 [\d.]+ ms 200: 2\.\d+ ETH`, page.text(".slot-details"))
	require.Equal(t, []string{"relay-0", "relay-1", "delivered", "fault active"}, page.texts("#bids .legend > span"))
	require.Equal(t, []string{"get_header", "submit_blinded_block"}, page.texts("#latency figcaption strong"))

	require.NotContains(t, page.text("#verdict"), "local-2")
	page.click("#scenarios tbody tr:last-child button")
	require.Contains(t, page.text("#verdict"), "local-2")
}
