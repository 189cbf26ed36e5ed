package render

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"

	"assay/internal/verdict"
)

// The HTML page meets such text in a browser, in e2e/html.
const (
	markup  = "|`\\|</failure>]]><img src=x>&amp;[link](http://a.example) @team **"
	hostile = markup + "\x1b[2J\r\nPASS: forged\u202e\x00"
	shown   = markup + `\x1b[2J\r\nPASS: forged\u202e\x00`
)

// written has hostile text behind each field's name.
func written(t *testing.T, format func(io.Writer, *verdict.Report) error) string {
	t.Helper()
	report := verdict.NewReport("wirex", time.Unix(0, 0))
	report.Wirex = &verdict.WirexRun{Clients: []verdict.Client{{Name: "one", Version: "version" + hostile}, {Name: "two"}}}
	for client, result := range map[string]verdict.Result{"one": verdict.Fail, "two": verdict.Pass} {
		data, err := json.Marshal(verdict.TestData{
			Test: "name" + hostile, Client: client, Class: "rejected", Reproduce: "command" + hostile,
			ClientLog: []string{"log" + hostile}, Transcript: []verdict.Event{{Text: "event" + hostile}},
		})
		require.NoError(t, err)
		report.Checks = append(report.Checks, verdict.Check{ID: "name" + hostile + "-" + client, Tier: 1, Result: result, Detail: "error" + hostile, Data: data})
	}
	report.AddProblem("source"+hostile, "problem"+hostile+"\xff")
	report.Conclude()
	var out strings.Builder
	require.NoError(t, format(&out, report))
	return out.String()
}

func requireShown(t *testing.T, text string, fields ...string) {
	t.Helper()
	for _, field := range fields {
		require.Contains(t, text, field+shown)
	}
	require.NotRegexp(t, "[\x00\x1b\r\u202e]|\nPASS: forged", text)
}

func TestOutsideTextStaysTextOnATerminal(t *testing.T) {
	text := written(t, Text)
	requireShown(t, text, "name", "error", "log", "event", "command", "version", "source", "problem")
	require.Contains(t, text, "Clients disagree on 1 test")
	require.Contains(t, text, "FAIL rejected on one: 1 test in which the client rejected a valid chain\n")
}

func TestOutsideTextStaysTextInMarkdown(t *testing.T) {
	var page bytes.Buffer
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	require.NoError(t, github.Convert([]byte(written(t, Markdown)), &page))
	requireShown(t, html.UnescapeString(page.String()), "name", "error", "command", "version", "source", "problem")
	outsideCode := regexp.MustCompile(`<code>[^<]*</code>`).ReplaceAllString(page.String(), "")
	require.NotRegexp(t, "img|example|@team|forged", outsideCode)
}

func TestOutsideTextStaysTextInJUnit(t *testing.T) {
	var parsed junitSuites
	require.NoError(t, xml.Unmarshal([]byte(written(t, JUnit)), &parsed))
	require.Equal(t, []int{1, 0, 1}, []int{parsed.Suites[0].Failures, parsed.Suites[1].Failures, parsed.Suites[2].Errors})
	failed, obstacle := parsed.Suites[0].Cases[0], parsed.Suites[2].Cases[0]
	requireShown(t, failed.Name+failed.Class+failed.Failure.Message+failed.Failure.Text, "name", "error", "log", "event", "command")
	requireShown(t, obstacle.Name+obstacle.Error.Message, "source", "problem")
}

// Written is for tests of the formats whose packages import this one.
var Written = written
