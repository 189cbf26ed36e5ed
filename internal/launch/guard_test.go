package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAGuardActsOnlyIfItIsNotDismissed(t *testing.T) {
	for _, dismissed := range []bool{true, false} {
		marker := filepath.Join(t.TempDir(), "acted")
		guard, err := NewGuard("touch", marker)
		require.NoError(t, err)
		if dismissed {
			guard.Dismiss()
			require.NoFileExists(t, marker)
			continue
		}
		require.NoError(t, guard.lifeline.Close())
		require.NoError(t, guard.shell.Wait())
		require.FileExists(t, marker)
	}
}

func TestAfterAKillTheProgramEndsAndItsFolderIsRemoved(t *testing.T) {
	workspace, err := NewWorkspace()
	require.NoError(t, err)
	// The child holds the pipe, so an end of input shows that it is gone too.
	output, held, err := os.Pipe()
	require.NoError(t, err)
	cmd := exec.Command("sh", "-c", `sleep 600 & echo; while :; do mkdir -p "$0/data"; done`, workspace.Dir)
	cmd.Stdout = held
	process, err := workspace.Start(cmd)
	require.NoError(t, err)
	defer process.Kill()
	require.NoError(t, held.Close())
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)

	require.NoError(t, workspace.guard.lifeline.Close())
	require.NoError(t, process.guard.lifeline.Close())
	require.NoError(t, workspace.guard.shell.Wait())
	<-process.Exited()
	_, err = output.Read(make([]byte, 1))
	require.ErrorContains(t, err, "EOF")
	require.NoDirExists(t, workspace.Dir)
}
