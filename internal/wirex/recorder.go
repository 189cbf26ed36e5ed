package wirex

import (
	"slices"
	"time"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

// Recorder gathers results into a report.
type Recorder struct {
	report *verdict.Report
	jobs   []*Job
	// jobsWithID counts the jobs that have each check id.
	jobsWithID map[string]int
	finished   map[string]bool
}

// NewRecorder fills a report whose run is already described.
func NewRecorder(report *verdict.Report, jobs []*Job) *Recorder {
	r := &Recorder{report: report, jobs: jobs, jobsWithID: map[string]int{}, finished: map[string]bool{}}
	for _, job := range jobs {
		r.jobsWithID[job.ID()]++
	}
	return r
}

// Add takes one result. It refuses one from another version of a client than
// the earlier results, since the report names one version for them all.
func (r *Recorder) Add(result *Result) error { return r.add(result, false) }

// Restore takes a result of an earlier run. Its test runs again instead if it
// could not run then, or if its id does not tell which test it was.
func (r *Recorder) Restore(result *Result) error { return r.add(result, true) }

func (r *Recorder) add(result *Result, restored bool) error {
	data, err := result.Check.TestData()
	if err != nil {
		return err
	}
	class, id := judge.Class(data.Class), result.Check.ID
	if restored && (class.CouldNotRun() || r.finished[id] || r.jobsWithID[id] != 1) {
		return nil
	}
	if err := r.report.Wirex.NoteVersion(data.Client, result.ClientVersion); err != nil {
		return err
	}
	switch class {
	case judge.BadFixture:
		r.report.AddProblem(data.File, result.Check.Detail)
	case judge.Setup:
		r.report.AddProblem("client "+data.Client, result.Check.Detail)
	}
	r.finished[id] = true
	r.report.Checks = append(r.report.Checks, result.Check)
	return nil
}

// Unfinished gives the jobs that have no result yet.
func (r *Recorder) Unfinished() []*Job {
	return slices.DeleteFunc(slices.Clone(r.jobs), func(job *Job) bool { return r.finished[job.ID()] })
}

// Finish completes the report.
func (r *Recorder) Finish(elapsed time.Duration) {
	r.report.Wirex.Seconds = elapsed.Round(time.Millisecond).Seconds()
	r.report.Partial = len(r.report.Checks) < r.report.Wirex.Planned
	r.report.Normalize()
}
