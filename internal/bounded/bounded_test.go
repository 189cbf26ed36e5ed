package bounded_test

import (
	"bytes"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"assay/internal/bounded"
)

func TestTheLimitItselfIsAllowed(t *testing.T) {
	for _, wrap := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader} {
		text, err := io.ReadAll(bounded.MiB.Reader(wrap(bytes.NewReader(make([]byte, bounded.MiB)))))
		require.NoError(t, err)
		require.Len(t, text, int(bounded.MiB))

		text, err = io.ReadAll(bounded.MiB.Reader(wrap(bytes.NewReader(make([]byte, bounded.MiB+1)))))
		require.EqualError(t, err, "larger than the limit of 1 MiB")
		require.Len(t, text, int(bounded.MiB))
	}
}

func TestARestartAllowsAsMuchAgain(t *testing.T) {
	reader := bounded.MiB.Reader(bytes.NewReader(make([]byte, 3*bounded.MiB)))
	for range 3 {
		_, err := io.CopyN(io.Discard, reader, int64(bounded.MiB))
		require.NoError(t, err)
		reader.Restart()
	}
}
