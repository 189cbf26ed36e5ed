package pbs_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/verify/checks"
	"assay/internal/testenv"
)

const (
	v010 = "commit-boost-v0.10.0"
	v011 = "commit-boost-v0.11.0-rc1"
)

// commitBoostRun is a run of the real Commit-Boost, with its metrics on.
type commitBoostRun struct {
	realRun
	// bug is a sed script that changes its config behind the scenario's back.
	bug string
	// only is the one release that the run is for, if it is not for both.
	only string
	// alone is what the evidence shows without the rig's own records, as verify would see it.
	alone outcomes
}

var (
	measuredWell = servedWell.with(outcomes{
		"config.keys": "PASS", "cb_log_readable": "PASS", "cb_get_header_matrix": "PASS", "cb_register_validator_matrix": "PASS",
		"cb_submit_blinded_block_matrix": "PASS", "cb_status_matrix": "PASS", "cb_relay_v2_unsupported": "PASS", "cb_relay_latency": "PASS",
	})
	nothingDelivered = outcomes{"sidecar.auctions": "PASS", "cb_log_readable": "PASS", "cb_get_header_matrix": "PASS"}
)

// proves is a scenario whose features are seen by the rig, and in the log alone.
func proves(scenario string, features ...string) commitBoostRun {
	passed := outcomes{}
	for _, id := range features {
		passed[id] = "PASS"
	}
	want := measuredWell.with(passed)
	// The last poll has almost no time left, and Commit-Boost counts it as unanswered.
	if passed["feature.timing_games"] != "" {
		delete(want, "cb_get_header_matrix")
	}
	return commitBoostRun{realRun: realRun{scenario, 0, want}, alone: passed}
}

// survives is a fault among two relays, of which relay 1 bids more.
func survives(fault string, exit int, changes, alone outcomes) commitBoostRun {
	name := fault[:strings.IndexAny(fault, "@:")]
	want := servedWell.with(outcomes{"cb_log_readable": "PASS", "fault." + strings.ReplaceAll(name, "-", "_"): "PASS"}).with(changes)
	return commitBoostRun{realRun: realRun{"cb-multiple-relays --fault " + fault, exit, want}, alone: alone}
}

// caught is a bug that both the rig and the log alone show.
func caught(scenario, bug string, exit int, want outcomes) commitBoostRun {
	return commitBoostRun{realRun: realRun{scenario, exit, want}, bug: bug, alone: want}
}

func (r commitBoostRun) on(release string) commitBoostRun {
	r.only = release
	return r
}

func (r commitBoostRun) configured(script string) commitBoostRun {
	r.bug = script
	return r
}

var commitBoostRuns = map[string]commitBoostRun{
	"basic":                   proves("cb-basic"),
	"electra":                 proves("cb-basic --fork electra").on(v010),
	"multiple-relays":         proves("cb-multiple-relays", "relay.best_bid"),
	"signer":                  proves("cb-signer", "signer.pubkeys"),
	"skip-sigverify":          proves("cb-skip-sigverify"),
	"sigverify-diff":          proves("cb-sigverify-diff", "feature.skip_sigverify"),
	"timing-games":            proves("cb-timing-games", "feature.timing_games"),
	"extra-validation":        proves("cb-extra-validation", "feature.extra_validation"),
	"timing-extra-validation": proves("cb-timing-extra-validation", "feature.timing_games", "feature.extra_validation"),
	"mux":                     proves("cb-mux", "mux.routing"),
	"mux-json-log":            proves("cb-mux", "mux.routing").configured(`/^level/a use_json = true`),
	"config-surface":          proves("cb-config-surface"),
	"stream":                  proves("cb-ws-stream", "feature.ws_header_stream", "feature.ws_stream_served", "feature.ws_stream_fallback").on(v011),
	"stream-nokey":            proves("cb-ws-stream-nokey", "feature.ws_stream_served").on(v011),
	"min-bid": {
		realRun: realRun{"cb-min-bid", 0, nothingDelivered.with(outcomes{"feature.min_bid": "PASS", "relay.payloads_delivered_multi": "SKIP"})},
		alone:   outcomes{"feature.min_bid": "PASS"},
	},
	"control": {realRun: realRun{"cb-sigverify-diff-control", 0, nothingDelivered.with(outcomes{"relay.payloads_delivered_multi": "FAIL"})}},

	"no-bids":       survives("no-bids@1:3..6", 0, nil, nil),
	"slow":          survives("slow@1:3..6", 0, nil, nil),
	"die":           survives("die@1:4", 0, nil, nil),
	"bad-signature": survives("bad-signature@1:3..6", 0, nil, outcomes{"relay.best_bid": "PASS"}),
	"http-5xx": survives("http-5xx:1..6", 0,
		outcomes{"cb_get_header_matrix": "WARN", "cb_register_validator_matrix": "WARN", "cb_status_matrix": "WARN"},
		outcomes{"cb_get_header_matrix": "FAIL", "cb_register_validator_matrix": "FAIL", "cb_status_matrix": "FAIL"}),
	"stream-faults": {only: v011, realRun: realRun{
		"cb-ws-stream --fault slow:2..3 --fault bad-signature:4..5 --fault no-bids:6", 0,
		servedWell.with(outcomes{"cb_log_readable": "PASS", "fault.slow": "PASS", "fault.bad_signature": "PASS", "fault.no_bids": "PASS"}),
	}},
	"withhold":       survives("withhold@1:3..4", 0, outcomes{"cb_submit_blinded_block_matrix": "WARN"}, outcomes{"cb_submit_blinded_block_matrix": "FAIL"}),
	"no-v2":          survives("no-v2@1:3..6", 0, outcomes{"cb_relay_v2_unsupported": "WARN"}, outcomes{"cb_relay_v2_unsupported": "FAIL"}).on(v011),
	"no-v2-fallback": survives("no-v2@1:3..6", 0, outcomes{"cb_relay_v2_unsupported": "WARN"}, outcomes{"cb_relay_v2_unsupported": "anomaly"}).on(v010),
	"wrong-hash":     survives("wrong-hash@1:3..6", 1, outcomes{"payload_hash_match": "anomaly"}, nil),
	"equivocate":     survives("equivocate@1:3..6", 1, outcomes{"payload_hash_match": "anomaly"}, nil),
	"underpay":       survives("underpay@1:3..6", 1, outcomes{"proposer_paid": "FAIL"}, nil),

	// For one unknown key in a mux's relay, Commit-Boost drops every mux and says nothing.
	"mux-dropped":     caught("cb-mux", `/^id = "mux_helix_1"/a timing_games = true`, 1, outcomes{"mux.routing": "FAIL"}),
	"min-bid-ignored": caught("cb-min-bid", `s/^min_bid_eth/min_bid/`, 1, outcomes{"feature.min_bid": "FAIL"}),
	"no-timing-games": caught("cb-timing-games", `/^enable_timing_games/d`, 1, outcomes{"feature.timing_games": "inconclusive"}),
	"no-validation":   caught("cb-extra-validation", `/^extra_validation_enabled/d`, 1, outcomes{"feature.extra_validation": "inconclusive"}),
	"still-verifying": caught("cb-sigverify-diff", `/^skip_sigverify/d`, 1, outcomes{"feature.skip_sigverify": "inconclusive"}),
	"no-keys":         caught("cb-signer", `s/^key_path.*/key_path = "none.json"/`, 1, outcomes{"signer.pubkeys": "FAIL"}),
	"no-log":          caught("cb-extra-validation", `/^level/a enabled = false`, 2, outcomes{"cb_log_readable": "inconclusive"}),
	"wrong-api-key": caught("cb-ws-stream", `s/X-Api-Key = "5/X-Api-Key = "6/`, 1,
		outcomes{"feature.ws_header_stream": "inconclusive", "feature.ws_stream_served": "FAIL", "feature.ws_stream_fallback": "WARN"}).on(v011),
	"slow-relays": caught("cb-extra-validation --latency-threshold 20", "", 1, outcomes{"cb_relay_latency": "WARN", "thresholds": "anomaly"}),
	"unverified": {
		realRun: realRun{"cb-multiple-relays --fault bad-signature@1:3..6", 1, outcomes{"fault.bad_signature": "FAIL"}},
		bug:     `/^.pbs/a skip_sigverify = true`,
	},
}

