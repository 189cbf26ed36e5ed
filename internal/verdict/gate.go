package verdict

import (
	"fmt"
	"slices"
)

// The exit codes of every command that gives a verdict.
const (
	ExitPass      = 0
	ExitFail      = 1
	ExitNoVerdict = 2
)

// Exit ends a command that has said all there is to say, with an exit code.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// Gate is the rule that turns checks into a result. The zero value is GateDefault.
type Gate string

const (
	// GateDefault fails on a tier-1 check that is FAIL, inconclusive or an anomaly.
	GateDefault Gate = "default"
	// GateTier1 is cb-verify's rule: only a tier-1 FAIL fails.
	GateTier1 Gate = "tier1"
)

// Gates says whether the check fails this report.
func (r *Report) Gates(check *Check) bool {
	switch {
	case check.Tier != TierMust:
		return false
	case r.Gate == GateTier1:
		return check.Result == Fail || (check.Inconclusive && r.RequireFeatureProof)
	default:
		return check.ID != SetupID && !check.Unread && (check.Result == Fail || check.Inconclusive || check.Anomaly)
	}
}

// Conclude sets the report's result from its checks. Evidence of a failure
// stands even if the run was incomplete; a pass needs the whole run.
func (r *Report) Conclude() {
	proven := false
	for i := range r.Checks {
		check := &r.Checks[i]
		if r.Gates(check) {
			r.Result = Fail
			return
		}
		proven = proven || (check.Tier == TierMust && r.proves(check))
	}
	r.Result = NoVerdict
	if proven && !r.Partial && len(r.Errors) == 0 && !r.setupFailed() {
		r.Result = Pass
	}
}

// proves leaves out a WARN, which may only say that nothing can be confirmed,
// or that a test failed as expected.
func (r *Report) proves(check *Check) bool {
	if check.Result == Warn {
		return r.Gate == GateTier1 && !check.Anomaly && check.Excuse == ""
	}
	return check.Result == Pass
}

func (r *Report) setupFailed() bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.ID == SetupID && c.Result == Fail })
}

// ExitCode is the code that a concluded report's command exits with.
func (r *Report) ExitCode() int {
	// cb-verify calls a failed set-up FAIL, and exits 2.
	if r.Result == Fail && r.Gate == GateTier1 && r.setupFailed() {
		return ExitNoVerdict
	}
	return r.Result.ExitCode()
}

// Outcome is the result that the report's command exits by: its scenario's, if it has one.
func (r *Report) Outcome() Result {
	switch {
	case r.Scenario != nil:
		return r.Scenario.Result
	case r.ExitCode() == ExitNoVerdict:
		return NoVerdict
	default:
		return r.Result
	}
}

// ExitCode is the code that a command with this result exits with.
func (r Result) ExitCode() int {
	switch r {
	case Pass:
		return ExitPass
	case Fail:
		return ExitFail
	default:
		return ExitNoVerdict
	}
}
