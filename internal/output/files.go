package output

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"assay/internal/bounded"
	"assay/internal/outfile"
	"assay/internal/verdict"
)

// The names in an output folder.
const (
	ReportFile = "report.json"
	BatchFile  = "batch-report.json"
	BundleFile = "evidence.json"
)

// BundleName is the name of an enclave's evidence bundle.
func BundleName(enclave string) string {
	if enclave == "" {
		return BundleFile
	}
	return enclave + "." + BundleFile
}

// FileIn has no path if there is no folder.
func FileIn(dir, name string, kind *outfile.Kind) outfile.File {
	if dir == "" {
		return outfile.File{Kind: kind}
	}
	return outfile.File{Path: filepath.Join(dir, name), Kind: kind}
}

// BundleIn is an enclave's evidence bundle in a folder.
func BundleIn(dir, enclave string) outfile.File {
	return FileIn(dir, BundleName(enclave), outfile.Bundle)
}

// IsFolder follows links.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// maxStored holds the report of a whole release on thirty clients.
const maxStored = 8 * bounded.GiB

// Read reads a report or a bundle, and names the file in any error.
func Read[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && maxStored.Check(info.Size()) != nil {
		return nil, fmt.Errorf("%s: %w", path, maxStored)
	}
	// The buffer saves system calls: the decoders ask for only 4 KiB at a time.
	stored, err := read(bounded.UTF8(bufio.NewReaderSize(maxStored.Reader(file), 256<<10)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return stored, nil
}

// ReportPath takes a report, or the output folder that holds one.
func ReportPath(path string) string {
	if IsFolder(path) {
		return filepath.Join(path, ReportFile)
	}
	return path
}

// ReadReport takes a report, or the output folder that holds one.
func ReadReport(path string) (*verdict.Report, error) {
	return Read(ReportPath(path), verdict.ReadReport)
}
