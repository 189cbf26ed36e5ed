package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs"
	"assay/internal/pbs/cblog"
	"assay/internal/pbs/checks"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/kurtosis"
	"assay/internal/pbs/scenario"
	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
)

func newVerify() *cobra.Command {
	var flags verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that blocks flow through relay, sidecar and beacon node",
		Example: `  assay verify --enclave CB-Testnet --config cb-mux.yml --output-dir results
  assay verify --beacon localhost:5052 --relay https://relay.example --slots 9000..9064
  assay verify --replay results/CB-Testnet.evidence.json --mev-threshold 0.9`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runVerify(cmd, &flags) },
	}
	flags.addTo(cmd)
	return cmd
}

func runVerify(cmd *cobra.Command, flags *verifyFlags) error {
	out := &flags.output
	defer out.Release(cmd.Context())
	if flags.replay != "" {
		return replay(cmd, flags)
	}
	target := &pbs.Target{Enclave: string(flags.enclave)}
	defer target.Close()
	if flags.showLogs {
		if err := flags.fill(cmd.Context(), target); err != nil {
			return err
		}
		return showLogs(cmd, target)
	}
	nameAfter(out, target.Enclave)
	evidenceFile := output.BundleIn(out.Dir, target.Enclave)
	if err := out.Claim(planEvidence(evidenceFile, append([]string{flags.config}, flags.logs...))); err != nil {
		return err
	}
	bundle, waited := observe(cmd, flags, target)
	report, err := judgeBundle(bundle)
	switch {
	case err == nil && report.ExitCode() != verdict.ExitNoVerdict:
		out.Claimed.Commit()
	case waited || cmd.Context().Err() != nil:
		// The network of the earlier evidence may be gone, and this run has nothing better.
		out.Claimed.Start()
	}
	// The verdict is shown even if its evidence cannot be stored.
	var notStored error
	if evidenceFile.Path != "" && !out.Claimed.HasEarlier() {
		if notStored = evidenceFile.Write(bundle.Write); notStored == nil {
			cmd.PrintErrln(output.ReplayHint(evidenceFile.Path))
		}
	}
	if err == nil {
		err = publishBundle(out, bundle, report)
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

// waitListener notes whether a run has waited for its window. A mistyped source
// is found out before that.
type waitListener struct {
	pbs.Listener
	waited atomic.Bool
}

func (l *waitListener) Waiting(window verdict.Window, head uint64, delivered int) {
	l.waited.Store(true)
	l.Listener.Waiting(window, head, delivered)
}

func observe(cmd *cobra.Command, flags *verifyFlags, target *pbs.Target) (bundle *evidence.Bundle, waited bool) {
	err := flags.fill(cmd.Context(), target)
	bundle = pbs.NewBundle(target, flags.plan.Rules)
	if err != nil {
		pbs.Abort(bundle, target, err)
		return bundle, false
	}
	listener := &waitListener{Listener: &verifyProgress{out: cmd.ErrOrStderr(), liveMetrics: flags.liveMetrics, printed: time.Now()}}
	if flags.verbose {
		target.Trace(listener.Note)
	}
	flags.plan.Listener = listener
	pbs.Observe(cmd.Context(), target, &flags.plan, bundle)
	return bundle, listener.waited.Load()
}

func replay(cmd *cobra.Command, flags *verifyFlags) error {
	bundle, err := output.Read(flags.replay, evidence.Read)
	if err != nil {
		return err
	}
	if err := overrideRules(cmd.Flags(), &bundle.Rules); err != nil {
		return err
	}
	out := &flags.output
	nameAfter(out, bundle.Enclave)
	if err := out.Claim(outfile.Plan{Inputs: []string{flags.replay}}); err != nil {
		return err
	}
	report, err := judgeBundle(bundle)
	if err != nil {
		return err
	}
	out.Claimed.Commit()
	return publishBundle(out, bundle, report)
}

func publishBundle(out *output.Output, bundle *evidence.Bundle, report *verdict.Report) error {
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

// judgeBundle gives a concluded report, which holds a scenario to what it expects.
func judgeBundle(bundle *evidence.Bundle) (*verdict.Report, error) {
	report, err := checks.Judge(bundle)
	if err != nil {
		return nil, err
	}
	if report.Conclude(); bundle.Expects != nil {
		report.Scenario = new(scenario.Judge(report, bundle))
	}
	return report, nil
}

func showLogs(cmd *cobra.Command, target *pbs.Target) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	lines := cblog.NewLines(func(line []byte) { fmt.Fprintln(out, render.Plain(target.Redact(string(line)))) })
	err := errors.New("there is no Commit-Boost log to show: give --cb-log, or an --enclave that runs one")
	for _, sidecar := range target.WithRole(evidence.RoleSidecar) {
		if sidecar.Log == nil {
			continue
		}
		err = sidecar.Log.Finish(cmd.Context(), lines)
		lines.Flush()
		if err != nil {
			break
		}
	}
	return errors.Join(err, out.Flush())
}
