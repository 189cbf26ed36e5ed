package verdict

import (
	"math"
	"slices"

	json "github.com/go-json-experiment/json/v1"
)

// CaseData is the data of a check that is one of a sidecar's conformance cases.
type CaseData struct {
	Case string `json:"case"`
	Rule string `json:"rule"`
	Why  string `json:"why"`
	// Variants has the result in each fork and encoding.
	Variants map[string]Result `json:"variants,omitempty"`
	// These are set if the case went wrong.
	Reproduce  string   `json:"reproduce,omitempty"`
	Transcript []Event  `json:"transcript,omitempty"`
	Log        []string `json:"client_log,omitempty"`
}

// CaseData decodes the check's data, and says whether the check is a case.
func (c *Check) CaseData() (data CaseData, isCase bool) {
	return data, json.Unmarshal(c.Data, &data) == nil && data.Case != ""
}

// Measurement is a figure that gates nothing by itself, and that diff compares.
type Measurement struct {
	Name  string  `json:"name"`
	Unit  string  `json:"unit"`
	Value float64 `json:"value"`
}

// MeasurementChange is a figure that two reports have.
type MeasurementChange struct {
	Name string  `json:"name"`
	Unit string  `json:"unit"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// compareMeasurements leaves out a change of less than a tenth, which any two runs show.
func (d *Diff) compareMeasurements(prefix string, from, to []Measurement) {
	for _, after := range to {
		i := slices.IndexFunc(from, func(m Measurement) bool { return m.Name == after.Name && m.Unit == after.Unit })
		if i >= 0 && math.Abs(after.Value-from[i].Value) > from[i].Value/10 {
			d.Measurements = append(d.Measurements, MeasurementChange{prefix + after.Name, after.Unit, from[i].Value, after.Value})
		}
	}
}
