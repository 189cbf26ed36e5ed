package pbs

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/conformance"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
	"assay/internal/pbs/verify/checks"
	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
)

// VerifyConfig is what assay verify is asked to do.
type VerifyConfig struct {
	// Enclave, if set, has every source. Otherwise they are given one by one.
	Enclave kurtosis.Enclave
	// These URLs may hold credentials.
	Beacon, Signer, Execution string
	Relays, Metrics           []string
	LogFiles                  []string
	// SidecarConfig is Commit-Boost's TOML file, or an args-file that holds it.
	SidecarConfig string
	// ValidatorsFile lists an operator's validators. Expected is for those that have no preferences there.
	ValidatorsFile string
	Expected       evidence.Preferences

	// Watch judges epoch after epoch, and serves the results on MetricsPort.
	Watch       bool
	MetricsPort uint16

	// Replay is a stored bundle to judge in place of a network. OverrideRules
	// changes those of its rules that the user gave anew.
	Replay        string
	OverrideRules func(*evidence.Rules) error

	Plan                           verify.Plan
	Known                          KnownFailures
	Output                         output.Output
	Verbose, LiveMetrics, ShowLogs bool
}

// Verify observes a network that is already running, and judges it.
func Verify(ctx context.Context, c *VerifyConfig) error {
	out := &c.Output
	defer out.Release(ctx)
	if err := c.Known.load(); err != nil {
		return err
	}
	if c.Replay != "" {
		return c.replay()
	}
	target := &verify.Target{Enclave: string(c.Enclave)}
	defer target.Close()
	if c.ShowLogs {
		return c.showLogs(ctx, target)
	}
	if c.Watch {
		return c.watch(ctx, target)
	}
	nameAfter(out, target.Enclave)
	evidenceFile := output.BundleIn(out.Dir, target.Enclave)
	if err := out.Claim(planEvidence(evidenceFile, append([]string{c.SidecarConfig, c.ValidatorsFile, c.Known.File}, c.LogFiles...))); err != nil {
		return err
	}
	bundle, waited := c.observe(ctx, target)
	report, err := judgeBundle(bundle)
	switch {
	case err == nil && report.ExitCode() != verdict.ExitNoVerdict:
		out.Claimed.Commit()
	case waited || ctx.Err() != nil:
		// The network of the earlier evidence may be gone, and this run has nothing better.
		out.Claimed.Start()
	}
	// The verdict is shown even if its evidence cannot be stored.
	var notStored error
	if evidenceFile.Path != "" && !out.Claimed.HasEarlier() {
		if notStored = evidenceFile.Write(bundle.Write); notStored == nil {
			out.Note(output.ReplayHint(evidenceFile.Path))
		}
	}
	if err == nil {
		err = c.publish(bundle, report)
	}
	return cmp.Or(notStored, err)
}

// planEvidence keeps the evidence of a run with no verdict from being set aside
// over that of a run before it, which had one.
func planEvidence(file outfile.File, inputs []string) outfile.Plan {
	if hasVerdict(file.Path+outfile.EarlierSuffix) && !hasVerdict(file.Path) {
		return outfile.Plan{Others: []outfile.File{file}, Inputs: inputs}
	}
	return outfile.Plan{Results: []outfile.File{file}, Inputs: inputs}
}

func hasVerdict(bundlePath string) bool {
	bundle, err := output.Read(bundlePath, evidence.Read)
	if err != nil {
		return false
	}
	report, err := judgeBundle(bundle)
	return err == nil && report.ExitCode() != verdict.ExitNoVerdict
}

// observe also says whether it waited for the window. A mistyped source is found before that.
func (c *VerifyConfig) observe(ctx context.Context, target *verify.Target) (bundle *evidence.Bundle, waited bool) {
	err := c.findSources(ctx, target)
	bundle = verify.NewBundle(target, c.Plan.Rules)
	if err != nil {
		verify.Abort(bundle, target, err)
		return bundle, false
	}
	listener := newProgress(c.Output.Stderr, c.LiveMetrics)
	if c.Plan.Listener = listener; c.Verbose {
		target.Trace(listener.Note)
	}
	verify.Observe(ctx, target, &c.Plan, bundle)
	return bundle, listener.waiting
}

func (c *VerifyConfig) replay() error {
	bundle, err := output.Read(c.Replay, evidence.Read)
	if err != nil {
		return err
	}
	if err := c.OverrideRules(&bundle.Rules); err != nil {
		return err
	}
	out := &c.Output
	nameAfter(out, bundle.Enclave)
	if err := out.Claim(outfile.Plan{Inputs: []string{c.Replay, c.Known.File}}); err != nil {
		return err
	}
	report, err := judgeBundle(bundle)
	if err != nil {
		return err
	}
	out.Claimed.Commit()
	return c.publish(bundle, report)
}

func (c *VerifyConfig) publish(bundle *evidence.Bundle, report *verdict.Report) error {
	out := &c.Output
	c.Known.excuse(report, bundle)
	if out.HTML != "" {
		out.Evidence.Pipeline = plot.Of(bundle)
	}
	return out.Publish(report)
}

// nameAfter names the report as cb-verify does, so that enclaves can share a
// folder. A stored name that could be a path is passed over.
func nameAfter(out *output.Output, enclave string) {
	if _, err := kurtosis.ParseEnclave(enclave); err == nil {
		out.File = enclave + ".json"
	}
}

// judgeBundle gives a concluded report, which also says whether a scenario went as expected.
func judgeBundle(bundle *evidence.Bundle) (*verdict.Report, error) {
	report, err := checks.Judge(bundle)
	if err == nil && bundle.Suite != nil {
		err = conformance.Judge(bundle.Suite, report)
	}
	if err != nil {
		return nil, err
	}
	if report.Conclude(); bundle.Expects != nil {
		report.Scenario = new(scenario.Judge(report, bundle))
	}
	return report, nil
}

func (c *VerifyConfig) showLogs(ctx context.Context, target *verify.Target) error {
	if err := c.findSources(ctx, target); err != nil {
		return err
	}
	out := bufio.NewWriter(c.Output.Stdout)
	lines := commitboost.NewLines(func(line []byte) { fmt.Fprintln(out, render.Plain(target.Redact(string(line)))) })
	err := errors.New("there is no Commit-Boost log to show: give --cb-log, or an --enclave that runs one")
	for _, sidecar := range target.WithRole(evidence.RoleSidecar) {
		if sidecar.Log == nil {
			continue
		}
		err = sidecar.Log.Finish(ctx, lines)
		lines.Flush()
		if err != nil {
			break
		}
	}
	return errors.Join(err, out.Flush())
}
