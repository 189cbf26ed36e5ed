package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"assay/internal/verdict"
)

const (
	maxHeadlineDetail = 160
	maxNamed          = 3
	// sidecarRole is Kurtosis's name for any sidecar.
	sidecarRole = "mev_boost"
)

// heading is the top of a page. It shows even where scripts are forbidden.
type heading struct {
	Result verdict.Result `json:"result"`
	// Headline says what happened, and Summary gives the counts.
	Headline string `json:"headline"`
	Summary  string `json:"summary"`
}

// classMeanings say what the client did, for each class of failure.
var classMeanings = map[string]string{
	"accepted":          "accepted an invalid block",
	"transient-valid":   "answered VALID for an invalid block before rejecting it",
	"rejected":          "rejected a valid chain",
	"child-rejected":    "rejected an empty block on top of a valid chain",
	"wrong-reason":      "rejected an invalid block for the wrong reason",
	"wrong-blame":       "gave the wrong latestValidHash or status for an invalid block",
	"ancestor-rejected": "rejected the valid block below an invalid one",
	"wrong-head":        "made the wrong block its head",
	"wrong-chain":       "showed a wrong block or receipt as canonical",
	"wrong-status":      "sent its peers a wrong Status or block range",
	"wrong-disconnect":  "broke the rules for disconnecting a peer",
	"forgery-kept":      "kept data that a peer had forged",
	"wrong-reply":       "gave a wrong reply to a peer's request",
	"no-reply":          "did not reply to a peer's request",
	"wrong-state":       "showed a wrong account, storage slot or proof",
	"lost-data":         "lost blocks in a clean shutdown",
	"no-restart":        "did not start again on its own data",
	"not-on-wire":       "gave its verdict without fetching the blocks",
	"wrong-error":       "did not give the expected Engine API error code",
	"engine-error":      "failed an Engine API call",
	"timeout":           "gave no verdict in time",
	"unresponsive":      "stopped responding",
	"disconnected":      "disconnected its peer and gave no verdict",
	"handshake":         "failed the devp2p handshake",
	"crashed":           "crashed",
}

// skipMeanings follow a count of tests, for the usual classes of skip.
var skipMeanings = map[string]string{
	"unsupported":    "that could not run on this client",
	"not-applicable": "that this mode does not apply to, on any client",
	"uncarriable":    "with a block that this mode cannot send to any client",
}

func wirexHeading(report *verdict.Report, tests []test) heading {
	run, counts := report.Wirex, report.Counts()
	top := heading{Result: report.Result, Summary: fmt.Sprintf("%s in %.1f s.", tally(counts), run.Seconds)}
	switch {
	case counts.Failed > 0:
		top.Headline = commonestFailure(withResult(tests, verdict.Fail))
	case report.Result != verdict.Pass:
		top.Headline = whyNoVerdict(report)
	case counts.Warned > 0:
		top.Headline = "Every test that failed is a known failure"
	default:
		top.Headline = subject(joinNames(clientNames(run))) + " passed every test that ran"
	}
	if run.Quick != nil {
		top.Summary += fmt.Sprintf(" This was a quick run: --quick picked %d of %s.", run.Quick.Picked, count(run.Quick.Of, "test"))
	}
	if run.Shard != nil {
		top.Summary += fmt.Sprintf(" This is shard %d of %d.", run.Shard.Index, run.Shard.Count)
	}
	if report.Partial {
		top.Summary += fmt.Sprintf(" Only %d of %s finished.", counts.Total(), count(run.Planned, "test"))
	}
	return top
}

// subject starts a sentence with a client's name. "embedded" alone would read as a verb.
func subject(client string) string {
	if client == "embedded" {
		return "The embedded client"
	}
	return client
}

func commonestFailure(failed []test) string {
	largest := groupBy(failed, func(t test) string {
		return subject(t.Client) + " " + cmp.Or(classMeanings[t.Class], "failed as "+t.Class)
	})[0]
	line := largest.name + " in " + count(len(largest.tests), "test")
	if others := len(failed) - len(largest.tests); others > 0 {
		line += ", and " + count(others, "other test") + " failed too"
	}
	return line
}

func whyNoVerdict(report *verdict.Report) string {
	switch {
	case len(report.Errors) > 0:
		return "The run is incomplete. " + firstSentence(problems(report)[0])
	case report.Partial:
		return "The run was interrupted"
	default:
		return "Nothing was tested that could give a verdict"
	}
}

