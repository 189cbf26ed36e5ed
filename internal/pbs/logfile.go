package pbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"assay/internal/launch"
)

// maxTail holds a crash and its backtrace.
const maxTail = 256 << 10

// LogFile is a Log on disk, or a pipe. It follows a file through rotation.
type LogFile struct {
	file *os.File
	// text decodes what is copied. It keeps a character that a read has split.
	text io.Writer
}

// OpenLogFile opens a log before the run, so that a bad path costs no wait.
func OpenLogFile(path string) (*LogFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.IsDir() {
		return nil, errors.Join(fmt.Errorf("%s is not a file", path), file.Close())
	}
	return &LogFile{file: file}, nil
}

// Close closes the file.
func (l *LogFile) Close() error { return l.file.Close() }

// Follow leaves a pipe alone, as reading one blocks.
func (l *LogFile) Follow(w io.Writer) error {
	held, err := l.file.Stat()
	if err != nil || !held.Mode().IsRegular() {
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

// Finish reads a pipe until its writer closes it.
func (l *LogFile) Finish(ctx context.Context, w io.Writer) error {
	if err := l.Follow(w); err != nil {
		return err
	}
	// The read has a goroutine of its own, as not every pipe takes a deadline.
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, l.file)
		writer.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })()
	_, err := io.Copy(l.decoder(w), reader)
	return err
}

func (l *LogFile) copy(w io.Writer) error {
	_, err := io.Copy(l.decoder(w), l.file)
	return err
}

func (l *LogFile) decoder(w io.Writer) io.Writer {
	if l.text == nil {
		l.text = transform.NewWriter(w, unicode.BOMOverride(transform.Nop))
	}
	return l.text
}

// LastLines is the end of the file. A pipe has none.
func (l *LogFile) LastLines() []string {
	info, err := l.file.Stat()
	if err != nil {
		return nil
	}
	tail := make([]byte, min(info.Size(), maxTail))
	n, _ := l.file.ReadAt(tail, info.Size()-int64(len(tail))) // What could be read will do.
	return launch.Lines(string(tail[:n]))
}
