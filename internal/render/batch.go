package render

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"assay/internal/verdict"
)

// Batch writes a line for each scenario, and the totals.
func Batch(out io.Writer, batch *verdict.Batch) error {
	w := textWriter{bufio.NewWriter(out)}
	width := 0
	for _, run := range batch.Runs {
		width = max(width, len(run.Config))
	}
	for _, run := range batch.Runs {
		took := time.Duration(run.Seconds * float64(time.Second)).Round(time.Second)
		w.line("%-5s  %-*s  %d passed, %d warned, %d failed, %d skipped in %s", run.Result, width, run.Config, run.Passed, run.Warnings, run.Failed, run.Skipped, took)
		if run.Reason != "" {
			w.line("       %s", shorten(run.Reason, maxDetailLength))
		}
	}
	w.line("%s", batchHeadline(batch))
	return w.Flush()
}

// Scenario writes how a report stands against what its scenario expects.
func Scenario(out io.Writer, outcome *verdict.Outcome) error {
	w := textWriter{bufio.NewWriter(out)}
	w.line("%s as a scenario, which expects %s", outcome.Result, outcome.Expected)
	if outcome.Reason != "" {
		w.line("  %s", shorten(outcome.Reason, maxDetailLength))
	}
	return w.Flush()
}

func batchHeadline(batch *verdict.Batch) string {
	return fmt.Sprintf("%s: %d of %s as expected, %d failed, %d with no verdict", batch.Result, batch.Passed, count(batch.Total, "scenario"), batch.Failed, batch.NoVerdict)
}
