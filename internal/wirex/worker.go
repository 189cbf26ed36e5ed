package wirex

import (
	"context"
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
	session          *session
	hasSlot, hasCore bool
}

// outcome is all that a job showed.
type outcome struct {
	judge.Verdict
	data          verdict.TestData
	transcript    []verdict.Event
	clientVersion string
	// earlier are the jobs that a failing client had run before.
	earlier []*Job
}

func (w *worker) runBatch(ctx context.Context, jobs batch) error {
	defer w.dropSession()
	defer w.releaseSlot()
	for _, job := range jobs {
		if ctx.Err() != nil {
			break
		}
		finished := w.runJob(ctx, job)
		if finished.Class.Fails() && w.options.Confirm > 0 {
			finished.data.Confirmation = w.confirm(ctx, job, finished.earlier)
		}
		if ctx.Err() != nil {
			break
		}
		if err := w.deliver(ctx, job, finished); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) takeSlot() {
	if !w.hasSlot {
		w.slots <- struct{}{}
		w.hasSlot = true
	}
}

func (w *worker) releaseSlot() {
	if w.hasSlot {
		<-w.slots
		w.hasSlot = false
	}
}

func (w *worker) dropSession() {
	if w.session != nil {
		w.session.close()
		w.session = nil
	}
	if w.hasCore {
		<-w.cores
		w.hasCore = false
	}
}

func (w *worker) runJob(ctx context.Context, job *Job) *outcome {
	t := &trial{worker: w, job: job, transcript: newTranscript()}
	found := t.verdict(ctx)
	finished := &outcome{Verdict: judge.UnlessDiskFull(found, t.clientLog)}
	finished.transcript, finished.clientVersion, finished.earlier = t.transcript.snapshot(), t.clientVersion, t.earlier
	if w.session != nil {
		w.session.jobs = append(w.session.jobs, job)
	}
	finished.data = verdict.TestData{
		Test:        job.Entry.ID,
		Client:      job.Client.Name(),
		Class:       string(finished.Class),
		Network:     job.Entry.Network,
		Format:      string(job.Entry.Format),
		AccessLists: string(job.AccessLists),
		Targets:     t.targets,
		EthVersion:  t.ethVersion,
		Millis:      millis(time.Since(t.transcript.start)),
		Notes:       t.notes,
	}
	if w.options.Timing {
		finished.data.Timing = &t.timing
	}
	if finished.Class.Fails() || finished.Class.CouldNotRun() {
		finished.data.File = job.Entry.File
		finished.data.Reproduce = w.options.Reproduce(job)
		finished.data.Transcript = finished.transcript
		finished.data.ClientLog = launch.Excerpt(t.clientLog)
	}
	return finished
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
		return nil, nil, judge.BadFixture.Because("%v", err)
	}
	return test.Genesis, plan, judge.Verdict{}
}
