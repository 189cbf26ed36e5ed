// Package pbs_test runs the pbs commands as users do.
package pbs_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"assay/e2e/e2etest"
	"assay/internal/pbs/pbstest"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

func TestMain(m *testing.M) {
	e2etest.Main(m, map[string]func(){
		"kurtosis": pbstest.Kurtosis,
		"docker":   pbstest.Docker,
		"careless": carelessSidecar,
	})
}

func runScripts(t *testing.T, dir string, env ...string) {
	t.Helper()
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, env...)
			e.Values[networkKey{}] = new(*pbstest.Network)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"net": driveNetwork, "check": check, "host": driveHost},
	})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata", "TESTDATA="+filepath.Join(testenv.Root(), "e2e", "pbs", "testdata"))
}

func TestSamples(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/samples", "SAMPLES="+testenv.Shared(t, "samples/pbs"))
}

// check REPORT ID RESULT [PATTERN…] asserts a check's result, and that each
// pattern matches its tier, marks, detail or data.
func check(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 3 {
		ts.Fatalf("usage: check REPORT ID RESULT [PATTERN…]")
	}
	report, err := verdict.ReadReport(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	ts.Check(hasCheck(report, args[1], verdict.Result(args[2]), args[3:]...))
}

func hasCheck(report *verdict.Report, id string, result verdict.Result, patterns ...string) error {
	i := slices.IndexFunc(report.Checks, func(c verdict.Check) bool { return c.ID == id })
	if i < 0 {
		return fmt.Errorf("the report has no check %s", id)
	}
	found := report.Checks[i]
	data := slices.Clone(found.Data)
	if err := data.Compact(); err != nil {
		return err
	}
	text := fmt.Sprintf("tier=%d inconclusive=%t anomaly=%t %s %s", found.Tier, found.Inconclusive, found.Anomaly, found.Detail, data)
	if found.Result != result {
		return fmt.Errorf("%s is %s, want %s: %s", id, found.Result, result, text)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			return fmt.Errorf("%s does not match %s: %s", id, pattern, text)
		}
	}
	return nil
}
