package scenario

import (
	"fmt"
	"slices"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// deliveryCheck is the one that a control is there to fail.
const deliveryCheck = "relay.payloads_delivered_multi"

// Expect is what a correct sidecar does in this scenario.
func (s Spec) Expect() evidence.Expectation {
	expected := evidence.Expectation{Verdict: verdict.Pass}
	if s.Sigverify == PoisonedControl {
		expected.Verdict = verdict.Fail
	}
	for _, feature := range []struct {
		on    bool
		check string
	}{
		{s.Topology == DivergentRelays, "relay.best_bid"},
		{s.Topology == Mux, "mux.routing"},
		{s.TimingGames, "feature.timing_games"},
		{s.ExtraValidation, "feature.extra_validation"},
		{s.MinBid != NoMinBid, "feature.min_bid"},
		{s.Sigverify == SkipPoisoned, "feature.skip_sigverify"},
		{s.StreamAdmitted(), "feature.ws_header_stream"},
		{s.GetHeader != HTTP, "feature.ws_stream_served"},
		{s.GetHeader == StreamFileKey, "feature.relay_header_file"},
		{s.Signer, "signer.pubkeys"},
	} {
		if feature.on {
			expected.Features = append(expected.Features, feature.check)
		}
	}
	return expected
}

// MeantToFail is the id of the check that a control must fail. It is empty for any other run.
func MeantToFail(expected *evidence.Expectation) string {
	if expected != nil && expected.Verdict == verdict.Fail {
		return deliveryCheck
	}
	return ""
}

// Judge compares a concluded report with what its bundle expects, which must be set.
func Judge(report *verdict.Report, bundle *evidence.Bundle) verdict.Outcome {
	e := bundle.Expects
	outcome := func(result verdict.Result, format string, args ...any) verdict.Outcome {
		return verdict.Outcome{Expected: e.Verdict, Result: result, Reason: fmt.Sprintf(format, args...)}
	}
	control := e.Verdict == verdict.Fail
	intended := func(check *verdict.Check) bool {
		return control && check.ID == deliveryCheck && check.Result == verdict.Fail && len(bundle.Dead(evidence.RoleRelay)) == 0
	}
	var gating []string
	failedAsIntended := false
	for i := range report.Checks {
		if check := &report.Checks[i]; intended(check) {
			failedAsIntended = true
		} else if report.Gates(check) {
			gating = append(gating, check.ID)
		}
	}
	switch {
	case len(gating) > 0 && report.ExitCode() == verdict.ExitFail:
		return outcome(verdict.Fail, "the run fails because of %s", strings.Join(gating, ", "))
	case bundle.Ending != evidence.Complete:
		return outcome(verdict.NoVerdict, "%s", bundle.Reason)
	case len(report.Errors) > 0:
		return outcome(verdict.NoVerdict, "%s", report.Errors[0].Detail)
	case report.Result == verdict.NoVerdict:
		return outcome(verdict.NoVerdict, "no tier-1 check passed or failed")
	case control && !failedAsIntended:
		return outcome(verdict.Fail, "this scenario is meant to fail the check %s, but did not", deliveryCheck)
	case control && !rejectedEveryBid(bundle):
		return outcome(verdict.Fail, "nothing was delivered, as intended, but the evidence does not show that the sidecar received bids and rejected them all")
	}
	if unproven := unproven(e.Features, report); len(unproven) > 0 {
		return outcome(verdict.Fail, "to show that the scenario's feature was used, %s must pass, but did not", strings.Join(unproven, ", "))
	}
	if control {
		return outcome(verdict.Pass, "nothing was delivered, as intended: the sidecar rejected every bid")
	}
	return outcome(verdict.Pass, "")
}

// rejectedEveryBid tells a control that works from a builder that never bid.
func rejectedEveryBid(bundle *evidence.Bundle) bool {
	if rig := bundle.Rig; rig != nil && rig.Sidecar != nil {
		return rig.Relays[0].GaveBid() && !rig.Sidecar.GaveBid()
	}
	log := bundle.Log
	return log != nil && log.Error == "" && log.Markers[evidence.MarkRejected] > 0 && log.Markers[evidence.MarkWinner] == 0
}

func unproven(features []string, report *verdict.Report) []string {
	if report.Gate == verdict.GateTier1 && !report.RequireFeatureProof {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(features), func(id string) bool {
		return slices.ContainsFunc(report.Checks, func(c verdict.Check) bool { return c.ID == id && (c.Result == verdict.Pass || c.Excuse != "") })
	})
}
