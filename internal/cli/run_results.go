package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
)

// jobNames leaves out those that are not valid, which the backend then refuses.
func (f *runFlags) jobNames(configs []string) (names []string) {
	if f.backend == backendLocal {
		return f.localNames(configs)
	}
	for _, config := range configs {
		if name, err := f.enclaveFor(config); err == nil {
			names = append(names, string(name))
		}
	}
	return names
}

func (f *runFlags) reportOf(job string) outfile.File {
	return output.FileIn(f.resultsDir, job+".json", outfile.Report)
}

func (f *runFlags) batchReport() outfile.File {
	return output.FileIn(f.resultsDir, output.BatchFile, outfile.BatchReport)
}

func (f *runFlags) planResults(configs []string) outfile.Plan {
	plan := outfile.Plan{Folder: f.resultsDir, Results: []outfile.File{output.PageAt(f.html)}, Inputs: append([]string{f.envPath()}, configs...)}
	if f.resultsDir == "" {
		return plan
	}
	plan.Results, plan.Derived = append(plan.Results, f.batchReport()), []outfile.File{output.PageOf(f.batchReport().Path)}
	for _, name := range f.jobNames(configs) {
		plan.Results = append(plan.Results, f.reportOf(name), output.BundleIn(f.resultsDir, name))
		plan.Derived = append(plan.Derived, output.PageOf(f.reportOf(name).Path))
	}
	return plan
}

// takeOverResults removes the earlier results of the jobs. It gives the earlier
// batch's failed scenarios that are not run again, or nil if there are none.
func (f *runFlags) takeOverResults(claim *outfile.Claim) (*verdict.Batch, error) {
	if f.resultsDir == "" {
		claim.Commit()
		return nil, nil
	}
	if err := f.recordEarlierLogs(); err != nil {
		return nil, err
	}
	earlier, err := output.Read(f.batchReport().Path+outfile.EarlierSuffix, verdict.ReadBatch)
	claim.Commit()
	if err != nil {
		return nil, nil // The folder has no earlier batch.
	}
	failed := slices.DeleteFunc(earlier.Runs, func(run verdict.Run) bool {
		_, gone := os.Stat(f.reportOf(run.Enclave).Path)
		return run.Result != verdict.Fail || gone != nil
	})
	if len(failed) == 0 {
		return nil, nil
	}
	return verdict.NewBatch(earlier.Timestamp, failed), nil
}

// recordEarlierLogs takes a NAME.SERVICE.log beside the evidence of NAME for
// assay's own, in a folder with no checksums: the first release recorded none.
func (f *runFlags) recordEarlierLogs() error {
	if outfile.HasChecksums(f.resultsDir) {
		return nil
	}
	entries, err := os.ReadDir(f.resultsDir)
	for _, entry := range entries {
		name, isLog := strings.CutSuffix(entry.Name(), ".log")
		name = strings.TrimSuffix(name, filepath.Ext(name))
		for _, suffix := range []string{"", outfile.EarlierSuffix} {
			if own, _ := outfile.Bundle.Matches(output.BundleIn(f.resultsDir, name).Path + suffix); own && isLog && entry.Type().IsRegular() {
				err = errors.Join(err, outfile.Record(filepath.Join(f.resultsDir, entry.Name())))
			}
		}
	}
	return err
}

// storeBatch keeps the earlier failures in the stored batch, so that another
// scenario's PASS does not turn the folder's FAIL into a PASS.
func (f *runFlags) storeBatch(cmd *cobra.Command, batch, earlier *verdict.Batch) error {
	if earlier != nil {
		batch = verdict.NewBatch(earlier.Timestamp, slices.Concat(earlier.Runs, batch.Runs))
		for _, run := range earlier.Runs {
			cmd.PrintErrln(render.Plain(fmt.Sprintf("%s still lists %s, which failed in an earlier run. To drop it from the next batch report, remove %s.", output.BatchFile, run.Config, f.reportOf(run.Enclave).Path)))
		}
	}
	return writeIfWanted(f.batchReport(), func(w io.Writer) error { return output.WriteJSON(w, batch) })
}

// store keeps a program's log.
func (f *runFlags) store(name string, write func(io.Writer) error) error {
	return writeIfWanted(output.FileIn(f.resultsDir, name, outfile.Unmarked), write)
}

func writeIfWanted(file outfile.File, write func(io.Writer) error) error {
	if file.Path == "" {
		return nil
	}
	return file.Write(write)
}
