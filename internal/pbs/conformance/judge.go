package conformance

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/kballard/go-shellquote"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

const (
	// SurvivalID is the check that the sidecar never crashed.
	SurvivalID = "sidecar.survives"
	// maxAttempts ends the tries on a machine that is never calm.
	maxAttempts = 8
	// calmLoss is the time that even an idle machine may take from an exchange.
	calmLoss evidence.Millis = 50
	// minLateAuctions of a long series are no accident.
	minLateAuctions = 3
)

func judgeAttempt(a *evidence.Attempt) (found finding) {
	lateOnes := 0
	for i := range a.Exchanges {
		one := judgeExchange(&a.Exchanges[i], &a.Config)
		if one.grade == late {
			lateOnes++
		}
		if a.Usage == nil || one.grade == wrong || lateOnes >= minLateAuctions {
			found = worse(found, one)
		}
	}
	switch {
	case a.Crash != "" && a.Alone:
		found.grade, found.text = wrong, "the sidecar crashed: "+a.Crash
	case a.Crash != "":
		found.grade, found.text = spoiled, "the sidecar crashed while this case and others were running: "+a.Crash
	case a.Usage != nil && len(a.Exchanges) >= maxSoakFailures:
		found = worse(found, graded(spoiled, "too many auctions were late for memory and connections to be measured"))
	case a.Usage != nil:
		found = worse(found, judgeUsage(a.Usage))
	case a.Latency != nil:
		found = worse(found, judgeLatency(a.Latency))
	case len(a.Exchanges) == 0:
		found = graded(spoiled, "assay recorded no call to the sidecar")
	}
	return found
}

// conclusion is what the attempts at a variant show.
type conclusion struct {
	finding
	attempt *evidence.Attempt
	// settled says that another attempt would add nothing.
	settled bool
}

// conclude takes a late attempt for a failure once it has been repeated: once if
// the machine was calm in the repeat, and else twice.
func conclude(attempts []evidence.Attempt) conclusion {
	found, lateOnes := conclusion{finding: graded(spoiled, "the case did not run")}, 0
	for i := range attempts {
		found = conclusion{finding: judgeAttempt(&attempts[i]), attempt: &attempts[i]}
		if found.grade == late {
			if lateOnes++; lateOnes > 2 || lateOnes == 2 && lostTime(found.exchange) < calmLoss {
				found.grade = wrong
			}
		}
		if found.grade != late && found.grade != spoiled {
			found.settled = true
			return found
		}
	}
	found.grade, found.settled = spoiled, len(attempts) >= maxAttempts
	return found
}

// Judge adds a check for each case to a report that is not concluded yet. It does no I/O and reads no clock.
func Judge(suite *evidence.Suite, report *verdict.Report) error {
	if suite.Error != "" {
		report.Errors = append(report.Errors, verdict.Problem{Source: "cases", Detail: suite.Error})
	}
	ran := false
	for i := range suite.Cases {
		run := &suite.Cases[i]
		check, data, found := judgeCase(run)
		if found.attempt != nil {
			ran, report.Measurements = true, append(report.Measurements, measurements(found.attempt)...)
		}
		if found.grade == spoiled && suite.Error == "" {
			report.Errors = append(report.Errors, verdict.Problem{Source: run.ID, Detail: check.Detail})
		}
		if found.grade != right && found.attempt != nil {
			data.Transcript, data.Log = describeExchange(found.exchange), found.attempt.Log
			data.Reproduce = fmt.Sprintf("%s --case '^%s$'", shellquote.Join(suite.Command...), run.ID)
		}
		var err error
		if check.Data, err = json.Marshal(data, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return err
		}
		report.Checks = append(report.Checks, check)
	}
	if ran || len(suite.Crashes) > 0 {
		report.Checks = append(report.Checks, judgeSurvival(suite.Crashes))
	}
	return nil
}

// judgeCase lets the worst variant stand for the case.
func judgeCase(run *evidence.CaseRun) (check verdict.Check, data verdict.CaseData, worst conclusion) {
	check = verdict.Check{ID: run.ID, Tier: verdict.TierMust, Result: verdict.Skip, Detail: run.Skipped}
	data = verdict.CaseData{Case: run.ID, Rule: run.Rule, Why: run.Why, Variants: map[string]verdict.Result{}}
	if run.Skipped != "" {
		return check, data, worst
	}
	results := map[grade]verdict.Result{right: verdict.Pass, tolerated: verdict.Warn, spoiled: verdict.Skip, wrong: verdict.Fail}
	worst, worstName := conclude(nil), ""
	for i, v := range run.Variants {
		found := conclude(v.Attempts)
		if data.Variants[v.Name] = results[found.grade]; i == 0 || found.grade > worst.grade {
			worst, worstName = found, v.Name
		}
	}
	switch check.Result = results[worst.grade]; {
	case worst.grade == right:
		check.Detail = cmp.Or(summarise(worst.attempt), run.Rule)
	case worst.attempt == nil:
		check.Detail = worst.text
	case worst.grade == spoiled:
		check.Detail = fmt.Sprintf("no verdict, because the machine is too busy or the sidecar keeps crashing. In the last attempt, %s (seen on %s)", worst.text, worstName)
	default:
		check.Detail = fmt.Sprintf("%s (first seen on %s)", worst.text, worstName)
	}
	return check, data, worst
}

func judgeSurvival(crashes []string) verdict.Check {
	check := verdict.Check{ID: SurvivalID, Tier: verdict.TierMust, Result: verdict.Pass, Detail: "the sidecar never crashed during the cases", Data: []byte("{}")}
	if len(crashes) > 0 {
		check.Result, check.Detail = verdict.Fail, fmt.Sprintf("the sidecar crashed %s. The first crash: %s", plural.Of(len(crashes), "time"), crashes[0])
	}
	return check
}
