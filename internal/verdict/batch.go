package verdict

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
)

// Outcome compares a report with what its scenario expects.
type Outcome struct {
	// Expected is FAIL for a control.
	Expected Result `json:"expected"`
	// Result is PASS if the run went as expected.
	Result Result `json:"result"`
	Reason string `json:"reason,omitempty"`
}

// Batch is the stored result of several scenarios.
type Batch struct {
	SchemaVersion int       `json:"schema_version"`
	Timestamp     time.Time `json:"timestamp"`
	Result        Result    `json:"result"`
	Total         int       `json:"total"`
	Passed        int       `json:"passed"`
	Failed        int       `json:"failed"`
	NoVerdict     int       `json:"no_verdict"`
	Runs          []Run     `json:"results"`
	// Skipped are the scenarios of `assay run all` that the programs cannot run.
	Skipped []SkippedRun `json:"skipped_scenarios,omitempty"`
}

// SkippedRun is a scenario that was not run, and why.
type SkippedRun struct {
	Config string `json:"config"`
	Reason string `json:"reason"`
}

// Run is one scenario of a batch. The counts are of its checks.
type Run struct {
	Enclave string `json:"enclave"`
	Config  string `json:"config"`
	Outcome
	// Verdict is the result of its report.
	Verdict  Result  `json:"verdict"`
	Passed   int     `json:"passed"`
	Failed   int     `json:"failed"`
	Warnings int     `json:"warnings"`
	Skipped  int     `json:"skipped"`
	Seconds  float64 `json:"duration_secs"`
}

// NewRun sums up a report that has an outcome.
func NewRun(config string, report *Report, took time.Duration) Run {
	counts := report.Counts()
	return Run{
		Enclave: report.Enclave, Config: config, Outcome: *report.Scenario, Verdict: report.Result,
		Passed: counts.Passed, Failed: counts.Failed, Warnings: counts.Warned, Skipped: counts.Skipped,
		Seconds: float64(took.Milliseconds()) / 1e3,
	}
}

// NewBatch concludes as a report does: a failure stands, and a pass needs every run.
func NewBatch(start time.Time, runs []Run) *Batch {
	var counts Counts
	for _, run := range runs {
		counts.Add(run.Result)
	}
	batch := &Batch{
		SchemaVersion: SchemaVersion, Timestamp: start.UTC().Truncate(time.Second), Result: NoVerdict, Runs: runs,
		Total: len(runs), Passed: counts.Passed, Failed: counts.Failed, NoVerdict: counts.Warned + counts.Skipped,
	}
	if batch.Failed > 0 {
		batch.Result = Fail
	} else if batch.Passed > 0 && batch.NoVerdict == 0 {
		batch.Result = Pass
	}
	return batch
}

// AsBatch is a scenario's report as a batch of one, which is judged by what the
// scenario expects. It is nil for any other report.
func (r *Report) AsBatch() *Batch {
	if r.Scenario == nil {
		return nil
	}
	return NewBatch(r.Timestamp, []Run{NewRun(r.Enclave, r, 0)})
}

// ReadBatch reads a stored batch report.
func ReadBatch(stored io.Reader) (*Batch, error) {
	var batch Batch
	err := json.UnmarshalRead(stored, &batch)
	if batch.SchemaVersion > SchemaVersion {
		return nil, fmt.Errorf("the batch report has schema version %d, and this assay reads up to %d", batch.SchemaVersion, SchemaVersion)
	}
	if err == nil && len(batch.Runs) == 0 {
		err = errors.New(`it has no "results"`)
	}
	if err != nil {
		return nil, fmt.Errorf("not a batch report: %w", err)
	}
	read := NewBatch(batch.Timestamp, batch.Runs)
	read.Skipped = batch.Skipped
	return read, nil
}
