package cli

import (
	"io"

	"github.com/spf13/cobra"

	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex"
)

func addHTMLFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "html", "", "write the report as one self-contained page to this `file`")
	cobra.CheckErr(cmd.MarkFlagFilename("html", "html"))
}

func (o *output) page(w io.Writer, report *verdict.Report) error {
	run := render.Run{Report: report, Pipeline: plot.Of(o.bundle)}
	if o.dir != "" {
		run.Transcripts = journalIn(o.dir)
	}
	return render.HTML(w, report.AsBatch(), run)
}

func journalIn(dir string) func([]*verdict.Check) map[string][]verdict.Event {
	return func(checks []*verdict.Check) map[string][]verdict.Event { return wirex.Transcripts(dir, checks) }
}

func writeBatchPage(path string, batch *verdict.Batch, results []jobResult) error {
	if path == "" {
		return nil
	}
	runs := make([]render.Run, len(results))
	for i, result := range results {
		runs[i] = render.Run{Report: result.report, Pipeline: plot.Of(result.bundle)}
	}
	return writePage(path, batch, runs)
}

func writePage(path string, batch *verdict.Batch, runs []render.Run) error {
	return pageAt(path).Write(func(w io.Writer) error { return render.HTML(w, batch, runs...) })
}
