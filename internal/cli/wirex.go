package cli

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/redact"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/expect"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
)

func newWirex() *cobra.Command {
	var flags wirexFlags
	cmd := &cobra.Command{
		Use:   "wirex",
		Short: "Make execution clients full-sync consensus tests over devp2p",
		Example: `  assay wirex
  assay wirex --input fixtures.tar.gz --fork Osaka --output-dir results
  assay wirex --input tests@latest --client geth --client reth=target/release/reth`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("wirex takes no argument: for a corpus, give --input %s", redact.Argument(args[0]))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			run := wirexRun{wirexFlags: &flags, cmd: cmd, start: time.Now()}
			defer run.close()
			if run.hive, err = joinHive(cmd, &flags); err != nil {
				return err
			}
			return run.hive.leave(cmd.Context(), run.execute())
		},
	}
	flags.addTo(cmd)
	return cmd
}

// wirexRun is one use of assay wirex.
type wirexRun struct {
	*wirexFlags
	cmd   *cobra.Command
	start time.Time

	hive    *hiveRun
	known   *expect.List
	rerun   *failures
	sources []client.Source
	index   *fixture.Index
	jobs    []*wirex.Job
	// selected counts the jobs of all shards.
	selected int
	journal  *wirex.Journal
}

// execute checks all that is cheap before it reads any test.
func (r *wirexRun) execute() error {
	for _, step := range []func() error{r.resume, r.readFiles, r.openClients, r.claimOutput, r.plan} {
		if err := step(); err != nil {
			return err
		}
	}
	if r.list {
		entries := make([]*fixture.Entry, len(r.jobs))
		for i, job := range r.jobs {
			entries[i] = job.Entry
		}
		return listTests(r.cmd, slices.Compact(entries), r.index.Errors)
	}
	report, err := r.newReport()
	if err != nil {
		return err
	}
	if err := r.runJobs(report); err != nil {
		return err
	}
	if r.known != nil {
		if err := r.known.Apply(report); err != nil {
			return err
		}
	}
	if r.rerun != nil {
		if err := requireJudged(report); err != nil {
			return err
		}
	}
	if err := report.RequireEveryClientTested(); err != nil {
		return err
	}
	r.hive.finish(r.cmd.Context(), report)
	if report.Partial && r.journal != nil {
		defer r.cmd.PrintErrln(render.Plain("To finish this run: assay wirex --resume " + r.output.dir))
	}
	return r.output.publish(r.cmd, report)
}

func (r *wirexRun) close() {
	for _, source := range r.sources {
		source.Close()
	}
	if r.index != nil {
		r.index.Close()
	}
	if r.journal != nil {
		r.journal.Close()
	}
	r.output.release(r.cmd.Context())
}

// claimOutput comes before the tests are read, which can take minutes: a kill in
// that time must not leave an earlier report standing either.
func (r *wirexRun) claimOutput() error {
	if r.list {
		return nil
	}
	plan := outfile.Plan{Inputs: slices.Concat(r.inputs, r.profileFiles, []string{r.expectFile, r.attach.secretFile, reportPath(r.rerunReport)})}
	for _, name := range []string{wirex.JournalFile, wirex.PreviousJournalFile} {
		plan.Others = append(plan.Others, fileIn(r.output.dir, name, outfile.Journal))
	}
	return r.output.claim(plan)
}

func (r *wirexRun) readFiles() (err error) {
	if r.expectFile != "" {
		if r.known, err = expect.Load(r.expectFile); err != nil {
			return err
		}
	}
	if r.rerunReport != "" {
		if r.rerun, err = loadFailures(r.rerunReport); err != nil {
			return err
		}
		if len(r.inputs) == 0 {
			r.inputs = r.rerun.inputs
		}
		if r.rerun.served && !r.cmd.Flags().Changed("wirex-bals") {
			r.options.AccessLists = mode.Both
		}
		if !r.cmd.Flags().Changed("mode") {
			r.modes = []string{"all"}
		}
		if err := restoreFlags(r.cmd.Flags(), r.rerun.settings); err != nil {
			return err
		}
	}
	r.options.Modes, err = mode.Named(r.modes...)
	if r.noTimeouts {
		r.options.SyncTimeout, r.options.VerdictGrace = 0, 0
	}
	return err
}

func (r *wirexRun) plan() error {
	selection, err := r.selection()
	if err != nil {
		return err
	}
	if r.rerun != nil {
		selection.OnlyIDs(r.rerun.ids())
	}
	if r.index, err = r.read(r.cmd, selection); err != nil {
		return err
	}
	r.jobs = wirex.Jobs(r.index.Entries, r.sources, &r.options)
	if r.rerun != nil {
		r.jobs = r.rerun.keep(r.jobs)
		r.index.Errors = append(r.index.Errors, r.rerun.leftOut(r.sources)...)
		if r.limit == "" && len(r.forks)+len(r.formats) == 0 {
			r.index.Errors = append(r.index.Errors, r.rerun.absent(r.index.Entries)...)
		}
	}
	if r.selected = len(r.jobs); r.shard != nil {
		r.shard.Plan = wirex.Fingerprint(r.jobs)
		r.jobs = wirex.Shard(r.jobs, r.shard.Index, r.shard.Count)
	}
	if r.attach.engineURL != "" && !r.list {
		return wirex.CheckAttachable(r.jobs)
	}
	return nil
}

func (r *wirexRun) newReport() (*verdict.Report, error) {
	report := verdict.NewReport("wirex", r.start)
	report.Wirex = &verdict.WirexRun{
		Inputs:     redacted(r.inputs),
		Settings:   givenFlags(r.cmd.Flags(), changesVerdicts),
		Planned:    len(r.jobs),
		OtherFiles: r.index.OtherFiles,
		Duplicates: r.index.Duplicates,
		Shard:      r.shard,
	}
	for _, source := range r.sources {
		digest, err := source.Profile().Digest()
		if err != nil {
			return nil, err
		}
		report.Wirex.Clients = append(report.Wirex.Clients, verdict.Client{Name: source.Name(), Profile: digest})
	}
	for _, failure := range r.index.Errors {
		report.AddProblem(failure.File, failure.Err.Error())
	}
	return report, nil
}

func (r *wirexRun) runJobs(report *verdict.Report) error {
	recorder := wirex.NewRecorder(report, r.jobs)
	if err := r.openJournal(recorder); err != nil {
		return err
	}
	if r.selected > 0 {
		r.output.claimed.Commit()
	}
	jobs := recorder.Unfinished()
	// The clients need most of the machine, and idle processors of ours would spin.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS((runtime.GOMAXPROCS(0) + 1) / 2))
	progress := render.NewProgress(r.cmd.ErrOrStderr(), "syncing", "tests", int64(len(jobs)))
	failed := 0
	err := wirex.Run(r.cmd.Context(), jobs, &r.options, func(result *wirex.Result) error {
		if result.Check.Result == verdict.Fail {
			failed++
			progress.Describe(fmt.Sprintf("syncing, %d failed", failed))
		}
		progress.Add(1)
		if err := recorder.Add(result); err != nil || r.journal == nil {
			return err
		}
		return r.journal.Add(result)
	})
	progress.Close()
	if err != nil {
		report.AddProblem("run", err.Error())
	}
	recorder.Finish(time.Since(r.start))
	return nil
}