// keptRuns are those whose bundles are stored.
var keptRuns = map[string][]string{
	v010: {"no-v2-fallback", "http-5xx", "mux-dropped"},
	v011: {"no-v2", "stream", "signer"},
}

func TestBundlesOfARealCommitBoostReplay(t *testing.T) {
	for release, names := range keptRuns {
		for _, name := range names {
			t.Run(release+"/"+name, func(t *testing.T) {
				run, stored := commitBoostRuns[name], bundleFile(release, name)
				run.replay(t, stored)
				run.requireAlone(t, stored)
			})
		}
	}
}

// inNamespace keeps the metrics port, which binds every interface, from other machines.
var inNamespace = []string{"unshare", "-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "-"}

func TestARealCommitBoost(t *testing.T) {
	for _, release := range []string{v010, v011} {
		t.Run(release, func(t *testing.T) {
			binary, runs := testenv.Program(t, release), maps.Clone(commitBoostRuns)
			if output, err := exec.CommandContext(t.Context(), inNamespace[0], append(inNamespace[1:], "true")...).CombinedOutput(); err != nil {
				t.Skipf("it needs a network namespace: %v: %s", err, output)
			}
			maps.DeleteFunc(runs, func(_ string, run commitBoostRun) bool { return run.only != "" && run.only != release })
			sideBySide(t, runs, func(t *testing.T, name string, run commitBoostRun) {
				t.Helper()
				live := runRig(t, run.args+" --window-slots 8 --sidecar-metrics --sidecar commit-boost="+run.wrap(t, binary), inNamespace...)
				run.require(t, live)
				run.requireAlone(t, live.stored)
				if slices.Contains(keptRuns[release], name) {
					keep(t, live.stored, bundleFile(release, name))
				}
			})
		})
	}
}

func (r commitBoostRun) wrap(t *testing.T, binary string) string {
	t.Helper()
	if r.bug == "" {
		return binary
	}
	const script = `#!/bin/sh
if [ "$1" != --version ]; then
	echo [] > none.json
	sed '%s' "$CB_CONFIG" > "$1.toml"
	export CB_CONFIG="$PWD/$1.toml"
fi
exec '%s' "$@"
`
	wrapper := filepath.Join(t.TempDir(), "commit-boost")
	require.NoError(t, os.WriteFile(wrapper, fmt.Appendf(nil, script, r.bug, binary), 0o700))
	return wrapper
}

// requireAlone judges Commit-Boost's own log and metrics, which in a rig give way to the relays' records.
func (r commitBoostRun) requireAlone(t *testing.T, stored string) {
	t.Helper()
	bundle := readBundle(t, stored)
	bundle.Rig = nil
	report, err := checks.Judge(bundle)
	require.NoError(t, err)
	requireOutcomes(t, r.alone, report)
}
