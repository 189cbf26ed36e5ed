package wirex

import (
	"cmp"
	"slices"
	"time"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

// Recorder gathers results into a report.
type Recorder struct {
	report   *verdict.Report
	finished map[string]bool
}

// NewRecorder fills a report whose run is already described.
func NewRecorder(report *verdict.Report) *Recorder {
	return &Recorder{report: report, finished: map[string]bool{}}
}

// Add takes one result.
func (r *Recorder) Add(result *Result) error { return r.add(result, false) }

// Restore takes a result of an earlier run, unless its test could not run then
// and so deserves another try.
func (r *Recorder) Restore(result *Result) error { return r.add(result, true) }

func (r *Recorder) add(result *Result, restored bool) error {
	data, err := result.Check.TestData()
	if err != nil {
		return err
	}
	switch class := judge.Class(data.Class); {
	case restored && (class.CouldNotRun() || r.finished[result.Check.ID]):
		return nil
	case class == judge.BadFixture:
		r.report.AddProblem(data.File, result.Check.Detail)
	case class == judge.Setup:
		r.report.AddProblem("client "+data.Client, result.Check.Detail)
	}
	r.finished[result.Check.ID] = true
	r.report.Checks = append(r.report.Checks, result.Check)
	for i, known := range r.report.Wirex.Clients {
		if known.Name == data.Client {
			r.report.Wirex.Clients[i].Version = cmp.Or(known.Version, result.ClientVersion)
		}
	}
	return nil
}

// Unfinished gives the jobs that have no result yet.
func (r *Recorder) Unfinished(jobs []*Job) []*Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(job *Job) bool { return r.finished[job.ID()] })
}

// Finish completes the report.
func (r *Recorder) Finish(elapsed time.Duration) {
	r.report.Wirex.Seconds = elapsed.Round(time.Millisecond).Seconds()
	r.report.Partial = len(r.report.Checks) < r.report.Wirex.Planned
	r.report.Normalize()
}
