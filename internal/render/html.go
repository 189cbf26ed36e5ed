package render

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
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
	Batch *verdict.Batch `json:"batch,omitzero"`
	Runs  []runData      `json:"runs"`
	Diff  *verdict.Diff  `json:"diff,omitzero"`
}

type runData struct {
	// Report has no checks where Tests has them.
	Report   verdict.Report `json:"report"`
	Headline string         `json:"headline"`
	Reason   string         `json:"reason,omitzero"`
	Tests    *testsData     `json:"tests,omitzero"`
	Pipeline *Pipeline      `json:"pipeline,omitzero"`
}

// HTML writes one page that needs no other file. It shows one run, or with a
// batch, each of the batch's runs.
func HTML(w io.Writer, batch *verdict.Batch, runs ...Run) error {
	data := pageData{Batch: batch, Runs: make([]runData, len(runs))}
	for i, run := range runs {
		var err error
		if data.Runs[i], err = dataOf(run); err != nil {
			return err
		}
	}
	return data.write(w)
}

// DiffHTML writes the same kind of page for a comparison.
func DiffHTML(w io.Writer, diff *verdict.Diff) error { return pageData{Diff: diff}.write(w) }

func (d pageData) write(w io.Writer) error {
	// Outside text is only in this JSON, which has no "<" to end its element with.
	var encoded strings.Builder
	if err := json.MarshalWrite(&encoded, d, jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return err
	}
	script, style := joinPageFiles("page/*.js"), joinPageFiles("page/*.css")
	frame := template.Must(template.ParseFS(pageFiles, "page/frame.html"))
	name, result, line := d.heading()
	return frame.Execute(w, struct {
		Name, Headline, ScriptHash, StyleHash string
		Result                                verdict.Result
		Data, Script                          template.JS
		Style                                 template.CSS
	}{
		Name: Plain(name), Result: result, Headline: strings.TrimPrefix(line, string(result)+": "),
		ScriptHash: policyHash(script), StyleHash: policyHash(style),
		Data: template.JS(encoded.String()), Script: template.JS(script), Style: template.CSS(style),
	})
}

func dataOf(run Run) (data runData, err error) {
	data = runData{Report: *run.Report, Pipeline: run.Pipeline}
	if run.Report.Wirex == nil {
		data.Headline, data.Reason = pbsHeadline(run.Report), pbsReason(run.Report)
		return data, nil
	}
	data.Headline, data.Report.Checks = headline(run.Report), nil
	data.Tests, err = testsDataOf(run)
	return data, err
}

func (d pageData) heading() (name string, result verdict.Result, line string) {
	if d.Diff != nil {
		return "diff", d.Diff.Result(), fmt.Sprintf("%s. The earlier run gave %s, and the later %s", count(d.Diff.Regressions(), "regression"), d.Diff.From, d.Diff.To)
	}
	if d.Batch != nil {
		return "run", d.Batch.Result, batchHeadline(d.Batch)
	}
	run := &d.Runs[0]
	return cmp.Or(run.Report.Enclave, "report"), run.Report.Result, run.Headline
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
