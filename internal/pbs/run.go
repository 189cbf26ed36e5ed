// Package pbs has the commands that test a builder pipeline: it launches
// scenarios, has package verify observe them, and stores the verdicts.
package pbs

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

	"golang.org/x/sync/errgroup"

	"assay/internal/each"
	"assay/internal/launch"
	"assay/internal/output"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
	"assay/internal/plot"
	"assay/internal/render"
	"assay/internal/verdict"
)

// Backend is what sets a scenario's network up.
type Backend string

const (
	BackendLocal    Backend = "local"
	BackendKurtosis Backend = "kurtosis"
)

// Config is what assay run is asked to do.
type Config struct {
	output.Console
	// Scenarios are names, spec files, args-files, or folders of args-files.
	Scenarios []string
	// Backend, if empty, is Kurtosis for an args-file and otherwise local.
	Backend Backend
	// BackendFlags names, for each backend, a flag that was given and that only it reads.
	BackendFlags map[Backend]string
	Local        LocalConfig
	Kurtosis     KurtosisConfig

	Jobs                 int
	Plan                 verify.Plan
	ResultsDir, HTML     string
	JUnit, Markdown      string
	Known                KnownFailures
	Verbose, LiveMetrics bool

	// skipped are the scenarios of "all" that the programs cannot run.
	skipped []verdict.SkippedRun
}

// job is a config that a backend is ready to run.
type job struct {
	// name is that of its enclave and its reports.
	name   string
	config *config
	expect evidence.Expectation
	// observe sets the network up, watches it and removes it. The error is for
	// what went wrong in the tear-down: all else that goes wrong is in the bundle.
	observe func(context.Context, *verify.Plan) (*evidence.Bundle, error)
}

// Run launches the scenarios, verifies them and tears them down.
func Run(ctx context.Context, c *Config) error {
	configs, err := readConfigs(c.Scenarios)
	listed := each.Map(configs, func(config *config) string { return config.name })
	if err := cmp.Or(err, c.chooseBackend(listed), c.Known.load()); err != nil {
		return err
	}
	nameJobs, makeJobs := c.localNames, c.localJobs
	if c.Backend == BackendKurtosis {
		nameJobs, makeJobs = c.enclaveNames, c.kurtosisJobs
	}
	names, err := nameJobs(listed)
	if err != nil {
		return err
	}
	claim, err := c.planResults(listed, names).Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	scratch, err := launch.NewWorkspace()
	if err != nil {
		return err
	}
	defer scratch.Close()
	jobs, err := makeJobs(ctx, configs, names, scratch)
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		return fmt.Errorf("every scenario was skipped, for example %s: %s", c.skipped[0].Config, c.skipped[0].Reason)
	}
	earlier, err := c.takeOverResults(claim)
	if err != nil {
		return err
	}

	// Ctrl-C also ends a tee that reads our output, and the next line of progress
	// would end us before the tear-down.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	start := time.Now()
	board := render.NewBoard(c.Stderr, c.Verbose || c.LiveMetrics || c.Kurtosis.Launcher.Keep)
	results := make([]jobResult, len(jobs))
	var running errgroup.Group
	running.SetLimit(c.Jobs)
	for i, job := range jobs {
		running.Go(func() error {
			if len(jobs) == 1 {
				results[i] = c.run(ctx, job, c.Stderr)
				return nil
			}
			row := board.Add(job.name)
			results[i] = c.run(ctx, job, row)
			row.Finish(results[i].lastLine())
			return nil
		})
	}
	_ = running.Wait() // Each job's error is in its result.
	return c.publish(start, results, earlier, len(names) > 1 || (len(c.Scenarios) == 1 && output.IsFolder(c.Scenarios[0]) && configs[0].args != nil))
}

// skip lists a scenario once, however often it was to be repeated.
func (c *Config) skip(config *config, reason error) {
	c.skipped = slices.Compact(append(c.skipped, verdict.SkippedRun{Config: config.name, Reason: reason.Error()}))
}

// chooseBackend refuses a flag of the other backend, which would silently do nothing.
func (c *Config) chooseBackend(listed []string) error {
	if c.Backend == "" && slices.ContainsFunc(listed, isArgsFile) {
		c.Backend = BackendKurtosis
	}
	c.Backend = cmp.Or(c.Backend, BackendLocal)
	for owner, flag := range c.BackendFlags {
		if owner != c.Backend {
			return fmt.Errorf("--%s works only with --backend %s, but this run uses the backend %s", flag, owner, c.Backend)
		}
	}
	return nil
}

type jobResult struct {
	// report is nil if the evidence could not be judged.
	report *verdict.Report
	bundle *evidence.Bundle
	run    verdict.Run
	err    error
}

func (r jobResult) lastLine() string {
	if r.report == nil {
		return r.err.Error()
	}
	return "finished with the result " + string(r.report.Scenario.Result)
}

func (c *Config) run(ctx context.Context, job job, progress io.Writer) jobResult {
	start, plan := time.Now(), c.Plan
	plan.Listener = newProgress(progress, c.LiveMetrics)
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
		return jobResult{err: err}
	}
	c.Known.excuse(report, bundle)
	return jobResult{report, bundle, verdict.NewRun(job.config.name, report, time.Since(start)), errors.Join(
		c.reportOf(job.name).Write(func(w io.Writer) error { return output.WriteJSON(w, report) }),
		output.BundleIn(c.ResultsDir, job.name).Write(bundle.Write))}
}

// publish shows the verdicts even if some cannot be stored. Of a batch it shows
// in full only the reports that need a look.
func (c *Config) publish(start time.Time, results []jobResult, earlier *verdict.Batch, isBatch bool) error {
	summary := c.Summary()
	var err error
	var runs []verdict.Run
	var reports []*verdict.Report
	for _, result := range results {
		if err = errors.Join(err, result.err); result.report == nil {
			return err
		}
		runs, reports = append(runs, result.run), append(reports, result.report)
		if isBatch && result.run.Result == verdict.Pass {
			continue
		}
		if c.ResultsDir != "" {
			c.Note(output.ReplayHint(filepath.Join(c.ResultsDir, output.BundleName(result.run.Enclave))))
		}
		if isBatch {
			fmt.Fprintln(summary, render.Plain("== "+result.run.Config))
			err = errors.Join(err, render.PartOfBatch(summary, result.report))
			fmt.Fprintln(summary)
		}
	}
	batch := verdict.NewBatch(start, runs)
	if batch.Skipped = c.skipped; isBatch {
		err = errors.Join(err, render.Batch(summary, batch, reports...), c.storeForCI(reports, batch))
	} else {
		err = errors.Join(err, render.Text(summary, reports[0]), c.storeForCI(reports, nil))
	}
	err = errors.Join(err, c.storeBatch(batch, earlier), writeBatchPage(c.HTML, batch, results))
	if c.JSON && isBatch {
		err = errors.Join(err, output.WriteJSON(c.Stdout, batch))
	} else if c.JSON {
		err = errors.Join(err, output.WriteJSON(c.Stdout, results[0].report))
	}
	if err != nil {
		return err
	}
	return verdict.Exit(batch.Result.ExitCode())
}

func writeBatchPage(path string, batch *verdict.Batch, results []jobResult) error {
	if path == "" {
		return nil
	}
	runs := each.Map(results, func(r jobResult) render.Run { return render.Run{Report: r.report, Pipeline: plot.Of(r.bundle)} })
	return output.WritePage(path, batch, runs)
}
