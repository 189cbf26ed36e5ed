package stored

import (
	"context"
	"fmt"

	"assay/internal/each"
	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/verdict"
)

// Merge joins the reports of all shards. sameSettings compares the flags that two were given.
func Merge(ctx context.Context, paths []string, out *output.Output, sameSettings func(a, b []verdict.Flag) error) error {
	defer out.Release(ctx)
	if err := out.Claim(outfile.Plan{Inputs: each.Map(paths, output.ReportPath)}); err != nil {
		return err
	}
	parts, err := loadAll(func(path string) (verdict.Part, error) {
		report, err := output.ReadReport(path)
		return verdict.Part{Source: path, Report: report}, err
	}, paths...)
	if err != nil {
		return err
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
