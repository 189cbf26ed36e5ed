package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/pbs/evidence"
	"assay/internal/render"
	"assay/internal/verdict"
)

// output is where a command that gives a verdict puts it.
type output struct {
	json bool
	dir  string
	// file is the stored report's name, if it is not reportFile.
	file string
	// forCI adds JUnit and Markdown, which exist for wirex reports.
	forCI           bool
	junit, markdown string
	html            string
	// bundle is the evidence that the HTML page plots.
	bundle *evidence.Bundle

	claimed *outfile.Claim
}

type outputFile struct {
	outfile.File
	format func(io.Writer, *verdict.Report) error
}

func (o *output) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "put the JSON report, and nothing else, on stdout")
	cmd.Flags().StringVar(&o.dir, "output-dir", "", "keep the report and its evidence in this `folder`")
	cobra.CheckErr(cmd.MarkFlagDirname("output-dir"))
	addHTMLFlag(cmd, &o.html)
}

func (o *output) addWirexFlags(cmd *cobra.Command) {
	o.addFlags(cmd)
	o.forCI = true
	cmd.Flags().StringVar(&o.junit, "junit", "", "write JUnit XML to this `file`")
	cmd.Flags().StringVar(&o.markdown, "markdown", "", "write a Markdown summary to this `file`")
}

func (o *output) reportPath() string { return filepath.Join(o.dir, cmp.Or(o.file, reportFile)) }

func (o *output) files() []outputFile {
	var files []outputFile
	add := func(path string, kind *outfile.Kind, format func(io.Writer, *verdict.Report) error) {
		if path != "" {
			files = append(files, outputFile{outfile.File{Path: path, Kind: kind}, format})
		}
	}
	if o.dir != "" {
		add(o.reportPath(), outfile.Report, render.JSON)
	}
	if o.dir != "" && o.forCI {
		add(filepath.Join(o.dir, "junit.xml"), outfile.JUnit, render.JUnit)
		add(filepath.Join(o.dir, "summary.md"), outfile.Markdown, render.Markdown)
	}
	add(o.junit, outfile.JUnit, render.JUnit)
	add(o.markdown, outfile.Markdown, render.Markdown)
	add(o.html, outfile.Page, o.page)
	return files
}

// claim adds the output's own files to the plan. It comes before the work, so
// that a bad path costs no run. Defer release before it.
func (o *output) claim(plan outfile.Plan) (err error) {
	for _, file := range o.files() {
		plan.Results = append(plan.Results, file.File)
	}
	if plan.Folder = o.dir; o.dir != "" {
		plan.Derived = []outfile.File{pageOf(o.reportPath())}
	}
	o.claimed, err = plan.Claim()
	return err
}

// release puts the earlier results back if the command was refused. One that a
// signal stopped had been accepted, and they must not stand as its results.
func (o *output) release(ctx context.Context) {
	if o.claimed == nil {
		return
	}
	if ctx.Err() != nil {
		o.claimed.Start()
	}
	o.claimed.Close()
}

func pageAt(path string) outfile.File { return outfile.File{Path: path, Kind: outfile.Page} }

// pageOf is where assay report puts the page of a stored report.
func pageOf(report string) outfile.File { return pageAt(strings.TrimSuffix(report, ".json") + ".html") }

// publish concludes the report, shows and stores it, and gives the exit code.
// One place that cannot be written does not cost the others. The report of a
// run that never started does not take the place of earlier results.
func (o *output) publish(cmd *cobra.Command, report *verdict.Report) error {
	report.Conclude()
	report.KeepTests()
	files := o.files()
	if o.claimed.HasEarlier() {
		files = slices.DeleteFunc(files, func(file outputFile) bool { return !file.IsStream() })
		defer cmd.PrintErrln("Nothing was tested, so the files of the earlier run are unchanged.")
	}
	return show(cmd, o.json, report, store(files, report))
}

// show prints a concluded report, and gives its exit code unless something failed.
func show(cmd *cobra.Command, asJSON bool, report *verdict.Report, err error) error {
	if asJSON {
		err = errors.Join(err, render.JSON(cmd.OutOrStdout(), report))
	}
	summary, code := summaryOut(cmd, asJSON), report.ExitCode()
	err = errors.Join(err, render.Text(summary, report))
	if batch := report.AsBatch(); batch != nil {
		err, code = errors.Join(err, render.Scenario(summary, report.Scenario)), batch.ExitCode()
	}
	return cmp.Or[error](err, exitCode(code))
}

// store writes the files at once, but for those that may share a stream.
func store(files []outputFile, report *verdict.Report) error {
	errs := make([]error, len(files))
	var writing sync.WaitGroup
	for i, file := range files {
		write := func() {
			if err := file.Write(func(w io.Writer) error { return file.format(w, report) }); err != nil {
				errs[i] = fmt.Errorf("%s is not stored: %w", file.Path, err)
			}
		}
		if file.IsStream() {
			write()
		} else {
			writing.Go(write)
		}
	}
	writing.Wait()
	return errors.Join(errs...)
}
