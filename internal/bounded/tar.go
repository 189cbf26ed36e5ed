package bounded

import (
	"archive/tar"
	"fmt"
	"io"
)

const (
	// maxEntries is above the number of tests in a release, were each in a file of its own.
	maxEntries = 1_000_000
	// maxEntry holds several tests that each have the largest known state.
	maxEntry = 16 * GiB
	// maxUnpacked is some twenty times a release of 350,000 tests.
	maxUnpacked = 256 * GiB
)

// Tar reads an archive, and refuses one that is too large by its headers.
type Tar struct {
	*tar.Reader
	entries, size int64
}

// NewTar takes an archive that is already decompressed.
func NewTar(archive io.Reader) *Tar { return &Tar{Reader: tar.NewReader(archive)} }

// Next is that of tar.Reader.
func (t *Tar) Next() (*tar.Header, error) {
	header, err := t.Reader.Next()
	if err != nil {
		return nil, err
	}
	if t.entries++; t.entries > maxEntries {
		return nil, fmt.Errorf("the archive has more entries than the limit of %d", maxEntries)
	}
	if err := maxEntry.Check(header.Size); err != nil {
		return nil, fmt.Errorf("the entry %s is %w", header.Name, err)
	}
	t.size += max(header.Size, 0)
	if err := maxUnpacked.Check(t.size); err != nil {
		return nil, fmt.Errorf("unpacked, the archive is %w", err)
	}
	return header, nil
}
