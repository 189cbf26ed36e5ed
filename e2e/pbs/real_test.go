package pbs_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
)

var record = flag.Bool("record", false, "replace the stored bundles with those of the real sidecars in ASSAY_PROGRAMS")

// realRun is a run of a real sidecar, and what must come of it.
type realRun struct {
	args string
	exit int
	want outcomes
}

var servedWell = outcomes{
	"cb_running": "PASS", "sidecar.auctions": "PASS", "sidecar.registrations": "PASS",
	"relay.payloads_delivered_multi": "PASS", "payload_hash_match": "PASS", "proposer_paid": "PASS",
}

func bundleFile(program, name string) string {
	return filepath.Join("testdata", program, name+".evidence.json")
}

func (r realRun) replay(t *testing.T, bundle string) {
	t.Helper()
	requireOutcomes(t, r.want, verify(t, r.exit, "--replay %s", bundle))
}

func (r realRun) require(t *testing.T, live *rigRun) {
	t.Helper()
	requireOutcomes(t, r.want, live.report)
	require.Equal(t, r.exit, live.exit, live.output)
}

func requireOutcomes(t *testing.T, want outcomes, report *verdict.Report) {
	t.Helper()
	got := outcomesOf(report)
	require.Subset(t, slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)), "%v", report.Checks[0].Detail)
	var wrong []string
	for _, check := range report.Checks {
		if wanted, named := want[check.ID]; named && got[check.ID] != wanted {
			wrong = append(wrong, fmt.Sprintf("%s is %s, want %s: %s", check.ID, got[check.ID], wanted, check.Detail))
		}
	}
	if len(wrong) > 0 {
		t.Fatal(strings.Join(wrong, "\n"))
	}
}

// keep stores a file of a live run, if -record is given.
func keep(t *testing.T, from, to string) {
	t.Helper()
	if !*record {
		return
	}
	text, err := os.ReadFile(from)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(to), 0o755))
	require.NoError(t, os.WriteFile(to, text, 0o644))
}
