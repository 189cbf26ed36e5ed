package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// janitorVariable makes this executable a janitor, of the folder that it names.
const janitorVariable = "ASSAY_JANITOR"

// Workspace is a temporary folder and the processes that run in it. A janitor
// process removes both when assay ends, even if assay is killed.
type Workspace struct {
	Dir     string
	janitor *exec.Cmd
	// roster takes a line for each process group: its id as it starts, and its
	// negated id as it ends.
	roster io.WriteCloser
}

// NewWorkspace keeps the folder in memory if the system offers room there.
func NewWorkspace() (*Workspace, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := anchorTempDir(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(memoryFolder(), "assay-")
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: dir, janitor: exec.Command(self)}
	w.janitor.Env = append(os.Environ(), janitorVariable+"="+dir)
	// In a session of its own, a signal to all of assay's group spares it.
	w.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if w.roster, err = w.janitor.StdinPipe(); err == nil {
		err = w.janitor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return w, nil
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

// Start is the package's Start, under the janitor's watch.
func (w *Workspace) Start(cmd *exec.Cmd) (*Process, error) {
	process, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(w.roster, process.PID()); err != nil {
		process.Kill()
		return nil, fmt.Errorf("the janitor process is gone: %w", err)
	}
	process.afterKill = func() { fmt.Fprintln(w.roster, -process.PID()) }
	return process, nil
}

// Close returns once the folder and every process are gone.
func (w *Workspace) Close() error { return errors.Join(w.roster.Close(), w.janitor.Wait()) }

// SweepIfJanitor turns the process into a janitor, and never returns, if
// NewWorkspace started it. Call it first in main.
func SweepIfJanitor() {
	dir := os.Getenv(janitorVariable)
	if dir == "" {
		return
	}
	groups := map[int]bool{}
	for roster := bufio.NewScanner(os.Stdin); roster.Scan(); {
		if id, _ := strconv.Atoi(roster.Text()); id > 1 {
			groups[id] = true
		} else {
			delete(groups, -id)
		}
	}
	for id := range groups {
		_ = syscall.Kill(-id, syscall.SIGKILL) // It fails only if none is left.
	}
	// A process can write one more file as it dies.
	for pause := time.Millisecond; os.RemoveAll(dir) != nil; pause *= 2 {
		if pause > time.Second {
			os.Exit(1)
		}
		time.Sleep(pause)
	}
	os.Exit(0)
}
