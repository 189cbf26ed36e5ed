// Package output prints and stores verdicts, and reads stored ones back.
package output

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

	"assay/internal/outfile"
	"assay/internal/render"
	"assay/internal/verdict"
)

// Output is where a command that gives a verdict puts it.
type Output struct {
	Console
	Dir string
	// File is the stored report's name, if it is not ReportFile.
	File string
	// ForCI adds JUnit and Markdown to the folder.
	ForCI                 bool
	JUnit, Markdown, HTML string
	// Evidence is what the HTML page shows beside the report.
	Evidence render.Run

	Claimed *outfile.Claim
}

type outputFile struct {
	outfile.File
	format func(io.Writer, *verdict.Report) error
}

// files has no path for those that were not asked for.
func (o *Output) files() []outputFile {
	files := []outputFile{{FileIn(o.Dir, cmp.Or(o.File, ReportFile), outfile.Report), WriteJSON[*verdict.Report]}}
	if o.ForCI {
		files = append(files,
			outputFile{FileIn(o.Dir, "junit.xml", outfile.JUnit), render.JUnit},
			outputFile{FileIn(o.Dir, "summary.md", outfile.Markdown), markdown})
	}
	return append(files,
		outputFile{outfile.File{Path: o.JUnit, Kind: outfile.JUnit}, render.JUnit},
		outputFile{outfile.File{Path: o.Markdown, Kind: outfile.Markdown}, markdown},
		outputFile{PageAt(o.HTML), o.page})
}

// Claim adds the output's own files to the plan. It comes before the work, so
// that a bad path costs no run. Defer Release before it.
func (o *Output) Claim(plan outfile.Plan) (err error) {
	for _, file := range o.files() {
		plan.Results = append(plan.Results, file.File)
	}
	if plan.Folder = o.Dir; o.Dir != "" {
		plan.Derived = []outfile.File{PageOf(filepath.Join(o.Dir, cmp.Or(o.File, ReportFile)))}
	}
	o.Claimed, err = plan.Claim()
	return err
}

// Release puts the earlier results back if the command was refused. One that a
// signal stopped had been accepted, and they must not stand as its results.
func (o *Output) Release(ctx context.Context) {
	if o.Claimed == nil {
		return
	}
	if ctx.Err() != nil {
		o.Claimed.Start()
	}
	o.Claimed.Close()
}

// PageAt is an HTML page.
func PageAt(path string) outfile.File { return outfile.File{Path: path, Kind: outfile.Page} }

// PageOf is where assay report puts the page of a stored report.
func PageOf(report string) outfile.File { return PageAt(strings.TrimSuffix(report, ".json") + ".html") }

// Publish concludes the report, shows and stores it, and gives the exit code.
// One place that cannot be written does not cost the others. The report of a
// run that never started does not take the place of earlier results.
func (o *Output) Publish(report *verdict.Report) error {
	report.Conclude()
	report.KeepTests()
	files := o.files()
	if o.Claimed.HasEarlier() {
		files = slices.DeleteFunc(files, func(file outputFile) bool { return !file.IsStream() })
		defer o.Note("Nothing was tested, so the files of the earlier run are unchanged.")
	}
	return o.Show(report, store(files, report))
}

func markdown(w io.Writer, report *verdict.Report) error {
	return Sealed(w, func(text io.Writer) error { return render.Markdown(text, report) })
}

// Sealed writes a Markdown summary with the checksum that marks it as assay's own.
func Sealed(w io.Writer, write func(io.Writer) error) error {
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	_, err := io.WriteString(w, outfile.Markdown.Seal(text.String()))
	return err
}

func (o *Output) page(w io.Writer, report *verdict.Report) error {
	o.Evidence.Report = report
	return render.HTML(w, report.AsBatch(), o.Evidence)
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

// WritePage writes the page of several runs.
func WritePage(path string, batch *verdict.Batch, runs []render.Run) error {
	return PageAt(path).Write(func(w io.Writer) error { return render.HTML(w, batch, runs...) })
}
