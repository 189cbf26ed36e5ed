package verify

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"assay/internal/launch"
)

// maxTail holds a crash and its backtrace.
const maxTail = 256 << 10

// LogFile is a Log on disk. It follows a file through rotation.
type LogFile struct {
	file *os.File
	// text decodes what is copied. It keeps a character that a read has split.
	text io.Writer
}

// OpenLog opens a file or a pipe before the run, so that a bad path costs no wait.
func OpenLog(path string) (Log, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is not a file", path)
	case !info.Mode().IsRegular():
		return openLogPipe(path), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &LogFile{file: file}, nil
}

// Close closes the file.
func (l *LogFile) Close() error { return l.file.Close() }

// Follow copies what has been added.
func (l *LogFile) Follow(w io.Writer) error {
	held, err := l.file.Stat()
	if err != nil {
		return err
	}
	if offset, err := l.file.Seek(0, io.SeekCurrent); err == nil && held.Size() < offset {
		_, _ = l.file.Seek(0, io.SeekStart) // It has just been seen to seek.
	}
	// The name is looked up first: once it has moved on, the old file is complete.
	named, err := os.Stat(l.file.Name())
	if err := l.copy(w); err != nil {
		return err
	}
	if rotated := err == nil && !os.SameFile(held, named); !rotated {
		return nil
	}
	next, err := os.Open(l.file.Name())
	if err != nil {
		return err
	}
	_ = l.file.Close() // It was only read.
	l.file = next
	return l.copy(w)
}

// Finish reads to the file's present end.
func (l *LogFile) Finish(ctx context.Context, w io.Writer) error {
	// Closing the file ends a long read.
	held := l.file
	defer context.AfterFunc(ctx, func() { _ = held.Close() })()
	return l.Follow(w)
}

func (l *LogFile) copy(w io.Writer) error {
	if l.text == nil {
		l.text = transform.NewWriter(w, unicode.BOMOverride(transform.Nop))
	}
	_, err := io.Copy(l.text, l.file)
	return err
}

// LastLines is the end of the file.
func (l *LogFile) LastLines() []string {
	info, err := l.file.Stat()
	if err != nil {
		return nil
	}
	tail := make([]byte, min(info.Size(), maxTail))
	n, _ := l.file.ReadAt(tail, info.Size()-int64(len(tail))) // What could be read will do.
	return launch.Lines(string(tail[:n]))
}
