//go:build linux

package wirex_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

func tarHeader(t *testing.T, header tar.Header) []byte {
	t.Helper()
	var encoded bytes.Buffer
	require.NoError(t, tar.NewWriter(&encoded).WriteHeader(&header))
	return encoded.Bytes()
}

// zipped can be repeated and joined: a gzip file may have many members.
func zipped(t *testing.T, data []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.Bytes()
}

func numbered(format string, count int) []byte {
	var text []byte
	for i := range count {
		text = fmt.Appendf(text, format, i)
	}
	return text
}

// oversized fills a folder with files that are past a limit.
func oversized(t *testing.T) string {
	t.Helper()
	dir, grouped := t.TempDir(), fixturetest.New("transactions[fork_Paris]", fixture.EngineX)
	grouped.JSON["preHash"] = "0x01"
	require.NoError(t, fixturetest.Write(filepath.Join(dir, "grouped"), grouped))
	for name, content := range map[string][]byte{
		"entries.tgz": bytes.Repeat(zipped(t, bytes.Repeat(tarHeader(t, tar.Header{Name: "a"}), 1000)), 1001),
		"entry.tgz":   zipped(t, tarHeader(t, tar.Header{Name: "a.json", Size: 16*gib + 1})),
		"group.tgz":   zipped(t, tarHeader(t, tar.Header{Name: "pre_alloc/0x01.json", Size: 2*gib + 1})),
		"test.tgz": slices.Concat(
			zipped(t, append(tarHeader(t, tar.Header{Name: "a.json", Size: gib + mib + 6}), `{"t":"`...)),
			bytes.Repeat(zipped(t, bytes.Repeat([]byte("0"), mib)), gib/mib+2)),
		"deep.json":  []byte(`{"checks":[{"data":` + strings.Repeat("[", mib)),
		"deep.yml":   bytes.Repeat([]byte("["), mib),
		"deep.toml":  []byte("a = " + strings.Repeat("[", mib)),
		"keys.yml":   numbered("k%d: 1\n", 100_000),
		"keys.toml":  numbered("chain.k%d = 1\n", 100_000),
		"slips.toml": numbered("k%d = 1\n", 2000),
		"laughs.env": []byte("A=1\n" + strings.Repeat("A=$A$A\n", 60)),
		"jwt":        bytes.Repeat([]byte("0"), 64),
		"huge.json":  nil,
		"line.log":   nil,
		"kurtosis":   []byte("#!/bin/sh\nexec yes\n"),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o755))
	}
	for name, size := range map[string]int64{"huge.json": 8*gib + 1, "line.log": gib, "grouped/blockchain_tests_engine_x/pre_alloc/0x01.json": 2*gib + 1} {
		require.NoError(t, os.Truncate(filepath.Join(dir, name), size))
	}
	for _, name := range []string{"endless.yml", "endless.toml"} {
		require.NoError(t, os.Symlink("/dev/zero", filepath.Join(dir, name)))
	}
	return dir
}

