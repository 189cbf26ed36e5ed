// Package release_test installs the committed assay as users do, and runs it
// away from its source.
package release_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
)

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s %v\n%s%s", program, args, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestInstalling(t *testing.T) {
	testenv.Slow(t, "it builds assay twice")
	if _, err := os.Stat(filepath.Join(testenv.Root(), ".git")); err != nil {
		testenv.Missing(t, "this is no git checkout: %v", err)
	}
	// Both builds use one clone, so that the second only links.
	clone, programs := t.TempDir(), map[string]string{}
	installed, unpacked := t.TempDir(), t.TempDir()
	run(t, clone, nil, "git", "clone", "--quiet", "file://"+testenv.Root(), ".")

	t.Run("go install", func(t *testing.T) {
		run(t, clone, append(os.Environ(), "GOBIN="+installed), "go", "install", "./cmd/assay")
		programs["installed"] = filepath.Join(installed, "assay")
	})
	t.Run("archive", func(t *testing.T) {
		run(t, unpacked, nil, "tar", "-xzf", buildArchive(t, clone), "--strip-components", "1")
		programs["unpacked"] = filepath.Join(unpacked, "assay")
		require.Contains(t, read(t, unpacked, "LICENSE"), "MIT License")
		require.Contains(t, read(t, unpacked, "NOTICE.md"), "GNU Lesser General Public License")
		licenses := filepath.Join(unpacked, "licenses", "github.com")
		require.Contains(t, read(t, licenses, "ethereum/go-ethereum/COPYING.LESSER"), "GNU LESSER GENERAL PUBLIC LICENSE")
		require.Contains(t, read(t, licenses, "ethereum/go-ethereum/COPYING"), "GNU GENERAL PUBLIC LICENSE")
		require.Contains(t, read(t, licenses, "supranational/blst/LICENSE"), "Apache License")
	})
	t.Run("nothing under the GPL is linked", func(t *testing.T) {
		require.NotContains(t, run(t, clone, nil, "go", "list", "-deps", "./cmd/assay"), "go-ethereum/cmd/")
	})

	require.NoError(t, os.RemoveAll(clone))
	for name, assay := range programs {
		t.Run("the "+name+" program", func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			bare := []string{"HOME=" + home, "PATH=" + home}
			require.Regexp(t, `(?m)^PASS: [1-9]\d* passed, 0 failed`, run(t, home, bare, assay, "wirex", "--sim.limit", "single_block", "--html", "wirex.html"))
			require.Contains(t, read(t, home, "wirex.html"), "<title>PASS")
			require.Regexp(t, `(?m)^PASS: \d+ passed`, run(t, home, bare, assay, "run", "--window-slots", "8"))
		})
	}
}

// buildArchive gives this system's archive, whose checksum it has checked.
func buildArchive(t *testing.T, clone string) string {
	t.Helper()
	if _, err := exec.LookPath("goreleaser"); err != nil {
		testenv.Missing(t, "GoReleaser is absent: see goreleaser.com/install (%v)", err)
	}
	// A release's own flags would compile every dependency again.
	cached := append(os.Environ(), "RELEASE_GOFLAGS=-trimpath=false", "RELEASE_CFLAGS="+run(t, clone, nil, "go", "env", "CGO_CFLAGS"))
	run(t, clone, cached, "goreleaser", "release", "--snapshot")
	system := runtime.GOOS + "_" + runtime.GOARCH
	archives, err := filepath.Glob(filepath.Join(clone, "dist", "assay_*_"+system+".tar.gz"))
	require.NoError(t, err)
	require.Len(t, archives, 1)
	sum := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, archives[0]))), filepath.Base(archives[0]))
	require.Equal(t, sum, read(t, clone, "dist", "checksums_"+system+".txt"))
	return archives[0]
}
