package stored

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/verdict"
)

// Merge joins the reports of all shards. sameSettings compares the flags that two were given.
func Merge(ctx context.Context, paths []string, out *output.Output, sameSettings func(a, b []verdict.Flag) error) error {
	var plan outfile.Plan
	for _, path := range paths {
		plan.Inputs = append(plan.Inputs, output.ReportPath(path))
	}
	defer out.Release(ctx)
	if err := out.Claim(plan); err != nil {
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
		if err := sameSettings(parts[0].Report.Wirex.Settings, part.Report.Wirex.Settings); err != nil {
			return fmt.Errorf("%s and %s ran with different settings: %w", parts[0].Source, part.Source, err)
		}
	}
	out.Claimed.Commit()
	return out.Publish(merged)
}

// loadReports reads on all cores, and gives the error of the first path that has one.
func loadReports(paths ...string) ([]*verdict.Report, error) {
	reports, errs := make([]*verdict.Report, len(paths)), make([]error, len(paths))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		reading.Go(func() error {
			reports[i], errs[i] = output.ReadReport(path)
			return nil
		})
	}
	_ = reading.Wait() // errs has them in order.
	return reports, cmp.Or(errs...)
}
