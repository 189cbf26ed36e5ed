package wirex

import (
	"context"
	"time"

	"assay/internal/verdict"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

// worker runs one batch after another, with one client at a time.
type worker struct {
	*runner
	loader  fixture.Loader
	builder chain.Builder
	lease   *client.Lease
	// users are the tests that have used the lease's client, in order.
	users []*Job
	// usedAfterPauses is how often assay had been paused when the last of them began.
	usedAfterPauses int
	// lastUser is the last of them. A crash before the next one gets an answer is its failure.
	lastUser *testRun
}

// runBatch keeps a test's result back until no crash can be charged to it any more.
func (w *worker) runBatch(ctx context.Context, jobs batch) error {
	w.lease = w.pool.Lease(jobs[0].Client)
	defer w.lease.Close()
	var finished []*testRun
	deliverSettled := func() error {
		for ; len(finished) > 0 && finished[0] != w.lastUser; finished = finished[1:] {
			if err := w.conclude(ctx, finished[0]); err != nil {
				return err
			}
		}
		return nil
	}
	for _, job := range jobs {
		if ctx.Err() != nil {
			break
		}
		if test := w.runJob(ctx, job); ctx.Err() == nil {
			finished = append(finished, test)
		}
		// Hive wants each result at once, and an attached client cannot be tried afresh.
		if w.lastUser != nil && w.lease.Session.Monitor == nil {
			w.settleLastUser(ctx)
		}
		if err := deliverSettled(); err != nil {
			return err
		}
	}
	w.retireClient(ctx)
	return deliverSettled()
}

func (w *worker) conclude(ctx context.Context, test *testRun) error {
	if test.verdict.Class.Fails() {
		if repeated := w.confirm(ctx, test); repeated && ctx.Err() != nil {
			return nil
		}
	}
	return w.deliver(ctx, test)
}

// settleLastUser fails the client's last test if the client has crashed since.
func (w *worker) settleLastUser(ctx context.Context) {
	if session := w.lease.Session; w.lastUser != nil && session.HasDied(ctx) && ctx.Err() == nil {
		w.lastUser.crashedAfterwards(session)
		w.dropClient()
	}
	w.lastUser = nil
}

func (w *worker) retireClient(ctx context.Context) {
	w.settleLastUser(ctx)
	w.dropClient()
}

func (w *worker) dropClient() {
	w.lease.Drop()
	w.users, w.lastUser = nil, nil
}

// replaceClient retires the client if there is a reason to, and another can be had.
func (w *worker) replaceClient(ctx context.Context, test *testRun, reason string) {
	if w.lease.Session != nil && reason != "" && test.job.Client.Capabilities().Replace {
		test.transcript.Decision("replacing the client: %s", reason)
		w.retireClient(ctx)
	}
}

// maxPauses is how often one test is started again because assay was paused.
const maxPauses = 5

func (w *worker) runJob(ctx context.Context, job *Job) *testRun {
	for attempt := 1; ; attempt++ {
		test := &testRun{job: job, transcript: mode.NewTranscript(), pauses: w.pauses.Count(), keepsLog: w.options.KeepLogs}
		test.transcript.Tracing = w.options.Trace
		if w.usedAfterPauses != test.pauses {
			w.replaceClient(ctx, test, "assay was paused while it ran")
		}
		found := w.runPlan(ctx, test)
		if found.Class.MayFollowPause() && w.pauses.Count() != test.pauses && ctx.Err() == nil {
			if attempt < maxPauses {
				w.pool.ForgetFailedStarts()
				continue
			}
			found = judge.Setup.Because("assay itself was paused (as by Ctrl-Z) during each of %d attempts at this test", attempt)
		}
		if found.Class != "" || test.verdict.Class == "" {
			test.end(found)
		}
		test.data.Millis = test.transcript.Millis()
		return test
	}
}

// plan loads and plans a test. go-ethereum's packages panic on some values that
// only a damaged fixture has, and that must not end the run.
func (w *worker) plan(test *testRun) (plan *mode.Plan) {
	job := test.job
	if reason := job.unsupported(); reason != "" {
		return &mode.Plan{Verdict: judge.Unsupported.Because("%s", reason)}
	}
	defer func() {
		if cause := recover(); cause != nil {
			plan = &mode.Plan{Verdict: judge.BadFixture.Because("the test cannot be prepared: %v", cause)}
		}
	}()
	loaded, err := w.loader.Load(job.Entry)
	planned := &mode.Job{
		Test: loaded, Builder: &w.builder, Mode: job.Mode,
		Profile: job.Client.Profile(), Capabilities: job.Client.Capabilities(), Settings: &w.options.Settings,
	}
	if err == nil {
		plan, err = job.Mode.Plan(planned)
	}
	if err != nil {
		return &mode.Plan{Verdict: judge.BadFixture.Because("%v", err)}
	}
	if reason := planned.Lacks(plan.Needs); reason != "" {
		return &mode.Plan{Verdict: judge.Unsupported.Because("%s", reason)}
	}
	test.genesis, test.needs = loaded.Genesis, plan.Needs
	return plan
}

// runPlan takes a test's steps until one fails. A client that fails a step is not
// used again, so that one failure causes no other.
func (w *worker) runPlan(ctx context.Context, test *testRun) judge.Verdict {
	plan := w.plan(test)
	test.timing.Load, test.data.Notes, test.cannotPass = test.transcript.Millis(), plan.Notes, plan.Verdict.Class != ""
	for steps := plan.Steps; len(steps) > 0; {
		outcome := w.runStep(ctx, test, steps[0])
		if test.record(&outcome); outcome.Class == "" {
			if outcome.Detail != "" && plan.Verdict.Class == "" {
				plan.Verdict.Detail += "; " + outcome.Detail
			}
			if outcome.ClientFailed {
				test.keepLog(w.lease.Session)
				w.dropClient()
			}
			steps = append(outcome.Next, steps[1:]...)
			continue
		}
		if outcome.Class.CouldNotRun() {
			w.loader.Forget() // The group's genesis came from one test, whose own may be wrong.
		}
		if w.lastUser == test && test.job.Client.Capabilities().Replace {
			if !outcome.OfEarlierClient {
				test.keepLog(w.lease.Session)
			}
			w.dropClient()
		}
		return outcome.Verdict
	}
	w.replaceClient(ctx, test, plan.NoReuse)
	return plan.Verdict
}

func (w *worker) runStep(ctx context.Context, test *testRun, step *mode.Step) mode.Outcome {
	if step.OnEmbedded {
		return runOnEmbedded(ctx, test, step)
	}
	if test.needs |= step.Needs; w.lease.Session != nil && w.lease.Session.Features != test.needs {
		w.replaceClient(ctx, test, "it was started with other features")
	}
	if w.lease.Session != nil && step.NeedsFresh != nil {
		w.replaceClient(ctx, test, step.NeedsFresh(w.lease.Session))
	}
	if failure := w.acquireClient(ctx, test, step); failure.Class != "" {
		return mode.Outcome{Verdict: failure}
	}
	session, previous := w.lease.Session, w.lastUser
	if previous != test {
		test.earlier, w.users, w.lastUser = w.users, append(w.users, test.job), test
	}
	test.logMark, w.usedAfterPauses = session.LogMark(), test.pauses
	seen := mode.Drive(ctx, step, session, &w.options.Settings, test.transcript, &test.timing)
	seen.Reused = len(test.earlier) > 0
	if name, version := session.Peer.Remote(); version != 0 {
		test.clientVersion, test.data.EthVersion = name, version
	}
	if seen.Ending != judge.Died || len(seen.Answers) > 0 || previous == nil || previous == test {
		return step.Outcome(seen)
	}
	// Either the test before this one killed the client, or this one's first call did.
	blamed := *previous
	blamed.crashedAfterwards(session)
	w.dropClient()
	test.transcript.Decision("the client died before it answered a call of this test: trying a fresh client")
	outcome := w.runStep(ctx, test, step)
	if outcome.Class != judge.Crashed && ctx.Err() == nil {
		*previous = blamed
	}
	return outcome
}

func (w *worker) acquireClient(ctx context.Context, test *testRun, step *mode.Step) judge.Verdict {
	start := time.Now()
	w.lease.Waits = test.job.waits() || step.Waits
	boot, err := w.lease.Acquire(ctx, test.genesis, test.needs, step.Heavy || test.job.Mode.NeedsCore)
	test.timing.Boot += mode.Millis(boot)
	test.transcript.Discount(time.Since(start) - boot)
	if err != nil {
		return test.failedStart(err)
	}
	if reporter, ok := test.job.Client.(client.Reporter); ok && !test.cannotPass {
		if err := reporter.Using(ctx, test.job.ID(), w.lease.Session.Instance); err != nil {
			w.dropClient()
			return judge.Setup.Because("%v", err)
		}
	}
	return judge.Verdict{}
}

// runOnEmbedded uses the default settings, as the user's are for the client under test.
func runOnEmbedded(ctx context.Context, test *testRun, step *mode.Step) mode.Outcome {
	var session *client.Session
	embedded, err := client.NewEmbedded(1)
	if err == nil {
		defer embedded.Close()
		session, err = client.Open(ctx, embedded, test.genesis, test.needs)
	}
	if err != nil {
		return mode.Outcome{Verdict: judge.Setup.Because("the embedded go-ethereum did not start: %v", err)}
	}
	defer session.Close()
	return step.Judge(mode.Drive(ctx, step, session, new(mode.DefaultSettings()), mode.NewTranscript(), new(verdict.Timing)))
}
