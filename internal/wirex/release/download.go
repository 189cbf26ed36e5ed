package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"assay/internal/archive"
	"assay/internal/bounded"
	"assay/internal/redact"
	"assay/internal/render"
)

const (
	lockRetry = 50 * time.Millisecond
	// maxDownload keeps a server that never ends from filling the disk.
	maxDownload = 16 * bounded.GiB
)

// errUnchecked wraps the failure to ask whether a cached archive is still current.
var errUnchecked = errors.New("cannot check that the cached copy is current")

// refresh makes the file at path what the server now has. The file gets its
// name only once all of it has been checked.
func (c *Cache) refresh(ctx context.Context, source *url.URL, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	before, _ := os.Stat(path)
	lock := flock.New(path + ".lock")
	defer lock.Close()
	// A read-only cache cannot be locked, and serves until its copy is out of date.
	locked, lockErr := lock.TryLock()
	if lockErr == nil && !locked {
		fmt.Fprintf(c.progress, "waiting for another download of %s\n", redact.URL(source.String()))
		if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
			return err
		}
	}
	cached, _ := os.Stat(path)
	if cached != nil && (before == nil || !os.SameFile(before, cached)) {
		return nil // Another run has just downloaded it.
	}

	var known version
	if cached != nil {
		known, _ = readJSON[version](path + versionSuffix) // An unknown version only costs a download.
	}
	body, err := c.get(ctx, source, known.requestHeader())
	if err == nil {
		defer body.Close()
	}
	switch {
	case cached != nil && (errors.Is(err, errNotModified) || (err == nil && known.isSame(versionOf(body)))):
		fmt.Fprintf(c.progress, "using %s\n", path)
		return nil
	case cached != nil && err != nil && ctx.Err() == nil:
		return fmt.Errorf("%w: %w", errUnchecked, err)
	case err == nil:
		if err = lockErr; err == nil {
			err = c.store(ctx, source, body, path)
		}
	}
	if err != nil {
		return fmt.Errorf("download %s: %w", redact.URL(source.String()), err)
	}
	return nil
}

func (c *Cache) store(ctx context.Context, source *url.URL, body *response, path string) error {
	if err := maxDownload.Check(body.ContentLength); err != nil {
		return err
	}
	// The name is fixed so that the next try overwrites what a killed one left.
	partial, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()

	fmt.Fprintf(c.progress, "downloading %s\n", redact.URL(source.String()))
	progress := render.NewProgress(c.progress, "download", render.Bytes, body.ContentLength)
	defer progress.Close()
	if err := checkArchive(ctx, io.TeeReader(maxDownload.Reader(body), io.MultiWriter(partial, progress))); err != nil {
		return err
	}
	// Wherever a kill comes, no archive is left with another one's version.
	if err := errors.Join(partial.Sync(), writeJSON(path+versionSuffix, version{})); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), path); err != nil {
		return err
	}
	return writeJSON(path+versionSuffix, versionOf(body))
}

// checkArchive reads an archive to its last byte.
func checkArchive(ctx context.Context, content io.Reader) error {
	isAlone, members := false, 0
	err := archive.Walk(ctx, "", content, func(member *archive.Member) error {
		isAlone, members = member.Alone, members+1
		return nil
	})
	switch {
	case err != nil:
		return err
	case isAlone:
		return archive.ErrNotArchive
	case members == 0:
		return errors.New("the archive is empty")
	default:
		return nil
	}
}
