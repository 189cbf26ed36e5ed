package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"assay/internal/bounded"
	"assay/internal/outfile"
	"assay/internal/verdict"
)

// The names in an output folder.
const (
	reportFile = "report.json"
	batchFile  = "batch-report.json"
	bundleFile = "evidence.json"
)

func bundleName(enclave string) string {
	if enclave == "" {
		return bundleFile
	}
	return enclave + "." + bundleFile
}

// fileIn has no path if there is no folder.
func fileIn(dir, name string, kind *outfile.Kind) outfile.File {
	if dir == "" {
		return outfile.File{Kind: kind}
	}
	return outfile.File{Path: filepath.Join(dir, name), Kind: kind}
}

func bundleIn(dir, enclave string) outfile.File {
	return fileIn(dir, bundleName(enclave), outfile.Bundle)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// maxStored holds the report of a whole release on thirty clients.
const maxStored = 8 * bounded.GiB

// readStored reads a report or a bundle, and names the file in any error.
func readStored[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && maxStored.Check(info.Size()) != nil {
		return nil, fmt.Errorf("%s: %w", path, maxStored)
	}
	stored, err := read(maxStored.Reader(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return stored, nil
}

// reportPath takes a report, or the output folder that holds one.
func reportPath(path string) string {
	if isFolder(path) {
		return filepath.Join(path, reportFile)
	}
	return path
}

func loadReport(path string) (*verdict.Report, error) {
	return readStored(reportPath(path), verdict.ReadReport)
}

// loadReports reads on all cores, and gives the error of the first path that has one.
func loadReports(paths ...string) ([]*verdict.Report, error) {
	reports, errs := make([]*verdict.Report, len(paths)), make([]error, len(paths))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		reading.Go(func() error {
			reports[i], errs[i] = loadReport(path)
			return nil
		})
	}
	_ = reading.Wait() // errs has them in order.
	return reports, cmp.Or(errs...)
}
