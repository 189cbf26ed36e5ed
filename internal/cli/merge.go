package cli

import (
	"github.com/spf13/cobra"

	"assay/internal/verdict"
)

func newMerge() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:     "merge REPORT|FOLDER...",
		Short:   "Join the reports of a sharded wirex run into one verdict",
		Example: "  assay merge shard-*/ --output-dir results",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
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
			if err := out.prepare(); err != nil {
				return err
			}
			return out.publish(cmd, merged)
		},
	}
	out.addWirexFlags(cmd)
	return cmd
}
