// Package wirex_test tests the wirex commands as users meet them.
package wirex_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

func TestMain(m *testing.M) { e2etest.Main(m, nil) }

// assay runs a command that gives a verdict, and checks its exit code.
func assay(tb testing.TB, args ...string) *verdict.Report {
	tb.Helper()
	ran := e2etest.Run(tb, "assay", append(args, "--json")...)
	report, err := verdict.ReadReport(bytes.NewReader(ran.Stdout))
	require.NoError(tb, err, ran.Stderr)
	require.Equal(tb, report.ExitCode(), ran.Code, ran.Stderr)
	return report
}

func readReport(tb testing.TB, dir string) *verdict.Report {
	tb.Helper()
	file, err := os.Open(filepath.Join(dir, "report.json"))
	require.NoError(tb, err)
	defer file.Close()
	report, err := verdict.ReadReport(file)
	require.NoError(tb, err)
	return report
}

type result struct {
	verdict.Check
	verdict.TestData `json:"-"`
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
