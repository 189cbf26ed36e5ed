package wirex

import (
	"context"
	"fmt"
	"time"

	"assay/internal/launch"
	"assay/internal/verdict"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
)

// worker runs one batch after another, with one client at a time.
type worker struct {
	*run
	loader  fixture.Loader
	builder chain.Builder
	// session is the batch's client, or nil if the next test needs a new one.
	session *session
}

func (w *worker) runBatch(ctx context.Context, jobs batch) {
	defer w.dropSession()
	for _, job := range jobs {
		if ctx.Err() != nil {
			return
		}
		result := w.runJob(ctx, job)
		if ctx.Err() == nil {
			w.deliver(ctx, result)
		}
	}
}

func (w *worker) dropSession() {
	if w.session != nil {
		w.session.close()
		w.session = nil
	}
}

func (w *worker) runJob(ctx context.Context, job *Job) *Result {
	t := &trial{worker: w, job: job, transcript: newTranscript()}
	outcome := t.verdict(ctx)
	result := &Result{Job: job, Verdict: outcome, Transcript: t.transcript.snapshot(), ClientVersion: t.clientVersion}
	result.Data = verdict.TestData{
		Test:        job.Entry.ID,
		Client:      job.Client.Name(),
		Class:       string(outcome.Class),
		Network:     job.Entry.Network,
		Format:      string(job.Entry.Format),
		AccessLists: string(job.AccessLists),
		Targets:     t.targets,
		EthVersion:  t.ethVersion,
		Millis:      millis(time.Since(t.transcript.start)),
		Notes:       t.notes,
	}
	if w.options.Timing {
		result.Data.Timing = &t.timing
	}
	if outcome.Class.Fails() || outcome.Class.CouldNotRun() {
		result.Data.File = job.Entry.File
		result.Data.Reproduce = w.options.Reproduce(job)
		result.Data.Transcript = result.Transcript
		result.Data.ClientLog = launch.Excerpt(t.clientLog)
	}
	return result
}

// prepare loads and plans a test. go-ethereum's packages panic on some values
// that only a damaged fixture has, and that must not end the run.
func (w *worker) prepare(entry *fixture.Entry) (genesis *fixture.Genesis, plan *chain.Plan, failure judge.Verdict) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = judge.BadFixture.Because("the test cannot be prepared: %v", cause)
		}
	}()
	test, err := w.loader.Load(entry)
	if err == nil {
		plan, err = w.builder.Plan(test)
	}
	if err != nil {
		return nil, nil, judge.Verdict{Class: judge.BadFixture, Detail: fmt.Sprint(err)}
	}
	return test.Genesis, plan, judge.Verdict{}
}
