package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

// openCheck is the test of a check that is under way. One worker has it at a time.
type openCheck struct {
	test     testID
	borrowed []*container
	// uncounted says that Hive's viewer leaves the test out.
	uncounted bool
}

// testOf starts the check's test, unless it has one.
func (s *Simulator) testOf(ctx context.Context, checkID string) (*openCheck, error) {
	if open := s.openTest(checkID); open != nil {
		return open, nil
	}
	test, err := s.api.startTest(ctx, title{render.Plain(checkID), "The client gets this test's blocks from a devp2p peer, and must judge them rightly."})
	if err != nil {
		return nil, err
	}
	open := &openCheck{test: test}
	s.locked(func() { s.open[checkID] = open })
	return open, nil
}

func (s *Simulator) openTest(checkID string) (open *openCheck) {
	s.locked(func() { open = s.open[checkID] })
	return open
}

// Using implements client.Reporter.
func (s *Simulator) Using(ctx context.Context, checkID string, instance *client.Instance) error {
	var wanted *container
	var told bool
	s.locked(func() { wanted, told = s.containers[instance], s.told[checkID] })
	if wanted == nil {
		return errors.New("the client is not running in Hive")
	}
	// A check that has its result runs again only to show whether a later failure needs it.
	if told {
		return nil
	}
	open, err := s.testOf(ctx, checkID)
	// Lending twice would cut the first step out of the test's range of the log.
	if err != nil || slices.Contains(open.borrowed, wanted) {
		return err
	}
	if err := s.api.lend(ctx, wanted.owner, wanted.id, open.test); err != nil {
		return err
	}
	open.borrowed = append(open.borrowed, wanted)
	s.locked(func() { wanted.users, wanted.lent = wanted.users+1, true })
	return nil
}

// Finished implements client.Reporter. It gives Hive a check's result, and lets go
// of the check's clients. After an error, Finish tries again.
func (s *Simulator) Finished(ctx context.Context, check *verdict.Check) error {
	failed, err := s.endCheck(ctx, check)
	if open := s.openTest(check.ID); open != nil {
		for _, used := range open.borrowed {
			s.release(ctx, used)
		}
		open.borrowed = nil
	}
	if err != nil {
		return fmt.Errorf("the result of %s did not reach Hive: %w", check.ID, err)
	}
	s.locked(func() {
		delete(s.open, check.ID)
		s.told[check.ID], s.toldFailure = true, s.toldFailure || failed
	})
	return nil
}

// endCheck fits a check into Hive's two results. A skipped check gets no test,
// and one that could not run gets a failed one.
func (s *Simulator) endCheck(ctx context.Context, check *verdict.Check) (failed bool, err error) {
	data, err := check.TestData()
	if err != nil {
		return false, err
	}
	failed = check.Result == verdict.Fail || judge.Class(data.Class).CouldNotRun()
	skipped := check.Result == verdict.Skip && !failed
	if skipped && s.openTest(check.ID) == nil {
		return false, nil
	}
	open, err := s.testOf(ctx, check.ID)
	if err != nil {
		return false, err
	}
	// Hive cannot drop a test that has started.
	if skipped && len(open.borrowed) > 0 {
		if err := s.uncount(ctx, open.test, open.borrowed[0]); err != nil {
			return false, err
		}
		open.uncounted = true
	}
	failed = failed || (skipped && !open.uncounted)
	return failed, s.api.endTest(ctx, open.test, testResult{Pass: !failed, Details: checkDetails(check, &data)})
}
