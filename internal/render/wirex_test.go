package render

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

const hostile = "a\x1b[2J\nPASS: forged |`</failure><b>\xff"

func hostileReport(t *testing.T) *verdict.Report {
	t.Helper()
	report := verdict.NewReport("wirex", time.Unix(0, 0))
	report.Wirex = &verdict.WirexRun{Clients: []verdict.Client{{Name: "one", Version: hostile}, {Name: "two"}}}
	for client, result := range map[string]verdict.Result{"one": verdict.Fail, "two": verdict.Pass} {
		data, err := json.Marshal(verdict.TestData{
			Test: hostile, Client: client, Class: "rejected", Reproduce: hostile, ClientLog: []string{hostile}, Transcript: []verdict.Event{{Text: hostile}},
		})
		require.NoError(t, err)
		report.Checks = append(report.Checks, verdict.Check{ID: hostile + "-" + client, Tier: 1, Result: result, Detail: hostile, Data: data})
	}
	report.AddProblem(hostile, hostile)
	report.Conclude()
	return report
}

func TestOutsideTextStaysText(t *testing.T) {
	report := hostileReport(t)
	var text, markdown, junit, stored bytes.Buffer
	require.NoError(t, Text(&text, report))
	require.NoError(t, Markdown(&markdown, report))
	require.NoError(t, JUnit(&junit, report))
	require.NoError(t, JSON(&stored, report))
	for _, shown := range []string{text.String(), markdown.String()} {
		require.NotContains(t, shown, "\x1b")
		require.NotContains(t, shown, "\nPASS: forged")
	}
	require.Contains(t, text.String(), "Clients disagree on 1 test")
	for line := range strings.Lines(markdown.String()) {
		if strings.HasPrefix(line, "|") && strings.Contains(line, "forged") {
			require.Contains(t, line, "forged \\|`</failure><b>� ``")
		}
	}
	var parsed junitSuites
	require.NoError(t, xml.Unmarshal(junit.Bytes(), &parsed))
	require.Equal(t, []int{1, 0, 1}, []int{parsed.Suites[0].Failures, parsed.Suites[1].Failures, parsed.Suites[2].Errors})
	require.True(t, json.Valid(stored.Bytes()))
}

func TestJUnitOfARunThatProvedNothingIsNotGreen(t *testing.T) {
	report := verdict.NewReport("wirex", time.Unix(0, 0))
	report.Wirex = new(verdict.WirexRun)
	report.Conclude()
	var junit bytes.Buffer
	require.NoError(t, JUnit(&junit, report))
	require.Contains(t, junit.String(), `errors="1"`)
}
