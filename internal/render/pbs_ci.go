package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"assay/internal/verdict"
)

// PipelineJUnit writes pbs reports as JUnit XML, with a suite for each, and a
// test case for each check. It is red exactly if the command's exit code is not 0.
func PipelineJUnit(w io.Writer, reports []*verdict.Report, skipped []verdict.SkippedRun) error {
	var all junitSuites
	for _, report := range reports {
		all.Suites = append(all.Suites, pipelineSuite(report))
	}
	if len(skipped) > 0 {
		suite := &junitSuite{Name: "pbs.skipped", Timestamp: all.Suites[0].Timestamp}
		for _, run := range skipped {
			suite.add(junitCase{Name: Plain(run.Config), Class: "assay", Skipped: &junitMessage{Message: Plain(run.Reason)}})
		}
		all.Suites = append(all.Suites, suite)
	}
	return all.write(w)
}

func pipelineSuite(report *verdict.Report) *junitSuite {
	suite := &junitSuite{Name: Plain("pbs." + report.Enclave), Timestamp: report.Timestamp.Format(time.RFC3339)}
	outcome := report.Outcome()
	for i := range report.Checks {
		check := &report.Checks[i]
		c, message := junitCase{Name: Plain(check.ID), Class: suite.Name}, &junitMessage{Message: Plain(explain(check))}
		switch {
		case report.Gates(check) && outcome == verdict.Fail:
			message.Text = strings.Join(caseEvidence(check), "\n")
			c.Failure = message
		case report.Gates(check) && outcome == verdict.Pass:
			// A control fails as intended.
		case check.Result == verdict.Skip || check.Excuse != "":
			c.Skipped = message
		case check.Result != verdict.Pass:
			message.Message = fmt.Sprintf("%s, which does not fail the run: %s", check.Result, message.Message)
			c.Skipped = message
		}
		suite.add(c)
	}
	for _, problem := range report.Errors {
		suite.add(junitCase{Name: Plain(problem.Source), Class: "assay", Error: &junitMessage{Message: Plain(problem.Detail)}})
	}
	why := &junitMessage{Message: Plain(cmp.Or(pbsReason(report), pbsHeadline(report)))}
	if outcome == verdict.Fail && suite.Failures == 0 {
		suite.add(junitCase{Name: "scenario", Class: suite.Name, Failure: why})
	} else if outcome == verdict.NoVerdict && suite.Errors == 0 {
		suite.add(junitCase{Name: "run", Class: "assay", Error: why})
	}
	return suite
}

// caseEvidence is empty for a check that is no conformance case.
func caseEvidence(check *verdict.Check) (lines []string) {
	if data, isCase := check.CaseData(); isCase {
		for _, line := range (sidecarCase{Check: check, CaseData: data}).evidence() {
			lines = append(lines, Plain(line))
		}
	}
	return lines
}

// PipelineMarkdown writes the summary of pbs reports, for a CI page. The batch is nil for a single report.
func PipelineMarkdown(out io.Writer, reports []*verdict.Report, batch *verdict.Batch) error {
	w := markdownWriter{bufio.NewWriter(out)}
	var runs, failures, warnings, skips [][]string
	var errors []string
	var failedCases []*verdict.Check
	columns, within := []string{"Check", "Detail"}, func(_ *verdict.Report, cells ...string) []string { return cells }
	if batch == nil {
		fmt.Fprintf(w, "## assay pbs %s\n", pbsHeadline(reports[0]))
		if why := pbsReason(reports[0]); why != "" {
			fmt.Fprintf(w, "\n%s\n", code(why))
		}
	} else {
		fmt.Fprintf(w, "## assay pbs %s\n", batchHeadline(batch))
		runs = scenarioRows(batch)
		columns = slices.Insert(columns, 0, "Run")
		within = func(report *verdict.Report, cells ...string) []string { return slices.Insert(cells, 0, report.Enclave) }
	}
	for _, report := range reports {
		errors = append(errors, problems(report)...)
		for i := range report.Checks {
			switch check := &report.Checks[i]; {
			case report.Gates(check) && report.Outcome() != verdict.Pass:
				failures = append(failures, within(report, check.ID, explain(check)))
				if _, isCase := check.CaseData(); isCase && len(failedCases) < maxCasesInFull {
					failedCases = append(failedCases, check)
				}
			case check.Result == verdict.Warn || (check.Result == verdict.Fail && !report.Gates(check)):
				warnings = append(warnings, within(report, check.ID, explain(check)))
			}
		}
	}
	if batch == nil {
		for _, group := range skipsByReason(reports[0].Checks) {
			skips = append(skips, []string{strings.Join(group.ids, ", "), group.reason})
		}
	}
	w.table("Scenarios", runs, "Scenario", "Result", "Reason")
	w.list("Errors", errors)
	w.table("Failures", failures, columns...)
	for _, check := range failedCases {
		w.block(code(check.ID), caseEvidence(check))
	}
	w.table("Warnings and known failures", warnings, columns...)
	w.list("Stale known failures", staleInPipelines(reports...))
	w.table("Skipped", skips, "Checks", "Reason")
	return w.Flush()
}

func scenarioRows(batch *verdict.Batch) (rows [][]string) {
	for _, run := range batch.Runs {
		rows = append(rows, []string{run.Config, string(run.Result), run.Reason})
	}
	for _, run := range batch.Skipped {
		rows = append(rows, []string{run.Config, string(verdict.Skip), run.Reason})
	}
	return rows
}

// staleInPipelines names the known failures whose checks pass in all the reports,
// and those that match no check, unless a report is partial.
func staleInPipelines(reports ...*verdict.Report) (notices []string) {
	type entry struct {
		line        int
		id, pattern string
	}
	var merged []verdict.Expectation
	places := map[entry]int{}
	for _, report := range reports {
		for _, known := range report.Expectations {
			key := entry{known.Line, known.ID, known.Pattern}
			i, seen := places[key]
			if !seen {
				places[key], merged = len(merged), append(merged, known)
				continue
			}
			merged[i].Matched, merged[i].Failing = merged[i].Matched+known.Matched, merged[i].Failing+known.Failing
			merged[i].NowPassing = slices.Concat(merged[i].NowPassing, known.NowPassing)
		}
	}
	whole := !slices.ContainsFunc(reports, func(report *verdict.Report) bool { return report.Result == verdict.NoVerdict || report.Partial })
	for _, known := range merged {
		if known.Failing == 0 && len(known.NowPassing) > 0 {
			notices = append(notices, fmt.Sprintf("line %d now passes: %s", known.Line, known.NowPassing[0]))
		} else if known.Matched == 0 && whole {
			notices = append(notices, fmt.Sprintf("line %d matches no check of this run: %s", known.Line, cmp.Or(known.ID, known.Pattern)))
		}
	}
	return notices
}
