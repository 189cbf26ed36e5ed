package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/output"
	"assay/internal/pbs"
	"assay/internal/pbs/cbconfig"
	"assay/internal/pbs/kurtosis"
)

func newTriage() *cobra.Command {
	var asJSON bool
	var config string
	cmd := &cobra.Command{
		Use:     "triage ENCLAVE",
		Short:   "Find the root cause of each dead service in a Kurtosis enclave",
		Example: "  assay triage CB-mux",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			enclave, err := kurtosis.ParseEnclave(names[0])
			target := &pbs.Target{Module: kurtosis.DevnetModule}
			if err == nil && config != "" {
				target.Config, err = cbconfig.Load(config, true)
			}
			if err != nil {
				return err
			}
			report, err := enclave.Triage(cmd.Context(), target)
			if err != nil {
				return err
			}
			return output.Findings(consoleFor(asJSON), report, triageLines(report))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "give the findings as JSON")
	cmd.Flags().StringVar(&config, "config", "", "the enclave's args-`file`, whose secrets are then kept out of the quoted logs")
	return cmd
}

func triageLines(report *kurtosis.TriageReport) []string {
	var lines []string
	for _, failure := range report.Failed {
		lines = append(lines, fmt.Sprintf("%s %s: %s", failure.Status, failure.Service, failure.Cause()))
		cause := failure.RootCause
		if cause == nil {
			continue
		}
		kind := cause.Kind
		if cause.Location != nil {
			kind += " at " + *cause.Location
		}
		lines = append(lines, "  "+kind)
		for line := range strings.Lines(cause.LogTail) {
			lines = append(lines, "  | "+strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
		}
	}
	return append(lines, fmt.Sprintf("%s has %d dead service(s)", report.Enclave, len(report.Failed)))
}
