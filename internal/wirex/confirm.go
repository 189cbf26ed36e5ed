package wirex

import (
	"context"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

// confirm repeats a failed test, to tell why it failed. If it needs earlier tests,
// they go into its rerun command. Without --confirm, only a failure on a used
// client is repeated, and one that stands alone needs no remark.
func (w *worker) confirm(ctx context.Context, test *testRun) (repeated bool) {
	repeats := w.options.Confirm
	if repeats == 0 && w.options.FindEarlier && len(test.earlier) > 0 && test.job.Client.Capabilities().Replace {
		repeats = 1
	}
	if repeats == 0 {
		return false
	}
	runAfter := func(before []*Job) judge.Class {
		for _, other := range before {
			w.runJob(ctx, other)
		}
		repeat := w.runJob(ctx, test.job)
		w.retireClient(ctx)
		return repeat.verdict.Class
	}
	w.retireClient(ctx)
	confirmation := &verdict.Confirmation{Finding: verdict.Flaky}
	for range repeats {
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
	case confirmation.Failures == 0:
		test.causes = fewestCauses(test.earlier, func(before []*Job) bool { return ctx.Err() == nil && runAfter(before).Fails() })
		for _, cause := range test.causes {
			confirmation.Finding, confirmation.After = verdict.EarlierTest, append(confirmation.After, cause.Entry.ID)
		}
	}
	if w.options.Confirm > 0 || confirmation.Finding != verdict.Stable {
		test.data.Confirmation = confirmation
	}
	return true
}

// fewestCauses narrows the earlier jobs down by halves. It gives nil if even all
// of them do not bring the failure about.
func fewestCauses(earlier []*Job, failsAfter func([]*Job) bool) []*Job {
	if len(earlier) == 0 {
		return nil
	}
	// The last test is the usual cause.
	if last := earlier[len(earlier)-1:]; failsAfter(last) {
		return last
	}
	if len(earlier) == 1 || !failsAfter(earlier) {
		return nil
	}
	for len(earlier) > 1 {
		switch half := len(earlier) / 2; {
		case failsAfter(earlier[half:]):
			earlier = earlier[half:]
		case failsAfter(earlier[:half]):
			earlier = earlier[:half]
		default:
			return earlier
		}
	}
	return earlier
}
