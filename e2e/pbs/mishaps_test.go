package pbs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/verdict"
)

// secondRun starts two rigs, one after the other, and returns as the second sets its sidecar up.
func secondRun(t *testing.T, out string) *e2etest.Mishap {
	t.Helper()
	run := e2etest.StartMishap(t, exec.Command("assay", "run", "cb-basic", "--sidecar", "mev-boost=careless", "--window-slots", "4", "--repeat", "2", "--jobs", "1", "--results-dir", out))
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(out, "local-basic.evidence.json"))
		configs, _ := filepath.Glob(filepath.Join(run.Scratch, "*", "*", "mev-boost.yaml"))
		return err == nil && len(configs) > 0
	}, e2etest.Patience, e2etest.Glance)
	return run
}

func TestSIGTERMKeepsTheRunsThatHadFinished(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	run := secondRun(t, out)
	require.NoError(t, run.Process.Signal(syscall.SIGTERM))
	require.Contains(t, run.Finish(t), "interrupted")
	verify(t, verdict.ExitPass, "--replay %s", filepath.Join(out, "local-basic.evidence.json"))
}

func TestSIGKILLLeavesNoRigBehind(t *testing.T) {
	t.Parallel()
	run := secondRun(t, t.TempDir())
	require.NoError(t, run.Process.Kill())
	require.Error(t, run.Wait())
	run.RequireGone(t)
}

func TestARigOnAFullDiskStillShowsItsVerdict(t *testing.T) {
	t.Parallel()
	printed := e2etest.StartMishap(t, exec.Command("sh", "-c", `ulimit -f 1 && exec assay run --window-slots 4 --results-dir "$0"`, t.TempDir())).Finish(t)
	require.Contains(t, printed, "file too large")
	require.Regexp(t, `(?m)^PASS: \d+ passed`, printed)
}