// endlessServer answers with a JSON string that never ends.
func endlessServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tar.gz") {
			w.Header().Set("Content-Length", fmt.Sprint(16*gib+1))
		}
		_, err := io.WriteString(w, `"`)
		for chunk := bytes.Repeat([]byte("0"), mib); err == nil; {
			_, err = w.Write(chunk)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// TestEachLimit has a row for each one in docs/limits.md that a command can meet soon.
func TestEachLimit(t *testing.T) {
	testenv.Slow(t, "it reads gigabytes")
	dir, server := oversized(t), endlessServer(t)
	for _, c := range []struct {
		command, want string
		// moreMiB is for a limit that is itself near the cap, or for a run that starts a client.
		moreMiB int
	}{
		{command: "assay wirex --list --input entries.tgz", want: "more entries than the limit of 1000000"},
		{command: "assay wirex --list --input entry.tgz", want: "the entry a.json is larger than the limit of 16 GiB"},
		{command: "assay wirex --list --input group.tgz", want: "the group file is larger than the limit of 2 GiB"},
		{command: "assay wirex --list --input grouped", want: "0x01.json is larger than the limit of 2 GiB"},
		{command: "assay wirex --list --input test.tgz", want: "a test is larger than the limit of 1 GiB", moreMiB: 4096},
		{command: "assay wirex --list --input deep.json", want: "exceeded max depth", moreMiB: 512},
		{command: "assay wirex --list --input $SERVER/a.tar.gz", want: "larger than the limit of 16 GiB"},
		{command: "GITHUB_API_URL=$SERVER assay wirex --list --input latest", want: "larger than the limit of 32 MiB"},
		{command: "HIVE_SIMULATOR=$SERVER assay wirex", want: "larger than the limit of 32 MiB"},
		{command: "assay wirex --sim.limit ::ommers --attach $SERVER --enode $SERVER --jwt-secret jwt", want: "larger than the limit of 32 MiB", moreMiB: 512},
		{command: "assay verify --beacon $SERVER", want: "larger than the limit of 32 MiB"},
		{command: `PATH="$PWD:$PATH" assay verify --enclave endless`, want: "its output is larger than the limit of 32 MiB"},
		{command: "assay verify --cb-log line.log", want: "read 1 line, and none is in Commit-Boost's text or JSON format"},
		{command: "assay verify --replay huge.json", want: "larger than the limit of 8 GiB"},
		{command: "assay verify --replay deep.json", want: "exceeded max depth"},
		{command: "assay merge huge.json", want: "larger than the limit of 8 GiB"},
		{command: "assay merge deep.json", want: "exceeded max depth"},
		{command: "assay merge /dev/zero", want: "within the limit of 64 MiB"},
		{command: "assay wirex --expect endless.yml", want: "larger than the limit of 16 MiB"},
		{command: "assay wirex --expect deep.yml", want: "exceeded max depth of 10000"},
		{command: "assay wirex --client-profile endless.yml", want: "larger than the limit of 16 MiB"},
		{command: "assay wirex --client-profile keys.yml", want: "line 1: the mapping has more keys than the limit of 10000"},
		{command: "assay verify --cb-log jwt --config endless.toml", want: "larger than the limit of 16 MiB"},
		{command: "assay verify --cb-log jwt --config deep.toml", want: "more than the maximum of 10000 levels"},
		{command: "assay verify --cb-log jwt --config keys.toml", want: "more keys than the limit of 10000"},
		{command: "assay verify --cb-log jwt --config slips.toml", want: "more unknown keys than the limit of 1000"},
		{command: "assay scenario --spec /dev/zero", want: "larger than the limit of 16 MiB"},
		{command: "assay scenario --env-file /dev/zero", want: "larger than the limit of 16 MiB"},
		{command: "assay scenario --env-file laughs.env", want: "with its variables expanded"},
	} {
		t.Run(c.command, func(t *testing.T) {
			const capMiB = 512
			ctx, cancel := context.WithTimeout(t.Context(), e2etest.Patience)
			defer cancel()
			cmd := exec.CommandContext(ctx, "sh", "-c", fmt.Sprintf("ulimit -d %d && exec env %s", (capMiB+c.moreMiB)<<10, c.command))
			cmd.Dir, cmd.Env = dir, append(os.Environ(), "SERVER="+server, "ASSAY_CACHE="+t.TempDir(), "GITHUB_TOKEN=", "GH_TOKEN=", "GOMAXPROCS=2")
			printed, err := cmd.CombinedOutput()
			require.Contains(t, string(printed), c.want)
			require.Equal(t, verdict.ExitNoVerdict, e2etest.ExitCode(err))
		})
	}
}

func TestAnArchiveWritesNothing(t *testing.T) {
	source, dir := t.TempDir(), t.TempDir()
	require.NoError(t, fixturetest.Write(source, fixturetest.New("transactions[fork_Paris]", fixture.Blocks)))
	test, err := os.ReadFile(filepath.Join(source, "blockchain_tests", "transactions_Paris.json"))
	require.NoError(t, err)
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	require.NoError(t, archive.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: dir}))
	for _, name := range []string{"../above.json", filepath.Join(dir, "absolute.json"), "link/through.json", "../pre_alloc/0x01.json"} {
		require.NoError(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(test))}))
		_, err := archive.Write(test)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	input, work := filepath.Join(source, "a.tgz"), filepath.Join(dir, "work")
	require.NoError(t, os.WriteFile(input, zipped(t, packed.Bytes()), 0o644))
	require.NoError(t, os.Mkdir(work, 0o755))

	cmd := exec.CommandContext(t.Context(), "assay", "wirex", "--input", input)
	cmd.Dir, cmd.Env = work, append(os.Environ(), "TMPDIR="+work)
	printed, err := cmd.CombinedOutput()
	require.NoError(t, err, string(printed))
	require.NoError(t, os.Remove(work), "it is empty")
	require.NoError(t, os.Remove(dir), "it is empty")
}
