// Package stored has the commands that work on stored results: report, diff and merge.
package stored

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/evidence"
	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex"
)

// Report writes the page of a stored report, and exits as its run did.
func Report(ctx context.Context, path string, out *output.Output) error {
	stored, err := load(path)
	if err != nil {
		return err
	}
	if stored.incomplete != nil {
		return stored.incomplete
	}
	out.HTML = cmp.Or(out.HTML, output.PageOf(stored.files[0]).Path)
	var runs []render.Run
	for _, part := range stored.parts {
		report := part.Report
		if again := *report; report.SchemaVersion > 0 && report.Result == verdict.Pass {
			if again.Conclude(); again.Result != verdict.Pass {
				return fmt.Errorf("%s says PASS, and its checks say %s", part.Source, again.Result)
			}
		}
		run := render.Run{Report: report, Transcripts: wirex.Transcripts(filepath.Dir(part.Source), report)}
		if report.Wirex == nil {
			run.Pipeline = plot.Of(stored.bundleBeside(part, out.Console))
		}
		runs = append(runs, run)
	}
	defer out.Release(ctx)
	if err := out.Claim(outfile.Plan{Inputs: stored.files}); err != nil {
		return err
	}
	if err := output.WritePage(out.HTML, stored.batch.Batch, runs); err != nil {
		return err
	}
	out.Claimed.Commit()
	out.Note("Wrote " + out.HTML)
	return stored.conclude(out.Console)
}

// bundleBeside gives nil if the report's own bundle is not there.
func (r *results) bundleBeside(part verdict.Part, console output.Console) *evidence.Bundle {
	const noPlots = "warning: the page has no plots: "
	name := output.BundleFile
	if base := filepath.Base(part.Source); base != output.ReportFile {
		name = output.BundleName(strings.TrimSuffix(base, ".json"))
	}
	path := filepath.Join(filepath.Dir(part.Source), name)
	r.files = append(r.files, path)
	switch bundle, err := output.Read(path, evidence.Read); {
	case errors.Is(err, fs.ErrNotExist):
		console.Note(noPlots + "there is no " + path)
	case err != nil:
		console.Note(noPlots + err.Error())
	case !bundle.Started.Truncate(time.Second).Equal(part.Report.Timestamp):
		console.Note(noPlots + path + " is of another run")
	default:
		return bundle
	}
	return nil
}

// conclude says and exits as the command did that stored the results.
func (r *results) conclude(console output.Console) error {
	if r.report != nil {
		return console.Show(r.report, nil)
	}
	err := render.Batch(console.Summary(), r.batch.Batch)
	if console.JSON {
		err = errors.Join(err, output.WriteJSON(console.Stdout, r.batch.Batch))
	}
	return cmp.Or[error](err, verdict.Exit(r.batch.Result.ExitCode()))
}
