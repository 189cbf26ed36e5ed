// Package testenv finds what tests need from outside the repository.
package testenv

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// Root is the repository's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Missing skips a test that lacks something. With ASSAY_TEST_STRICT set, as in
// CI, it fails the test instead.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("ASSAY_TEST_STRICT") != "" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Slow skips a test that is too long for every run, unless ASSAY_TEST_STRICT is set, as in CI.
func Slow(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("ASSAY_TEST_STRICT") == "" || testing.Short() {
		tb.Skipf("%s: set ASSAY_TEST_STRICT=1 to run it", why)
	}
}

// Shared is the path of a file in the folder of outside test data: ASSAY_SHARED,
// or else "shared" beside the repository.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	folder := cmp.Or(os.Getenv("ASSAY_SHARED"), filepath.Join(Root(), "..", "shared"))
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "the corpora and recorded samples are absent: set ASSAY_SHARED to their folder, see docs/development.md (%v)", err)
	}
	return path
}

// GoTool builds a program of tools/go.mod, such as geth or evm, and gives its path.
func GoTool(tb testing.TB, name string) string {
	tb.Helper()
	// geth's profile-guided build takes minutes, and only a benchmark needs it.
	pgo := "off"
	if _, timed := tb.(*testing.B); timed {
		pgo = "auto"
	}
	dir := filepath.Join(Root(), "build", "tools-pgo-"+pgo)
	require.NoError(tb, os.MkdirAll(dir, 0o755))
	// Test packages run at once, and would each compile it.
	lock := flock.New(filepath.Join(dir, "lock"))
	require.NoError(tb, lock.Lock())
	defer lock.Close()
	cmd := exec.CommandContext(tb.Context(), "go", "-C", filepath.Join(Root(), "tools"), "install", "-pgo="+pgo, "github.com/ethereum/go-ethereum/cmd/"+name)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOBIN="+dir), tb.Output()
	require.NoError(tb, cmd.Run(), "build %s", name)
	return filepath.Join(dir, name)
}

// Program is the path of a real client, sidecar or beacon node in the folder that
// ASSAY_PROGRAMS names. They are too large for CI to build, so a test skips
// without one even under ASSAY_TEST_STRICT.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	folder := os.Getenv("ASSAY_PROGRAMS")
	if folder == "" {
		tb.Skipf("needs %s: set ASSAY_PROGRAMS to the folder that holds it", name)
	}
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		tb.Skipf("ASSAY_PROGRAMS has no %s: %v", name, err)
	}
	return path
}
