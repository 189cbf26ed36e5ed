package pbs_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"assay/e2e/e2etest"
	"assay/internal/pbs/evidence"
	"assay/internal/testenv"
	"assay/internal/verdict"
)

// rigsAtOnce is more than the cores, since a rig mostly waits for its next slot.
const rigsAtOnce = 4

// lenient keeps a slot or two that a busy machine loses from changing a result.
const lenient = " --mev-threshold 0.1 --missed-threshold 0.3"

// rigRun is what one assay run left.
type rigRun struct {
	exit   int
	output string
	report *verdict.Report
	bundle *evidence.Bundle
	// stored is the bundle's file.
	stored string
}

// runRig may be given a command to run assay under.
func runRig(tb testing.TB, args string, under ...string) *rigRun {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it runs slots in real time")
	}
	dir := tb.TempDir()
	command := slices.Concat(under, []string{"assay", "run", "--json-dir", dir}, strings.Fields(args))
	ran := e2etest.Run(tb, command[0], command[1:]...)
	run := &rigRun{exit: ran.Code, output: ran.Stderr}
	var err error
	run.report, err = verdict.ReadReport(bytes.NewReader(ran.Stdout))
	require.NoError(tb, err, run.output)
	run.stored = filepath.Join(dir, run.report.Enclave+".evidence.json")
	run.bundle = readBundle(tb, run.stored)
	return run
}

func readBundle(tb testing.TB, path string) *evidence.Bundle {
	tb.Helper()
	text, err := os.ReadFile(path)
	require.NoError(tb, err)
	bundle, err := evidence.Read(bytes.NewReader(text))
	require.NoError(tb, err)
	return bundle
}

// outcomes has each check's result, or the kind of its WARN.
type outcomes map[string]string

func outcomesOf(report *verdict.Report) outcomes {
	found := outcomes{}
	for _, check := range report.Checks {
		if found[check.ID] = string(check.Result); check.Anomaly {
			found[check.ID] = "anomaly"
		} else if check.Inconclusive {
			found[check.ID] = "inconclusive"
		}
	}
	return found
}

func (o outcomes) with(changes outcomes) outcomes {
	changed := maps.Clone(o)
	maps.Copy(changed, changes)
	return changed
}

// sideBySide runs subtests beyond the limit that -parallel sets.
func sideBySide[T any](t *testing.T, cases map[string]T, test func(*testing.T, string, T)) {
	t.Helper()
	var running errgroup.Group
	running.SetLimit(rigsAtOnce)
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		running.Go(func() error {
			t.Run(name, func(t *testing.T) { test(t, name, cases[name]) })
			return nil
		})
	}
	_ = running.Wait() // Each subtest reports its own failure.
}

var (
	cleanDirect = outcomes{
		"sync_status": "PASS", "missed_slots": "PASS", "relay.payloads_delivered_multi": "PASS", "relay.builder_blocks_received": "PASS",
		"relay.mev_delivery_rate": "PASS", "relay.validator_registrations": "PASS", "payload_hash_match": "PASS", "proposer_paid": "PASS",
		"thresholds": "PASS", "chain_finality": "SKIP", "config.keys": "SKIP", "cb_log_readable": "SKIP", "cb_running": "SKIP", "sidecar.auctions": "SKIP",
		"relay.best_bid": "SKIP", "mux.routing": "SKIP", "cb_get_header_matrix": "SKIP", "cb_register_validator_matrix": "SKIP",
		"cb_submit_blinded_block_matrix": "SKIP", "cb_status_matrix": "SKIP", "cb_relay_v2_unsupported": "SKIP", "cb_v2_fallback": "SKIP", "cb_relay_latency": "SKIP",
	}
	noPayload = outcomes{"relay.payloads_delivered_multi": "FAIL", "relay.mev_delivery_rate": "WARN", "thresholds": "anomaly", "payload_hash_match": "SKIP", "proposer_paid": "SKIP"}
)

