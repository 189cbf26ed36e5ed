package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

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
}

type outputFile struct {
	path   string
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

func (o *output) files() []outputFile {
	var files []outputFile
	if o.dir != "" {
		files = append(files, outputFile{filepath.Join(o.dir, cmp.Or(o.file, reportFile)), render.JSON})
	}
	if o.dir != "" && o.forCI {
		files = append(files, outputFile{filepath.Join(o.dir, "junit.xml"), render.JUnit}, outputFile{filepath.Join(o.dir, "summary.md"), render.Markdown})
	}
	if o.junit != "" {
		files = append(files, outputFile{o.junit, render.JUnit})
	}
	if o.markdown != "" {
		files = append(files, outputFile{o.markdown, render.Markdown})
	}
	if o.html != "" {
		files = append(files, outputFile{o.html, o.page})
	}
	return files
}

// prepare comes before the work, so that a bad folder costs no run.
func (o *output) prepare() error {
	chosen := slices.DeleteFunc([]string{o.junit, o.markdown, o.html}, func(path string) bool { return path == "" || !isReplaceable(path) })
	for i, path := range chosen {
		if hasExtension(path, ".json", ".jsonl") {
			return fmt.Errorf("%s is named like a report, bundle or journal, and could overwrite one: give another name", path)
		}
		if slices.Contains(chosen[:i], path) {
			return fmt.Errorf("%s is given for two formats", path)
		}
	}
	for _, file := range o.files() {
		if err := os.MkdirAll(filepath.Dir(file.path), 0o755); err != nil {
			return err
		}
		if info, err := os.Stat(file.path); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder, and a file is needed", file.path)
		}
		if err := unix.Access(filepath.Dir(file.path), unix.W_OK); err != nil && isReplaceable(file.path) {
			return fmt.Errorf("cannot write to the folder %s: %w", filepath.Dir(file.path), err)
		}
	}
	return nil
}

func (o *output) overwrites(path string) bool {
	precious, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(o.files(), func(file outputFile) bool {
		info, err := os.Stat(file.path)
		return err == nil && os.SameFile(info, precious)
	})
}

// pageOf is where assay report puts the page of a stored report.
func pageOf(report string) string { return strings.TrimSuffix(report, ".json") + ".html" }

// clear removes an earlier run's reports, which a kill would leave standing as
// this run's.
func (o *output) clear() error {
	files := o.files()
	if o.dir != "" {
		files = append(files, outputFile{path: pageOf(files[0].path)})
	}
	for _, file := range files {
		if isReplaceable(file.path) {
			if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// publish concludes the report, shows and stores it, and gives the exit code.
// One place that cannot be written does not cost the others.
func (o *output) publish(cmd *cobra.Command, report *verdict.Report) error {
	report.Conclude()
	report.KeepTests()
	return show(cmd, o.json, report, o.store(report))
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
func (o *output) store(report *verdict.Report) error {
	files := o.files()
	errs := make([]error, len(files))
	var writing sync.WaitGroup
	for i, file := range files {
		write := func() {
			if err := writeFile(file.path, func(w io.Writer) error { return file.format(w, report) }); err != nil {
				errs[i] = fmt.Errorf("%s is not stored: %w", file.path, err)
			}
		}
		if isReplaceable(file.path) {
			writing.Go(write)
		} else {
			write()
		}
	}
	writing.Wait()
	return errors.Join(errs...)
}
