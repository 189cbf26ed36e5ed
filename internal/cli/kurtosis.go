package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/each"
	"assay/internal/pbs"
	"assay/internal/pbs/devnet/kurtosis"
)

func addProbeFlags(cmd *cobra.Command, probe *kurtosis.Probe) {
	*probe = kurtosis.Probe{Download: kurtosis.DownloadAlways, Timeout: 30 * time.Second}
	cmd.Flags().Var(oneOf(&probe.Download, kurtosis.DownloadAlways, kurtosis.DownloadMissing), "image-download", "when to pull images: always, or missing to pull only those that are not here yet")
	cmd.Flags().Var(seconds(&probe.Timeout, false), "probe-timeout", "how long to wait for the helix relay to load its config, when that config is checked before a launch")
	complete(cmd, "image-download", kurtosis.DownloadAlways, kurtosis.DownloadMissing)
}

func newPreflight() *cobra.Command {
	var c pbs.PreflightConfig
	cmd := &cobra.Command{
		Use:     "preflight SCENARIO|FILE",
		Short:   "Tell whether helix and Commit-Boost would accept a scenario's configs",
		Example: "  assay preflight configs/generated/cb-mux.yml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			c.Scenario = names[0]
			return pbs.Preflight(cmd.Context(), &c)
		},
	}
	addJSONFlag(cmd, &c.Console, "give the findings as JSON")
	addProbeFlags(cmd, &c.Probe)
	addPackageFlags(cmd, &c.Package)
	return cmd
}

func newTriage() *cobra.Command {
	var c pbs.TriageConfig
	cmd := &cobra.Command{
		Use:     "triage ENCLAVE",
		Short:   "Find the root cause of each dead service in a Kurtosis enclave",
		Example: "  assay triage CB-mux",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			c.Enclave = names[0]
			return pbs.Triage(cmd.Context(), &c)
		},
	}
	addJSONFlag(cmd, &c.Console, "give the findings as JSON")
	cmd.Flags().StringVar(&c.ArgsFile, "config", "", "the enclave's args-`file`, whose secrets are then kept out of the quoted logs")
	return cmd
}

func newDoctor() *cobra.Command {
	var c pbs.DoctorConfig
	names := each.Map(pbs.Modes, func(mode pbs.Mode) string { return mode.Name })
	cmd := &cobra.Command{
		Use:       "doctor [" + strings.Join(names, "|") + "]...",
		Short:     "Say what each task needs, what is missing here, and how to get it",
		ValidArgs: names,
		Args:      cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, asked []string) error {
			c.Modes = asked
			return pbs.Doctor(cmd.Context(), &c)
		},
	}
	addJSONFlag(cmd, &c.Console, "give the findings as JSON")
	addLocatorFlag(cmd, &c.Package)
	addPackageFlags(cmd, &c.Package)
	return cmd
}
