package html_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

func TestAComparison(t *testing.T) {
	stored := func(configHash string, results map[string]verdict.Result) string {
		report := verdict.NewReport("network", time.Now())
		report.Provenance = &verdict.Provenance{ConfigHash: configHash}
		for id, result := range results {
			report.Checks = append(report.Checks, verdict.Check{ID: id, Tier: verdict.TierMust, Result: result, Detail: "why" + hostile})
		}
		return store(t, report)
	}
	before := stored("aaa", map[string]verdict.Result{"same": verdict.Pass, "broke" + hostile: verdict.Pass, "mended": verdict.Warn, "gone": verdict.Pass, "dropped": verdict.Skip})
	after := stored("bbb", map[string]verdict.Result{"same": verdict.Pass, "broke" + hostile: verdict.Fail, "mended": verdict.Pass, "new": verdict.Fail})
	page, path := newTab(t), filepath.Join(t.TempDir(), "diff.html")

	assay(t, verdict.ExitFail, "diff", before, after, "--html", path)
	page.open(path)
	require.Equal(t, "FAIL 3 regressions. The earlier run gave PASS, and the later FAIL", page.text("h1"))
	require.Equal(t, []string{"Regressed", "Removed", "Improved", "Set-up"}, page.texts("h2"))
	require.Equal(t, []string{"PASS FAIL broke" + shown + " why" + shown, "FAIL new", "PASS gone It is not in the later report."}, page.texts("#regressed tbody tr"))
	require.Equal(t, "aaa → bbb", page.text("#set-up dd"))
	requireNoMarkup(t, page)

	assay(t, verdict.ExitPass, "diff", after, after, "--html", path)
	page.open(path)
	require.Equal(t, []string{"Checks"}, page.texts("h2"))
}
