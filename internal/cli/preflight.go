package cli

import (
	"time"

	"github.com/spf13/cobra"

	"assay/internal/launch"
	"assay/internal/output"
	"assay/internal/pbs/kurtosis"
	"assay/internal/verdict"
)

func addProbeFlags(cmd *cobra.Command, probe *kurtosis.Probe) {
	*probe = kurtosis.Probe{Download: kurtosis.DownloadAlways, Timeout: 30 * time.Second}
	cmd.Flags().Var(oneOf(&probe.Download, kurtosis.DownloadAlways, kurtosis.DownloadMissing), "image-download", "pull images always, or only those that are missing")
	cmd.Flags().Var(seconds(&probe.Timeout, false), "probe-timeout", "how long helix has to show that it read its config")
	complete(cmd, "image-download", kurtosis.DownloadAlways, kurtosis.DownloadMissing)
}

type preflightFlags struct {
	packageFlags
	probe kurtosis.Probe
	json  bool
}

func newPreflight() *cobra.Command {
	var flags preflightFlags
	cmd := &cobra.Command{
		Use:     "preflight SCENARIO|FILE",
		Short:   "Tell whether helix and Commit-Boost would take a scenario's configs",
		Example: "  assay preflight configs/generated/cb-mux.yml",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, names []string) error { return runPreflight(cmd, &flags, names[0]) },
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "give the findings as JSON")
	addProbeFlags(cmd, &flags.probe)
	flags.addTo(cmd)
	return cmd
}

func runPreflight(cmd *cobra.Command, flags *preflightFlags, name string) error {
	config, err := readConfig(name)
	if err != nil {
		return err
	}
	scratch, err := launch.NewWorkspace()
	if err != nil {
		return err
	}
	defer scratch.Close()
	args, err := config.argsFile(&flags.packageFlags, scratch.Dir)
	if err != nil {
		return err
	}
	report := flags.probe.Preflight(cmd.Context(), args)
	if cmd.Context().Err() != nil {
		return errInterrupted
	}
	switch err := output.Findings(consoleFor(flags.json), report, report.Lines()); {
	case err != nil:
		return err
	case report.Has(kurtosis.Fail):
		return verdict.Exit(verdict.ExitFail)
	case !report.Has(kurtosis.Pass):
		return verdict.Exit(verdict.ExitNoVerdict)
	default:
		return nil
	}
}
