// Package archive reads tar and zip archives in one pass, whatever they are
// called and however they are compressed. It never unpacks a member by name.
package archive

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/gabriel-vasile/mimetype"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
	"github.com/ulikunitz/xz"

	"assay/internal/bounded"
)

const (
	// maxEntries is above the number of tests in a release, were each in a file of its own.
	maxEntries = 1_000_000
	// maxEntry holds several tests that each have the largest known state.
	maxEntry = 16 * bounded.GiB
	// maxUnpacked is some twenty times a release of 350,000 tests.
	maxUnpacked = 256 * bounded.GiB
	// maxDepth allows for a release in the zip of a CI artifact, packed once more.
	maxDepth = 3
	// maxZstdWindow is that of zstd --long=31, the largest that the tool writes.
	maxZstdWindow = 2 * bounded.GiB
	// headSize is as much as it takes to tell a format.
	headSize = 4096
)

// ErrNotArchive is the error for content that is neither an archive nor compressed.
var ErrNotArchive = errors.New("it is not a tar or zip archive")

var extension = regexp.MustCompile(`(?i)((\.tar)?\.(gz|zst|xz|bz2)|\.(tar|tgz|zip))$`)

// Extension is the end of a name that promises an archive, such as ".tar.gz".
// It is empty for any other name.
func Extension(name string) string { return extension.FindString(name) }

// Member is a file or a link in an archive.
type Member struct {
	// Name is a slash-separated path. In a nested archive, it starts with that archive's name.
	Name string
	// Link is the Name that a hard or symbolic link points to. It is empty for a file.
	Link string
	// Size is -1 if Alone is set.
	Size int64
	// Alone marks a compressed file that is in no tar archive, such as a.json.gz.
	Alone bool
	// Content can be read until the visit returns.
	Content io.Reader

	walker walker
}

// Walk visits the members of a file, and verifies its checksums. The name only
// labels the content of a lone compressed file.
func Walk(ctx context.Context, name string, file io.Reader, visit func(*Member) error) error {
	err := walker{ctx: ctx, total: new(total), visit: visit}.walk(path.Base(name), file)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the archive is truncated: %w", err)
	}
	return err
}

// Descend visits the members of a member that is itself an archive. They count
// towards the limits of the outer one.
func (m *Member) Descend() error {
	inner := m.walker
	inner.prefix, inner.depth = m.Name, inner.depth+1
	return inner.walk(path.Base(m.Name), m.Content)
}

// walker reads one archive, which may lie in others.
type walker struct {
	ctx    context.Context
	visit  func(*Member) error
	total  *total
	prefix string
	depth  int
}

type total struct{ entries, size int64 }

func (w walker) walk(name string, file io.Reader) error {
	content, format, err := identify(file)
	if err != nil {
		return err
	}
	var read func() error
	switch format {
	case "application/x-tar":
		read = func() error { return w.readTar(content) }
	case "application/zip":
		read = func() error {
			if seekable, ok := file.(*os.File); ok {
				return w.readZip(seekable)
			}
			return w.readZipStream(content)
		}
	case "application/x-7z-compressed", "application/vnd.rar", "application/lzip":
		return fmt.Errorf("an archive of type %s cannot be read: unpack it, or pack it as tar or zip", format)
	default:
		decompress := decompressors[format]
		if decompress == nil {
			return ErrNotArchive
		}
		read = func() error { return w.readCompressed(name, content, decompress) }
	}
	if w.depth >= maxDepth {
		return fmt.Errorf("archives are nested deeper than the limit of %d", maxDepth)
	}
	return read()
}

// identify gives the media type of a stream, and the stream from its start.
func identify(stream io.Reader) (*bufio.Reader, string, error) {
	content := bufio.NewReaderSize(stream, headSize)
	head, err := content.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, "", err
	}
	return content, mimetype.Detect(head).String(), nil
}

type decompressor func(io.Reader) (io.ReadCloser, error)

var decompressors = map[string]decompressor{
	"application/gzip":    func(r io.Reader) (io.ReadCloser, error) { return pgzip.NewReader(r) },
	"application/x-bzip2": func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil },
	"application/x-xz": func(r io.Reader) (io.ReadCloser, error) {
		reader, err := xz.NewReader(r)
		return io.NopCloser(reader), err
	},
	"application/zstd": func(r io.Reader) (io.ReadCloser, error) {
		reader, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(uint64(maxZstdWindow)))
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	},
}

func (w walker) readCompressed(name string, compressed io.Reader, decompress decompressor) error {
	plain, err := decompress(compressed)
	if err != nil {
		return err
	}
	defer plain.Close()
	content, format, err := identify(maxUnpacked.Reader(plain))
	if err != nil {
		return err
	}
	if format == "application/x-tar" {
		return w.readTar(content)
	}
	// The name still says if a tar archive was promised.
	switch last := path.Ext(Extension(name)); strings.ToLower(last) {
	case ".tgz":
		name = strings.TrimSuffix(name, last) + ".tar"
	case ".gz", ".zst", ".xz", ".bz2":
		name = strings.TrimSuffix(name, last)
	}
	return w.offer(&Member{Name: name, Size: -1, Alone: true, Content: maxEntry.Reader(content)})
}

// count refuses an archive that is too large by its headers.
func (w walker) count(name string, size int64) error {
	if w.total.entries++; w.total.entries > maxEntries {
		return fmt.Errorf("the archive has more entries than the limit of %d", maxEntries)
	}
	if err := maxEntry.Check(size); err != nil {
		return fmt.Errorf("the entry %s is %w", name, err)
	}
	w.total.size += max(size, 0)
	if err := maxUnpacked.Check(w.total.size); err != nil {
		return fmt.Errorf("unpacked, the archive is %w", err)
	}
	return w.ctx.Err()
}

// offer reads what the visit leaves of a file, since a checksum comes at its end.
func (w walker) offer(member *Member) error {
	name := member.Name
	member.Name, member.walker = path.Join(w.prefix, name), w
	err := w.visit(member)
	if err == nil && member.Content != nil {
		_, err = io.Copy(io.Discard, member.Content)
	}
	if err != nil {
		return fmt.Errorf("in %s: %w", name, err)
	}
	return nil
}

// offerSymlink takes the target as the link states it, relative to the link's folder.
func (w walker) offerSymlink(name, target string) error {
	if !path.IsAbs(target) {
		target = path.Join(w.prefix, path.Dir(name), target)
	}
	return w.offer(&Member{Name: name, Link: target})
}
