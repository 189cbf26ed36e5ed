package render

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"assay/internal/verdict"
)

// Batch writes a line for each scenario, and the totals. Its reports, if given, show which known failures are stale.
func Batch(out io.Writer, batch *verdict.Batch, reports ...*verdict.Report) error {
	w := textWriter{bufio.NewWriter(out)}
	width := 0
	for _, run := range batch.Runs {
		width = max(width, len(run.Config))
	}
	for _, run := range batch.Skipped {
		width = max(width, len(run.Config))
	}
	for _, run := range batch.Skipped {
		w.line("%-5s  %-*s  %s", verdict.Skip, width, run.Config, shorten(run.Reason, maxDetailLength))
	}
	for _, run := range batch.Runs {
		took := time.Duration(run.Seconds * float64(time.Second)).Round(time.Second)
		w.line("%-5s  %-*s  %d passed, %d warned, %d failed, %d skipped in %s", run.Result, width, run.Config, run.Passed, run.Warnings, run.Failed, run.Skipped, took)
		if run.Reason != "" {
			w.line("       %s", shorten(run.Reason, maxDetailLength))
		}
	}
	w.section("STALE known failure: ", staleInPipelines(reports...), maxRows)
	w.line("%s", batchHeadline(batch))
	return w.Flush()
}

func batchHeadline(batch *verdict.Batch) string {
	line := fmt.Sprintf("%s: %d of %s as expected, %d failed, %d with no verdict", batch.Result, batch.Passed, count(batch.Total, "scenario"), batch.Failed, batch.NoVerdict)
	if len(batch.Skipped) > 0 {
		line += fmt.Sprintf("; %d more skipped", len(batch.Skipped))
	}
	return line
}
