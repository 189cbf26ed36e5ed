package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"assay/internal/verdict"
	"assay/internal/wirex"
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
	if err := out.prepare(); err != nil {
		return err
	}
	// A refusal must not leave an earlier verdict standing, nor cost a shard its report.
	if !wirex.HasJournal(out.dir) && !slices.ContainsFunc(paths, func(path string) bool { return out.overwrites(reportPath(path)) }) {
		if err := out.clear(); err != nil {
			return err
		}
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
	return out.publish(cmd, merged)
}
