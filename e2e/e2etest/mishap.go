package e2etest

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

const (
	// Patience is how long a test waits for what must happen.
	Patience = 2 * time.Minute
	// Glance is how often it looks.
	Glance = 10 * time.Millisecond
)

// Mishap is a run that goes wrong, and must leave nothing behind.
type Mishap struct {
	*exec.Cmd
	// Scratch is its folder for temporary files.
	Scratch string
	printed bytes.Buffer
	// alive is a pipe whose other end every process of the run inherits.
	alive *os.File
}

// StartMishap starts the command.
func StartMishap(t *testing.T, cmd *exec.Cmd) *Mishap {
	t.Helper()
	alive, inherited, err := os.Pipe()
	require.NoError(t, err)
	defer inherited.Close()
	t.Cleanup(func() { alive.Close() })
	m := &Mishap{Cmd: cmd, Scratch: t.TempDir(), alive: alive}
	// A host process gets a socket in the first place.
	cmd.ExtraFiles = []*os.File{nil, inherited}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "TMPDIR="+m.Scratch), &m.printed, &m.printed
	require.NoError(t, cmd.Start())
	return m
}

// Finish asserts that the run ends with no verdict and cleans up, and gives what it printed.
func (m *Mishap) Finish(t *testing.T) string {
	t.Helper()
	require.Equal(t, verdict.ExitNoVerdict, ExitCode(m.Wait()), m.printed.String())
	m.requireNoFile(t)
	m.RequireGone(t)
	return m.printed.String()
}

// RequireGone waits for the run's last process, and asserts that no temporary file is left.
func (m *Mishap) RequireGone(t *testing.T) {
	t.Helper()
	require.NoError(t, m.alive.SetReadDeadline(time.Now().Add(Patience)))
	_, err := io.ReadAll(m.alive)
	require.NoError(t, err, "a process lives on")
	m.requireNoFile(t)
}

func (m *Mishap) requireNoFile(t *testing.T) {
	t.Helper()
	left, err := os.ReadDir(m.Scratch)
	require.NoError(t, err)
	require.Empty(t, left)
}
