package launch

import (
	"context"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"assay/internal/wait"
)

// Stop asks the program to shut down, and waits until it has.
func (p *Process) Stop(ctx context.Context) error {
	if err := p.Signal(ctx, syscall.SIGTERM); err != nil {
		return err
	}
	// A wrapper script dies of the signal at once, while the program that it started shuts down.
	for p.diedOf(syscall.SIGTERM) && p.hasSurvivors(ctx) {
		if !wait.For(ctx, 10*time.Millisecond) {
			return ctx.Err()
		}
	}
	return nil
}

// StoppedCleanly tells a shutdown from a crash. Call it only after Stop.
func (p *Process) StoppedCleanly() bool {
	// The JVM and shells exit with this code once they have handled the signal.
	const handled = 128 + int(syscall.SIGTERM)
	return p.Succeeded() || p.diedOf(syscall.SIGTERM) || p.cmd.ProcessState.ExitCode() == handled
}

func (p *Process) diedOf(signal syscall.Signal) bool {
	status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == signal
}

// hasSurvivors reports whether any process but the guard still runs in the program's group.
func (p *Process) hasSurvivors(ctx context.Context) bool {
	guard := p.cmd.SysProcAttr.Pgid
	pids, _ := process.PidsWithContext(ctx) // With no list, there is nothing to wait for.
	return slices.ContainsFunc(pids, func(pid int32) bool {
		if group, err := syscall.Getpgid(int(pid)); err != nil || group != guard || int(pid) == guard {
			return false
		}
		status, err := (&process.Process{Pid: pid}).StatusWithContext(ctx)
		return err == nil && !slices.Contains(status, process.Zombie)
	})
}
