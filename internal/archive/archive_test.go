package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/archive/archivetest"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// read gives each file's content and each link's target, in nested archives too.
func read(t *testing.T, packed []byte) (map[string]string, error) {
	t.Helper()
	found := map[string]string{}
	err := Walk(t.Context(), "", bytes.NewReader(packed), func(member *Member) error {
		if member.Link != "" {
			found[member.Name] = "-> " + member.Link
			return nil
		}
		if member.Alone {
			return ErrNotArchive
		}
		if Extension(member.Name) != "" {
			return member.Descend()
		}
		content, err := io.ReadAll(member.Content)
		found[member.Name] = string(content)
		return err
	})
	return found, err
}

func pack(t *testing.T, extension string, files map[string]string) []byte {
	t.Helper()
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "a"+extension)
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	require.NoError(t, archivetest.Pack(dir, file))
	packed, err := os.ReadFile(file)
	require.NoError(t, err)
	return packed
}

func TestAnArchiveIsReadWholeOrFails(t *testing.T) {
	files := map[string]string{"a": strings.Repeat("a", 5000), "b": strings.Repeat("b", 512), "c": ""}
	for _, extension := range []string{".tar", ".tar.gz", ".tar.zst", ".tar.xz", ".zip"} {
		t.Run(extension, func(t *testing.T) {
			whole := pack(t, extension, files)
			found, err := read(t, whole)
			require.NoError(t, err)
			require.Equal(t, files, found)
			rapid.Check(t, func(rt *rapid.T) {
				cut := rapid.IntRange(0, len(whole)-1).Draw(rt, "cut")
				if rapid.Bool().Draw(rt, "between tar blocks") {
					cut -= cut % 512
				}
				if found, err := read(t, whole[:cut]); err == nil {
					require.Equal(rt, files, found)
				}
			})
		})
	}
}

func TestJoinedArchivesAreAllRead(t *testing.T) {
	for _, extension := range []string{".tar", ".tar.gz", ".tar.zst"} {
		found, err := read(t, append(pack(t, extension, map[string]string{"a": "1"}), pack(t, extension, map[string]string{"b": "2"})...))
		require.NoError(t, err)
		require.Equal(t, map[string]string{"a": "1", "b": "2"}, found)
	}
}

func TestNestingHasALimit(t *testing.T) {
	packed := pack(t, ".tar.gz", map[string]string{"a": "1"})
	packed = pack(t, ".zip", map[string]string{"b.tgz": string(packed)})
	packed = pack(t, ".tar", map[string]string{"c.zip": string(packed)})
	found, err := read(t, packed)
	require.NoError(t, err)
	require.Equal(t, map[string]string{"c.zip/b.tgz/a": "1"}, found)

	_, err = read(t, pack(t, ".zip", map[string]string{"d.tar": string(packed)}))
	require.ErrorContains(t, err, "nested deeper than the limit of 3")
}

func TestLinksAndWindowsNames(t *testing.T) {
	var tarred, zipped bytes.Buffer
	tarWriter, zipWriter := tar.NewWriter(&tarred), zip.NewWriter(&zipped)
	link := &zip.FileHeader{Name: `x\soft`}
	link.SetMode(fs.ModeSymlink)
	target, err := zipWriter.CreateHeader(link)
	require.NoError(t, err)
	_, err = io.WriteString(target, "../a")
	require.NoError(t, errors.Join(err, zipWriter.Close(),
		tarWriter.WriteHeader(&tar.Header{Name: "./x/hard", Typeflag: tar.TypeLink, Linkname: "./a"}),
		tarWriter.WriteHeader(&tar.Header{Name: "./x/soft", Typeflag: tar.TypeSymlink, Linkname: "a"}),
		tarWriter.Close()))
	found, err := read(t, pack(t, ".tar", map[string]string{"t.tar": tarred.String(), "z.zip": zipped.String()}))
	require.NoError(t, err)
	require.Equal(t, map[string]string{"t.tar/x/hard": "-> t.tar/a", "t.tar/x/soft": "-> t.tar/x/a", "z.zip/x/soft": "-> z.zip/a"}, found)
}

func TestAnArchiveIsRefusedByItsTotal(t *testing.T) {
	w := walker{ctx: t.Context(), total: new(total)}
	for range 16 {
		require.NoError(t, w.count("a", int64(maxEntry)))
	}
	require.EqualError(t, w.count("a", 1), "unpacked, the archive is larger than the limit of 256 GiB")
}
