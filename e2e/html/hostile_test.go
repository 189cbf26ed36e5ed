package html_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holiman/uint256"
	"github.com/stretchr/testify/require"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	markup  = `</script><!--<script><img src=x onerror=alert(1)>"'&amp;{{.}}`
	hostile = markup + "\x1b[2J\n\u202e"
	shown   = markup + `\x1b[2J\n\u202e`
)

func requireNoMarkup(t *testing.T, page tab) {
	t.Helper()
	require.Empty(t, page.texts("img, [onerror]"))
	require.Len(t, page.texts("script"), 1)
	require.NotContains(t, page.text("body"), "\u202e")
}

func TestHostileTestsStayText(t *testing.T) {
	report := verdict.NewReport("wirex", time.Now())
	report.Wirex = &verdict.WirexRun{Inputs: []string{"input" + hostile}, Clients: []verdict.Client{{Name: "client" + hostile, Version: "version" + hostile}, {Name: "other"}}}
	data := verdict.TestData{Test: "name" + hostile, Client: "other", Network: "fork" + hostile}
	report.Checks = append(report.Checks, checkOf(t, verdict.Pass, "", data))
	data.Client, data.Class, data.Reproduce = "client"+hostile, "class"+hostile, "command"+hostile
	data.ClientLog, data.Transcript = []string{"log" + hostile}, []verdict.Event{{Channel: hostile, Text: "event" + hostile}}
	report.Checks = append(report.Checks, checkOf(t, verdict.Fail, "error"+hostile, data))
	report.AddProblem("file", "problem"+hostile)
	page, dir := newTab(t), store(t, report)
	assay(t, verdict.ExitFail, "report", dir)
	page.open(filepath.Join(dir, "report.html"))
	for _, field := range []string{"input", "client", "version", "name", "fork", "class", "error", "problem"} {
		require.Contains(t, page.text("main"), field+shown)
	}
	require.Contains(t, page.text("h1"), "client"+shown)
	page.click("#failures .member button")
	page.await("dialog[open]")
	for _, field := range []string{"name", "error", "command", "event", "log"} {
		require.Contains(t, page.text("dialog"), field+shown)
	}
	requireNoMarkup(t, page)
}

func TestHostileServicesStayText(t *testing.T) {
	death := verdict.Death{Service: "service" + hostile, Cause: "cause" + hostile, RootCause: &verdict.RootCause{LogTail: "log" + markup}}
	bundle := &evidence.Bundle{
		Version: evidence.Version, Enclave: "enclave" + hostile, Rules: evidence.DefaultRules(), Ending: evidence.Complete, Window: &verdict.Window{Start: 1, End: 1},
		Deaths: []evidence.Death{{Death: death, Role: evidence.RoleRelay}},
		Chain:  &evidence.Chain{SlotsPerEpoch: 32, Slots: []evidence.Slot{{Number: 1, State: evidence.Unread, Error: "error" + hostile}}},
		Relays: []evidence.Relay{{Name: "relay" + hostile, Deliveries: []evidence.Delivery{{Slot: 1}}}},
		Log:    &evidence.Log{Auctions: []evidence.Auction{{Slot: 1, Bids: []evidence.Bid{{Relay: "bidder" + hostile, Value: *uint256.NewInt(1)}}}}},
		Metrics: &evidence.Metrics{Samples: []evidence.Sample{
			{Series: evidence.Series{Metric: evidence.RelayLatency, Relay: "label" + hostile, Bound: "+Inf"}, Count: 1},
		}},
	}
	var stored strings.Builder
	require.NoError(t, bundle.Write(&stored))
	page, dir := newTab(t), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "evidence.json"), []byte(stored.String()), 0o644))
	assay(t, verdict.ExitFail, "verify", "--replay", filepath.Join(dir, "evidence.json"), "--html", filepath.Join(dir, "page.html"))
	page.open(filepath.Join(dir, "page.html"))
	page.openFolds()
	for _, field := range []string{"enclave", "service", "cause", "error", "relay", "bidder", "label"} {
		require.Contains(t, page.text("main"), field+shown)
	}
	require.Equal(t, "log"+markup, page.text(".log"))
	require.Equal(t, "FAIL: assay verify: enclave"+shown, page.text("title"))
	requireNoMarkup(t, page)
}
