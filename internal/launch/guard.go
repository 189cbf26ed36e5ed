package launch

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Guard is a shell that cleans up after assay if assay cannot, as after a SIGKILL.
// It is the only such mechanism: for processes, folders, containers and enclaves.
type Guard struct {
	shell *exec.Cmd
	// lifeline is the shell's input. The system closes it however assay ends.
	lifeline *os.File
}

// guardScript outlasts the signals that stop the program whose process group it leads.
const guardScript = `trap '' HUP INT QUIT TERM; read -r _ || "$@"`

// NewGuard has the command run if assay ends before it calls Dismiss.
func NewGuard(command ...string) (*Guard, error) { return newGuard(nil, command...) }

// newGuard keeps the outer guard, if there is one, from acting before this one has.
func newGuard(outer *Guard, command ...string) (*Guard, error) {
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	shell := exec.Command("/bin/sh", append([]string{"-c", guardScript, "assay-guard"}, command...)...)
	// In a group of its own, a signal to all of assay's group spares it.
	shell.Stdin, shell.SysProcAttr = input, &syscall.SysProcAttr{Setpgid: true}
	if outer != nil {
		shell.ExtraFiles = []*os.File{outer.lifeline}
	}
	if err := shell.Start(); err != nil {
		_ = lifeline.Close()
		return nil, err
	}
	return &Guard{shell, lifeline}, nil
}

// Dismiss ends the guard without running its command.
func (g *Guard) Dismiss() {
	fmt.Fprintln(g.lifeline)
	if g.lifeline.Close() == nil {
		_ = g.shell.Wait() // It may have been killed with its group.
	}
}
