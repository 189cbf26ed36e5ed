package verdict_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/verdict"
)

// pbsReport makes a concluded report of tier-1 checks such as "a:PASS b:anomaly".
func pbsReport(checks string, gate verdict.Gate) *verdict.Report {
	report := &verdict.Report{Gate: gate}
	for word := range strings.FieldsSeq(checks) {
		id, result, _ := strings.Cut(word, ":")
		check := verdict.Check{ID: id, Tier: verdict.TierMust, Result: verdict.Result(result), Anomaly: result == "anomaly", Inconclusive: result == "inconclusive"}
		if check.Anomaly || check.Inconclusive {
			check.Result = verdict.Warn
		}
		if id == "tier2" {
			check.Tier = verdict.TierShould
		}
		report.Checks = append(report.Checks, check)
	}
	report.Conclude()
	return report
}

func TestExitCodeUnderEachGate(t *testing.T) {
	// By default, under tier1, and under tier1 with --require-feature-proof.
	for checks, want := range map[string][3]int{
		"a:PASS b:SKIP c:WARN tier2:FAIL": {0, 0, 0},
		"a:PASS tier2:inconclusive":       {0, 0, 0},
		"a:PASS b:FAIL":                   {1, 1, 1},
		"a:PASS b:anomaly":                {1, 0, 0},
		"a:PASS b:inconclusive":           {1, 0, 1},
		"a:WARN":                          {2, 0, 0},
		"a:SKIP tier2:PASS":               {2, 2, 2},
		"":                                {2, 2, 2},
		"setup:FAIL":                      {2, 2, 2},
		"setup:FAIL a:PASS":               {2, 2, 2},
		"setup:FAIL a:FAIL":               {1, 2, 2},
	} {
		proof := pbsReport(checks, verdict.GateTier1)
		proof.RequireFeatureProof = true
		proof.Conclude()
		if got := [3]int{pbsReport(checks, "").ExitCode(), pbsReport(checks, verdict.GateTier1).ExitCode(), proof.ExitCode()}; got != want {
			t.Errorf("%s: got %v, want %v", checks, got, want)
		}
	}
}

func TestDiffOfOneCheck(t *testing.T) {
	for _, c := range []struct {
		from, to  string
		direction verdict.Direction
		exit      int
	}{
		{"x:SKIP", "x:PASS", verdict.CoverageGained, 0},
		{"x:SKIP", "x:WARN", verdict.CoverageGained, 0},
		{"x:SKIP", "x:FAIL", verdict.Regressed, 1},
		{"x:SKIP", "x:inconclusive", verdict.CoverageGained, 1},
		{"x:PASS", "x:SKIP", verdict.Regressed, 1},
		{"x:PASS", "", "", 1},
		{"tier2:PASS", "tier2:SKIP", verdict.CoverageLost, 0},
		{"tier2:PASS", "", "", 0},
		{"x:PASS", "x:WARN", verdict.Regressed, 1},
		{"x:WARN", "x:PASS", verdict.Improved, 0},
		{"x:WARN y:FAIL", "x:anomaly y:FAIL", verdict.Regressed, 1},
		{"x:WARN", "x:FAIL", verdict.Regressed, 1},
		{"x:FAIL", "x:WARN", verdict.Improved, 0},
		{"x:PASS", "x:FAIL x:PASS", verdict.Regressed, 1},
		{"x:FAIL", "x:FAIL", "", 0},
		{"", "tier2:FAIL", "", 1},
		{"", "x:WARN", "", 0},
		{"x:FAIL", "", "", 0},
	} {
		diff, err := verdict.Compare(pbsReport("a:PASS "+c.from, ""), pbsReport("a:PASS "+c.to, ""))
		if err != nil {
			t.Fatal(err)
		}
		var direction verdict.Direction
		for _, change := range diff.Changed {
			direction += change.Direction
		}
		if direction != c.direction || diff.ExitCode() != c.exit {
			t.Errorf("%q to %q: got %q and exit code %d", c.from, c.to, direction, diff.ExitCode())
		}
	}
}

func TestDiffPassesOnlyIfTheLaterRunIsNoWorse(t *testing.T) {
	checks := rapid.StringMatching(`([a-d]:(PASS|WARN|FAIL|SKIP|anomaly|inconclusive) ){0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		from, to := pbsReport(checks.Draw(t, "from"), ""), pbsReport(checks.Draw(t, "to"), "")
		diff, nothingShared := verdict.Compare(from, to)
		if nothingShared == nil && diff.ExitCode() == verdict.ExitPass && to.Result != verdict.Pass && (to.Result != verdict.Fail || from.Result != verdict.Fail) {
			t.Fatalf("%s to %s passes", from.Result, to.Result)
		}
		for _, check := range from.Checks {
			sameID := func(other verdict.Check) bool { return other.ID == check.ID }
			judged := func(other verdict.Check) bool { return sameID(other) && other.Result != verdict.Skip }
			worse := func(other verdict.Check) bool { return sameID(other) && other.Severity() > check.Severity() }
			lost := check.Result == verdict.Pass && !slices.ContainsFunc(from.Checks, worse) && !slices.ContainsFunc(to.Checks, judged)
			if lost && nothingShared == nil && diff.ExitCode() == verdict.ExitPass {
				t.Fatalf("the pass of %s is lost, and the comparison passes", check.ID)
			}
		}
		if same, _ := verdict.Compare(to, to); same.ExitCode() == verdict.ExitFail || len(same.Changed)+len(same.Added)+len(same.Removed) > 0 {
			t.Fatalf("a report differs from itself: %+v", same)
		}
	})
}

func TestDiffDoesNotBlameARunWithNoVerdictForItsLostPasses(t *testing.T) {
	for _, later := range []string{"a:SKIP", "setup:FAIL"} {
		if diff, _ := verdict.Compare(pbsReport("a:PASS b:PASS", ""), pbsReport(later, "")); diff.ExitCode() != verdict.ExitNoVerdict {
			t.Errorf("%s: got exit code %d", later, diff.ExitCode())
		}
	}
}

func TestDiffOfTwoFailedSetUpsGivesNoVerdict(t *testing.T) {
	report := pbsReport("setup:FAIL", verdict.GateTier1)
	if diff, _ := verdict.Compare(report, report); diff.ExitCode() != verdict.ExitNoVerdict {
		t.Errorf("got exit code %d", diff.ExitCode())
	}
}

func TestReadReportRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "no JSON object",
		"a log\nand no report":               "no JSON object",
		`{"result": "PASS"}`:                 `no "checks"`,
		`{"result": "PASS", "checks": [`:     "not a report",
		`{"result": "OK", "checks": []}`:     `result is "OK"`,
		`{"schema_version": 2, "checks": 1}`: "schema version 2",
		`{"result": "PASS", "checks": [{"id": "a", "tier": 1, "result": "fail"}]}`: `result "fail"`,
		`{"result": "PASS", "checks": [{"id": "a", "result": "FAIL"}]}`:            "tier 0",
	} {
		if _, err := verdict.ReadReport(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
