package pbs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/testenv"
)

var mevBoostRuns = map[string]realRun{
	"built-in":        {"--case live-window", 0, servedWell.with(outcomes{"relay.best_bid": "PASS"})},
	"lodestar":        {"--case live-window --beacon-node lodestar=LODESTAR", 0, servedWell.with(outcomes{"relay.best_bid": "PASS"})},
	"bad-signature":   {"--fault bad-signature@1:3..6", 0, servedWell.with(outcomes{"fault.bad_signature": "PASS"})},
	"slow":            {"--fault slow@1:3..6", 0, servedWell.with(outcomes{"fault.slow": "PASS"})},
	"die":             {"--fault die@1:4", 0, servedWell.with(outcomes{"fault.die": "PASS"})},
	"withhold":        {"--fault withhold@1:3..4", 0, servedWell.with(outcomes{"fault.withhold": "PASS", "missed_slots": "WARN"})},
	"min-bid":         {"cb-min-bid", 0, outcomes{"feature.min_bid": "PASS", "sidecar.auctions": "PASS", "relay.payloads_delivered_multi": "SKIP"}},
	"min-bid-between": {"cb-min-bid --subsidy 0.4,0.6 --fault no-bids@1:3..6", 0, servedWell.with(outcomes{"feature.min_bid": "PASS", "fault.no_bids": "PASS"})},
	"skip-sigverify":  {"cb-skip-sigverify --fault bad-signature:3..6", 0, servedWell.with(outcomes{"feature.skip_sigverify": "PASS", "fault.bad_signature": "PASS"})},
	// A wrapper turns the signature check off behind the scenario's back.
	"unverified": {"--fault bad-signature@1:3..6 --sidecar mev-boost=UNVERIFIED", 1, servedWell.with(outcomes{"fault.bad_signature": "FAIL"})},
}

func TestBundlesOfARealMevBoostReplay(t *testing.T) {
	for name, run := range mevBoostRuns {
		t.Run(name, func(t *testing.T) { run.replay(t, bundleFile("mev-boost", name)) })
	}
}

func TestARealMevBoost(t *testing.T) {
	sideBySide(t, mevBoostRuns, func(t *testing.T, name string, run realRun) {
		t.Helper()
		program := "mev-boost"
		if strings.Contains(run.args, "LODESTAR") {
			// Later releases dropped Capella, which is the fork of our Lodestar.
			program, run.args = "mev-boost-v1.7.1", strings.ReplaceAll(run.args, "LODESTAR", findLodestar(t))
		}
		binary, wrapper := testenv.Program(t, program), filepath.Join(t.TempDir(), "unverified")
		require.NoError(t, os.WriteFile(wrapper, []byte("#!/bin/sh\nSKIP_RELAY_SIGNATURE_CHECK=1 exec '"+binary+"' \"$@\"\n"), 0o700))
		live := runRig(t, "--window-slots 8 --sidecar mev-boost="+binary+" "+strings.ReplaceAll(run.args, "UNVERIFIED", wrapper))
		run.require(t, live)
		keep(t, live.stored, bundleFile("mev-boost", name))
	})
}
