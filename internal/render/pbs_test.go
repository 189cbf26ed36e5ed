package render

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

func summaryOf(t *testing.T, checks ...verdict.Check) (*verdict.Report, string) {
	t.Helper()
	report := verdict.NewReport("local", time.Unix(0, 0))
	report.Checks = checks
	report.Conclude()
	var text strings.Builder
	require.NoError(t, Text(&text, report))
	return report, text.String()
}

func TestARunThatFailsWithNoFailedCheckSaysWhy(t *testing.T) {
	const explanation = "A WARN of tier 1 fails the run"
	warning := verdict.Check{ID: "fault.slow", Tier: verdict.TierMust, Result: verdict.Warn, Inconclusive: true, Detail: "it had no effect"}
	report, text := summaryOf(t, warning)
	require.Contains(t, text, "0 failed, 0 skipped\nThe run fails because of fault.slow\n"+explanation)
	require.Equal(t, "fault.slow was inconclusive: it had no effect", pipelineHeading(report).Headline)

	warning.Inconclusive = false
	_, text = summaryOf(t, warning, verdict.Check{ID: "proposer_paid", Tier: verdict.TierMust, Result: verdict.Fail})
	require.NotContains(t, text, explanation)
}

func TestTheLastLineNamesOnlyTheFirstFailures(t *testing.T) {
	var checks []verdict.Check
	for i := range maxRows + 3 {
		checks = append(checks, verdict.Check{ID: fmt.Sprint("check", i), Tier: verdict.TierMust, Result: verdict.Fail})
	}
	_, text := summaryOf(t, checks...)
	require.Regexp(t, fmt.Sprintf(`because of check0, .*check%d and 3 more\n$`, maxRows-1), text)
}
