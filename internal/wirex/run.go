package wirex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/client/hive"
	"assay/internal/wirex/expect"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/mode"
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
	asked   *fixture.Selection
	index   *fixture.Index
	jobs    []*Job
	// selected counts the jobs of all shards.
	selected int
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
		entries := make([]*fixture.Entry, len(r.jobs))
		for i, job := range r.jobs {
			entries[i] = job.Entry
		}
		return listTests(r.Output.Console, slices.Compact(entries), r.index.Errors)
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
	r.requireAskedJudged(report)
	if err := report.RequireEveryClientTested(); err != nil {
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
	if r.NoTimeouts {
		r.SyncTimeout, r.VerdictGrace = 0, 0
	}
	if r.Modes, err = mode.Named(r.ModeNames...); err == nil && r.ExpectFile != "" {
		r.known, err = expect.Load(r.ExpectFile)
	}
	return err
}

func (r *run) plan(ctx context.Context) error {
	selection, err := r.selection()
	if r.asked = selection; err != nil {
		return err
	}
	if r.rerun != nil {
		selection.OnlyIDs(r.rerun.ids())
	}
	if r.index, err = r.read(ctx, r.Output.Stderr, selection); err != nil {
		return err
	}
	r.jobs = Jobs(r.index.Entries, r.sources, &r.Options)
	if len(r.jobs) > 0 {
		r.index.Errors = append(r.index.Errors, selection.Unmet(r.runnable())...)
	}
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

// runnable leaves out the tests that every client's profile rules out.
func (r *run) runnable() (entries []*fixture.Entry) {
	for _, job := range r.jobs {
		if r.List || job.unsupported() == "" {
			entries = append(entries, job.Entry)
		}
	}
	return entries
}

// requireAskedJudged gives no verdict if every test of a fork, format or mode that the
// user named was skipped. A part of a run may well have none of them.
func (r *run) requireAskedJudged(report *verdict.Report) {
	if r.Shard != nil || r.rerun != nil || report.Partial || len(r.jobs) == 0 {
		return
	}
	judged := map[string]bool{}
	for _, check := range report.Checks {
		judged[check.ID] = check.Result != verdict.Skip
	}
	var entries []*fixture.Entry
	modes := map[string]bool{}
	for _, job := range r.jobs {
		if judged[job.ID()] {
			entries, modes[job.Mode.Name] = append(entries, job.Entry), true
		}
	}
	for _, unmet := range r.asked.Unmet(entries) {
		report.AddProblem(unmet.File, unmet.Err.Error())
	}
	for _, named := range r.Modes {
		if !modes[named.Name] && len(modes) > 0 && !slices.Contains(r.ModeNames, "all") {
			report.AddProblem("--mode "+named.Name, "it suits none of the selected tests")
		}
	}
	report.Normalize()
}

func (r *run) newReport() (*verdict.Report, error) {
	report := verdict.NewReport("wirex", r.start)
	report.Wirex = &verdict.WirexRun{
		Inputs:     redacted(r.Inputs...),
		Settings:   r.flagsThat(ChangesVerdicts),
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

func (r *run) runJobs(ctx context.Context, report *verdict.Report) error {
	recorder := NewRecorder(report, r.jobs)
	if err := r.openJournal(report, recorder); err != nil {
		return err
	}
	if r.selected > 0 {
		r.Output.Claimed.Commit()
	}
	jobs := recorder.Unfinished()
	progress := render.NewProgress(r.Output.Stderr, "syncing", "tests", int64(len(jobs)))
	failed := 0
	err := RunJobs(ctx, jobs, &r.Options, func(result *Result) error {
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
