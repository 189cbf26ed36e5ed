package verdict

import (
	"fmt"
	"slices"
)

// BatchReports is a batch, with those of its runs' reports that are at hand.
type BatchReports struct {
	*Batch
	// Reports are by enclave.
	Reports map[string]*Report
}

// CompareBatches compares each scenario with its earlier run. An id starts with
// the enclave's name and a slash.
func CompareBatches(from, to BatchReports) (*Diff, error) {
	diff := newDiff(from.Result, to.Result)
	diff.noVerdict = to.NoVerdict > 0
	earlier, compared := slices.Clone(from.Runs), 0
	for _, run := range to.Runs {
		prefix := run.Enclave + "/"
		i := slices.IndexFunc(earlier, func(other Run) bool { return other.Enclave == run.Enclave })
		if i < 0 {
			// --enclave-prefix gives the same scenario another name.
			i = slices.IndexFunc(earlier, func(other Run) bool { return other.Config == run.Config && !to.has(other.Enclave) })
		}
		if i < 0 {
			diff.compareScenarios(prefix, nil, &run.Outcome)
			continue
		}
		if before, after := from.Reports[earlier[i].Enclave], to.Reports[run.Enclave]; before != nil && after != nil {
			diff.compareChecks(prefix, before, after)
			diff.compareProvenance(prefix, before.Provenance, after.Provenance)
		} else {
			diff.compareCounts(prefix, &earlier[i], &run)
		}
		diff.compareScenarios(prefix, &earlier[i].Outcome, &run.Outcome)
		earlier, compared = slices.Delete(earlier, i, i+1), compared+1
	}
	for _, run := range earlier {
		diff.Removed = append(diff.Removed, Presence{ID: run.Enclave + "/" + scenarioID, Status: run.Result, Regressed: run.Result == Pass})
	}
	return diff, diff.requireCommon(compared, "scenario")
}

func (b *Batch) has(enclave string) bool {
	return slices.ContainsFunc(b.Runs, func(run Run) bool { return run.Enclave == enclave })
}

// compareCounts is all that can be said of a run's checks without its report.
func (d *Diff) compareCounts(prefix string, from, to *Run) {
	if to.Result != NoVerdict && (to.Passed < from.Passed || to.Failed > from.Failed) {
		detail := fmt.Sprintf("%d passed and %d failed before, and %d passed and %d failed now", from.Passed, from.Failed, to.Passed, to.Failed)
		d.Changed = append(d.Changed, Change{prefix + "checks", from.Verdict, to.Verdict, Regressed, detail})
	}
}
