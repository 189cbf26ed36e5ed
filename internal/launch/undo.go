package launch

import (
	"fmt"
	"os/exec"
	"syscall"
)

// UndoIfKilled has the shell run a command if assay ends before it calls dismiss. It is for
// what outlives our processes, such as a container.
func UndoIfKilled(command ...string) (dismiss func(), err error) {
	// The read fails when our end of the pipe closes, as it does however we die.
	guard := exec.Command("/bin/sh", append([]string{"-c", `read -r _ || "$@"`, "assay-undo"}, command...)...)
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, err
	}
	return func() {
		fmt.Fprintln(lifeline)
		_ = guard.Wait() // It has done nothing.
	}, nil
}
