package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"assay/internal/verdict"
)

// pbsText writes a line for every check of a pbs report that ran, and then what gates it.
func pbsText(out io.Writer, report *verdict.Report) error {
	return pbsChecks(out, report, staleInPipelines(report))
}

// PartOfBatch is Text for a report whose known failures may hold in another of the batch.
func PartOfBatch(out io.Writer, report *verdict.Report) error { return pbsChecks(out, report, nil) }

func pbsChecks(out io.Writer, report *verdict.Report, stale []string) error {
	w := textWriter{bufio.NewWriter(out)}
	if window := report.Window; window != nil {
		if report.Enclave == verdict.UnnamedNetwork {
			w.line("Results for slots %d to %d", window.Start, window.End)
		} else {
			w.line("Results for slots %d to %d (%s)", window.Start, window.End, report.Enclave)
		}
		w.line("")
	}
	cases, others := splitCases(report)
	width := 0
	for _, check := range others {
		width = max(width, len(check.ID))
	}
	for i := range others {
		if check := &others[i]; check.Result != verdict.Skip {
			w.line("%s  tier %d  %-*s  %s", check.Result, check.Tier, width, check.ID, explain(check))
		}
	}
	for _, group := range skipsByReason(others) {
		w.line("%s  %s: %s", verdict.Skip, joinNames(group.ids), shorten(group.reason, 2*maxDetailLength))
	}
	w.line("")
	w.cases(cases)
	for _, death := range report.Deaths {
		w.line("DEAD %s: %s", death.Service, death.Cause)
	}
	w.section("STALE known failure: ", stale, maxRows)
	w.section("ERROR ", problems(report), maxRows)
	w.line("%s", pbsHeadline(report))
	if why := pbsReason(report); why != "" {
		w.line("%s", why)
	}
	if slices.ContainsFunc(gatingChecks(report), func(check verdict.Check) bool { return check.Result == verdict.Warn }) {
		w.line("A WARN of tier 1 fails the run if it proves misbehaviour (anomaly) or could measure nothing (inconclusive).")
	}
	return w.Flush()
}

type skipGroup struct {
	reason string
	ids    []string
}

func skipsByReason(checks []verdict.Check) (groups []skipGroup) {
	places := map[string]int{}
	for _, check := range checks {
		if check.Result != verdict.Skip {
			continue
		}
		i, known := places[check.Detail]
		if !known {
			i, groups = len(groups), append(groups, skipGroup{reason: check.Detail})
			places[check.Detail] = i
		}
		groups[i].ids = append(groups[i].ids, check.ID)
	}
	return groups
}

// pbsHeadline starts with the result that the command exits by.
func pbsHeadline(report *verdict.Report) string {
	counts, result := report.Counts(), report.Result
	if report.Scenario != nil {
		result = report.Scenario.Result
	}
	if result == verdict.Pass && report.Result == verdict.Pass && counts.Failed > 0 {
		return fmt.Sprintf("PASS: %d passed, %d warned, %d skipped; %s of tier 2 or 3 failed, but only tier 1 can fail a run",
			counts.Passed, counts.Warned, counts.Skipped, count(counts.Failed, "check"))
	}
	return fmt.Sprintf("%s: %d passed, %d warned, %d failed, %d skipped", result, counts.Passed, counts.Warned, counts.Failed, counts.Skipped)
}

// pbsReason says what keeps a report from passing.
func pbsReason(report *verdict.Report) string {
	gating := idsOf(gatingChecks(report))
	switch scenario := report.Scenario; {
	case scenario != nil && (scenario.Result != report.Result || scenario.Expected != verdict.Pass):
		return scenarioLead(scenario) + ": " + shorten(scenario.Reason, maxDetailLength)
	case len(gating) > 0:
		return "The run fails because of " + joinFirst(gating, maxRows)
	case report.Result == verdict.NoVerdict:
		if slices.ContainsFunc(report.Checks, func(check verdict.Check) bool { return check.ID == verdict.SetupID && check.Result == verdict.Fail }) {
			return "No verdict: the run did not finish. The line \"FAIL  tier 1  setup\" above says why"
		}
		return "No verdict: to give one, the run must reach its last slot, and at least one check of tier 1 must pass"
	default:
		return ""
	}
}

func scenarioLead(scenario *verdict.Outcome) string {
	switch scenario.Result {
	case verdict.Pass:
		return fmt.Sprint("The scenario expects ", scenario.Expected)
	case verdict.Fail:
		return "The scenario did not go as expected"
	default:
		return "The scenario has no verdict"
	}
}

func explain(check *verdict.Check) string {
	return qualifier(check) + shorten(check.Detail, 2*maxDetailLength)
}

func qualifier(check *verdict.Check) string {
	switch {
	case check.Excuse != "":
		return "known failure (" + shorten(check.Excuse, maxDetailLength) + "): "
	case check.Anomaly:
		return "anomaly: "
	case check.Inconclusive:
		return "inconclusive: "
	default:
		return ""
	}
}
