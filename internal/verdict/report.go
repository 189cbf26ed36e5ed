// Package verdict is the report that both halves of assay write, and the gate
// that turns a report into an exit code.
package verdict

import (
	"time"

	json "github.com/go-json-experiment/json/v1"
)

// SchemaVersion changes when a stored report would be read differently.
const SchemaVersion = 1

// Result is the outcome of one check, or of a whole report.
type Result string

const (
	Pass Result = "PASS"
	Warn Result = "WARN"
	Fail Result = "FAIL"
	Skip Result = "SKIP"
	// NoVerdict is a report's result when the run proved nothing, or not all
	// that it was asked to. No check has it.
	NoVerdict Result = "ERROR"
)

// The tiers of a check. Only TierMust gates a release.
const (
	TierMust   = 1
	TierShould = 2
	TierInfo   = 3
)

// SetupID is the check that fails when a pbs run could not observe its window.
const SetupID = "setup"

// UnnamedNetwork is the name in the report of a network that was given by its URLs.
const UnnamedNetwork = "network"

// Check is one judged claim, with its evidence in Data.
type Check struct {
	ID     string          `json:"id"`
	Tier   int             `json:"tier"`
	Result Result          `json:"result"`
	Detail string          `json:"detail"`
	Data   json.RawMessage `json:"data"`
	// Inconclusive marks a check that was armed and measured nothing.
	Inconclusive bool `json:"inconclusive,omitzero"`
	// Anomaly marks a WARN that proves misbehaviour.
	Anomaly bool `json:"anomaly,omitzero"`
	// Unread marks a result that comes from a source that could not be read. It is no evidence of a failure.
	Unread bool `json:"source_unread,omitzero"`
	// Excuse is the reason that a list of known failures gives for a pbs check, which is then a WARN.
	Excuse string `json:"expected,omitempty"`
}

// Problem is something that kept part of a run from happening: an unreadable
// input, a client that would not start. It is never the tested program's fault.
type Problem struct {
	Source string `json:"source"`
	Detail string `json:"detail"`
}

// Report is the stored result of a run.
type Report struct {
	SchemaVersion int `json:"schema_version"`
	// Enclave names what was observed. For wirex it is always "wirex".
	Enclave   string    `json:"enclave"`
	Timestamp time.Time `json:"timestamp"`
	Window    *Window   `json:"observation_window,omitempty"`
	Result    Result    `json:"result"`
	Gate      Gate      `json:"gate,omitempty"`
	// RequireFeatureProof makes an inconclusive check fail GateTier1 too.
	RequireFeatureProof bool `json:"require_feature_proof,omitzero"`
	// Partial marks a run that was interrupted.
	Partial    bool        `json:"partial,omitzero"`
	Errors     []Problem   `json:"errors,omitempty"`
	Wirex      *WirexRun   `json:"wirex,omitempty"`
	Checks     []Check     `json:"checks"`
	Deaths     []Death     `json:"dead_services,omitempty"`
	Provenance *Provenance `json:"provenance,omitempty"`
	// Expectations are the known failures of a pbs run.
	Expectations []Expectation `json:"expectations,omitempty"`
	// Measurements are what the conformance cases measured of a sidecar.
	Measurements []Measurement `json:"measurements,omitempty"`
	// Scenario is set by `assay run`, which exits by it.
	Scenario *Outcome `json:"scenario,omitempty"`

	// tests is set by KeepTests.
	tests []TestData
}

// NewReport starts the report of a run that began at the given time.
func NewReport(enclave string, start time.Time) *Report {
	return &Report{
		SchemaVersion: SchemaVersion,
		Enclave:       enclave,
		Timestamp:     start.UTC().Truncate(time.Second),
		Checks:        []Check{},
	}
}

// Counts is how many checks had each result.
type Counts struct{ Passed, Warned, Failed, Skipped int }

// Add counts one result.
func (c *Counts) Add(result Result) {
	switch result {
	case Pass:
		c.Passed++
	case Warn:
		c.Warned++
	case Fail:
		c.Failed++
	default:
		c.Skipped++
	}
}

// Total is the number of results counted.
func (c *Counts) Total() int { return c.Passed + c.Warned + c.Failed + c.Skipped }

// Counts tallies the report's checks.
func (r *Report) Counts() Counts {
	var counts Counts
	for _, check := range r.Checks {
		counts.Add(check.Result)
	}
	return counts
}
