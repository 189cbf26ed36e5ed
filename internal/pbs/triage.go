package pbs

import (
	"context"
	"fmt"
	"strings"

	"assay/internal/output"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/verify"
	"assay/internal/plural"
)

// TriageConfig is what assay triage is asked to do.
type TriageConfig struct {
	output.Console
	Enclave string
	// ArgsFile, if set, has secrets to keep out of the quoted logs.
	ArgsFile string
}

// Triage prints the root cause of each dead service in an enclave.
func Triage(ctx context.Context, c *TriageConfig) error {
	enclave, err := kurtosis.ParseEnclave(c.Enclave)
	target := &verify.Target{Module: kurtosis.DevnetModule}
	if err == nil && c.ArgsFile != "" {
		target.Config, err = commitboost.LoadConfig(c.ArgsFile, true)
	}
	if err != nil {
		return err
	}
	report, err := enclave.Triage(ctx, target)
	if err != nil {
		return err
	}
	return output.Findings(c.Console, report, triageLines(report))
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
	return append(lines, fmt.Sprintf("%s has %s", report.Enclave, plural.Of(len(report.Failed), "dead service")))
}
