package render

import (
	"io"
	"slices"
	"time"

	"assay/internal/verdict"
)

// Side is one of the two results that a comparison is of.
type Side struct {
	// Path is as the user gave it.
	Path string
	// Batch is nil for a report that is not a scenario's.
	Batch *verdict.Batch
	// Reports may lack some of a batch's.
	Reports []*verdict.Report
}

type diffData struct {
	Changes *verdict.Diff `json:"changes"`
	Earlier sideData      `json:"earlier"`
	Later   sideData      `json:"later"`
}

type sideData struct {
	Path         string                `json:"path"`
	Started      time.Time             `json:"started"`
	Programs     []Program             `json:"programs"`
	Errors       []verdict.Problem     `json:"errors"`
	Measurements []verdict.Measurement `json:"measurements"`
}

// DiffHTML writes the page of a comparison.
func DiffHTML(w io.Writer, diff *verdict.Diff, earlier, later Side) error {
	return pageData{Diff: &diffData{diff, earlier.data(), later.data()}}.write(w, "diff", diffHeading(diff))
}

func (s Side) data() sideData {
	data := sideData{Path: s.Path}
	if s.Batch != nil {
		data.Started = s.Batch.Timestamp
	} else {
		data.Started = s.Reports[0].Timestamp
	}
	for _, report := range s.Reports {
		for _, program := range programsOf(report) {
			if !slices.Contains(data.Programs, program) {
				data.Programs = append(data.Programs, program)
			}
		}
		data.Errors = append(data.Errors, report.Errors...)
		data.Measurements = append(data.Measurements, report.Measurements...)
	}
	return data
}

// programsOf names what was tested, with the versions.
func programsOf(report *verdict.Report) (programs []Program) {
	if report.Wirex != nil {
		for _, client := range report.Wirex.Clients {
			programs = append(programs, Program{client.Name, client.Version})
		}
	}
	if report.Provenance != nil {
		for _, image := range report.Provenance.Images {
			programs = append(programs, Program{image.Role, image.Name})
		}
	}
	return programs
}
