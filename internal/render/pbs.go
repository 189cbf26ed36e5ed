package render

import (
	"bufio"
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
	var gating []string
	for i := range report.Checks {
		check := &report.Checks[i]
		w.line("%s  tier %d  %-*s  %s%s", check.Result, check.Tier, width, check.ID, qualifier(check), shorten(check.Detail, 2*maxDetailLength))
		if report.Gates(check) {
			gating = append(gating, check.ID)
		}
	}
	w.line("")
	for _, death := range report.Deaths {
		w.line("DEAD %s: %s", death.Service, death.Cause)
	}
	w.section("ERROR ", problems(report), maxRows)
	counts := report.Counts()
	w.line("%s: %d passed, %d warned, %d failed, %d skipped", report.Result, counts.Passed, counts.Warned, counts.Failed, counts.Skipped)
	switch {
	case len(gating) > 0:
		w.line("Gated by %s", strings.Join(gating, ", "))
	case report.Result == verdict.NoVerdict:
		w.line("No verdict: that takes a whole window, and a tier-1 check that passes")
	}
	return w.Flush()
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
