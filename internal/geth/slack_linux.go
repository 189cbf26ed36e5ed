package geth

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"assay/internal/launch"
)

// startRelaxed starts a process whose timers may fire a millisecond late. A
// host goes idle thousands of times a second, and after each the Go runtime's
// monitor thread naps for microseconds at a time: a tenth of a run's CPU. The
// slack is inherited from the starting thread, and cannot be set from inside.
func startRelaxed(cmd *exec.Cmd) (*launch.Process, error) {
	const restoreDefault = 0
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Without the slack a host is only slower.
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0, 0, 0)
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, restoreDefault, 0, 0, 0) }()
	return launch.Start(cmd)
}
