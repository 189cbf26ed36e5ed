package cli

import (
	"os"
	"path/filepath"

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
			parts := make([]verdict.Part, len(paths))
			for i, path := range paths {
				report, err := loadReport(path)
				if err != nil {
					return err
				}
				parts[i] = verdict.Part{Source: path, Report: report}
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

// reportPath takes a report, or the output folder that holds one.
func reportPath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, reportFile)
	}
	return path
}

func loadReport(path string) (*verdict.Report, error) {
	return readStored(reportPath(path), verdict.ReadReport)
}
