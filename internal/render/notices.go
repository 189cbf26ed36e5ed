package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"assay/internal/verdict"
)

// staleExpectations says which known failures no longer hold. An entry holds while
// one of its tests fails, and that may be a test which this run has left out.
func staleExpectations(report *verdict.Report) []string {
	var notices []string
	ranAll := report.IsWhole() && len(report.Wirex.Selection) == 0 && report.Wirex.Quick == nil
	for _, known := range report.Wirex.Expectations {
		switch passing := known.NowPassing; {
		case known.Failing > 0, !ranAll && (known.ID == "" || !report.IsWhole()):
		case len(passing) == 1:
			notices = append(notices, fmt.Sprintf("line %d now passes: %s", known.Line, passing[0]))
		case len(passing) > 1:
			notices = append(notices, fmt.Sprintf("line %d now passes in %d tests, such as %s", known.Line, len(passing), passing[0]))
		case known.Matched == 0 && ranAll && known.Mode == "":
			notices = append(notices, fmt.Sprintf("line %d matches no test: %s", known.Line, cmp.Or(known.ID, known.Pattern)))
		}
	}
	return notices
}

// notes gives each kind of note on a passing test once. A note's kind is its
// text up to the first colon or bracket.
func notes(tests []test) []string {
	var noted []test
	for _, t := range withResult(tests, verdict.Pass) {
		for _, note := range t.Notes {
			noted = append(noted, test{t.Check, &verdict.TestData{Notes: []string{note}}})
		}
	}
	var lines []string
	for _, kind := range groupBy(noted, func(t test) string { return noteKind.FindString(t.Notes[0]) }) {
		where := "in " + kind.tests[0].ID
		if len(kind.tests) > 1 {
			where = count(len(kind.tests), "time") + ", for example " + where
		}
		lines = append(lines, kind.name+" ("+where+")")
	}
	return append(lines, uncheckedReasons(tests)...)
}

// uncheckedReasons counts the rejections that passed without a known reason.
func uncheckedReasons(tests []test) []string {
	var all, unchecked int
	var example string
	for _, t := range tests {
		for _, rejection := range t.Rejections {
			if all++; !rejection.Checked {
				unchecked++
				example = cmp.Or(example, fmt.Sprintf("%s: %s", t.ID, cmp.Or(shorten(rejection.Reason, maxDetailLength), "the client gave no reason")))
			}
		}
	}
	if unchecked == 0 {
		return nil
	}
	return []string{fmt.Sprintf("the client's reason could not be compared with the expected one for %d of %s, for example in %s", unchecked, count(all, "rejection"), example)}
}

var noteKind = regexp.MustCompile(`^[^:(]*[^:( ]`)

// explanation is a test's detail, with what repeating it showed.
func (t test) explanation() string {
	detail, found := shorten(t.Detail, maxDetailLength), t.Confirmation
	switch {
	case found == nil:
		return detail
	case found.Finding == verdict.EarlierTest && len(found.After) > 1:
		return fmt.Sprintf("%s [caused by earlier tests: it passes alone, and fails after %d others, the last of them %s]", detail, len(found.After), found.After[len(found.After)-1])
	case found.Finding == verdict.EarlierTest && len(found.After) > 0:
		return fmt.Sprintf("%s [caused by an earlier test: it passes alone, and fails after %s]", detail, found.After[len(found.After)-1])
	default:
		return fmt.Sprintf("%s [%s: failed %d of %d times on a fresh client]", detail, found.Finding, found.Failures, found.Repeats)
	}
}

// evidence is the transcript and the client's log.
func (t test) evidence() []string {
	lines := []string{"Transcript"}
	for _, event := range t.Transcript {
		lines = append(lines, "  "+event.String())
	}
	if len(t.ClientLog) > 0 {
		lines = append(lines, "Client log")
	}
	for _, line := range t.ClientLog {
		lines = append(lines, "  "+strings.ReplaceAll(line, "\t", "    "))
	}
	return lines
}

// headline is the one line that says how a run went.
func headline(report *verdict.Report) string {
	run, counts := report.Wirex, report.Counts()
	line := fmt.Sprintf("%s: %s in %.1f s", report.Result, tally(counts), run.Seconds)
	if run.Quick != nil {
		line += fmt.Sprintf(", quick: %d of %d tests", run.Quick.Picked, run.Quick.Of)
	}
	if run.Shard != nil {
		line += fmt.Sprintf(", shard %d/%d", run.Shard.Index, run.Shard.Count)
	}
	if report.Partial {
		line += fmt.Sprintf(", partial: %d of %d finished", counts.Total(), run.Planned)
	}
	return line
}

func tally(counts verdict.Counts) string {
	text := fmt.Sprintf("%d passed, %d failed, %d skipped", counts.Passed, counts.Failed, counts.Skipped)
	if counts.Warned > 0 {
		text += fmt.Sprintf(", %d failed as expected", counts.Warned)
	}
	return text
}

// firstOf gives the first items, and how many are left out.
func firstOf[T any](items []T, most int) (first []T, more int) {
	first = items[:min(len(items), most)]
	return first, len(items) - len(first)
}
