package wirex

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
)

const transcriptsFile = "transcripts.jsonl"

// Recorder gathers results into a report.
type Recorder struct {
	report   *verdict.Report
	problems map[verdict.Problem]bool

	file        *os.File
	transcripts *bufio.Writer
}

// NewRecorder also keeps every test's transcript in dir, unless that is empty.
func NewRecorder(start time.Time, inputs []string, index *fixture.Index, clients []client.Source, planned int, dir string) (*Recorder, error) {
	r := &Recorder{report: verdict.NewReport("wirex", start), problems: map[verdict.Problem]bool{}}
	r.report.Wirex = &verdict.WirexRun{Inputs: inputs, Planned: planned, OtherFiles: index.OtherFiles, Duplicates: index.Duplicates}
	for _, source := range clients {
		r.report.Wirex.Clients = append(r.report.Wirex.Clients, verdict.Client{Name: source.Name()})
	}
	for _, failure := range index.Errors {
		r.addProblem(failure.File, failure.Err.Error())
	}
	if dir == "" {
		return r, nil
	}
	var err error
	r.file, err = os.Create(filepath.Join(dir, transcriptsFile))
	r.transcripts = bufio.NewWriter(r.file)
	return r, err
}

// Add takes one result.
func (r *Recorder) Add(result *Result) {
	check, err := result.Check()
	if err != nil {
		r.addProblem(check.ID, err.Error())
		return
	}
	r.report.Checks = append(r.report.Checks, check)
	switch result.Class {
	case judge.BadFixture:
		r.addProblem(result.Data.File, result.Detail)
	case judge.Setup:
		r.addProblem("client "+result.Data.Client, result.Detail)
	}
	for i, known := range r.report.Wirex.Clients {
		if known.Name == result.Data.Client {
			r.report.Wirex.Clients[i].Version = cmp.Or(known.Version, result.ClientVersion)
		}
	}
	if r.file != nil {
		// The buffer keeps an error for Finish.
		_ = json.NewEncoder(r.transcripts).Encode(struct {
			ID         string          `json:"id"`
			Transcript []verdict.Event `json:"transcript"`
		}{check.ID, result.Transcript})
	}
}

func (r *Recorder) addProblem(source, detail string) {
	if problem := (verdict.Problem{Source: source, Detail: detail}); !r.problems[problem] {
		r.problems[problem] = true
		r.report.Errors = append(r.report.Errors, problem)
	}
}

// Finish gives the report, in an order that does not depend on scheduling.
func (r *Recorder) Finish(elapsed time.Duration) *verdict.Report {
	if r.file != nil {
		if err := errors.Join(r.transcripts.Flush(), r.file.Close()); err != nil {
			r.addProblem(r.file.Name(), err.Error())
		}
	}
	report := r.report
	report.Wirex.Seconds = elapsed.Round(time.Millisecond).Seconds()
	report.Partial = len(report.Checks) < report.Wirex.Planned
	slices.SortFunc(report.Checks, func(a, b verdict.Check) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortStableFunc(report.Errors, func(a, b verdict.Problem) int { return cmp.Compare(a.Source, b.Source) })
	return report
}
