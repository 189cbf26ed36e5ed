package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"assay/internal/bounded"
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

// isReplaceable is false for a link, a pipe or a device such as /dev/stdout.
func isReplaceable(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || info.Mode().IsRegular()
}

// writeFile leaves either the whole file or the one that was there.
func writeFile(path string, content func(io.Writer) error) error {
	write := func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 64<<10)
		return cmp.Or(content(buffered), buffered.Flush())
	}
	if !isReplaceable(path) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

func writeText(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return writeFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