func pipelineHeading(report *verdict.Report) heading {
	top := heading{Result: report.Result, Summary: pipelineSummary(report)}
	scenario, gating := report.Scenario, gatingChecks(report)
	if scenario != nil {
		top.Result = scenario.Result
	}
	switch {
	case top.Result == verdict.NoVerdict:
		top.Headline = whyNoVerdict(report)
	case top.Result == verdict.Fail && len(gating) == 1 && !isIntended(report, gating):
		top.Headline = gating[0].ID + howItFailed(gating[0]) + firstSentence(gating[0].Detail)
	case top.Result == verdict.Fail && len(gating) > 1:
		top.Headline = count(len(gating), "check") + " failed: " + joinNames(idsOf(gating))
	case scenario != nil && scenario.Reason != "":
		top.Headline = firstSentence(strings.ToUpper(scenario.Reason[:1]) + scenario.Reason[1:])
	case top.Result == verdict.Fail:
		top.Headline = "The report says that the run failed, and names no check as the cause"
	case len(filter(report.Checks, isKnownFailure)) > 0:
		top.Headline = "Every check that failed is a known failure"
	default:
		top.Headline = "No check failed"
	}
	return top
}

func howItFailed(check verdict.Check) string {
	if check.Inconclusive {
		return " was inconclusive: "
	}
	return " failed: "
}

// isIntended is true of a control whose scenario does not blame its one failing check.
func isIntended(report *verdict.Report, gating []verdict.Check) bool {
	scenario := report.Scenario
	if scenario == nil || scenario.Expected != verdict.Fail {
		return false
	}
	// Reports of the first release say "gated by".
	return !strings.HasSuffix(scenario.Reason, "because of "+gating[0].ID) && !strings.HasSuffix(scenario.Reason, "gated by "+gating[0].ID)
}

// pipelineSummary counts as the page sorts: an anomaly that fails the run is a failure.
func pipelineSummary(report *verdict.Report) string {
	counts, failed, known := report.Counts(), len(gatingChecks(report)), len(filter(report.Checks, isKnownFailure))
	summary := fmt.Sprintf("%s passed, %d failed, %d skipped", count(counts.Passed, "check"), failed, counts.Skipped)
	if warnings := counts.Warned + counts.Failed - failed - known; warnings > 0 {
		summary += "; " + count(warnings, "warning")
	}
	if known > 0 {
		summary += "; " + count(known, "known failure")
	}
	sentences := []string{summary}
	for _, program := range programsOf(report) {
		if program.Role == sidecarRole {
			sentences = append(sentences, "The sidecar is "+program.Name)
		}
	}
	return strings.Join(sentences, ". ") + "."
}

func isKnownFailure(check verdict.Check) bool { return check.Excuse != "" }

func gatingChecks(report *verdict.Report) []verdict.Check {
	return filter(report.Checks, func(check verdict.Check) bool { return report.Gates(&check) })
}

func idsOf(checks []verdict.Check) []string {
	ids := make([]string, len(checks))
	for i, check := range checks {
		ids[i] = check.ID
	}
	return ids
}

func batchHeading(batch *verdict.Batch) heading {
	top := heading{Result: batch.Result, Summary: fmt.Sprintf("%d passed, %d failed, %d gave no verdict, %d skipped.", batch.Passed, batch.Failed, batch.NoVerdict, len(batch.Skipped))}
	var names []string
	for _, run := range batch.Runs {
		if run.Result == batch.Result {
			names = append(names, run.Config)
		}
	}
	share := fmt.Sprintf("%d of %s", len(names), count(batch.Total, "run"))
	switch batch.Result {
	case verdict.Pass:
		top.Headline = share + " passed"
	case verdict.Fail:
		top.Headline = share + " failed: " + joinNames(slices.Compact(names))
	default:
		top.Headline = share + " gave no verdict: " + joinNames(slices.Compact(names))
	}
	return top
}

func diffHeading(diff *verdict.Diff) heading {
	went := map[verdict.Result]string{verdict.Pass: "passed", verdict.Fail: "failed", verdict.NoVerdict: "gave no verdict"}
	top := heading{Result: diff.Result(), Summary: fmt.Sprintf("The earlier run %s, and the later run %s.", went[diff.From], went[diff.To])}
	if diff.From == diff.To {
		top.Summary = "Both runs " + went[diff.To] + "."
	}
	for _, note := range regressionNotes(diff) {
		top.Summary += " " + note
	}
	switch {
	case diff.Regressions() > 0:
		top.Headline = count(diff.Regressions(), "check") + " got worse"
	case top.Result == verdict.Fail:
		top.Headline = "The overall result got worse, although no single check did"
	case top.Result == verdict.NoVerdict:
		top.Headline = "The later run is incomplete, so it may hide a regression"
	default:
		top.Headline = "No check got worse"
	}
	return top
}

var longHex = regexp.MustCompile(`(0x[[:xdigit:]]{8})[[:xdigit:]]{32,}`)

func firstSentence(text string) string {
	first, _, _ := strings.Cut(text, ". ")
	return shorten(longHex.ReplaceAllString(first, "${1}…"), maxHeadlineDetail)
}

// joinNames gives "a, b and c", and counts those that would make it long.
func joinNames(all []string) string { return joinFirst(all, maxNamed) }

func joinFirst(all []string, most int) string {
	names, more := firstOf(all, most)
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
