package html_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

func TestAComparison(t *testing.T) {
	stored := func(day int, configHash string, results map[string]verdict.Result) string {
		report := verdict.NewReport("network", time.Date(2026, 8, day, 10, 0, 0, 0, time.UTC))
		report.Provenance = &verdict.Provenance{ConfigHash: configHash, Images: []verdict.Image{{Role: "sidecar", Name: "version-" + configHash + hostile}}}
		report.Measurements = []verdict.Measurement{{Name: "get_header.added_median", Unit: "ms", Value: float64(day)}}
		for id, result := range results {
			report.Checks = append(report.Checks, verdict.Check{ID: id, Tier: verdict.TierMust, Result: result, Detail: "why" + hostile})
		}
		return store(t, report)
	}
	before := stored(4, "aaa", map[string]verdict.Result{"same": verdict.Pass, "broke" + hostile: verdict.Pass, "mended": verdict.Warn, "gone": verdict.Pass, "dropped": verdict.Skip})
	after := stored(5, "bbb", map[string]verdict.Result{"same": verdict.Pass, "broke" + hostile: verdict.Fail, "mended": verdict.Pass, "new": verdict.Fail})
	page, path := newTab(t), filepath.Join(t.TempDir(), "diff.html")

	assay(t, verdict.ExitFail, "diff", before, after, "--html", path)
	page.open(path)
	require.Equal(t, "FAIL 3 checks got worse The earlier run passed, and the later run failed. "+
		"A new check that fails counts as a regression. A check that passed and is no longer run counts as a regression.", page.text("h1, .summary"))
	require.Equal(t, []string{"The two runs", "Got worse", "Only in the earlier run", "Got better", "Measurements"}, page.texts("h2"))
	require.Equal(t, []string{
		"Earlier PASS Report " + before + " Started 2026-08-04 10:00:00 UTC sidecar version-aaa" + shown,
		"Later FAIL Report " + after + " Started 2026-08-05 10:00:00 UTC sidecar version-bbb" + shown,
	}, page.texts(".sides .card"))
	require.Contains(t, page.text("#the-two-runs"), "The config's hash was aaa, and is now bbb.")
	require.Equal(t, []string{
		"PASS FAIL broke" + shown + " why" + shown, "absent FAIL new why" + shown, "PASS absent gone It passed before, and the later run did not test it.",
	}, page.texts("#got-worse tbody tr"))
	require.Equal(t, "Time added to getHeader, median 4 ms 5 ms +25%", page.text("#measurements tbody"))
	requireFitsAPhone(t, page)
	requireNoMarkup(t, page)

	assay(t, verdict.ExitPass, "diff", after, after, "--html", path)
	page.open(path)
	require.Equal(t, "PASS No check got worse", page.text("h1"))
	require.Equal(t, []string{"The two runs", "Checks", "Measurements"}, page.texts("h2"))
}
