package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/verdict"
)

func newMerge() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:     "merge REPORT|FOLDER...",
		Short:   "Join the reports of a sharded wirex run into one verdict",
		Example: "  assay merge shard-*/ --output-dir results",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, paths []string) error { return runMerge(cmd, paths, &out) },
	}
	out.addWirexFlags(cmd)
	return cmd
}

func runMerge(cmd *cobra.Command, paths []string, out *output) error {
	var plan outfile.Plan
	for _, path := range paths {
		plan.Inputs = append(plan.Inputs, reportPath(path))
	}
	defer out.release(cmd.Context())
	if err := out.claim(plan); err != nil {
		return err
	}
	reports, err := loadReports(paths...)
	if err != nil {
		return err
	}
	parts := make([]verdict.Part, len(paths))
	for i, path := range paths {
		parts[i] = verdict.Part{Source: path, Report: reports[i]}
	}
	merged, err := verdict.Merge(parts)
	if err != nil {
		return err
	}
	for _, part := range parts[1:] {
		if err := checkSameSettings(parts[0].Report.Wirex.Settings, part.Report.Wirex.Settings); err != nil {
			return fmt.Errorf("%s and %s ran with different settings: %w", parts[0].Source, part.Source, err)
		}
	}
	out.claimed.Commit()
	return out.publish(cmd, merged)
}
