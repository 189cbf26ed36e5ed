package wirex

import (
	"context"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

// confirm repeats a failed job, to tell why it failed. Earlier are the jobs that
// its client had run before it.
func (w *worker) confirm(ctx context.Context, job *Job, earlier []*Job) *verdict.Confirmation {
	runAfter := func(before []*Job) judge.Class {
		for _, other := range before {
			w.runJob(ctx, other)
		}
		repeat := w.runJob(ctx, job)
		w.retireClient(ctx)
		return repeat.verdict.Class
	}
	failsAfter := func(before []*Job) bool { return runAfter(before).Fails() }
	w.retireClient(ctx)
	confirmation := &verdict.Confirmation{Finding: verdict.Flaky}
	for range w.options.Confirm {
		class := runAfter(nil)
		if !class.Skips() {
			confirmation.Repeats++
		}
		if class.Fails() {
			confirmation.Failures++
		}
	}
	switch {
	case confirmation.Repeats == 0:
		confirmation.Finding = verdict.Unconfirmed
	case confirmation.Failures == confirmation.Repeats:
		confirmation.Finding = verdict.Stable
	case confirmation.Failures == 0 && len(earlier) > 0 && failsAfter(earlier):
		// The last test is the usual culprit, and makes the shortest reproduction.
		if last := earlier[len(earlier)-1:]; len(earlier) > 1 && failsAfter(last) {
			earlier = last
		}
		confirmation.Finding = verdict.EarlierTest
		for _, other := range earlier {
			confirmation.After = append(confirmation.After, other.Entry.ID)
		}
	}
	return confirmation
}
