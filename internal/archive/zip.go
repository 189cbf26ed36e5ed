package archive

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
)

// maxLinkTarget is Linux's PATH_MAX.
const maxLinkTarget = 4096

// readZipStream copies a zip to a nameless file, as its list of members comes last.
func (w walker) readZipStream(stream io.Reader) error {
	file, err := os.CreateTemp("", "assay-zip-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if _, err := io.Copy(file, stream); err != nil {
		return err
	}
	return w.readZip(file)
}

func (w walker) readZip(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	members, err := zip.NewReader(file, info.Size())
	if errors.Is(err, zip.ErrFormat) {
		return fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	if err != nil {
		return err
	}
	for _, member := range members.File {
		if err := w.readZipMember(member); err != nil {
			return err
		}
	}
	return nil
}

func (w walker) readZipMember(member *zip.File) error {
	// Windows PowerShell separates folders with backslashes.
	name, size := strings.ReplaceAll(member.Name, `\`, "/"), int64(min(member.UncompressedSize64, math.MaxInt64))
	if err := w.count(name, size); err != nil || strings.HasSuffix(name, "/") {
		return err
	}
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return fmt.Errorf("%s is encrypted: unpack the archive first", name)
	}
	content, err := member.Open()
	if err != nil {
		return fmt.Errorf("in %s: %w", name, err)
	}
	defer content.Close()
	if member.Mode()&fs.ModeSymlink == 0 {
		return w.offer(&Member{Name: name, Size: size, Content: content})
	}
	target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
	if err != nil {
		return fmt.Errorf("in %s: %w", name, err)
	}
	return w.offerSymlink(name, string(target))
}
