// Package outfile is the one rule by which assay writes a user's files: it never
// replaces an input or a file that it did not write, it removes nothing before a
// run has started, and only one run at a time writes to a place.
package outfile

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// File is a path that a command writes, and what it writes there.
type File struct {
	Path string
	Kind *Kind
}

// IsStream says whether the file is added to, and never replaced: a pipe, a
// terminal, an open descriptor such as /dev/stdout, or the summary of a GitHub
// Actions step, to which the step's other commands write too.
func (f File) IsStream() bool {
	info, err := os.Stat(f.Path)
	if err != nil {
		return false
	}
	return info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) != 0 || f.standardStream() != nil ||
		slices.Contains([]string{"/dev/fd", "/proc/self/fd"}, filepath.Dir(f.Path)) ||
		(f.Kind == Markdown && isFile(os.Getenv("GITHUB_STEP_SUMMARY"), info))
}

// standardStream finds stdout or stderr behind a link. Opening it anew would give
// it a second offset, and the summary would be printed over the file.
func (f File) standardStream() *os.File {
	if info, err := os.Lstat(f.Path); err != nil || info.Mode().IsRegular() {
		return nil
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if isStillAt(stream, f.Path) {
			return stream
		}
	}
	return nil
}

func isFile(path string, info fs.FileInfo) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

// target follows symbolic links, also to a file that is not there yet, so that
// the file is replaced and the link stays. The file's folder must exist.
func (f File) target() (string, error) {
	const maxLinks = 40 // As in Linux.
	path := f.Path
	for range maxLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
		if err != nil {
			return "", err
		}
		link, err := os.Readlink(filepath.Join(folder, name))
		if err != nil {
			return filepath.Join(folder, name), nil // It is no link.
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", fmt.Errorf("%s is a loop of symbolic links", f.Path)
}

// checkReplaceable accepts a path that is free, an empty file such as mktemp
// makes, and assay's own file of the same kind. Only the last is occupied.
func (f File) checkReplaceable() (occupied bool, err error) {
	info, err := os.Stat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case info.IsDir():
		return false, fmt.Errorf("%s is a folder, and a file is needed", f.Path)
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("%s is neither a file nor a pipe", f.Path)
	case info.Size() == 0:
		return false, nil
	}
	target, err := f.target()
	if err != nil {
		return false, err
	}
	own, err := f.Kind.Matches(target)
	if err == nil && !own {
		err = fmt.Errorf("refusing to overwrite %s: it is not %s that assay wrote. Move it away, or write somewhere else", f.Path, f.Kind.name)
	}
	if err == nil && (f.Kind == Markdown || f.Kind == ArgsFile) {
		err = f.Kind.checkUnedited(f.Path)
	}
	return own, err
}

// Write leaves either the whole file or the one that was there. It looks again at
// what it replaces, since a run may end hours after its Claim. A file with no
// path was not asked for, and is not written.
func (f File) Write(content func(io.Writer) error) error {
	if f.Path == "" {
		return nil
	}
	write := func(file io.Writer) error {
		buffered := bufio.NewWriterSize(file, 64<<10)
		return cmp.Or(content(buffered), buffered.Flush())
	}
	if stream := f.standardStream(); stream != nil {
		return write(stream)
	}
	if f.IsStream() {
		stream, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(stream), stream.Close())
	}
	if _, err := f.checkReplaceable(); err != nil {
		return err
	}
	target, err := f.target()
	if err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)), renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := write(pending); err != nil {
		return err
	}
	if f.Kind == Unmarked {
		if err := Record(pending.Name()); err != nil {
			return err
		}
	}
	return pending.CloseAtomicallyReplace()
}

// WriteText is Write for content that is at hand.
func (f File) WriteText(text string) error {
	return f.Write(func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
