package pbs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
)

func (c *Config) reportOf(job string) outfile.File {
	return output.FileIn(c.ResultsDir, job+".json", outfile.Report)
}

func (c *Config) batchReport() outfile.File {
	return output.FileIn(c.ResultsDir, output.BatchFile, outfile.BatchReport)
}

func (c *Config) junitFile() outfile.File { return outfile.File{Path: c.JUnit, Kind: outfile.JUnit} }

func (c *Config) markdownFile() outfile.File {
	return outfile.File{Path: c.Markdown, Kind: outfile.Markdown}
}

// storeForCI takes no batch for a single run.
func (c *Config) storeForCI(reports []*verdict.Report, batch *verdict.Batch) error {
	markdown := func(w io.Writer) error { return render.PipelineMarkdown(w, reports, batch) }
	return errors.Join(
		c.junitFile().Write(func(w io.Writer) error { return render.PipelineJUnit(w, reports, c.skipped) }),
		c.markdownFile().Write(func(w io.Writer) error { return output.Sealed(w, markdown) }))
}

func (c *Config) planResults(configs, jobNames []string) outfile.Plan {
	plan := outfile.Plan{Folder: c.ResultsDir, Results: []outfile.File{output.PageAt(c.HTML), c.junitFile(), c.markdownFile()}, Inputs: append([]string{c.Kurtosis.envPath(), c.Known.File, c.Local.Sidecar.ProfileFile, c.Local.Sidecar.ConfigFile}, configs...)}
	if c.ResultsDir == "" {
		return plan
	}
	plan.Results, plan.Derived = append(plan.Results, c.batchReport()), []outfile.File{output.PageOf(c.batchReport().Path)}
	for _, name := range jobNames {
		plan.Results = append(plan.Results, c.reportOf(name), output.BundleIn(c.ResultsDir, name))
		plan.Derived = append(plan.Derived, output.PageOf(c.reportOf(name).Path))
	}
	return plan
}

// takeOverResults removes the earlier results of the jobs. It gives the earlier
// batch's failed scenarios that are not run again, or nil if there are none.
func (c *Config) takeOverResults(claim *outfile.Claim) (*verdict.Batch, error) {
	if c.ResultsDir == "" {
		claim.Commit()
		return nil, nil
	}
	if err := c.recordEarlierLogs(); err != nil {
		return nil, err
	}
	earlier, err := output.Read(c.batchReport().Path+outfile.EarlierSuffix, verdict.ReadBatch)
	claim.Commit()
	if err != nil {
		return nil, nil // The folder has no earlier batch.
	}
	failed := slices.DeleteFunc(earlier.Runs, func(run verdict.Run) bool {
		_, gone := os.Stat(c.reportOf(run.Enclave).Path)
		return run.Result != verdict.Fail || gone != nil
	})
	if len(failed) == 0 {
		return nil, nil
	}
	return verdict.NewBatch(earlier.Timestamp, failed), nil
}

// recordEarlierLogs takes a NAME.SERVICE.log beside the evidence of NAME for
// assay's own, in a folder with no checksums: the first release recorded none.
func (c *Config) recordEarlierLogs() error {
	if outfile.HasChecksums(c.ResultsDir) {
		return nil
	}
	entries, err := os.ReadDir(c.ResultsDir)
	for _, entry := range entries {
		name, isLog := strings.CutSuffix(entry.Name(), ".log")
		name = strings.TrimSuffix(name, filepath.Ext(name))
		for _, suffix := range []string{"", outfile.EarlierSuffix} {
			if own, _ := outfile.Bundle.Matches(output.BundleIn(c.ResultsDir, name).Path + suffix); own && isLog && entry.Type().IsRegular() {
				err = errors.Join(err, outfile.Record(filepath.Join(c.ResultsDir, entry.Name())))
			}
		}
	}
	return err
}

// storeBatch keeps the earlier failures in the stored batch, so that another
// scenario's PASS does not turn the folder's FAIL into a PASS.
func (c *Config) storeBatch(batch, earlier *verdict.Batch) error {
	if earlier != nil {
		batch = verdict.NewBatch(earlier.Timestamp, slices.Concat(earlier.Runs, batch.Runs))
		batch.Skipped = c.skipped
		for _, run := range earlier.Runs {
			c.Note(fmt.Sprintf("%s still lists %s, which failed in an earlier run. To drop it from the next batch report, remove %s.", output.BatchFile, run.Config, c.reportOf(run.Enclave).Path))
		}
	}
	return c.batchReport().Write(func(w io.Writer) error { return output.WriteJSON(w, batch) })
}
