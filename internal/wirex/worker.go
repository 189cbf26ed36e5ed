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
}

// runBatch holds a test's result back until its client has gone on to answer for
// another test or has been retired, since a crash before then is that test's.
func (w *worker) runBatch(ctx context.Context, jobs batch) error {
	defer w.dropSession()
	defer w.releaseSlot()
	var held []*trial
	deliverSettled := func() error {
		for ; len(held) > 0 && !w.mayStillCrash(held[0]); held = held[1:] {
			if err := w.conclude(ctx, held[0]); err != nil {
				return err
			}
		}
		return nil
	}
	for _, job := range jobs {
		if ctx.Err() != nil {
			break
		}
		if finished := w.runJob(ctx, job); ctx.Err() == nil {
			held = append(held, finished)
		}
		if err := deliverSettled(); err != nil {
			return err
		}
	}
	w.retireSession(ctx)
	return deliverSettled()
}

func (w *worker) mayStillCrash(t *trial) bool {
	return w.session != nil && w.session.Monitor != nil && w.session.lastTest == t
}

func (w *worker) conclude(ctx context.Context, t *trial) error {
	finished := t.outcome()
	if finished.Class.Fails() && w.options.Confirm > 0 {
		if finished.data.Confirmation = w.confirm(ctx, t.job, t.earlier); ctx.Err() != nil {
			return nil
		}
	}
	return w.deliver(ctx, t.job, finished)
}

// acquire waits for room in a semaphore, and reports whether it got it.
func acquire(ctx context.Context, semaphore chan<- struct{}) bool {
	select {
	case semaphore <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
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

// retireSession drops the client, and fails its last test if it has crashed since.
func (w *worker) retireSession(ctx context.Context) {
	if s := w.session; s != nil && s.hasDied(ctx) {
		s.lastTest.crashedAfterwards(s.Monitor.ExitStatus(), s.log())
	}
	w.dropSession()
}

// maxPauses is how often one test is started again because assay was paused.
const maxPauses = 5

func (w *worker) runJob(ctx context.Context, job *Job) *trial {
	for attempt := 1; ; attempt++ {
		t := &trial{worker: w, job: job, transcript: newTranscript()}
		pausesBefore := w.pauses.count()
		if w.session != nil && w.session.pausesAtStart != pausesBefore {
			t.replaceSession(ctx, "assay was paused while it ran")
		}
		t.found = t.verdict(ctx)
		if t.found.Class.MayFollowPause() && w.pauses.count() != pausesBefore && ctx.Err() == nil {
			if attempt < maxPauses {
				w.starts.forget()
				continue
			}
			t.found = judge.Setup.Because("assay itself was paused in each of %d tries of this test", attempt)
		}
		t.elapsed = time.Since(t.transcript.start)
		if w.session != nil {
			w.session.jobs = append(w.session.jobs, job)
		}
		return t
	}
}

func (t *trial) outcome() *outcome {
	found := t.found
	if t.lateCrash.Class != "" && !found.Class.Fails() {
		found = t.lateCrash
	}
	finished := &outcome{Verdict: judge.UnlessDiskFull(found, t.clientLog), transcript: t.transcript.snapshot(), clientVersion: t.clientVersion}
	finished.data = verdict.TestData{
		Test:        t.job.Entry.ID,
		Client:      t.job.Client.Name(),
		Class:       string(finished.Class),
		Network:     t.job.Entry.Network,
		Format:      string(t.job.Entry.Format),
		AccessLists: string(t.job.AccessLists),
		Targets:     t.targets,
		EthVersion:  t.ethVersion,
		Millis:      millis(t.elapsed),
		Notes:       t.notes,
		Rejections:  t.rejections,
	}
	if t.options.Timing {
		finished.data.Timing = &t.timing
	}
	if finished.Class.Fails() || finished.Class.CouldNotRun() {
		finished.data.File = t.job.Entry.File
		finished.data.Reproduce = t.options.Reproduce(t.job)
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
