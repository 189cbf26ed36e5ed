package launch

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Workspace is a temporary folder and the processes that run in it. Both are
// gone when assay ends, even if assay is killed.
type Workspace struct {
	Dir   string
	guard *Guard
}

// removeScript tries twice, since a process can write one more file as it dies.
const removeScript = `command -p rm -rf "$0" || { command -p sleep 1; command -p rm -rf "$0"; }`

// NewWorkspace keeps the folder in memory if the system offers room there.
func NewWorkspace() (*Workspace, error) {
	if err := anchorTempDir(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(memoryFolder(), "assay-")
	if err != nil {
		return nil, err
	}
	guard, err := NewGuard("/bin/sh", "-c", removeScript, dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &Workspace{dir, guard}, nil
}

// anchorTempDir makes a relative TMPDIR absolute, for assay and for the programs
// that inherit it, since they run in other folders.
func anchorTempDir() error {
	if filepath.IsAbs(os.TempDir()) {
		return nil
	}
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	return os.Setenv("TMPDIR", dir)
}

// memoryFolder is empty, for the usual folder, if TMPDIR asks for that, or if
// shared memory is as small as a container's default of 64 MB.
func memoryFolder() string {
	const sharedMemory, minRoom = "/dev/shm", 1 << 30
	var stat unix.Statfs_t
	if os.Getenv("TMPDIR") != "" || unix.Access(sharedMemory, unix.W_OK) != nil || unix.Statfs(sharedMemory, &stat) != nil {
		return ""
	}
	if stat.Bavail*uint64(stat.Bsize) < minRoom {
		return ""
	}
	return sharedMemory
}

// Start is the package's Start. If assay is killed, the process ends before the folder is removed.
func (w *Workspace) Start(cmd *exec.Cmd) (*Process, error) { return start(cmd, w.guard) }

// Close removes the folder, or else leaves that to the guard. Kill the processes first.
func (w *Workspace) Close() error {
	err := os.RemoveAll(w.Dir)
	if err == nil {
		w.guard.Dismiss()
	}
	return err
}
