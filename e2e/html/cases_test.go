package html_test

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

func TestASidecarsCases(t *testing.T) {
	report := verdict.NewReport("local", time.Now())
	report.Measurements = []verdict.Measurement{{Name: "get_header.added_p99", Unit: "ms", Value: 6.12}}
	report.Expectations = []verdict.Expectation{{Line: 3, ID: "bid.highest", Matched: 1, NowPassing: []string{"bid.highest"}}}
	add := func(check verdict.Check, data verdict.CaseData) {
		data.Case, data.Rule, check.Tier = check.ID, "A rule.", verdict.TierMust
		var err error
		check.Data, err = json.Marshal(data)
		require.NoError(t, err)
		report.Checks = append(report.Checks, check)
	}
	add(verdict.Check{ID: "bid.highest", Result: verdict.Pass}, verdict.CaseData{Variants: map[string]verdict.Result{"fulu": verdict.Pass}})
	add(verdict.Check{ID: "bid.late", Result: verdict.Warn, Excuse: "excuse" + hostile}, verdict.CaseData{Variants: map[string]verdict.Result{"fulu": verdict.Fail}})
	add(verdict.Check{ID: "payload.forged", Result: verdict.Fail, Detail: "it passed on" + hostile}, verdict.CaseData{
		Variants: map[string]verdict.Result{"deneb, JSON proposer": verdict.Pass, "fulu, JSON proposer": verdict.Pass, "fulu, SSZ proposer": verdict.Fail},
		Transcript: []verdict.Event{
			{Text: "proposer -> sidecar: POST"}, {Text: "sidecar -> relay-0: POST"}, {Text: "relay-0 -> sidecar: 200" + hostile},
			{Text: "sidecar -> relay-1: no request arrived; the relay has the block"}, {Text: "sidecar -> proposer: 200"},
		},
	})
	page := newTab(t)
	page.open(pageOf(t, verdict.ExitFail, store(t, report)))
	require.Equal(t, "FAIL payload.forged failed: it passed on"+shown, page.text("h1"))
	require.Equal(t, "1 check passed, 1 failed, 0 skipped; 1 known failure.", page.text(".summary"))
	require.Contains(t, page.text("#known-failures"), "excuse"+shown)
	require.Contains(t, page.text("main > .callout"), "line 3 now passes: bid.highest")
	require.Equal(t, "Time added to getHeader, 99th percentile 6.12 ms", page.text("#measurements tbody"))
	require.Equal(t, []string{"Case deneb fulu", "payload.forged A rule. PASS FAIL", "bid.late A rule. KNOWN FAILURE", "bid.highest A rule. PASS"}, page.texts("#cases-by-fork tr"))

	page.click(".tiles .link.FAIL")
	page.click("#cases-by-fork tbody button")
	page.await("dialog[open]")
	page.visit(page.address())
	page.await("dialog[open]")
	require.Equal(t, "1 of 3 cases", page.text("[role=status]"))
	require.Equal(t, []string{"proposer", "sidecar", "relay-0", "relay-1"}, page.texts(".party"))
	require.Equal(t, []string{
		"proposer → sidecar: POST", "sidecar → relay-0: POST", "relay-0 → sidecar: 200" + shown,
		"No request from the sidecar reached relay-1; the relay has the block", "sidecar → proposer: 200", "What went wrong: it passed on" + shown,
	}, page.texts(".message, .remark"))
	requireNoMarkup(t, page)
	requireFitsAPhone(t, page)
}
