package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"assay/internal/each"
	"assay/internal/verdict"
)

const (
	// The report has everything. A summary must fit a few screens.
	maxCauses       = 10
	maxRows         = 40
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
	// The command that reruns a test gives a lone failure.
	if len(failed) == 1 {
		w.section("", failed[0].evidence(), len(failed[0].evidence()))
	}
	modes := byMode(tests)
	for _, class := range slices.Concat(byClass(report, failed), byClass(report, withResult(tests, verdict.Skip))) {
		w.causes(class, len(modes) > 1)
	}
	w.section("NOTE ", notes(tests), maxRows)
	if found := disagreements(tests); len(found) > 0 {
		w.matrix(found)
	} else if sentence := agreement(report.Wirex, tests); sentence != "" {
		w.section("", []string{sentence}, 1)
	}
	w.section("STALE known failure: ", staleExpectations(report), maxRows)
	w.section("ERROR ", problems(report), maxRows)
	if len(modes) > 1 {
		for _, mode := range modes {
			w.line("Mode %-8s %s", mode.name+":", tally(countsOf(mode.tests)))
		}
	}
	w.totals(report, tests)
	return w.Flush()
}

func (w textWriter) section(prefix string, lines []string, most int) {
	shown, more := firstOf(lines, most)
	for _, line := range shown {
		w.line("%s%s", prefix, line)
	}
	if more > 0 {
		w.line("and %d more", more)
	}
	if len(lines) > 0 {
		w.line("")
	}
}

func problems(report *verdict.Report) []string {
	return each.Map(report.Errors, func(p verdict.Problem) string { return p.Source + ": " + shorten(p.Detail, maxDetailLength) })
}

func (w textWriter) timings(tests []test) {
	for _, t := range tests {
		if t.Timing != nil {
			w.line("load %7.2f  boot %7.2f  connect %7.2f  sync %7.2f ms  %s", t.Timing.Load, t.Timing.Boot, t.Timing.Connect, t.Timing.Sync, t.ID)
		}
	}
}

// causes gives the failures or the skips of one class, with one entry for each cause.
func (w textWriter) causes(class group, showModes bool) {
	result := class.tests[0].Result
	title := fmt.Sprintf("%s %s: %s", result, class.name, count(len(class.tests), "test"))
	if meaning := classMeanings[class.tests[0].Class]; meaning != "" {
		title += " in which the client " + meaning
	} else if meaning := skipMeanings[class.tests[0].Class]; meaning != "" {
		title += " " + meaning
	}
	w.line("%s", title)
	causes, more := firstOf(groupBy(class.tests, test.cause), maxCauses)
	for _, cause := range causes {
		example, modes := cause.tests[0], ""
		if showModes {
			modes = " (mode: " + modeCounts(cause.tests) + ")"
		}
		if result == verdict.Skip && example.Reproduce == "" {
			w.line("  %5d  %s%s", len(cause.tests), example.explanation(), modes)
			continue
		}
		w.line("  %5d  %s", len(cause.tests), example.explanation())
		w.line("         in %s%s", where(cause.tests), modes)
		if example.LogFile != "" {
			w.line("         Client log, in the output folder: %s", example.LogFile)
		}
		w.line("         Rerun one: %s", example.Reproduce)
	}
	if more > 0 {
		w.line("         and %s", count(more, "more cause"))
	}
	w.line("")
}

func (w textWriter) matrix(found []disagreement) {
	passWidth, failWidth := len("PASS"), len("FAIL")
	for _, row := range found {
		passWidth, failWidth = max(passWidth, len(row.pass)), max(failWidth, len(row.failed))
	}
	rows := []string{fmt.Sprintf("%-*s  %-*s  TEST", passWidth, "PASS", failWidth, "FAIL")}
	for _, row := range found {
		rows = append(rows, fmt.Sprintf("%-*s  %-*s  %s", passWidth, row.pass, failWidth, row.failed, row.test))
	}
	w.line("Clients disagree on %s:", count(len(found), "test"))
	w.section("  ", rows, 1+maxRows)
}

func (w textWriter) totals(report *verdict.Report, tests []test) {
	run := report.Wirex
	for _, client := range run.Clients {
		name := client.Name
		if client.Version != "" {
			name += " (" + client.Version + ")"
		}
		if len(run.Clients) > 1 {
			name += ": " + tally(countsOf(onClient(tests, client.Name)))
		}
		w.line("Client %s", name)
	}
	if run.OtherFiles+run.Duplicates > 0 {
		w.line("Left out: %s with no blockchain test, %s", count(run.OtherFiles, "JSON file"), count(run.Duplicates, "duplicate test"))
	}
	w.line("%s", headline(report))
}
