package render

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/verdict"
)

//go:embed page
var pageFiles embed.FS

// Run is a report, with the evidence from outside it that its page shows.
type Run struct {
	Report *verdict.Report
	// Pipeline is nil for a pbs report whose bundle is not at hand.
	Pipeline *Pipeline
	// Transcripts, if set, finds those of passing tests, by check id.
	Transcripts func(passes []*verdict.Check) map[string][]verdict.Event
}

// pageData is all that the page's script reads.
type pageData struct {
	// Batch is nil for a single run.
	Batch *verdict.Batch `json:"batch,omitzero"`
	Runs  []runData      `json:"runs"`
	// Stale has the known failures that no longer hold in any of the runs.
	Stale []string  `json:"stale"`
	Diff  *diffData `json:"diff,omitzero"`
}

type runData struct {
	// Report has no checks where Tests has them.
	Report  verdict.Report `json:"report"`
	Heading heading        `json:"heading"`
	// Gating has the ids of the pbs checks that fail the report.
	Gating   []string   `json:"gating"`
	Tests    *testsData `json:"tests,omitzero"`
	Pipeline *Pipeline  `json:"pipeline,omitzero"`
}

// HTML writes one page that needs no other file. It shows one run, or with a
// batch, each of the batch's runs.
func HTML(w io.Writer, batch *verdict.Batch, runs ...Run) error {
	data, reports := pageData{Runs: make([]runData, len(runs))}, make([]*verdict.Report, len(runs))
	for i, run := range runs {
		var err error
		if data.Runs[i], err = dataOf(run); err != nil {
			return err
		}
		reports[i] = run.Report
	}
	if data.Stale = staleInPipelines(reports...); reports[0].Wirex != nil {
		data.Stale = staleExpectations(reports[0])
	}
	switch {
	case batch == nil && reports[0].Wirex != nil:
		return data.write(w, "wirex", data.Runs[0].Heading)
	case batch == nil:
		name := "verify"
		if reports[0].Enclave != verdict.UnnamedNetwork {
			name += ": " + reports[0].Enclave
		}
		return data.write(w, name, data.Runs[0].Heading)
	case len(runs) == 1 && len(batch.Skipped) == 0:
		return data.write(w, "run", data.Runs[0].Heading)
	default:
		data.Batch = batch
		return data.write(w, "run", batchHeading(batch))
	}
}

func (d pageData) write(w io.Writer, name string, top heading) error {
	// Outside text is only in this JSON, which has no "<" to end its element with.
	var encoded strings.Builder
	if err := json.MarshalWrite(&encoded, d, json.Deterministic(true), jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	script, style := joinPageFiles("page/*.js"), joinPageFiles("page/*.css")
	frame := template.Must(template.ParseFS(pageFiles, "page/frame.html"))
	return frame.Execute(w, struct {
		Name, Headline, Summary, ScriptHash, StyleHash string
		Result                                         verdict.Result
		Data, Script                                   template.JS
		Style                                          template.CSS
	}{
		Name: Plain(name), Result: top.Result, Headline: Plain(top.Headline), Summary: Plain(top.Summary),
		ScriptHash: policyHash(script), StyleHash: policyHash(style),
		Data: template.JS(encoded.String()), Script: template.JS(script), Style: template.CSS(style),
	})
}

func dataOf(run Run) (runData, error) {
	data := runData{Report: *run.Report, Pipeline: run.Pipeline}
	if run.Report.Wirex == nil {
		data.Report.Checks = slices.Clone(run.Report.Checks)
		for i, check := range data.Report.Checks {
			data.Report.Checks[i].Detail = settlePlurals(check.Detail)
		}
		data.Heading, data.Gating = pipelineHeading(&data.Report), idsOf(gatingChecks(run.Report))
		return data, nil
	}
	tests, err := testsOf(run.Report)
	if err != nil {
		return data, err
	}
	data.Heading, data.Report.Checks = wirexHeading(run.Report, tests), nil
	data.Tests, err = testsDataOf(run, tests)
	return data, err
}

func joinPageFiles(pattern string) string {
	names, _ := fs.Glob(pageFiles, pattern) // The pattern is well formed.
	var joined strings.Builder
	for _, name := range names {
		text, _ := pageFiles.ReadFile(name) // It is embedded.
		joined.Write(text)
	}
	// A browser hashes the text with LF, whatever a checkout made of it.
	return strings.ReplaceAll(joined.String(), "\r\n", "\n")
}

// policyHash names a script or a style in a Content-Security-Policy.
func policyHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
