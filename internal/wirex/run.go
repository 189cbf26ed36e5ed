package wirex

import (
	"context"
	"crypto/ecdsa"
	"sync"

	"github.com/ethereum/go-ethereum/crypto"

	"assay/internal/wirex/client"
)

// run is what a run's workers share.
type run struct {
	options *Options
	// key is the peer's identity.
	key *ecdsa.PrivateKey

	reportMu sync.Mutex
	report   func(*Result)
}

// Run does the jobs, and hands each result to report, one at a time. If the
// context ends, the jobs that were under way give no result.
func Run(ctx context.Context, jobs []*Job, options *Options, report func(*Result)) error {
	key, err := crypto.GenerateKey()
	if err != nil {
		return err
	}
	shared := &run{options: options, key: key, report: report}
	batches := schedule(jobs, options)
	queue := make(chan batch, len(batches))
	for _, next := range batches {
		queue <- next
	}
	close(queue)

	var workers sync.WaitGroup
	for range min(options.Workers, len(batches)) {
		workers.Go(func() {
			w := worker{run: shared}
			for next := range queue {
				w.runBatch(ctx, next)
			}
		})
	}
	workers.Wait()
	return nil
}

func (r *run) deliver(ctx context.Context, result *Result) {
	if witness, ok := result.Job.Client.(client.Witness); ok {
		check, err := result.Check()
		if err == nil {
			err = witness.Finished(ctx, &check)
		}
		if err != nil {
			result.Data.Notes = append(result.Data.Notes, err.Error())
		}
	}
	r.reportMu.Lock()
	defer r.reportMu.Unlock()
	r.report(result)
}
