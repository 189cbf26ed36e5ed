package wirex

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"assay/internal/pause"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
)

// Result is the outcome of a job, as the journal stores it.
type Result struct {
	Check verdict.Check `json:"check"`
	// Transcript is set for every test. The check has it only for a failure.
	Transcript []verdict.Event `json:"transcript"`
	// ClientVersion is the name that the client gave the peer, if it met one.
	ClientVersion string `json:"client_version,omitempty"`

	// log and trace go into files of their own.
	log, trace []byte
}

// startTimeout is Hive's own limit for a client to come up.
const startTimeout = 3 * time.Minute

// minPause is the shortest stop that is sure to count. A busy machine delays a timer by far less.
const minPause, pauseProbe = time.Second, time.Second / 4

// maxLoadedPerCore bounds the JSON of the tests that are in memory at once. A test
// takes about five times its size while it runs. One that is larger runs alone.
const maxLoadedPerCore = 256 << 20

// runner is what a run's workers share.
type runner struct {
	options *Options
	pool    *client.Pool
	// loaded has room for maxLoaded bytes of tests.
	loaded    *semaphore.Weighted
	maxLoaded int64
	// pauses are the times that assay itself stood still, as after Ctrl-Z. Its
	// clients run on meanwhile: they lose their peer, and their deadlines pass.
	pauses *pause.Detector

	reportMu sync.Mutex
	report   func(*Result) error
}

// RunJobs does the jobs, and hands each result to report, one at a time. An error
// from report ends the run. If that happens or the context ends, the jobs that
// were under way give no result.
func RunJobs(ctx context.Context, jobs []*Job, options *Options, report func(*Result) error) error {
	shared := &runner{options: options, pool: client.NewPool(options.Workers, options.Limit(startTimeout)), report: report}
	shared.maxLoaded = maxLoadedPerCore * int64(runtime.GOMAXPROCS(0))
	shared.loaded = semaphore.NewWeighted(shared.maxLoaded)
	batches := schedule(jobs, options)
	working, waiting := make(chan batch, len(batches)), make(chan batch, len(batches))
	for _, next := range batches {
		if next[0].waits() {
			waiting <- next
		} else {
			working <- next
		}
	}
	close(working)
	close(waiting)

	// The pool counts a test as running only once its client is up. With twice as
	// many goroutines, the next client boots while the present one works.
	count := options.Workers
	if slices.ContainsFunc(jobs, func(job *Job) bool { return !job.Client.Capabilities().FastStart }) {
		count *= 2
	}
	workers, ctx := errgroup.WithContext(ctx)
	shared.pauses = pause.Watch(ctx, pauseProbe, minPause-pauseProbe)
	for range min(count, len(waiting)) {
		workers.Go(func() error { return shared.work(ctx, waiting) })
	}
	for range min(count, len(batches)) {
		workers.Go(func() error { return shared.work(ctx, working, waiting) })
	}
	return workers.Wait()
}

// work runs the batches of each queue in turn.
func (r *runner) work(ctx context.Context, queues ...<-chan batch) error {
	w := worker{runner: r}
	for _, queue := range queues {
		for next := range queue {
			size := min(next.largestTest(), r.maxLoaded)
			if r.loaded.Acquire(ctx, size) != nil {
				return nil // The run has ended, and its jobs give no result.
			}
			err := w.runBatch(ctx, next)
			if r.loaded.Release(size); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) deliver(ctx context.Context, test *testRun) error {
	result, err := test.result(r.options)
	if err != nil {
		return err
	}
	if reporter, ok := test.job.Client.(client.Reporter); ok {
		err = reporter.Finished(ctx, &result.Check)
	}
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	return errors.Join(r.report(result), err)
}
