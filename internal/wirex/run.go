package wirex

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"encoding/json"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/crypto"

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
}

// Tests leave much garbage beside an index that grows with the corpus. A ballast
// that is never touched costs nothing, and spaces the collections out while the
// index is small. The low rate of growth keeps a large one from doubling.
const ballastSize, heapGrowthPercent = 320 << 20, 25

// run is what a run's workers share.
type run struct {
	options *Options
	// key is the peer's identity.
	key *ecdsa.PrivateKey
	// slots has room for as many tests as may run at once.
	slots chan struct{}
	// cores has room for as many heavy tests as may run at once on embedded clients.
	cores  chan struct{}
	starts startHistory
	pauses pauses

	reportMu sync.Mutex
	report   func(*Result) error
}

// Run does the jobs, and hands each result to report, one at a time. An error
// from report ends the run. If that happens or the context ends, the jobs that
// were under way give no result.
func Run(ctx context.Context, jobs []*Job, options *Options, report func(*Result) error) error {
	key, err := crypto.GenerateKey()
	if err != nil {
		return err
	}
	defer debug.SetGCPercent(debug.SetGCPercent(heapGrowthPercent))
	defer runtime.KeepAlive(make([]byte, ballastSize))
	shared := &run{options: options, key: key, slots: make(chan struct{}, options.Workers), cores: make(chan struct{}, runtime.GOMAXPROCS(0)), report: report}
	batches := schedule(jobs, options)
	queue := make(chan batch, len(batches))
	for _, next := range batches {
		queue <- next
	}
	close(queue)

	// A worker takes a slot only once its client is up. With two workers for each
	// slot, the next client boots while the present one works.
	count := options.Workers
	if slices.ContainsFunc(jobs, func(job *Job) bool { return job.Client.Kind() == client.Slow }) {
		count *= 2
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go shared.pauses.watch(running)
	failures := make([]error, min(count, len(batches)))
	var workers sync.WaitGroup
	for i := range failures {
		workers.Go(func() {
			w := worker{run: shared}
			for next := range queue {
				if failures[i] = w.runBatch(running, next); failures[i] != nil {
					stop()
					return
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(failures...)
}

func (r *run) deliver(ctx context.Context, job *Job, finished *outcome) error {
	result := &Result{
		Check:         verdict.Check{ID: job.ID(), Tier: verdict.TierMust, Result: verdict.Pass, Detail: finished.Detail},
		Transcript:    finished.transcript,
		ClientVersion: finished.clientVersion,
	}
	switch {
	case finished.Class.Fails():
		result.Check.Result = verdict.Fail
	case finished.Class.Skips():
		result.Check.Result = verdict.Skip
	}
	var err, witnessErr error
	if result.Check.Data, err = json.Marshal(&finished.data); err != nil {
		return err
	}
	if witness, ok := job.Client.(client.Witness); ok {
		witnessErr = witness.Finished(ctx, &result.Check)
	}
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	return errors.Join(r.report(result), witnessErr)
}
