// Package launch starts, watches and stops the programs under test.
package launch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Process is a started program and its log.
type Process struct {
	cmd    *exec.Cmd
	log    *os.File
	exited chan struct{}
	// guard leads the program's process group, and kills the group if assay dies.
	guard *Guard
}

// Start runs cmd in a process group of its own, so that Ctrl-C reaches only
// assay, and Kill reaches the program's children. Its standard error goes to
// the log, as does its standard output unless cmd says otherwise.
func Start(cmd *exec.Cmd) (*Process, error) { return start(cmd, nil) }

func start(cmd *exec.Cmd, outer *Guard) (*Process, error) {
	log, err := logFor(cmd)
	if err != nil {
		return nil, err
	}
	// The guard comes first, so that the program is at no moment without one.
	guard, err := newGuard(outer, "kill", "-s", "KILL", "0")
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	cmd.Stderr = log
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, guard.shell.Process.Pid
	if err := cmd.Start(); err != nil {
		guard.Dismiss()
		return nil, errors.Join(err, log.Close())
	}
	started := &Process{cmd: cmd, log: log, exited: make(chan struct{}), guard: guard}
	go func() {
		_ = cmd.Wait() // ExitStatus has the outcome.
		close(started.exited)
	}()
	return started, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// CPUTime is what the process has used so far. It is zero once that has ended.
func (p *Process) CPUTime() time.Duration {
	times, err := (&process.Process{Pid: int32(p.PID())}).Times()
	if err != nil {
		return 0
	}
	return time.Duration((times.User + times.System) * float64(time.Second))
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitStatus says how the process ended. Call it only after Exited is closed.
func (p *Process) ExitStatus() string { return p.cmd.ProcessState.String() }

// Succeeded reports an exit code of 0. Call it only after Exited is closed.
func (p *Process) Succeeded() bool { return p.cmd.ProcessState.Success() }

// Signal sends a signal to the process and its children, and waits for it to end.
func (p *Process) Signal(ctx context.Context, signal syscall.Signal) error {
	_ = syscall.Kill(-p.cmd.SysProcAttr.Pgid, signal) // It fails only if none is left.
	select {
	case <-p.exited:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Kill ends the process and its children, waits for that, and drops the log.
func (p *Process) Kill() {
	_ = p.Signal(context.Background(), syscall.SIGKILL)
	_ = p.log.Close()
	p.guard.Dismiss()
}
