package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"assay/internal/launch"
	"assay/internal/output"
	"assay/internal/pbs"
	"assay/internal/pbs/evidence"
	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
)

func newRun() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|FILE|FOLDER...]",
		Short: "Launch scenarios, verify them and tear them down",
		Long: `Launch scenarios, verify them and tear them down. "assay scenario --list" names them.

The local rig, which is the default, needs no Docker: it runs a sidecar's binary between assay's
own relays and proposer. Its window is --window-slots, unless you give --target-epoch or
--min-epochs: the defaults shown for those two are for Kurtosis.`,
		Example: `  assay run
  assay run cb-multiple-relays --sidecar mev-boost --fault slow@1:5..8
  assay run --backend kurtosis cb-mux --target-epoch 1 --min-epochs 1
  assay run configs/generated --jobs 2 --results-dir results`,
		ValidArgsFunction: cobra.FixedCompletions(scenarioNames(), cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, names []string) error {
			return runScenarios(cmd, &flags, slices.Concat(names, flags.configs))
		},
	}
	flags.addTo(cmd)
	return cmd
}

// job is a config that a backend is ready to run.
type job struct {
	// name is that of its enclave and its reports.
	name   string
	config *config
	expect evidence.Expectation
	// observe sets the network up, watches it and removes it. The error is for
	// what went wrong in the tear-down: all else that goes wrong is in the bundle.
	observe func(context.Context, *pbs.Plan) (*evidence.Bundle, error)
}

func runScenarios(cmd *cobra.Command, flags *runFlags, names []string) error {
	flags.json, flags.resultsDir = flags.json || flags.jsonDir != "", cmp.Or(flags.resultsDir, flags.jsonDir)
	listed, err := listConfigs(names)
	if err != nil {
		return err
	}
	flags.chooseBackend(listed)
	configs, err := readConfigs(listed)
	if err != nil {
		return err
	}
	if flags.jobs < 1 {
		return errors.New("--jobs must be 1 or more")
	}
	if err := flags.refuseForeignFlags(cmd.Flags()); err != nil {
		return err
	}
	claim, err := flags.planResults(listed).Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	scratch, err := launch.NewWorkspace()
	if err != nil {
		return err
	}
	defer scratch.Close()
	makeJobs := flags.localJobs
	if flags.backend == backendKurtosis {
		makeJobs = flags.kurtosisJobs
	}
	jobs, err := makeJobs(cmd, configs, scratch)
	if err != nil {
		return err
	}
	earlier, err := flags.takeOverResults(claim)
	if err != nil {
		return err
	}

	// Ctrl-C also ends a tee that reads our output, and the next line of progress
	// would end us before the tear-down.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	start := time.Now()
	board := render.NewBoard(cmd.ErrOrStderr(), len(jobs) == 1 || flags.verbose || flags.liveMetrics || flags.launcher.Keep)
	results := make([]jobResult, len(jobs))
	var running errgroup.Group
	running.SetLimit(flags.jobs)
	for i, job := range jobs {
		running.Go(func() error {
			results[i] = flags.run(cmd.Context(), job, board.Add(job.name))
			return nil
		})
	}
	_ = running.Wait() // Each job's error is in its result.
	return flags.publish(cmd, start, results, earlier, len(jobs) > 1 || (len(names) == 1 && output.IsFolder(names[0]) && configs[0].args != nil))
}

type jobResult struct {
	// report is nil if the evidence could not be judged.
	report *verdict.Report
	bundle *evidence.Bundle
	run    verdict.Run
	err    error
}

func (f *runFlags) run(ctx context.Context, job job, row *render.Row) jobResult {
	start, plan := time.Now(), f.plan
	plan.Listener = &verifyProgress{out: row, liveMetrics: f.liveMetrics, printed: start}
	bundle, leftOver := job.observe(ctx, &plan)
	if bundle.Provenance != nil {
		bundle.Provenance.ConfigPath = job.config.name
	}
	bundle.Expects = &job.expect
	if leftOver != nil {
		bundle.TearDownError = leftOver.Error()
	}
	report, err := judgeBundle(bundle)
	if err != nil {
		row.Finish(err.Error())
		return jobResult{err: err}
	}
	row.Finish(string(report.Scenario.Result))
	return jobResult{report, bundle, verdict.NewRun(job.config.name, report, time.Since(start)), errors.Join(
		writeIfWanted(f.reportOf(job.name), func(w io.Writer) error { return render.JSON(w, report) }),
		writeIfWanted(output.BundleIn(f.resultsDir, job.name), bundle.Write))}
}

// publish shows the verdicts even if some cannot be stored. Of a batch it shows
// in full only the reports that need a look.
func (f *runFlags) publish(cmd *cobra.Command, start time.Time, results []jobResult, earlier *verdict.Batch, isBatch bool) error {
	summary := consoleFor(f.json).Summary()
	var err error
	var runs []verdict.Run
	for _, result := range results {
		if err = errors.Join(err, result.err); result.report == nil {
			return err
		}
		runs = append(runs, result.run)
		if isBatch && result.run.Result == verdict.Pass {
			continue
		}
		fmt.Fprintln(summary, render.Plain("== "+result.run.Config))
		err = errors.Join(err, render.Text(summary, result.report))
		if f.resultsDir != "" {
			fmt.Fprintln(summary, output.ReplayHint(filepath.Join(f.resultsDir, output.BundleName(result.run.Enclave))))
		}
		fmt.Fprintln(summary)
	}
	batch := verdict.NewBatch(start, runs)
	err = errors.Join(err, render.Batch(summary, batch), f.storeBatch(cmd, batch, earlier))
	err = errors.Join(err, writeBatchPage(f.html, batch, results))
	if f.json && isBatch {
		err = errors.Join(err, output.WriteJSON(cmd.OutOrStdout(), batch))
	} else if f.json {
		err = errors.Join(err, render.JSON(cmd.OutOrStdout(), results[0].report))
	}
	if err != nil {
		return err
	}
	return verdict.Exit(batch.ExitCode())
}

func writeBatchPage(path string, batch *verdict.Batch, results []jobResult) error {
	if path == "" {
		return nil
	}
	runs := make([]render.Run, len(results))
	for i, result := range results {
		runs[i] = render.Run{Report: result.report, Pipeline: plot.Of(result.bundle)}
	}
	return output.WritePage(path, batch, runs)
}
