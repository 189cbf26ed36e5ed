package pbs_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
	got := outcomesOf(verify(t, r.exit, "--replay %s", bundle))
	assert.Equal(t, got.with(r.want), got)
}

func (r realRun) require(t *testing.T, live *rigRun) {
	t.Helper()
	got := outcomesOf(live.report)
	require.Equal(t, got.with(r.want), got, live.output)
	require.Equal(t, r.exit, live.exit, live.output)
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
