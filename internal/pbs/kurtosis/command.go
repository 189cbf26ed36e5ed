package kurtosis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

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
	var stdout bytes.Buffer
	err := run(ctx, commandTimeout, &stdout, args...)
	return stdout.Bytes(), err
}

func docker(ctx context.Context, timeout time.Duration, args ...string) ([]byte, error) {
	var stdout bytes.Buffer
	cmd := exec.Command("docker", args...)
	cmd.Stdout = &stdout
	_, err := execute(ctx, timeout, cmd)
	return stdout.Bytes(), err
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
	dismiss, err := launch.UndoIfKilled("kill", "-s", "KILL", "--", strconv.Itoa(-process.PID()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", command, err)
	}
	defer dismiss()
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
