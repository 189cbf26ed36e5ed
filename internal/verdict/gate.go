package verdict

// The exit codes of every command that gives a verdict.
const (
	ExitPass      = 0
	ExitFail      = 1
	ExitNoVerdict = 2
)

// Conclude sets the report's result from its checks. Evidence of a failure
// stands even if the run was incomplete; a pass needs the whole run.
func (r *Report) Conclude() {
	proven := false
	for _, check := range r.Checks {
		if check.Tier != TierMust {
			continue
		}
		if check.Result == Fail || check.Inconclusive || check.Anomaly {
			r.Result = Fail
			return
		}
		proven = proven || check.Result != Skip
	}
	r.Result = NoVerdict
	if proven && !r.Partial && len(r.Errors) == 0 {
		r.Result = Pass
	}
}

// ExitCode is the code that a concluded report's command exits with.
func (r *Report) ExitCode() int {
	switch r.Result {
	case Pass:
		return ExitPass
	case Fail:
		return ExitFail
	default:
		return ExitNoVerdict
	}
}
