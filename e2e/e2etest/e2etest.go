// Package e2etest runs the assay command for the tests beside it.
package e2etest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"assay/internal/cli"
	"assay/internal/geth"
)

// Main runs a package's tests with the test binary on PATH as assay, as exits,
// and under the name of each stand-in.
func Main(m *testing.M, standIns map[string]func()) {
	// assay starts a host by its executable's path, which need not be named assay.
	geth.ServeIfHost()
	programs := map[string]func(){"assay": func() { os.Exit(cli.Main()) }, "exits": exits}
	maps.Copy(programs, standIns)
	testscript.Main(m, programs)
}

// exits CODE PROGRAM ARGS… succeeds if the program exits with the code. Unlike
// "! exec", it tells 1 from 2, in the background too.
func exits() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); strconv.Itoa(ExitCode(err)) != os.Args[1] {
		fmt.Fprintf(os.Stderr, "want exit code %s, got: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}

// ExitCode is -1 for a program that did not start, or that a signal ended.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// Result is how a program ended, and what it printed.
type Result struct {
	Code   int
	Stdout []byte
	Stderr string
}

// Run takes any exit code.
func Run(tb testing.TB, program string, args ...string) Result {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NotNil(tb, cmd.ProcessState, "%s did not start: %v", program, err)
	return Result{ExitCode(err), stdout, stderr.String()}
}

// Exits is Run for a program that must exit with the code.
func Exits(tb testing.TB, code int, program string, args ...string) Result {
	tb.Helper()
	result := Run(tb, program, args...)
	if result.Code != code {
		tb.Fatalf("%s %q: exit code %d, want %d\n%s%s", program, args, result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}
