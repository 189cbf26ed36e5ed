package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"assay/internal/bounded"
	"assay/internal/pbs/commitboost"
)

const (
	// pipePatience is over a slot, so that a running sidecar shows one after the window.
	pipePatience = 15 * time.Second
	// The chunks hold what is written between two polls, so the writer need not wait.
	pipeChunks, pipeChunkSize = 4096, 4 << 10
)

// logPipe is a Log in a pipe or a device. Opening and reading one can block for
// ever, so a goroutine does both.
type logPipe struct {
	chunks chan []byte
	// err is set before chunks is closed.
	err    error
	closed chan struct{}
}

func openLogPipe(path string) *logPipe {
	p := &logPipe{chunks: make(chan []byte, pipeChunks), closed: make(chan struct{})}
	go func() {
		defer close(p.chunks)
		p.err = p.pump(path)
	}()
	return p
}

func (p *logPipe) pump(path string) error {
	pipe, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pipe.Close()
	for text, buffer := bounded.UTF8(pipe), make([]byte, pipeChunkSize); ; {
		n, err := text.Read(buffer)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case p.chunks <- bytes.Clone(buffer[:n]):
		case <-p.closed:
			return os.ErrClosed
		}
	}
}

// Close lets go of the pipe at its next data.
func (p *logPipe) Close() error {
	close(p.closed)
	return nil
}

// Follow copies what has arrived.
func (p *logPipe) Follow(w io.Writer) error {
	for range len(p.chunks) {
		if _, err := w.Write(<-p.chunks); err != nil {
			return err
		}
	}
	return nil
}

// Finish reads until the writer closes the pipe. One that stays open, as that of
// `docker logs -f` does, will do only if its log has gone past the window.
func (p *logPipe) Finish(ctx context.Context, w io.Writer) error {
	digest, _ := w.(*commitboost.Digest)
	enough := func() bool { return digest != nil && digest.PastSpan() }
	for waited := time.Duration(0); waited < pipePatience || !enough(); {
		start := time.Now()
		select {
		case chunk, open := <-p.chunks:
			if !open {
				return p.err
			}
			waited += time.Since(start)
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		case <-time.After(pipePatience):
			if enough() {
				return nil
			}
			return fmt.Errorf("the pipe is still open, but nothing has been written to it for %s", pipePatience)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
