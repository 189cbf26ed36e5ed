package wirex_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
)

func TestTimeAfterCtrlZIsNotTheClients(t *testing.T) {
	t.Parallel()
	const limit = 8 * time.Second
	out := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "assay", "wirex", "--mode=full", "--sim.limit", "::(transactions|fork_transition)", "--wirex-sync-timeout", limit.String(), "--output-dir", out)
	require.NoError(t, cmd.Start())
	require.Eventually(t, func() bool {
		journal, _ := os.ReadFile(filepath.Join(out, "journal.jsonl"))
		return bytes.Count(journal, []byte("\n")) > 1
	}, e2etest.Patience, time.Millisecond)
	require.NoError(t, cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(limit + time.Second)
	require.NoError(t, cmd.Process.Signal(syscall.SIGCONT))
	err := cmd.Wait()
	require.NoError(t, err, "%v", verdicts(t, readReport(t, out), "embedded"))
}
