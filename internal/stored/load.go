package stored

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/verdict"
)

// results is a stored report, or a batch report with the reports beside it.
type results struct {
	// report is nil for a batch report.
	report *verdict.Report
	// batch has no Batch for a report that is not a scenario's.
	batch verdict.BatchReports
	parts []verdict.Part
	// incomplete says why parts lacks the report of a scenario.
	incomplete error
	// files are those that were read, the named one first.
	files []string
}

func (r *results) add(path, enclave string, report *verdict.Report) {
	r.parts, r.files = append(r.parts, verdict.Part{Source: path, Report: report}), append(r.files, path)
	r.batch.Reports[enclave] = report
}

func load(path string) (*results, error) {
	path, err := findReport(path)
	if err != nil {
		return nil, err
	}
	named := filepath.Base(path) == output.BatchFile
	// The file is opened once, as it may be a pipe.
	r, err := output.Read(path, func(file io.Reader) (r *results, err error) {
		r = &results{files: []string{path}, batch: verdict.BatchReports{Reports: map[string]*verdict.Report{}}}
		text := bufio.NewReader(file)
		if start, _ := text.Peek(text.Size()); named || outfile.BatchReport.Starts(start) {
			r.batch.Batch, err = verdict.ReadBatch(text)
		} else {
			r.report, err = verdict.ReadReport(text)
		}
		return r, err
	})
	switch {
	case err != nil:
	case r.report != nil:
		r.batch.Batch = r.report.AsBatch()
		r.add(path, r.report.Enclave, r.report)
	case named:
		err = r.loadScenarios(path)
	default:
		r.incomplete = fmt.Errorf("%s is a copy of a %s, and the reports beside it may be those of a later run", path, output.BatchFile)
	}
	return r, err
}

// loadScenarios reads each scenario's report from beside its batch report.
func (r *results) loadScenarios(batchPath string) error {
	for _, run := range r.batch.Runs {
		name := run.Enclave + ".json"
		if filepath.Base(name) != name {
			return fmt.Errorf("%s: %q names no report beside it", batchPath, run.Enclave)
		}
		path := filepath.Join(filepath.Dir(batchPath), name)
		switch report, err := output.Read(path, verdict.ReadReport); {
		case errors.Is(err, fs.ErrNotExist):
			r.incomplete = cmp.Or(r.incomplete, err)
		case err != nil:
			return err
		case report.Wirex != nil || report.Result != run.Verdict || report.Timestamp.Before(r.batch.Timestamp):
			return fmt.Errorf("%s is of another run than %s", name, batchPath)
		default:
			r.add(path, run.Enclave, report)
		}
	}
	return nil
}

// loadAll reads on all cores, and gives the error of the first path that has one.
func loadAll[T any](load func(path string) (T, error), paths ...string) ([]T, error) {
	loaded, errs := make([]T, len(paths)), make([]error, len(paths))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		reading.Go(func() error {
			loaded[i], errs[i] = load(path)
			return nil
		})
	}
	_ = reading.Wait() // errs has them in order.
	return loaded, cmp.Or(errs...)
}

// findReport takes a report, or the output folder of any command.
func findReport(path string) (string, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return path, nil // It is no folder, or opening it will say what is wrong.
	}
	var named, byBundle []string
	for _, entry := range entries {
		if name := entry.Name(); name == output.ReportFile || name == output.BatchFile {
			named = append(named, name)
		} else if enclave, isBundle := strings.CutSuffix(name, "."+output.BundleFile); isBundle {
			byBundle = append(byBundle, enclave+".json")
		}
	}
	if len(named) == 0 {
		named = byBundle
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
