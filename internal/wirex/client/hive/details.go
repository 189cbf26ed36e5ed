package hive

import (
	"fmt"
	"strings"

	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

// details is the text of a test's result.
type details struct{ strings.Builder }

func (d *details) line(format string, args ...any) {
	d.WriteString(render.Plain(fmt.Sprintf(format, args...)) + "\n")
}

func checkDetails(check *verdict.Check, data *verdict.TestData) string {
	var d details
	switch class := judge.Class(data.Class); {
	case class.CouldNotRun():
		d.line("COULD NOT RUN %s: %s", class, check.Detail)
		d.line("This is no verdict on the client.")
	case class != "":
		d.line("%s %s: %s", check.Result, class, check.Detail)
	default:
		d.line("%s: %s", check.Result, check.Detail)
	}
	for _, note := range data.Notes {
		d.line("Note: %s", note)
	}
	if data.Reproduce != "" {
		d.line("Reproduce: %s", data.Reproduce)
	}
	if len(data.Transcript) > 0 {
		d.line("Transcript:")
	}
	for _, event := range data.Transcript {
		d.line("  %s", event)
	}
	return d.String()
}

// runResult fails a run that did not pass, unless its failed checks say it all.
func runResult(report *verdict.Report, toldFailure bool, untold error) testResult {
	var d details
	counts := report.Counts()
	concluded := *report
	concluded.Conclude()
	for _, problem := range report.Errors {
		d.line("ERROR %s: %s", problem.Source, problem.Detail)
	}
	if untold != nil {
		d.line("ERROR %v", untold)
	}
	if report.Partial {
		d.line("The run was cut short.")
	}
	if counts.Total() == counts.Skipped {
		d.line("The run tested nothing.")
	}
	if d.Len() == 0 && concluded.Result != verdict.Pass && !toldFailure {
		d.line("The run's result is %s, though no test failed: see the simulator's log.", concluded.Result)
	}
	pass := d.Len() == 0

	d.line("%d passed, %d failed, %d skipped or could not run", counts.Passed+counts.Warned, counts.Failed, counts.Skipped)
	for _, check := range report.Checks {
		if check.Result == verdict.Skip {
			d.line("SKIP %s: %s", check.ID, check.Detail)
		}
	}
	return testResult{Pass: pass, Details: d.String()}
}
