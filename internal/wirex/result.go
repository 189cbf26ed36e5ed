package wirex

import (
	"encoding/json"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

// Result is the outcome of a job.
type Result struct {
	Job *Job
	judge.Verdict
	Data verdict.TestData
	// Transcript is set for every test. Data has it only for a failure.
	Transcript []verdict.Event
	// ClientVersion is the name that the client gave the peer, if it met one.
	ClientVersion string
}

// Check gives the result as the report stores it.
func (r *Result) Check() (verdict.Check, error) {
	check := verdict.Check{ID: r.Job.ID(), Tier: verdict.TierMust, Result: verdict.Pass, Detail: r.Detail}
	switch {
	case r.Class.Fails():
		check.Result = verdict.Fail
	case r.Class.Skips():
		check.Result = verdict.Skip
	}
	var err error
	check.Data, err = json.Marshal(&r.Data)
	return check, err
}
