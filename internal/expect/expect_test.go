package expect

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

var words = Vocabulary{Classes: judge.FailureNames(), Modes: []string{"full", "engine"}}

const clean = `# Known failures.
- id: t[a]
  client: geth
  reason: "bug #1"
- pattern: ^t\[[bc]
  class: timeout
  reason: slow
- {id: gone, reason: removed}
- {id: gone, client: reth, reason: not in this run}
`

func apply(t *testing.T, text string) *verdict.Report {
	t.Helper()
	report := &verdict.Report{Wirex: &verdict.WirexRun{Clients: []verdict.Client{{Name: "geth"}, {Name: "besu"}}}}
	for _, data := range []verdict.TestData{
		{Test: "t[a]", Client: "geth", Class: "rejected"},
		{Test: "t[a]", Client: "besu", Class: "rejected"},
		{Test: "t[b]", Client: "geth", Class: "timeout"},
		{Test: "t[b]", Client: "besu", Class: "accepted"},
		{Test: "t[c]", Client: "geth"},
	} {
		check := verdict.Check{ID: data.Test + "-" + data.Client, Result: verdict.Fail}
		if data.Class == "" {
			check.Result = verdict.Pass
		}
		check.Data, _ = json.Marshal(data)
		report.Checks = append(report.Checks, check)
	}
	list, err := words.parse([]byte(text))
	require.NoError(t, err)
	require.NoError(t, list.Apply(report))
	return report
}

func TestOnlyTheNamedFailuresAreExcused(t *testing.T) {
	report := apply(t, clean)
	var results []verdict.Result
	for _, check := range report.Checks {
		results = append(results, check.Result)
	}
	require.Equal(t, []verdict.Result{verdict.Warn, verdict.Fail, verdict.Warn, verdict.Fail, verdict.Pass}, results)
	require.Contains(t, string(report.Checks[0].Data), `"expected":"bug #1"`)

	known := report.Wirex.Expectations
	require.Len(t, known, 3)
	require.Equal(t, []string{"t[c]-geth"}, known[1].NowPassing)
	require.Zero(t, known[2].Matched)
}

func TestAGraveFailureNeedsItsClassNamed(t *testing.T) {
	for _, class := range judge.Failures {
		grave := class == "crashed" || class == "accepted" || class == "transient-valid"
		for written, excused := range map[string]bool{"": !grave, string(class): true} {
			list, err := words.parse([]byte("- {id: t, reason: x, class: '" + written + "'}"))
			require.NoError(t, err)
			check := verdict.Check{ID: "t-geth", Result: verdict.Fail}
			check.Data, _ = json.Marshal(verdict.TestData{Test: "t", Client: "geth", Class: string(class)})
			require.NoError(t, list.mark(&check))
			require.Equal(t, excused, check.Result == verdict.Warn, "%s under the class %q", class, written)
		}
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := apply(t, clean).Checks
	saved := "\uFEFF" + strings.NewReplacer("\n", "  \r\n", "client: geth", "Client: Geth", "timeout", "Timeout # for now").Replace(clean)
	require.Equal(t, want, apply(t, saved).Checks)
	require.Empty(t, apply(t, "# None, at last.\n").Wirex.Expectations)
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"- id: a\n":                                `line 1: a known failure needs a "reason"`,
		"\n- reason: x\n":                          `line 2: give either "id" or "pattern"`,
		"- {id: a, reason: x, clients: geth}":      `line 1: unknown key "clients"`,
		"- {id: a, reason: x, class: slow}":        `line 1: unknown class "slow"`,
		"- {pattern: 't[a', reason: x}":            "line 1: error parsing regexp",
		"- id: a\n  reason: x\n  client: [geth]\n": "line 3",
		"tests/a.py::test_a\ntests/a.py::test_b\n": "want a YAML list",
	} {
		_, err := words.parse([]byte(text))
		require.ErrorContains(t, err, want)
	}
}
