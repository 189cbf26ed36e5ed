package verify

import (
	"context"
	"io"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/pbstest"
	"assay/internal/verdict"
)

func TestAPipeThatStaysOpenMustHaveGonePastTheWindow(t *testing.T) {
	const silent = "the pipe is still open, but nothing has been written to it for 15s"
	for name, c := range map[string]struct {
		slots   uint64
		problem string
	}{"nothing written": {0, silent}, "inside the window": {9, silent}, "past the window": {10, ""}} {
		synctest.Test(t, func(t *testing.T) {
			pipe, start := &logPipe{chunks: make(chan []byte, pipeChunks)}, time.Now()
			for slot := range c.slots {
				pipe.chunks <- []byte(pbstest.BusySlot(slot+1, pbstest.Line.Text))
			}
			err := pipe.Finish(t.Context(), commitboost.NewDigest(&verdict.Window{Start: 1, End: 9}, nil))
			require.Equal(t, c.problem, errorText(err), name)
			require.Equal(t, pipePatience, time.Since(start), name)
		})
	}
}

func TestAPipeWithNoWriterBlocksNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	log, err := OpenLog(path)
	require.NoError(t, err)
	require.NoError(t, log.Follow(io.Discard))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, log.Finish(ctx, io.Discard), context.Canceled)

	// A writer that comes and goes ends it.
	writer, err := syscall.Open(path, syscall.O_WRONLY, 0)
	require.NoError(t, err)
	require.NoError(t, syscall.Close(writer))
	require.NoError(t, log.Finish(t.Context(), io.Discard))
}
