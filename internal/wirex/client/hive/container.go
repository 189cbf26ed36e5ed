package hive

import (
	"context"

	"assay/internal/render"
	"assay/internal/wirex/client"
)

// container is a running client. It goes once the runner has stopped it and
// every test that borrowed it has ended.
type container struct {
	owner    testID
	id       string
	instance *client.Instance

	// The simulator's lock guards these.
	users int
	lent  bool
}

func (s *Simulator) startOwner(ctx context.Context, name string) (testID, error) {
	owner, err := s.api.startTest(ctx, title{render.Plain(name), "Owns a client that the tests of one group share."})
	if err == nil {
		s.locked(func() { s.owners[owner] = true })
	}
	return owner, err
}

// endOwner leaves to Finish an owner that it cannot end.
func (s *Simulator) endOwner(ctx context.Context, owner testID, result testResult) {
	if s.api.endTest(ctx, owner, result) == nil {
		s.locked(func() { delete(s.owners, owner) })
	}
}

func (s *Simulator) release(ctx context.Context, used *container) {
	var last bool
	s.locked(func() {
		used.users--
		last = used.users == 0 && s.containers[used.instance] != nil
	})
	if last {
		s.remove(ctx, used)
	}
}

func (s *Simulator) remove(ctx context.Context, unused *container) {
	var lent bool
	s.locked(func() {
		delete(s.containers, unused.instance)
		lent = unused.lent
	})
	if !lent {
		// At worst, the viewer counts one more start that did succeed.
		_ = s.uncount(ctx, unused.owner, unused)
	}
	s.endOwner(ctx, unused.owner, testResult{Pass: true, Details: "The client started."})
}

// uncount keeps a test that proves nothing out of the counts of Hive's viewer.
func (s *Simulator) uncount(ctx context.Context, test testID, used *container) error {
	return s.api.lend(ctx, test, used.id, s.runTest)
}

func (s *Simulator) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}
