package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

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

// loadReports reads on all cores, and gives the error of the first path that has one.
func loadReports(paths ...string) ([]*verdict.Report, error) {
	reports, errs := make([]*verdict.Report, len(paths)), make([]error, len(paths))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		reading.Go(func() error {
			reports[i], errs[i] = loadReport(path)
			return nil
		})
	}
	_ = reading.Wait() // errs has them in order.
	return reports, cmp.Or(errs...)
}
