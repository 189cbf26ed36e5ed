package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/pbs"
	"assay/internal/pbs/cblog"
	"assay/internal/pbs/checks"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/kurtosis"
	"assay/internal/pbs/scenario"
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
	if flags.replay != "" {
		return replay(cmd, flags)
	}
	if !flags.showLogs {
		flags.output.nameAfter(string(flags.enclave))
		evidenceOut := output{dir: flags.output.dir, file: bundleName(string(flags.enclave))}
		if err := errors.Join(flags.output.prepare(), flags.output.clear(), evidenceOut.clear()); err != nil {
			return err
		}
	}
	target := &pbs.Target{Enclave: string(flags.enclave)}
	defer target.Close()
	err := flags.fill(cmd.Context(), target)
	if flags.showLogs {
		if err != nil {
			return err
		}
		return showLogs(cmd, target)
	}
	bundle := pbs.NewBundle(target, flags.plan.Rules)
	if err != nil {
		pbs.Abort(bundle, target, err)
	} else {
		progress := &verifyProgress{out: cmd.ErrOrStderr(), liveMetrics: flags.liveMetrics, printed: time.Now()}
		if flags.verbose {
			target.Trace(progress.Note)
		}
		flags.plan.Listener = progress
		pbs.Observe(cmd.Context(), target, &flags.plan, bundle)
	}
	// The verdict is shown even if its evidence cannot be stored.
	stored := storeBundle(cmd, flags.output.dir, bundle)
	if err := publishBundle(cmd, &flags.output, bundle); stored == nil {
		return err
	}
	return stored
}

func replay(cmd *cobra.Command, flags *verifyFlags) error {
	bundle, readErr := readStored(flags.replay, evidence.Read)
	// An earlier report must not outlast a bundle that cannot be read, whose
	// enclave only the file's name can tell.
	if readErr == nil {
		flags.output.nameAfter(bundle.Enclave)
	} else if enclave, named := strings.CutSuffix(filepath.Base(flags.replay), "."+bundleFile); named {
		flags.output.nameAfter(enclave)
	}
	if flags.output.overwrites(flags.replay) {
		return cmp.Or(readErr, fmt.Errorf("the report would overwrite %s: give another --output-dir", flags.replay))
	}
	if err := errors.Join(readErr, flags.output.prepare(), flags.output.clear()); err != nil {
		return err
	}
	if err := overrideRules(cmd.Flags(), &bundle.Rules); err != nil {
		return err
	}
	return publishBundle(cmd, &flags.output, bundle)
}

// nameAfter names the report as cb-verify does, so that enclaves can share a
// folder. A stored name that could be a path is passed over.
func (o *output) nameAfter(enclave string) {
	if _, err := kurtosis.ParseEnclave(enclave); err == nil {
		o.file = enclave + ".json"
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

func publishBundle(cmd *cobra.Command, out *output, bundle *evidence.Bundle) error {
	report, err := judgeBundle(bundle)
	if err != nil {
		return err
	}
	out.bundle = bundle
	return out.publish(cmd, report)
}

func storeBundle(cmd *cobra.Command, dir string, bundle *evidence.Bundle) error {
	if dir == "" {
		return nil
	}
	path := filepath.Join(dir, bundleName(bundle.Enclave))
	if err := writeFile(path, bundle.Write); err != nil {
		return err
	}
	cmd.PrintErrln(replayHint(path))
	return nil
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
