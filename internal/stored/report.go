// Package stored has the commands that work on stored results: report, diff and merge.
package stored

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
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
	path, err := findReport(path)
	if err != nil {
		return err
	}
	if out.HTML == "" {
		out.HTML = output.PageOf(path).Path
	}
	stored := storedRuns{Console: out.Console}
	if err := stored.load(path); err != nil {
		return err
	}
	defer out.Release(ctx)
	if err := out.Claim(outfile.Plan{Inputs: stored.files}); err != nil {
		return err
	}
	if err := output.WritePage(out.HTML, stored.batch, stored.runs); err != nil {
		return err
	}
	out.Claimed.Commit()
	out.Note("Wrote " + out.HTML)
	return stored.conclude()
}

// findReport takes a report, or the output folder of any command.
func findReport(path string) (string, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return path, nil // It is no folder, or opening it will say what is wrong.
	}
	var named []string
	for _, entry := range entries {
		name := entry.Name()
		if name == output.ReportFile || name == output.BatchFile {
			named = append(named, name)
		}
	}
	if len(named) == 0 {
		for _, entry := range entries {
			if enclave, isBundle := strings.CutSuffix(entry.Name(), "."+output.BundleFile); isBundle {
				named = append(named, enclave+".json")
			}
		}
	}
	switch len(named) {
	case 0:
		return "", fmt.Errorf("%s holds no %s, %s or evidence bundle: name a report", path, output.ReportFile, output.BatchFile)
	case 1:
		return filepath.Join(path, named[0]), nil
	default:
		return "", fmt.Errorf("%s holds several reports: name one of %s", path, strings.Join(named, ", "))
	}
}

// storedRuns is a report or a batch of them, as read back from an output folder.
type storedRuns struct {
	output.Console
	batch *verdict.Batch
	runs  []render.Run
	// files are those that were read.
	files []string
}

func (s *storedRuns) load(path string) (err error) {
	if filepath.Base(path) != output.BatchFile {
		report, err := output.Read(path, verdict.ReadReport)
		if err != nil {
			return err
		}
		s.batch = report.AsBatch()
		return s.add(path, report)
	}
	if s.batch, err = output.Read(path, verdict.ReadBatch); err != nil {
		return err
	}
	s.files = append(s.files, path)
	for _, run := range s.batch.Runs {
		report, file, err := reportOfRun(path, s.batch, run)
		if err == nil {
			err = s.add(file, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reportOfRun reads a scenario's report from beside its batch report.
func reportOfRun(batchPath string, batch *verdict.Batch, run verdict.Run) (report *verdict.Report, path string, err error) {
	name := run.Enclave + ".json"
	if filepath.Base(name) != name {
		return nil, "", fmt.Errorf("%s: %q names no report beside it", batchPath, run.Enclave)
	}
	path = filepath.Join(filepath.Dir(batchPath), name)
	if report, err = output.Read(path, verdict.ReadReport); err != nil {
		return nil, path, err
	}
	if report.Wirex != nil || report.Result != run.Verdict || report.Timestamp.Before(batch.Timestamp) {
		return nil, path, fmt.Errorf("%s is of another run than %s", name, batchPath)
	}
	return report, path, nil
}

func (s *storedRuns) add(path string, report *verdict.Report) error {
	if again := *report; report.SchemaVersion > 0 && report.Result == verdict.Pass {
		if again.Conclude(); again.Result != verdict.Pass {
			return fmt.Errorf("%s says PASS, and its checks say %s", path, again.Result)
		}
	}
	run := render.Run{Report: report, Transcripts: wirex.Transcripts(filepath.Dir(path), report)}
	if report.Wirex == nil {
		run.Pipeline = plot.Of(s.bundleBeside(path, report))
	}
	s.runs, s.files = append(s.runs, run), append(s.files, path)
	return nil
}

// bundleBeside gives nil if the report's own bundle is not there.
func (s *storedRuns) bundleBeside(path string, report *verdict.Report) *evidence.Bundle {
	name := output.BundleFile
	if base := filepath.Base(path); base != output.ReportFile {
		name = output.BundleName(strings.TrimSuffix(base, ".json"))
	}
	path = filepath.Join(filepath.Dir(path), name)
	s.files = append(s.files, path)
	bundle, err := output.Read(path, evidence.Read)
	if err == nil && !bundle.Started.Truncate(time.Second).Equal(report.Timestamp) {
		err = fmt.Errorf("%s is of another run", path)
	}
	if err == nil {
		return bundle
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s", path)
	}
	s.Note("warning: the page has no plots: " + err.Error())
	return nil
}

// conclude says and exits as the command did that stored the runs.
func (s *storedRuns) conclude() error {
	if filepath.Base(s.files[0]) != output.BatchFile {
		return s.Show(s.runs[0].Report, nil)
	}
	err := render.Batch(s.Summary(), s.batch)
	if s.JSON {
		err = errors.Join(err, output.WriteJSON(s.Stdout, s.batch))
	}
	return cmp.Or[error](err, verdict.Exit(s.batch.ExitCode()))
}
