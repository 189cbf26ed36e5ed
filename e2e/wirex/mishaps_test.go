//go:build linux

package wirex_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

func journalOf(out string) []byte {
	journal, _ := os.ReadFile(filepath.Join(out, "journal.jsonl")) // It may not be there yet.
	return journal[:bytes.LastIndexByte(journal, '\n')+1]
}

func requireResumes(t *testing.T, out string) {
	t.Helper()
	kept := journalOf(out)
	require.Greater(t, bytes.Count(kept, []byte("\n")), 1, "some tests had finished")
	require.Equal(t, verdict.Pass, assay(t, "wirex", "--resume", out).Result)
	require.True(t, bytes.HasPrefix(journalOf(out), kept), "their results stay")
}

func TestADiskThatFillsUp(t *testing.T) {
	out := t.TempDir()
	printed := e2etest.StartMishap(t, exec.Command("sh", "-c", `ulimit -f 8 && exec assay wirex --mode full --sim.limit ::transactions --output-dir "$0"`, out)).Finish(t)
	require.Contains(t, printed, "journal.jsonl: file too large")
	require.Regexp(t, `ERROR: \d+ passed, 0 failed, 0 skipped .* partial`, printed)
	hidden, err := filepath.Glob(filepath.Join(out, ".*"))
	require.NoError(t, err)
	require.Empty(t, hidden, "a half-written report")
	requireResumes(t, out)
}

func TestOneFullFileDoesNotCostTheOthers(t *testing.T) {
	out := t.TempDir()
	printed := e2etest.StartMishap(t, exec.Command("assay", "wirex", "--mode=full", "--sim.limit", "::ommers", "--junit", "/dev/full", "--output-dir", out)).Finish(t)
	require.Contains(t, printed, "/dev/full: no space left on device")
	require.Contains(t, printed, "PASS: 1 passed")
	require.FileExists(t, filepath.Join(out, "report.json"))
}

func TestAReadOnlyFolderCostsNoRun(t *testing.T) {
	out := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(out), 0o755))
	require.NoError(t, os.Chmod(out, 0o555))
	for _, args := range [][]string{
		{"wirex", "--output-dir", out},
		{"wirex", "--junit", filepath.Join(out, "junit.xml")},
		{"verify", "--cb-log", os.DevNull, "--output-dir", out},
		{"run", "--results-dir", out},
		{"run", "cb-basic", "--backend", "kurtosis", "--results-dir", out},
	} {
		// Another user can reach the test binary by this path only.
		cmd := &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{"assay"}, args...), Dir: out}
		if os.Getuid() == 0 {
			const nobody = 65534
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		require.Equal(t, "assay: cannot write to the folder "+out+": permission denied\n", e2etest.StartMishap(t, cmd).Finish(t))
	}
}

func TestATakenPortIsNotTheClientsFailure(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	profile := filepath.Join(t.TempDir(), "fixed.yaml")
	text := fmt.Appendf(nil, "name: fixed\nextends: geth\nbinary: %s\nextra_args: [--http.port=%d]\n", testenv.GoTool(t, "geth"), taken.Addr().(*net.TCPAddr).Port)
	require.NoError(t, os.WriteFile(profile, text, 0o644))
	printed := e2etest.StartMishap(t, exec.Command("assay", "wirex", "--client-profile", profile, "--mode=full", "--sim.limit", "::ommers")).Finish(t)
	require.Regexp(t, `ERROR client fixed: the client did not start: .*address already in use`, printed)
}

func TestSIGTERM(t *testing.T) {
	out := t.TempDir()
	run := e2etest.StartMishap(t, exec.Command("assay", "wirex", "--mode=full", "--client=embedded", gethFlag(t), "-n1", "--sim.limit", `::transactions\[fork_[B-L]`, "--output-dir", out))
	require.Eventually(t, func() bool { return bytes.Count(journalOf(out), []byte("\n")) > 2 }, e2etest.Patience, e2etest.Glance)
	require.NoError(t, run.Process.Signal(syscall.SIGTERM))
	require.Contains(t, run.Finish(t), "To finish this run: assay wirex --resume "+out)
	require.FileExists(t, filepath.Join(out, "report.json"))
	requireResumes(t, out)
}
