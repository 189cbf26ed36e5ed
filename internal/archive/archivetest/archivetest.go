// Package archivetest writes archives for tests.
package archivetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Pack writes a folder as a zip, or as a tar that is compressed as the file's
// name says. A tar keeps symbolic links.
func Pack(folder, file string) error {
	var packed bytes.Buffer
	if filepath.Ext(file) == ".zip" {
		writer := zip.NewWriter(&packed)
		return errors.Join(writer.AddFS(os.DirFS(folder)), writer.Close(), os.WriteFile(file, packed.Bytes(), 0o644))
	}
	writer := tar.NewWriter(&packed)
	return errors.Join(writer.AddFS(os.DirFS(folder)), writer.Close(), Compress(packed.Bytes(), file))
}

// Compress writes content to a file, compressed as the file's name says.
func Compress(content []byte, file string) (err error) {
	var (
		packed bytes.Buffer
		writer io.WriteCloser
	)
	switch filepath.Ext(file) {
	case ".gz", ".tgz":
		writer = gzip.NewWriter(&packed)
	case ".zst":
		writer, err = zstd.NewWriter(&packed)
	case ".xz":
		writer, err = xz.NewWriter(&packed)
	default:
		return os.WriteFile(file, content, 0o644)
	}
	if err != nil {
		return err
	}
	_, err = writer.Write(content)
	return errors.Join(err, writer.Close(), os.WriteFile(file, packed.Bytes(), 0o644))
}