func TestEachFaultChangesItsChecksAndNoOthers(t *testing.T) {
	type effect struct {
		exit    int
		changes outcomes
		// rivalWins says that relay-0, which bids less, delivers.
		rivalWins bool
	}
	cases := map[string]effect{
		"no-bids":          {exit: 1, changes: noPayload},
		"no-bids@1":        {rivalWins: true},
		"slow@1":           {rivalWins: true},
		"bad-signature":    {exit: 1, changes: noPayload},
		"bad-signature@1":  {rivalWins: true},
		"http-5xx@relay-1": {rivalWins: true},
		"withhold@1:2..6":  {changes: outcomes{"missed_slots": "WARN"}},
		"no-v2@1:2..6":     {changes: outcomes{"missed_slots": "WARN"}},
		"wrong-hash@1:5..": {exit: 1, changes: outcomes{"payload_hash_match": "anomaly"}},
		"equivocate@0":     {exit: 1, changes: outcomes{"payload_hash_match": "anomaly"}},
		"underpay@1":       {exit: 1, changes: outcomes{"proposer_paid": "FAIL"}},
		"underpay@0":       {exit: 1, changes: outcomes{"fault.underpay": "inconclusive"}},
		"die@1:4":          {rivalWins: true},
		"die:2..5":         {},
		"die:4":            {exit: 1, changes: outcomes{"relay.payloads_delivered_multi": "FAIL"}},
	}
	for _, name := range evidence.FaultNames {
		require.True(t, slices.ContainsFunc(slices.Collect(maps.Keys(cases)), func(fault string) bool { return strings.HasPrefix(fault, string(name)) }), name)
	}
	sideBySide(t, cases, func(t *testing.T, fault string, want effect) {
		t.Helper()
		thresholds := lenient
		// A --missed-threshold would gate on the slots that the fault is meant to cost.
		if want.changes["missed_slots"] != "" {
			thresholds = " --mev-threshold 0.1"
		}
		run := runRig(t, "--window-slots 8 --fault "+fault+thresholds)
		own := outcomes{"fault." + strings.ReplaceAll(string(run.bundle.Rig.Faults[0].Name), "-", "_"): "SKIP"}
		assert.Equal(t, cleanDirect.with(own).with(want.changes), outcomesOf(run.report), run.output)
		assert.Equal(t, want.exit, run.exit)
		if want.rivalWins {
			assert.NotEmpty(t, run.bundle.Relays[0].Deliveries)
		}
		for _, delivery := range run.bundle.Relays[1].Deliveries {
			assert.False(t, want.rivalWins && run.bundle.Rig.Faults[0].Slots.Holds(delivery.Slot), "relay-1 delivered slot %d", delivery.Slot)
		}
		assert.Equal(t, strings.HasPrefix(fault, "die") && !strings.Contains(fault, ".."), len(run.report.Deaths) > 0, "the dead: %v", run.report.Deaths)
	})
}

func TestTwentyCleanRunsPass(t *testing.T) {
	testenv.Slow(t, "it takes half a minute")
	cases := map[string]string{}
	for i := range 20 {
		cases[fmt.Sprint(i)] = []string{"capella", "deneb", "electra", "fulu"}[i%4]
	}
	sideBySide(t, cases, func(t *testing.T, _, fork string) {
		t.Helper()
		run := runRig(t, "--window-slots 4 --fork "+fork+lenient)
		assert.Equal(t, cleanDirect, outcomesOf(run.report), run.output)
		assert.Equal(t, verdict.ExitPass, run.exit)
		assert.Contains(t, run.output, "no sidecar is under test")
	})
}

var finality = flag.Bool("finality", false, "run each real beacon node in the rig until it is final, which takes minutes")

func TestLodestarProposesBlocksFromOurRelay(t *testing.T) {
	window, want := "--window-slots 8", cleanDirect.with(outcomes{"finality_lag": "SKIP", "execution_status": "PASS", "relay.payloads_on_chain": "PASS"})
	if *finality {
		window, want = "--target-epoch 4 --min-epochs 1", want.with(outcomes{"chain_finality": "PASS"})
	}
	run := runRig(t, window+" --beacon-node lodestar="+findLodestar(t)+" --mev-threshold 0.1 --missed-threshold 0.9")
	assert.Equal(t, want, outcomesOf(run.report), run.output)
	assert.Equal(t, verdict.ExitPass, run.exit)
	assert.Equal(t, "lodestar", run.bundle.Rig.BeaconNode)
}
