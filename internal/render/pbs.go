package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"assay/internal/verdict"
)

// pbsText writes a line for every check of a pbs report, and then what gates it.
func pbsText(out io.Writer, report *verdict.Report) error {
	w := textWriter{bufio.NewWriter(out)}
	if window := report.Window; window != nil {
		w.line("%s, slots %d to %d", report.Enclave, window.Start, window.End)
		w.line("")
	}
	width := 0
	for _, check := range report.Checks {
		width = max(width, len(check.ID))
	}
	for i := range report.Checks {
		check := &report.Checks[i]
		w.line("%s  tier %d  %-*s  %s%s", check.Result, check.Tier, width, check.ID, qualifier(check), shorten(check.Detail, 2*maxDetailLength))
	}
	w.line("")
	for _, death := range report.Deaths {
		w.line("DEAD %s: %s", death.Service, death.Cause)
	}
	w.section("ERROR ", problems(report), maxRows)
	w.line("%s", pbsHeadline(report))
	if why := pbsReason(report); why != "" {
		w.line("%s", why)
	}
	return w.Flush()
}

func pbsHeadline(report *verdict.Report) string {
	counts := report.Counts()
	if report.Result == verdict.Pass && counts.Failed > 0 {
		return fmt.Sprintf("PASS: %d passed, %d warned, %d skipped; %s of tier 2 or 3 did not hold, which does not gate",
			counts.Passed, counts.Warned, counts.Skipped, count(counts.Failed, "check"))
	}
	return fmt.Sprintf("%s: %d passed, %d warned, %d failed, %d skipped", report.Result, counts.Passed, counts.Warned, counts.Failed, counts.Skipped)
}

// pbsReason says what keeps a report from passing.
func pbsReason(report *verdict.Report) string {
	var gating []string
	for _, check := range report.Checks {
		if report.Gates(&check) {
			gating = append(gating, check.ID)
		}
	}
	switch {
	case len(gating) > 0:
		return "Gated by " + strings.Join(gating, ", ")
	case report.Result == verdict.NoVerdict:
		return "No verdict: that takes a whole window, and a tier-1 check that passes"
	default:
		return ""
	}
}

func qualifier(check *verdict.Check) string {
	switch {
	case check.Anomaly:
		return "anomaly: "
	case check.Inconclusive:
		return "inconclusive: "
	default:
		return ""
	}
}
