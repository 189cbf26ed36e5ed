// Package checks judges a bundle of evidence. Each check is a pure function: it
// does no I/O and reads no clock.
package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// Judge runs the catalog over a bundle, by the bundle's rules. The report is
// not concluded yet.
func Judge(bundle *evidence.Bundle) (*verdict.Report, error) {
	b := newFacts(bundle)
	report := verdict.NewReport(cmp.Or(b.Enclave, verdict.UnnamedNetwork), b.Started)
	report.Window, report.Provenance = b.Window, b.Provenance
	report.Gate, report.RequireFeatureProof = b.Rules.Gate, b.Rules.RequireFeatureProof
	for _, death := range b.Deaths {
		report.Deaths = append(report.Deaths, death.Death)
	}
	if b.Suite != nil && b.Window == nil && b.Ending == evidence.Complete {
		return report, nil
	}
	if b.Ending == evidence.CutShort {
		report.Partial, report.Errors = true, []verdict.Problem{{Source: "window", Detail: b.Reason}}
	}
	unreadReported := false
	for _, entry := range Catalog {
		if (b.Ending == evidence.Aborted && entry.ID != verdict.SetupID) || (entry.Source == fromRig && bundle.Rig == nil) {
			continue
		}
		found := entry.find(b)
		if found == nil {
			continue
		}
		found = entry.inContext(b, found)
		check, err := entry.check(found)
		if err != nil {
			return nil, err
		}
		report.Checks = append(report.Checks, check)
		// The first check to say so gives the reason, and sources comes first.
		blocked := found.sourceUnread && (check.Tier == verdict.TierMust || entry.Source == fromRun) && !unreadReported && b.Rules.Gate != verdict.GateTier1
		if unreadReported = unreadReported || blocked; found.ourFault || blocked {
			report.Errors = append(report.Errors, verdict.Problem{Source: entry.ID, Detail: found.detail})
		}
	}
	if b.TearDownError != "" {
		report.Errors = append(report.Errors, verdict.Problem{Source: "tear-down", Detail: b.TearDownError})
	}
	return report, nil
}

// find runs a check over the slots that it applies to.
func (e *Entry) find(b *facts) *outcome {
	switch {
	case e.wholeNetwork && b.Operator != nil:
		return nil
	case e.endsAtGloas():
		return beforeGloas(b, e.judge)
	default:
		return e.judge(b)
	}
}

// inContext softens a finding that the way of the run explains: its faults, its
// early end, or what a rig does not have.
func (e *Entry) inContext(b *facts, o *outcome) *outcome {
	if o.inconclusive && e.Source.failedToRead(b) {
		o.unread()
	}
	switch {
	case o.fromAbsence && e.Feature && e.Tier == verdict.TierMust && faultsLeftNoPayload(b):
		o = skip("the faults kept every payload from the proposer, so the feature could not be tested: %s", o.detail).with(o.data)
		o.ourFault = true
	case o.fromAbsence && !o.sourceUnread && b.hadNoDuty() && slices.Contains([]Source{fromLog, fromMetrics, fromRelayLog}, e.Source):
		o = skip("none of your validators had a proposal duty: %s", o.detail).with(o.data)
	case o.fromAbsence && b.Ending == evidence.CutShort:
		o = skip("the run ended early, and up to that point %s", o.detail).with(o.data)
	case o.lacksSource && b.unmeasured != "":
		o = skip("%s", b.unmeasured)
	case o.lacksSource && e.provesConfiguredFeature(b.Config):
		o = skip("--config turns this feature on, but it is %s", o.detail).unread()
	}
	return o
}

// provesConfiguredFeature relies on the tier-1 checks of features asking for a source
// only if the config turns them on. The signer's check asks for one in any case.
func (e *Entry) provesConfiguredFeature(config *evidence.Config) bool {
	return config != nil && e.Feature && e.Tier == verdict.TierMust && (e.Source != fromSigner || config.Signer)
}

func (e *Entry) check(o *outcome) (verdict.Check, error) {
	check := verdict.Check{ID: e.ID, Tier: e.Tier, Result: o.result, Detail: o.detail, Inconclusive: o.inconclusive, Anomaly: o.anomaly, Unread: o.sourceUnread}
	if e.escalates && (o.result == verdict.Fail || o.inconclusive || o.anomaly) {
		check.Tier = verdict.TierMust
	}
	var err error
	check.Data, err = json.Marshal(cmp.Or[any](o.data, struct{}{}), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return check, err
}

// outcome is what a check found. A nil one is left out of the report.
type outcome struct {
	result verdict.Result
	detail string
	// data is marshalled as the check's evidence.
	data                  any
	inconclusive, anomaly bool
	// fromAbsence marks a finding that rests on what did not happen, which a
	// window that was cut short cannot show.
	fromAbsence bool
	lacksSource bool
	// sourceUnread marks a result that a source's failure caused. Under the default
	// gate it leaves no verdict, since it shows nothing about the pipeline.
	sourceUnread bool
	// ourFault marks a check that our own side kept from running, which leaves no verdict.
	ourFault bool
}

func pass(format string, args ...any) *outcome { return newOutcome(verdict.Pass, format, args...) }
func warn(format string, args ...any) *outcome { return newOutcome(verdict.Warn, format, args...) }
func fail(format string, args ...any) *outcome { return newOutcome(verdict.Fail, format, args...) }
func skip(format string, args ...any) *outcome { return newOutcome(verdict.Skip, format, args...) }

// inconclusive is a check that was armed and measured nothing.
func inconclusive(format string, args ...any) *outcome {
	o := warn(format, args...).absent()
	o.inconclusive = true
	return o
}

// anomaly is a WARN that proves misbehaviour. It gates by default, and not under --gate tier1.
func anomaly(format string, args ...any) *outcome {
	o := warn(format, args...)
	o.anomaly = true
	return o
}

func newOutcome(result verdict.Result, format string, args ...any) *outcome {
	return &outcome{result: result, detail: fmt.Sprintf(format, args...)}
}

func (o *outcome) with(data any) *outcome {
	o.data = data
	return o
}

func (o *outcome) absent() *outcome {
	o.fromAbsence = true
	return o
}

func (o *outcome) unread() *outcome {
	o.sourceUnread = true
	return o
}

// noting adds to the detail, if the condition is true.
func (o *outcome) noting(condition bool, format string, args ...any) *outcome {
	if condition {
		o.detail += "; " + fmt.Sprintf(format, args...)
	}
	return o
}

// strictly is a warning that --strict makes a failure.
func strictly(b *facts, format string, args ...any) *outcome {
	if b.Rules.Strict {
		return fail(format+" (--strict makes this a FAIL)", args...)
	}
	return warn(format, args...)
}

// needs is the SKIP of a check whose source was not given.
func needs(flags string) *outcome {
	o := skip("not checked unless you give %s", flags)
	o.lacksSource = true
	return o
}

func setup(b *facts) *outcome {
	if b.Ending == evidence.Aborted || b.Ending == evidence.Stalled {
		return fail("%s", b.Reason)
	}
	return nil
}

func ratio[N int | uint64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
