package wirex

import (
	"errors"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"assay/internal/launch"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/profile"
)

// testRun is what one run of a job has shown.
type testRun struct {
	job     *Job
	genesis *fixture.Genesis
	needs   profile.Features
	// cannotPass marks a test that ends as a skip unless it fails. A client.Reporter
	// is not told of its steps, since Hive cannot skip a test that has started.
	cannotPass bool
	// earlier are the jobs that the client had run before this one.
	earlier []*Job
	// causes are those of them without which it does not fail.
	causes []*Job
	// pauses is how often assay had been paused when the test began.
	pauses  int
	logMark int64

	verdict    judge.Verdict
	data       verdict.TestData
	timing     verdict.Timing
	transcript *mode.Transcript
	clientLog  []string
	// wholeLog is read only if keepsLog is set.
	wholeLog      []byte
	keepsLog      bool
	diskFull      bool
	clientVersion string
}

func (t *testRun) record(outcome *mode.Outcome) {
	if outcome.Target != "" {
		t.data.Targets = append(t.data.Targets, string(outcome.Target))
	}
	t.data.Faults = append(t.data.Faults, outcome.Faults...)
	for _, note := range outcome.Notes {
		if !slices.Contains(t.data.Notes, note) {
			t.data.Notes = append(t.data.Notes, note)
		}
	}
	t.data.Rejections = append(t.data.Rejections, outcome.Rejections...)
}

func (t *testRun) end(found judge.Verdict) {
	if !t.verdict.Class.Fails() {
		t.verdict = judge.UnlessDiskFull(found, t.clientLog, t.diskFull)
	}
}

// keepLog must come before the client is dropped, which frees room on the disk.
func (t *testRun) keepLog(session *client.Session) {
	t.clientLog, t.diskFull = session.LogSince(t.logMark), session.Monitor != nil && session.Monitor.DiskFull()
	if t.keepsLog {
		t.wholeLog = session.WholeLog()
	}
}

func (t *testRun) crashedAfterwards(session *client.Session) {
	t.keepLog(session)
	t.end(judge.Crashed.Because("the client gave its answer for this test, and exited just afterwards: %s", session.Death(t.logMark)))
}

func (t *testRun) failedStart(err error) judge.Verdict {
	if failure, ok := errors.AsType[*client.StartError](err); ok {
		if t.keepsLog {
			t.wholeLog = []byte(strings.Join(failure.Log, "\n"))
		}
		if t.clientLog, t.diskFull = failure.Log, failure.DiskFull; failure.Crashed {
			return judge.Crashed.Because("%v", err)
		}
	}
	return judge.Setup.Because("the client did not start: %v", err)
}

func (t *testRun) result(options *Options) (result *Result, err error) {
	job, class, data := t.job, t.verdict.Class, &t.data
	result = &Result{
		Check:         verdict.Check{ID: job.ID(), Tier: verdict.TierMust, Result: verdict.Pass, Detail: t.verdict.Detail},
		Transcript:    t.transcript.Events(),
		ClientVersion: t.clientVersion,
		trace:         t.transcript.Traced(),
	}
	if class.Fails() {
		result.Check.Result = verdict.Fail
	} else if class.Skips() {
		result.Check.Result = verdict.Skip
	}
	data.Test, data.Network, data.Format = job.Entry.ID, job.Entry.Network, string(job.Entry.Format)
	data.Client, data.Mode, data.AccessLists, data.Class = job.Client.Name(), job.Mode.Label(), string(job.Mode.AccessLists), string(class)
	if options.Timing {
		data.Timing = &t.timing
	}
	if class.Fails() || class.CouldNotRun() {
		data.File, data.Reproduce, data.Transcript, data.ClientLog = job.Entry.File, options.Reproduce(append(slices.Clone(t.causes), job)), result.Transcript, launch.Excerpt(t.clientLog)
		if result.log = t.wholeLog; len(result.log) > 0 {
			data.LogFile = logFile(job.ID(), logSuffix)
		}
	}
	result.Check.Data, err = json.Marshal(data)
	return result, err
}
