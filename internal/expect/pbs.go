package expect

import (
	"fmt"
	"slices"

	"assay/internal/verdict"
)

// crashChecks fail if the sidecar dies. Like a grave class, they are excused only by name.
var crashChecks = []string{"cb_running", "sidecar.survives"}

// ApplyToPipeline is Apply for a pbs report, whose checks have no class and no
// mode. The check that is spared is meant to fail. It leaves the list as it is,
// so that the runs of a batch can share one. leftOut are the checks that a fuller
// run would have: an entry that names one may still be needed, and so is not stale.
func (l *List) ApplyToPipeline(report *verdict.Report, sidecar, spared string, leftOut []string) {
	for _, known := range l.entries {
		if !known.isFor(sidecar) {
			continue
		}
		fared := known.Expectation
		for i := range report.Checks {
			check := &report.Checks[i]
			if check.ID == spared || check.ID == verdict.SetupID || !known.names(check.ID) {
				continue
			}
			fared.Matched++
			switch fails := report.Gates(check) || (check.Result == verdict.Fail && !check.Unread); {
			case check.Result == verdict.Pass:
				fared.NowPassing = append(fared.NowPassing, check.ID)
			case check.Excuse != "":
				fared.Failing++
			case fails && known.pattern != nil && slices.Contains(crashChecks, check.ID):
				check.Detail += fmt.Sprintf(`; the known failure on line %d does not excuse this: it would need "id: %s"`, known.Line, check.ID)
			case fails:
				fared.Failing++
				check.Result, check.Excuse, check.Inconclusive, check.Anomaly = verdict.Warn, known.Reason, false, false
			}
		}
		if fared.Failing > 0 || !slices.ContainsFunc(leftOut, known.names) {
			report.Expectations = append(report.Expectations, fared)
		}
	}
}

func (e *entry) names(id string) bool {
	return id == e.ID || e.pattern != nil && e.pattern.MatchString(id)
}
