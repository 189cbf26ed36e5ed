package wirex

import (
	"slices"

	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

// request is a fork, format or mode that the user named, and so expects to be tested.
type request struct {
	verdict.Request
	matches func(*Job) bool
}

// requestsOf counts each request's jobs, so it comes before they are split into shards.
func (r *run) requestsOf(selection *fixture.Selection) (requests []request) {
	// A rerun has only what failed, and a fork may have had no failure.
	if r.rerun != nil || len(r.jobs) == 0 {
		return nil
	}
	add := func(flag string, matches func(*Job) bool) {
		requests = append(requests, request{verdict.Request{Flag: flag, Selected: slices.ContainsFunc(r.jobs, matches)}, matches})
	}
	for _, criterion := range selection.Criteria() {
		add(criterion.Flag, func(job *Job) bool { return criterion.Matches(job.Entry) })
	}
	if len(r.Modes) > 1 && !mode.NamesAll(r.ModeNames) {
		for _, named := range r.Modes {
			add("--mode "+named.Name, func(job *Job) bool { return job.Mode.Name == named.Name })
		}
	}
	return requests
}

// recordRequests notes in the report which requests have a test that was not skipped.
// One that could not run counts, as the report has its error already.
func (r *run) recordRequests(report *verdict.Report) {
	if len(r.requests) == 0 {
		return
	}
	attempted := map[string]bool{}
	for _, check := range report.Checks {
		if attempted[check.ID] = check.Result != verdict.Skip; !attempted[check.ID] {
			data, _ := check.TestData() // The recorder has read it.
			attempted[check.ID] = judge.Class(data.Class).CouldNotRun()
		}
	}
	for _, asked := range r.requests {
		asked.Tested = slices.ContainsFunc(r.jobs, func(job *Job) bool { return asked.matches(job) && attempted[job.ID()] })
		report.Wirex.Requests = append(report.Wirex.Requests, asked.Request)
	}
}

// unselected gives an error for each request that no selected test meets.
func (r *run) unselected() (problems []fixture.FileError) {
	for _, asked := range r.requests {
		if err := asked.Unmet(false); err != nil {
			problems = append(problems, fixture.FileError{File: asked.Flag, Err: err})
		}
	}
	return problems
}
