package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/pbs/evidence"
	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
)

func newReport() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "report REPORT|FOLDER",
		Short: "Write the HTML page of a stored report",
		Long: `Write the HTML page of a stored report, with the evidence that lies beside it.

Without --html, the page goes beside the report. The exit code is the stored verdict's.`,
		Example: `  assay report results
  assay report results/CB-mux.json --html mux.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runReport(cmd, args[0], &out) },
	}
	addHTMLFlag(cmd, &out.html)
	cmd.Flags().BoolVar(&out.json, "json", false, "put the JSON report, and nothing else, on stdout")
	return cmd
}

func runReport(cmd *cobra.Command, path string, out *output) error {
	path, err := findReport(path)
	if err != nil {
		return err
	}
	if out.html == "" {
		out.html = pageOf(path).Path
	}
	stored := storedRuns{cmd: cmd}
	if err := stored.load(path); err != nil {
		return err
	}
	defer out.release(cmd.Context())
	if err := out.claim(outfile.Plan{Inputs: stored.files}); err != nil {
		return err
	}
	if err := writePage(out.html, stored.batch, stored.runs); err != nil {
		return err
	}
	out.claimed.Commit()
	cmd.PrintErrln(render.Plain("Wrote " + out.html))
	return stored.conclude(out.json)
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
		if name == reportFile || name == batchFile {
			named = append(named, name)
		}
	}
	if len(named) == 0 {
		for _, entry := range entries {
			if enclave, isBundle := strings.CutSuffix(entry.Name(), "."+bundleFile); isBundle {
				named = append(named, enclave+".json")
			}
		}
	}
	switch len(named) {
	case 0:
		return "", fmt.Errorf("%s holds no %s, %s or evidence bundle: name a report", path, reportFile, batchFile)
	case 1:
		return filepath.Join(path, named[0]), nil
	default:
		return "", fmt.Errorf("%s holds several reports: name one of %s", path, strings.Join(named, ", "))
	}
}

// storedRuns is a report or a batch of them, as read back from an output folder.
type storedRuns struct {
	cmd   *cobra.Command
	batch *verdict.Batch
	runs  []render.Run
	// files are those that were read.
	files []string
}

func (s *storedRuns) load(path string) (err error) {
	if filepath.Base(path) != batchFile {
		report, err := readStored(path, verdict.ReadReport)
		if err != nil {
			return err
		}
		s.batch = report.AsBatch()
		return s.add(path, report)
	}
	if s.batch, err = readStored(path, verdict.ReadBatch); err != nil {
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
	if report, err = readStored(path, verdict.ReadReport); err != nil {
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
	run := render.Run{Report: report, Transcripts: journalIn(filepath.Dir(path))}
	if report.Wirex == nil {
		run.Pipeline = plot.Of(s.bundleBeside(path, report))
	}
	s.runs, s.files = append(s.runs, run), append(s.files, path)
	return nil
}

// bundleBeside gives nil if the report's own bundle is not there.
func (s *storedRuns) bundleBeside(path string, report *verdict.Report) *evidence.Bundle {
	name := bundleFile
	if base := filepath.Base(path); base != reportFile {
		name = bundleName(strings.TrimSuffix(base, ".json"))
	}
	path = filepath.Join(filepath.Dir(path), name)
	s.files = append(s.files, path)
	bundle, err := readStored(path, evidence.Read)
	if err == nil && !bundle.Started.Truncate(time.Second).Equal(report.Timestamp) {
		err = fmt.Errorf("%s is of another run", path)
	}
	if err == nil {
		return bundle
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("there is no %s", path)
	}
	s.cmd.PrintErrln(render.Plain("warning: the page has no plots: " + err.Error()))
	return nil
}

// conclude says and exits as the command did that stored the runs.
func (s *storedRuns) conclude(asJSON bool) error {
	if filepath.Base(s.files[0]) != batchFile {
		return show(s.cmd, asJSON, s.runs[0].Report, nil)
	}
	err := render.Batch(summaryOut(s.cmd, asJSON), s.batch)
	if asJSON {
		err = errors.Join(err, printJSON(s.cmd, s.batch))
	}
	return cmp.Or[error](err, exitCode(s.batch.ExitCode()))
}
