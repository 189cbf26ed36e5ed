package bounded_test

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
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

// The archive is a sparse file, whose entries are stepped over by seeking.
func TestAnArchiveIsRefusedByItsTotal(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse.tar"))
	require.NoError(t, err)
	defer file.Close()
	const entry, allowed = int64(16 * bounded.GiB), 16
	for range allowed + 1 {
		require.NoError(t, tar.NewWriter(file).WriteHeader(&tar.Header{Name: "a", Size: entry}))
		_, err = file.Seek(entry, io.SeekCurrent)
		require.NoError(t, err)
	}
	archive := bounded.NewTar(io.NewSectionReader(file, 0, 2*allowed*entry))
	for range allowed {
		_, err := archive.Next()
		require.NoError(t, err)
	}
	_, err = archive.Next()
	require.EqualError(t, err, "unpacked, the archive is larger than the limit of 256 GiB")
}
