package verdict_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
)

// FuzzReport takes a stored report through diff, merge and every format.
func FuzzReport(f *testing.F) {
	f.Add(`INFO a log line` + "\n" + `{"result":"PASS","checks":[{"id":"a","tier":1,"result":"WARN","anomaly":true,"data":{}}],"provenance":{"images":[{"role":"r","id":null}]}}`)
	f.Add(`{"schema_version":1,"result":"FAIL","wirex":{"clients":[{"name":"c"}],"shard":{"index":1,"count":1},"expectations":[{"line":1,"now_passing":["t"]}]},` +
		`"checks":[{"id":"t-c","tier":1,"result":"FAIL","data":{"test":"t","client":"c","notes":["n"],"confirmation":{"finding":"earlier-test","after":["u"]},"transcript":[{"ms":1}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		report, err := verdict.ReadReport(strings.NewReader(text))
		if err != nil {
			return
		}
		diff, err := verdict.Compare(report, report)
		require.NoError(t, err)
		require.Zero(t, diff.Regressions())
		merged, err := verdict.Merge([]verdict.Part{{Source: "a", Report: report}})
		if err != nil {
			return
		}
		require.Equal(t, report.Counts(), merged.Counts())
		for _, format := range []func(io.Writer, *verdict.Report) error{render.Text, output.WriteJSON[*verdict.Report], render.JUnit, render.Markdown} {
			_ = format(io.Discard, merged) // It may refuse, and must not panic.
		}
	})
}
