package release

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/gzip"

	"assay/internal/bounded"
	"assay/internal/render"
)

const (
	lockRetry = 50 * time.Millisecond
	// maxDownload keeps a server that never ends from filling the disk.
	maxDownload = 16 * bounded.GiB
)

// download gives the archive its name only once all of it has been checked.
func (c *Cache) download(ctx context.Context, source *url.URL, archive string) error {
	if err := os.MkdirAll(filepath.Dir(archive), 0o755); err != nil {
		return err
	}
	lock := flock.New(archive + ".lock")
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		fmt.Fprintf(c.progress, "waiting for another download of %s\n", Redact(source.String()))
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err != nil || exists(archive) {
		return err
	}

	// The name is fixed so that the next try overwrites what a killed one left.
	partial, err := os.Create(archive + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	if err := c.transfer(ctx, source, partial); err != nil {
		return fmt.Errorf("download %s: %w", Redact(source.String()), err)
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), archive)
}

func (c *Cache) transfer(ctx context.Context, source *url.URL, file io.Writer) error {
	// Or net/http unzips an archive that the server labels as gzip-encoded.
	body, err := c.get(ctx, source, http.Header{"Accept-Encoding": {"identity"}})
	if err != nil {
		return err
	}
	defer body.Close()
	if err := maxDownload.Check(body.size); err != nil {
		return err
	}
	fmt.Fprintf(c.progress, "downloading %s\n", Redact(source.String()))
	progress := render.NewProgress(c.progress, "download", render.Bytes, body.size)
	defer progress.Close()
	return checkArchive(io.TeeReader(maxDownload.Reader(body), io.MultiWriter(file, progressWriter{progress})))
}

// checkArchive reads a .tar.gz to its last byte.
func checkArchive(content io.Reader) error {
	unzipped, err := gzip.NewReader(content)
	if err != nil {
		return explain(err)
	}
	archive := bounded.NewTar(unzipped)
	for members := 0; ; members++ {
		switch _, err := archive.Next(); {
		case errors.Is(err, io.EOF) && members == 0:
			return errors.New("the archive is empty")
		case errors.Is(err, io.EOF):
			// The checksum comes after the end of the tar.
			_, err = io.Copy(io.Discard, unzipped)
			return explain(err)
		case err != nil:
			return explain(err)
		}
	}
}

func explain(err error) error {
	switch {
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, tar.ErrHeader):
		return fmt.Errorf("it is not a .tar.gz: %w", err)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it ended early: %w", err)
	default:
		return err
	}
}

type progressWriter struct{ *render.Progress }

func (w progressWriter) Write(data []byte) (int, error) {
	w.Add(len(data))
	return len(data), nil
}
