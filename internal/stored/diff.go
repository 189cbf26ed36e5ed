package stored

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
)

// Diff compares two stored results.
func Diff(ctx context.Context, beforePath, afterPath string, out *output.Output) error {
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
	defer out.Release(ctx)
	if err := out.Claim(outfile.Plan{Inputs: append(before.files, after.files...)}); err != nil {
		return err
	}
	out.Claimed.Commit()
	err = output.PageAt(out.HTML).Write(func(w io.Writer) error { return render.DiffHTML(w, diff) })
	if out.JSON {
		err = errors.Join(err, output.WriteJSON(out.Stdout, diff))
	}
	err = errors.Join(err, render.Diff(out.Summary(), diff))
	return cmp.Or[error](err, verdict.Exit(diff.ExitCode()))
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
	if filepath.Base(path) != output.BatchFile {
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
	report, err = output.Read(path, func(stored io.Reader) (_ *verdict.Report, err error) {
		text := bufio.NewReader(stored)
		if start, _ := text.Peek(text.Size()); filepath.Base(path) != output.BatchFile && !outfile.BatchReport.Starts(start) {
			return verdict.ReadReport(text)
		}
		batch, err = verdict.ReadBatch(text)
		return nil, err
	})
	return report, batch, err
}
