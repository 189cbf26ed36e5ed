package render

import (
	"fmt"
	"strings"

	"assay/internal/verdict"
)

const (
	// maxCasesInFull keeps a sidecar that fails everything to a few screens.
	maxCasesInFull = 8
	maxCaseLog     = 6
)

// sidecarCase is a check that is a conformance case.
type sidecarCase struct {
	*verdict.Check
	verdict.CaseData
}

func splitCases(report *verdict.Report) (cases []sidecarCase, others []verdict.Check) {
	for i := range report.Checks {
		check := &report.Checks[i]
		if data, isCase := check.CaseData(); isCase {
			cases = append(cases, sidecarCase{check, data})
		} else {
			others = append(others, *check)
		}
	}
	return cases, others
}

func (c sidecarCase) group() string {
	group, _, _ := strings.Cut(c.ID, ".")
	return group
}

// evidence is what a failure shows below its detail.
func (c sidecarCase) evidence() []string {
	lines := []string{"Rule: " + c.Rule, "Why: " + c.Why}
	for _, event := range c.Transcript {
		lines = append(lines, fmt.Sprintf("%6.0f ms  %s", event.Millis, event.Text))
	}
	if len(c.Log) > 0 {
		lines = append(lines, "The sidecar's log while this case ran (some lines may be about other cases):")
	}
	for _, line := range c.Log[max(0, len(c.Log)-maxCaseLog):] {
		lines = append(lines, "  "+shorten(line, maxDetailLength))
	}
	return append(lines, "Rerun: "+c.Reproduce)
}

// cases writes the failures in full, a line for each warning and each reason to skip, and the counts of each group.
func (w textWriter) cases(cases []sidecarCase) {
	var groups, brief, reasons []string
	counts, skipped, inFull := map[string]*verdict.Counts{}, map[string][]string{}, 0
	for _, c := range cases {
		if counts[c.group()] == nil {
			groups, counts[c.group()] = append(groups, c.group()), new(verdict.Counts)
		}
		counts[c.group()].Add(c.Result)
		line := fmt.Sprintf("%s  %s: %s", c.Result, c.ID, explain(c.Check))
		switch {
		case c.Result == verdict.Fail && inFull < maxCasesInFull:
			inFull++
			w.line("%s", line)
			w.section("  ", c.evidence(), maxRows+1+maxCaseLog)
		case c.Result == verdict.Skip:
			if skipped[c.Detail] = append(skipped[c.Detail], c.ID); len(skipped[c.Detail]) == 1 {
				reasons = append(reasons, c.Detail)
			}
		case c.Detail != c.Rule:
			brief = append(brief, line)
		}
	}
	for _, reason := range reasons {
		brief = append(brief, fmt.Sprintf("SKIP  %s: %s", joinNames(skipped[reason]), shorten(reason, maxDetailLength)))
	}
	w.section("", brief, maxRows)
	for i, group := range groups {
		n := counts[group]
		groups[i] = fmt.Sprintf("%-9s %2d passed, %d warned, %d failed, %d skipped", group, n.Passed, n.Warned, n.Failed, n.Skipped)
	}
	w.section("", groups, len(groups))
}
