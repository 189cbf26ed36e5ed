package kurtosis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"assay/internal/bounded"
	"assay/internal/launch"
)

// errorLines are the end of the CLI's complaint, where it gives the cause.
const errorLines = 3

var errNoAnswer = errors.New("no answer")

func run(ctx context.Context, timeout time.Duration, stdout io.Writer, args ...string) error {
	cmd := exec.Command("kurtosis", args...)
	cmd.Stdout = stdout
	_, err := execute(ctx, timeout, cmd)
	return err
}

func output(ctx context.Context, args ...string) ([]byte, error) {
	return capture(ctx, commandTimeout, exec.Command("kurtosis", args...))
}

func docker(ctx context.Context, timeout time.Duration, args ...string) ([]byte, error) {
	return capture(ctx, timeout, exec.Command("docker", args...))
}

func capture(ctx context.Context, timeout time.Duration, cmd *exec.Cmd) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &captured{stop: stop}
	cmd.Stdout = stdout
	if _, err := execute(ctx, timeout, cmd); !stdout.excess {
		return stdout.text, err
	}
	return nil, fmt.Errorf("%s: its output is %w", commandName(cmd), bounded.Reply)
}

// captured is a command's output. Past the limit, it has the command ended.
type captured struct {
	text   []byte
	excess bool
	stop   context.CancelCauseFunc
}

func (c *captured) Write(p []byte) (int, error) {
	if err := bounded.Reply.Check(int64(len(c.text) + len(p))); err != nil {
		c.excess = true
		c.stop(err)
		return 0, err
	}
	c.text = append(c.text, p...)
	return len(p), nil
}

// execute runs a CLI to its end, or kills it and its children at the time-out.
// The log is all that it printed, less what went to cmd.Stdout.
func execute(ctx context.Context, timeout time.Duration, cmd *exec.Cmd) (log []string, err error) {
	command := commandName(cmd)
	cmd.WaitDelay = time.Second
	process, err := launch.Start(cmd)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	defer process.Kill()
	select {
	case <-process.Exited():
	case <-time.After(timeout):
		return process.LogSince(0), fmt.Errorf("%s: %w within %s", command, errNoAnswer, timeout)
	case <-ctx.Done():
		return process.LogSince(0), fmt.Errorf("%s: %w", command, context.Cause(ctx))
	}
	log = process.LogSince(0)
	if process.Succeeded() {
		return log, nil
	}
	complaint := log[max(len(log)-errorLines, 0):]
	return log, errors.New(strings.Join(slices.Concat([]string{command, process.ExitStatus()}, complaint), ": "))
}

var subcommand = regexp.MustCompile(`^[a-z]+$`)

// commandName is the program and its subcommand, as in "kurtosis enclave rm".
func commandName(cmd *exec.Cmd) string {
	words := 1
	for words < min(len(cmd.Args), 3) && subcommand.MatchString(cmd.Args[words]) {
		words++
	}
	return strings.Join(cmd.Args[:words], " ")
}
