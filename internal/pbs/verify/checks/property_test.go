package checks_test

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// faulty is a healthy bundle with some of the cases' faults.
func faulty(t *rapid.T) *evidence.Bundle {
	b := healthy()
	for range rapid.IntRange(0, 6).Draw(t, "faults") {
		id := rapid.SampledFrom(slices.Sorted(maps.Keys(cases))).Draw(t, "check")
		fault := cases[id][rapid.IntRange(0, len(cases[id])-1).Draw(t, "case")].fault
		func() {
			// A fault may need a source that an earlier one took away.
			defer func() { _ = recover() }()
			fault(b)
		}()
	}
	return b
}

func TestAStoredBundleGivesTheSameReport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := faulty(t)
		var stored bytes.Buffer
		if err := b.Write(&stored); err != nil {
			t.Fatal(err)
		}
		read, err := evidence.Read(&stored)
		if err != nil {
			t.Fatal(err)
		}
		if live, replayed := judge(t, b), judge(t, read); !reflect.DeepEqual(live, replayed) {
			t.Fatalf("live: %+v\nreplayed: %+v", live, replayed)
		}
	})
}

func TestTheGateChangesNoCheckAndTheDefaultIsStricter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := faulty(t)
		ours := judge(t, b)
		b.Rules.Gate = verdict.GateTier1
		theirs := judge(t, b)
		if !reflect.DeepEqual(ours.Checks, theirs.Checks) {
			t.Fatal("the checks differ")
		}
		if ours.ExitCode() == verdict.ExitPass && (theirs.ExitCode() != verdict.ExitPass || b.Ending != evidence.Complete) {
			t.Fatalf("the default gate passes a run that is %s, and %s under tier1", b.Ending, theirs.Result)
		}
	})
}

func TestTheOrderOfRelaysChangesNoResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := faulty(t)
		forwards := judge(t, b)
		slices.Reverse(b.Relays)
		backwards := judge(t, b)
		for i, check := range forwards.Checks {
			if other := &backwards.Checks[i]; check.Severity() != other.Severity() {
				t.Fatalf("%s: %s, reversed: %s", check.ID, check.Detail, other.Detail)
			}
		}
	})
}

func TestAnUnreadSourceIsNeitherAPassNorAFailure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		report := judge(t, faulty(t))
		for i, check := range report.Checks {
			if check.Unread && check.Tier == verdict.TierMust && (report.Gates(&report.Checks[i]) || report.Result == verdict.Pass) {
				t.Fatalf("%s is unread, and the report is %s", check.ID, report.Result)
			}
		}
	})
}

func TestChecksThatCBVerifyLacksNeverChangeItsGate(t *testing.T) {
	added := []string{"sources", "thresholds", "finality_lag", "execution_status", "relay.payloads_on_chain", "sidecar.registrations"}
	rapid.Check(t, func(t *rapid.T) {
		b := faulty(t)
		b.Rules.Gate, b.Rules.RequireFeatureProof = verdict.GateTier1, rapid.Bool().Draw(t, "proof")
		report := judge(t, b)
		exit := report.ExitCode()
		report.Checks = slices.DeleteFunc(report.Checks, func(c verdict.Check) bool { return slices.Contains(added, c.ID) })
		report.Errors = slices.DeleteFunc(report.Errors, func(p verdict.Problem) bool { return slices.Contains(added, p.Source) })
		if report.Conclude(); report.ExitCode() != exit {
			t.Fatalf("exit %d, and %d without them", exit, report.ExitCode())
		}
	})
}
