package wirex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"assay/internal/expect"
	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/client/hive"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/suite"
)

// Run tests the clients, and prints and stores the report. It ends with a
// verdict.Exit unless it could give no report at all.
func Run(ctx context.Context, config *Config) (err error) {
	r := run{Config: config, start: time.Now()}
	defer r.close(ctx)
	if err = r.joinHive(ctx); err == nil {
		err = r.execute(ctx)
	}
	if err != nil && r.hive != nil {
		return errors.Join(err, r.hive.Abandon(ctx, err))
	}
	return err
}

type run struct {
	*Config
	start time.Time

	// hive is set while a suite is open in Hive.
	hive    *hive.Simulator
	known   *expect.List
	sources []client.Source
	index   *fixture.Index
	jobs    []*Job
	// selected counts the jobs of all shards.
	selected int
	requests []request
	quick    *verdict.Quick
	journal  *Journal
}

// execute checks all that is cheap before it reads any test.
func (r *run) execute(ctx context.Context) error {
	for _, step := range []func() error{r.readSettings, r.openClients, r.claimOutput, func() error { return r.plan(ctx) }} {
		if err := step(); err != nil {
			return err
		}
	}
	if r.List {
		return listTests(r.Output.Console, slices.Compact(entriesOf(r.jobs)), append(r.index.Errors, r.unselected()...))
	}
	report, err := r.newReport()
	if err != nil {
		return err
	}
	if err := r.runJobs(ctx, report); err != nil {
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
	r.recordRequests(report)
	if err := report.RequireAllTested(); err != nil {
		return err
	}
	r.finishHive(ctx, report)
	if report.Partial && r.journal != nil {
		defer r.Output.Note("To finish this run: assay wirex --resume " + r.Output.Dir)
	}
	r.Output.Evidence.Transcripts = Transcripts(r.Output.Dir, report)
	return r.Output.Publish(report)
}

func (r *run) close(ctx context.Context) {
	for _, source := range r.sources {
		source.Close()
	}
	if r.index != nil {
		r.index.Close()
	}
	if r.journal != nil {
		r.journal.Close()
	}
	r.Output.Release(ctx)
}

// claimOutput comes before the tests are read, which can take minutes: a kill in
// that time must not leave an earlier report standing either.
func (r *run) claimOutput() error {
	if r.List {
		return nil
	}
	plan := outfile.Plan{Inputs: slices.Concat(r.Inputs, r.ProfileFiles, []string{r.ExpectFile, r.Attach.SecretFile, output.ReportPath(r.RerunReport)})}
	for _, name := range []string{JournalFile, PreviousJournalFile} {
		plan.Others = append(plan.Others, output.FileIn(r.Output.Dir, name, outfile.Journal))
	}
	return r.Output.Claim(plan)
}

func (r *run) readSettings() (err error) {
	r.FindEarlier, r.KeepLogs = true, r.Output.Dir != ""
	if r.NoTimeouts {
		r.SyncTimeout, r.VerdictGrace = 0, 0
	}
	if r.Modes, err = mode.Named(r.ModeNames...); err == nil && r.ExpectFile != "" {
		r.known, err = expect.Load(r.ExpectFile, expect.Vocabulary{Classes: judge.FailureNames(), Modes: mode.Names()})
	}
	return err
}

func (r *run) plan(ctx context.Context) error {
	selection, err := r.selection()
	if err != nil {
		return err
	}
	if r.rerun != nil {
		selection.OnlyIDs(r.rerun.ids())
	}
	selection.WithTraits = r.Quick
	if r.index, err = r.read(ctx, r.Output.Stderr, selection); err != nil {
		return err
	}
	entries := r.index.Entries
	if r.Quick {
		entries = oneOfEachShape(entries)
		r.quick = &verdict.Quick{Picked: len(entries), Of: len(r.index.Entries)}
	}
	r.jobs = Jobs(entries, r.sources, &r.Options)
	if len(r.Inputs) == 0 {
		r.jobs = slices.DeleteFunc(r.jobs, r.leavesOut)
	}
	r.requests = r.requestsOf(selection)
	if r.rerun != nil {
		r.jobs = r.rerun.keep(r.jobs)
		r.index.Errors = append(r.index.Errors, r.rerun.leftOut(r.sources)...)
		if r.Limit == "" && len(r.Forks)+len(r.Formats) == 0 {
			r.index.Errors = append(r.index.Errors, r.rerun.absent(r.index.Entries)...)
		}
	}
	if r.selected = len(r.jobs); r.Shard != nil {
		r.Shard.Plan = Fingerprint(r.jobs)
		r.jobs = Shard(r.jobs, r.Shard.Index, r.Shard.Count)
	}
	if r.Attach.EngineURL != "" && !r.List {
		return CheckAttachable(r.jobs)
	}
	return nil
}

// leavesOut gives each mode its share of the built-in suite, unless the tests are picked in another way.
func (r *run) leavesOut(job *Job) bool {
	if r.resumesFirstRelease {
		return !suite.InFirstRelease(job.Entry.ID)
	}
	return r.Limit == "" && !r.Quick && r.rerun == nil && !suite.RunsByDefault(job.Entry.ID, job.Mode.Name)
}

func (r *run) newReport() (*verdict.Report, error) {
	report := verdict.NewReport("wirex", r.start)
	report.Wirex = &verdict.WirexRun{
		Inputs:     redacted(r.Inputs...),
		Settings:   r.flagsThat(ChangesVerdicts),
		Selection:  r.selectionFlags(),
		Quick:      r.quick,
		Planned:    len(r.jobs),
		OtherFiles: r.index.OtherFiles,
		Duplicates: r.index.Duplicates,
		Shard:      r.Shard,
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

var errEnoughFailures = errors.New("--maxfail is reached")

func (r *run) runJobs(ctx context.Context, report *verdict.Report) error {
	recorder := NewRecorder(report, r.jobs)
	if err := r.openJournal(report, recorder); err != nil {
		return err
	}
	if r.selected > 0 {
		r.Output.Claimed.Commit()
	}
	logs, err := r.openLogs()
	if err != nil {
		return err
	}
	jobs := recorder.Unfinished()
	progress := render.NewProgress(r.Output.Stderr, "testing", "runs", int64(len(jobs)))
	failed := 0
	err = RunJobs(ctx, jobs, &r.Options, func(result *Result) error {
		if result.Check.Result == verdict.Fail && !r.known.Excuses(&result.Check) {
			failed++
			progress.Describe(fmt.Sprintf("testing (%d failed so far)", failed))
		}
		progress.Add(1)
		// A log that cannot be stored ends the run, but its result is kept.
		logErr := logs.store(result)
		err := recorder.Add(result)
		if err == nil && r.journal != nil {
			err = r.journal.Add(result)
		}
		if err = cmp.Or(err, logErr); err == nil && r.MaxFail > 0 && failed >= int(r.MaxFail) {
			return errEnoughFailures
		}
		return err
	})
	progress.Close()
	if errors.Is(err, errEnoughFailures) {
		r.Output.Note(fmt.Sprintf("Stopping, because --maxfail %d is reached.", r.MaxFail))
	} else if err != nil {
		report.AddProblem("run", err.Error())
	}
	recorder.Finish(time.Since(r.start))
	return nil
}
