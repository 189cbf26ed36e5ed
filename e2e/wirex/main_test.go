// Package wirex_test tests the wirex commands as users meet them.
package wirex_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"assay/internal/cli"
	"assay/internal/geth"
	"assay/internal/launch"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

// TestMain puts the test binary on PATH as assay.
func TestMain(m *testing.M) {
	// assay starts these by its executable's path, which need not be named assay.
	geth.ServeIfHost()
	launch.SweepIfJanitor()
	testscript.Main(m, map[string]func(){"assay": func() { os.Exit(cli.Main()) }})
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// assay runs a command that gives a verdict, and checks its exit code.
func assay(tb testing.TB, args ...string) *verdict.Report {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), "assay", append(args, "--json")...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	report := new(verdict.Report)
	require.NoError(tb, json.Unmarshal(stdout, report), stderr.String())
	require.Equal(tb, report.ExitCode(), exitCode(err), stderr.String())
	return report
}

type result struct {
	verdict.Check
	verdict.TestData
}

func resultsOf(tb testing.TB, report *verdict.Report) []result {
	tb.Helper()
	var results []result
	for _, check := range report.Checks {
		data, err := check.TestData()
		require.NoError(tb, err)
		results = append(results, result{check, data})
	}
	return results
}

// verdicts gives each test's result and class on one client.
func verdicts(tb testing.TB, report *verdict.Report, client string) map[string]string {
	tb.Helper()
	all := map[string]string{}
	for _, r := range resultsOf(tb, report) {
		if r.Client == client {
			all[r.Test+r.AccessLists] = string(r.Result) + " " + r.Class
		}
	}
	return all
}

func ethereumJS(tb testing.TB) string {
	tb.Helper()
	path := filepath.Join(testenv.Root(), "tools", "ethereumjs", "node_modules", ".bin", "ethereumjs")
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(tb, "EthereumJS is not installed: run npm ci --ignore-scripts --prefix tools/ethereumjs")
	}
	return path
}
