package outfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// checksumsFile has the SHA-256 of each Unmarked file that assay has written in its folder.
const checksumsFile = ".assay-checksums"

// Record marks an Unmarked file as assay's own, for as long as nobody changes it.
func Record(path string) error {
	line, err := checksumLine(path)
	if err != nil {
		return err
	}
	list, err := os.OpenFile(filepath.Join(filepath.Dir(path), checksumsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = list.Write(line)
	return errors.Join(err, list.Close())
}

// HasChecksums says whether any file was ever recorded in the folder.
func HasChecksums(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, checksumsFile))
	return err == nil
}

func isRecorded(path string) (bool, error) {
	list, err := os.ReadFile(filepath.Join(filepath.Dir(path), checksumsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	line, err := checksumLine(path)
	return err == nil && bytes.Contains(list, line), err
}

func checksumLine(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Appendf(nil, "%x\n", sum.Sum(nil)), err
}
