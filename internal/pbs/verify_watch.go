package pbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
	"assay/internal/pbs/verify/checks"
	"assay/internal/plural"
	"assay/internal/render"
	"assay/internal/verdict"
)

// FailedEpochsDir is where a watch keeps evidence if it is given no folder.
const FailedEpochsDir = "failed-epochs"

// watcher prints, counts and stores the results of a watch.
type watcher struct {
	*VerifyConfig
	*watchMetrics
	results map[verdict.Result]int
}

// notesOnly leaves out the progress of each slot, which would bury the epochs' lines.
type notesOnly struct{ verify.Listener }

func (notesOnly) Waiting(verdict.Window, uint64, int) {}
func (notesOnly) Read(int, int)                       {}

// watch runs until ctx ends, and then exits by the worst of its epochs.
func (c *VerifyConfig) watch(ctx context.Context, target *verify.Target) (err error) {
	if err := c.findSources(ctx, target); err != nil {
		return errors.New(target.Redact(err.Error()))
	}
	out := &c.Output
	if out.Claimed, err = (outfile.Plan{Folder: out.Dir}).Claim(); err != nil {
		return err
	}
	w := &watcher{c, newWatchMetrics(), map[verdict.Result]int{}}
	url, stop, err := w.serve(c.MetricsPort)
	if err != nil {
		return fmt.Errorf("--metrics-port: %w", err)
	}
	defer stop()
	out.Note("metrics are at " + url)
	if c.Plan.Listener = (notesOnly{newProgress(out.Stderr, c.LiveMetrics)}); c.Verbose {
		target.Trace(c.Plan.Listener.Note)
	}
	if err := verify.Watch(ctx, target, &c.Plan, w); err != nil {
		return err
	}
	passed, failed, unjudged := w.results[verdict.Pass], w.results[verdict.Fail], w.results[verdict.NoVerdict]
	out.Note(fmt.Sprintf("stopped: %s passed, %d failed, %d could not be checked", plural.Of(passed, "epoch"), failed, unjudged))
	switch {
	case failed > 0:
		return verdict.Exit(verdict.ExitFail)
	case unjudged > 0 || passed == 0:
		return verdict.Exit(verdict.ExitNoVerdict)
	default:
		return nil
	}
}

func (w *watcher) Judged(epoch uint64, bundle *evidence.Bundle, report *verdict.Report) {
	w.Known.excuse(report, bundle)
	report.Conclude()
	proposals, out := checks.Proposals(bundle), &w.Output
	line := fmt.Sprintf("epoch %d  %-5s  %s", epoch, report.Result, summarizeEpoch(bundle, report, proposals))
	if report.Result != verdict.Pass {
		// A full disk must not end the watch, whose metrics still raise the alarm.
		folder := filepath.Join(cmp.Or(out.Dir, FailedEpochsDir), fmt.Sprint("epoch-", epoch))
		if err := keepEpoch(folder, bundle, report); err != nil {
			out.Note(fmt.Sprintf("the report of epoch %d could not be saved: %v", epoch, err))
		} else {
			line += " | report saved in " + folder
		}
	}
	w.results[report.Result]++
	w.count(epoch, report, proposals)
	fmt.Fprintln(out.Summary(), render.Plain(line))
	if out.JSON {
		if err := json.MarshalEncode(jsontext.NewEncoder(out.Stdout, jsontext.AllowInvalidUTF8(true)), report); err != nil {
			out.Note(fmt.Sprintf("the report of epoch %d could not be printed: %v", epoch, err))
		}
	}
}

// summarizeEpoch counts the blocks, and then says what kept the epoch from passing.
func summarizeEpoch(bundle *evidence.Bundle, report *verdict.Report, proposals []*checks.Proposal) string {
	blocks := 0
	for _, slot := range bundle.Chain.Slots {
		if slot.State == evidence.Proposed {
			blocks++
		}
	}
	parts := []string{fmt.Sprintf("%d of %d slots have a block", blocks, len(bundle.Chain.Slots))}
	if bundle.Operator != nil {
		parts = append(parts, summarizeProposals(proposals))
	}
	for _, check := range report.Checks {
		if report.Gates(&check) {
			parts = append(parts, check.ID+": "+check.Detail)
		}
	}
	for _, problem := range report.Errors {
		parts = append(parts, problem.Source+": "+problem.Detail)
	}
	return strings.Join(parts, " | ")
}

var originPhrases = map[checks.Origin]string{
	checks.FromRelay: "from a relay", checks.FromBuilder: "from a builder outside your relays", checks.BuiltLocally: "built locally",
	checks.NoBlock: "missed", checks.UnknownOrigin: "could not be checked",
}

func summarizeProposals(proposals []*checks.Proposal) string {
	if len(proposals) == 0 {
		return "your validators had no proposal"
	}
	counts := map[checks.Origin]int{}
	for _, proposal := range proposals {
		counts[proposal.Origin]++
	}
	var parts []string
	for _, origin := range checks.Origins {
		if counts[origin] > 0 {
			parts = append(parts, fmt.Sprint(counts[origin], " ", originPhrases[origin]))
		}
	}
	return fmt.Sprintf("your validators had %s: %s", plural.Of(len(proposals), "proposal"), strings.Join(parts, ", "))
}

func keepEpoch(folder string, bundle *evidence.Bundle, report *verdict.Report) error {
	bundleFile, reportFile := output.BundleIn(folder, ""), output.FileIn(folder, output.ReportFile, outfile.Report)
	claim, err := outfile.Plan{Folder: folder, Others: []outfile.File{bundleFile, reportFile}}.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	return errors.Join(bundleFile.Write(bundle.Write), reportFile.Write(func(w io.Writer) error { return output.WriteJSON(w, report) }))
}
