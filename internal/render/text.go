package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"assay/internal/verdict"
)

const (
	// The report has everything. The summary must fit a few screens.
	maxFunctions    = 10
	maxErrors       = 20
	maxDetailLength = 400
)

// textWriter writes lines. Every argument counts as outside text.
type textWriter struct{ *bufio.Writer }

func (w textWriter) line(format string, args ...any) {
	fmt.Fprintln(w, Plain(fmt.Sprintf(format, args...)))
}

// Text writes the summary of a report.
func Text(out io.Writer, report *verdict.Report) error {
	if report.Wirex == nil {
		return pbsText(out, report)
	}
	tests, err := testsOf(report)
	if err != nil {
		return err
	}
	w := textWriter{bufio.NewWriter(out)}
	w.timings(tests)
	failed := withResult(tests, verdict.Fail)
	if len(failed) == 1 {
		w.evidence(failed[0])
	}
	for _, class := range byClass(report, failed) {
		w.failures(class)
	}
	for _, class := range byClass(report, withResult(tests, verdict.Skip)) {
		w.line("SKIP %s: %s, such as", class.name, count(len(class.tests), "test"))
		w.line("  %s", class.tests[0].Test)
		w.line("    %s", shorten(class.tests[0].Detail, maxDetailLength))
		w.line("")
	}
	w.errors(report.Errors)
	w.totals(report)
	return w.Flush()
}

func (w textWriter) timings(tests []test) {
	for _, t := range tests {
		if t.Timing != nil {
			w.line("load %7.2f  boot %7.2f  connect %7.2f  sync %7.2f ms  %s", t.Timing.Load, t.Timing.Boot, t.Timing.Connect, t.Timing.Sync, t.ID)
		}
	}
}

// evidence is for a lone failure, as the command that reruns one gives.
func (w textWriter) evidence(t test) {
	w.line("Transcript of %s", t.ID)
	for _, event := range t.Transcript {
		w.line("  %9.3f ms  %-6s  %s", event.Millis, event.Channel, event.Text)
	}
	if len(t.ClientLog) > 0 {
		w.line("Client log")
	}
	for _, line := range t.ClientLog {
		w.line("  %s", strings.ReplaceAll(line, "\t", "    "))
	}
	w.line("")
}

func (w textWriter) failures(class group) {
	w.line("FAIL %s: %s", class.name, count(len(class.tests), "test"))
	functions := groupBy(class.tests, test.function)
	for _, function := range functions[:min(len(functions), maxFunctions)] {
		w.line("  %5d  %s", len(function.tests), function.name)
		w.line("         %s", shorten(function.tests[0].Detail, maxDetailLength))
	}
	if len(functions) > maxFunctions {
		w.line("         and %s more", count(len(functions)-maxFunctions, "function"))
	}
	w.line("  Rerun one: %s", functions[0].tests[0].Reproduce)
	w.line("")
}

func (w textWriter) errors(problems []verdict.Problem) {
	for _, problem := range problems[:min(len(problems), maxErrors)] {
		w.line("ERROR %s: %s", problem.Source, shorten(problem.Detail, maxDetailLength))
	}
	if len(problems) > maxErrors {
		w.line("and %s more", count(len(problems)-maxErrors, "error"))
	}
	if len(problems) > 0 {
		w.line("")
	}
}

func (w textWriter) totals(report *verdict.Report) {
	run, counts := report.Wirex, report.Counts()
	for _, client := range run.Clients {
		if client.Version != "" {
			w.line("Client %s: %s", client.Name, client.Version)
		}
	}
	if run.OtherFiles+run.Duplicates > 0 {
		w.line("Passed over: %s, %s", count(run.OtherFiles, "other JSON file"), count(run.Duplicates, "duplicate test"))
	}
	if report.Partial {
		w.line("Interrupted: %d of %s finished", counts.Total(), count(run.Planned, "test"))
	}
	w.line("%s: %s in %.1f s (%.0f tests/s)", report.Result, tally(counts), run.Seconds, float64(counts.Total())/max(run.Seconds, 0.001))
}

func tally(counts verdict.Counts) string {
	text := fmt.Sprintf("%d passed, %d failed, %d skipped", counts.Passed, counts.Failed, counts.Skipped)
	if counts.Warned > 0 {
		text += fmt.Sprintf(", %d failed as expected", counts.Warned)
	}
	return text
}
