package stored

import (
	"cmp"
	"context"
	"errors"
	"io"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
)

// Diff compares two stored results.
func Diff(ctx context.Context, beforePath, afterPath string, out *output.Output) error {
	both, err := loadAll(load, beforePath, afterPath)
	if err != nil {
		return err
	}
	before, after := both[0], both[1]
	diff, err := before.compareWith(after)
	if err != nil {
		return err
	}
	defer out.Release(ctx)
	if err := out.Claim(outfile.Plan{Inputs: append(before.files, after.files...)}); err != nil {
		return err
	}
	out.Claimed.Commit()
	err = output.PageAt(out.HTML).Write(func(w io.Writer) error {
		return render.DiffHTML(w, diff, before.asSide(beforePath), after.asSide(afterPath))
	})
	if out.JSON {
		err = errors.Join(err, output.WriteJSON(out.Stdout, diff))
	}
	err = errors.Join(err, render.Diff(out.Summary(), diff))
	return cmp.Or[error](err, verdict.Exit(diff.ExitCode()))
}

func (r *results) asSide(path string) render.Side {
	side := render.Side{Path: path, Batch: r.batch.Batch}
	for _, part := range r.parts {
		side.Reports = append(side.Reports, part.Report)
	}
	return side
}

func (r *results) compareWith(later *results) (*verdict.Diff, error) {
	switch {
	case r.report != nil && later.report != nil:
		return verdict.Compare(r.report, later.report)
	case r.batch.Batch != nil && later.batch.Batch != nil:
		return verdict.CompareBatches(r.batch, later.batch)
	default:
		return nil, errors.New("a batch report can be compared only with the results of assay run")
	}
}
