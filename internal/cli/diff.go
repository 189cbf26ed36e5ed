package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"assay/internal/outfile"
	"assay/internal/render"
	"assay/internal/verdict"
)

func newDiff() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare two reports, and fail on a regression",
		Long: `Compare two reports of wirex, two of verify, run or cb-verify, or two batch reports.
A folder stands for the report in it.

Exit 1 if a check got worse or newly fails, or a tier-1 pass is now skipped or gone.
Exit 2 if the later run gave no verdict.`,
		Example: "  assay diff old/report.json new/report.json",
		Args:    cobra.ExactArgs(2),
		RunE:    func(cmd *cobra.Command, args []string) error { return runDiff(cmd, args[0], args[1], &out) },
	}
	cmd.Flags().BoolVar(&out.json, "json", false, "put the comparison as JSON, and nothing else, on stdout")
	addHTMLFlag(cmd, &out.html)
	return cmd
}

func runDiff(cmd *cobra.Command, beforePath, afterPath string, out *output) error {
	var before, after compared
	var reading errgroup.Group
	reading.Go(func() error { return after.load(afterPath) })
	if err := cmp.Or(before.load(beforePath), reading.Wait()); err != nil {
		return err
	}
	diff, err := before.compareWith(&after)
	if err != nil {
		return err
	}
	defer out.release(cmd.Context())
	if err := out.claim(outfile.Plan{Inputs: append(before.files, after.files...)}); err != nil {
		return err
	}
	out.claimed.Commit()
	if out.html != "" {
		err = pageAt(out.html).Write(func(w io.Writer) error { return render.DiffHTML(w, diff) })
	}
	if out.json {
		err = errors.Join(err, printJSON(cmd, diff))
	}
	err = errors.Join(err, render.Diff(summaryOut(cmd, out.json), diff))
	return cmp.Or[error](err, exitCode(diff.ExitCode()))
}

// compared is one side of a comparison.
type compared struct {
	// report is nil for a batch report.
	report *verdict.Report
	// batch has no Batch for a report that is not a scenario's.
	batch verdict.BatchReports
	files []string
}

func (c *compared) load(path string) error {
	path, err := findReport(path)
	if err != nil {
		return err
	}
	c.files, c.batch.Reports = []string{path}, map[string]*verdict.Report{}
	if c.report, c.batch.Batch, err = readReportOrBatch(path); err != nil {
		return err
	}
	if c.report != nil {
		c.batch.Batch, c.batch.Reports[c.report.Enclave] = c.report.AsBatch(), c.report
		return nil
	}
	// The reports beside a copy with another name may be those of a later run.
	if filepath.Base(path) != batchFile {
		return nil
	}
	for _, run := range c.batch.Runs {
		report, file, err := reportOfRun(path, c.batch.Batch, run)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		c.batch.Reports[run.Enclave], c.files = report, append(c.files, file)
	}
	return nil
}

func (c *compared) compareWith(later *compared) (*verdict.Diff, error) {
	switch {
	case c.report != nil && later.report != nil:
		return verdict.Compare(c.report, later.report)
	case c.batch.Batch != nil && later.batch.Batch != nil:
		return verdict.CompareBatches(c.batch, later.batch)
	default:
		return nil, errors.New("a batch report can be compared only with the results of assay run")
	}
}

// readReportOrBatch opens the file once, as it may be a pipe.
func readReportOrBatch(path string) (report *verdict.Report, batch *verdict.Batch, err error) {
	report, err = readStored(path, func(stored io.Reader) (_ *verdict.Report, err error) {
		text := bufio.NewReader(stored)
		if start, _ := text.Peek(text.Size()); filepath.Base(path) != batchFile && !outfile.BatchReport.Starts(start) {
			return verdict.ReadReport(text)
		}
		batch, err = verdict.ReadBatch(text)
		return nil, err
	})
	return report, batch, err
}
