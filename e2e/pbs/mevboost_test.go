package pbs_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var record = flag.String("mev-boost", "", "run this mev-boost binary, and record its bundles anew")

// mevBoostRun is a run of the real mev-boost, whose bundle is kept.
type mevBoostRun struct {
	args string
	exit int
	want outcomes
}

var (
	servedWell = outcomes{"cb_running": "PASS", "sidecar.auctions": "PASS", "relay.payloads_delivered_multi": "PASS", "payload_hash_match": "PASS", "proposer_paid": "PASS"}

	mevBoostRuns = map[string]mevBoostRun{
		"built-in":       {"", 0, servedWell.with(outcomes{"relay.best_bid": "PASS"})},
		"lodestar":       {"--beacon-node lodestar=LODESTAR", 0, servedWell.with(outcomes{"relay.best_bid": "PASS"})},
		"bad-signature":  {"--fault bad-signature@1:3..6", 0, servedWell.with(outcomes{"fault.bad_signature": "PASS"})},
		"slow":           {"--fault slow@1:3..6", 0, servedWell.with(outcomes{"fault.slow": "PASS"})},
		"die":            {"--fault die@1:4", 0, servedWell.with(outcomes{"fault.die": "PASS"})},
		"withhold":       {"--fault withhold@1:3..4", 0, servedWell.with(outcomes{"fault.withhold": "PASS", "missed_slots": "WARN"})},
		"floor":          {"cb-min-bid", 0, outcomes{"feature.min_bid": "PASS", "sidecar.auctions": "PASS", "relay.payloads_delivered_multi": "SKIP"}},
		"floor-between":  {"cb-min-bid --subsidy 0.4,0.6 --fault no-bids@1:3..6", 0, servedWell.with(outcomes{"feature.min_bid": "PASS", "fault.no_bids": "PASS"})},
		"skip-sigverify": {"cb-skip-sigverify --fault bad-signature:3..6", 0, servedWell.with(outcomes{"feature.skip_sigverify": "PASS", "fault.bad_signature": "PASS"})},
		// A wrapper turns the signature check off behind the scenario's back.
		"unverified": {"--fault bad-signature@1:3..6 --sidecar mev-boost=UNVERIFIED", 1, servedWell.with(outcomes{"fault.bad_signature": "FAIL"})},
	}
)

func TestBundlesOfARealMevBoostReplay(t *testing.T) {
	sideBySide(t, mevBoostRuns, func(t *testing.T, name string, run mevBoostRun) {
		t.Helper()
		stored := filepath.Join("testdata", "mev-boost", name+".evidence.json")
		if *record != "" {
			run.recordAs(t, stored)
		}
		got := outcomesOf(verify(t, run.exit, "--replay %s", stored))
		assert.Equal(t, got.with(run.want), got)
	})
}

func (r mevBoostRun) recordAs(t *testing.T, stored string) {
	t.Helper()
	wrapper := filepath.Join(t.TempDir(), "unverified")
	require.NoError(t, os.WriteFile(wrapper, []byte("#!/bin/sh\nSKIP_RELAY_SIGNATURE_CHECK=1 exec '"+*record+"' \"$@\"\n"), 0o700))
	live := runRig(t, "--window-slots 8 --sidecar mev-boost="+*record+" "+strings.NewReplacer("UNVERIFIED", wrapper, "LODESTAR", findLodestar(t)).Replace(r.args))
	require.Equal(t, r.exit, live.exit, live.output)
	text, err := os.ReadFile(live.stored)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(stored, text, 0o644))
}
