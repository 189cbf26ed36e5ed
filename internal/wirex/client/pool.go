package client

import (
	"context"
	"runtime"
	"sync"
	"time"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

// maxFailedStarts is how often a client that has never come up on a network is
// tried there. A wrong flag must not cost a boot for every test.
const maxFailedStarts = 3

// Pool starts clients, keeps each for the next test, and limits how many work at once.
type Pool struct {
	startTimeout time.Duration
	// workers has room for as many tests as may run at once.
	workers chan struct{}
	// cores has room for one busy client on each core.
	cores chan struct{}

	mu     sync.Mutex
	starts map[startKey]startHistory
}

type startKey struct {
	source        Source
	before, after network.Fork
	features      profile.Features
}

type startHistory struct {
	succeeded bool
	failed    int
	lastError error
}

// NewPool lets so many tests run at once.
func NewPool(workers int, startTimeout time.Duration) *Pool {
	return &Pool{
		startTimeout: startTimeout,
		workers:      make(chan struct{}, workers),
		cores:        make(chan struct{}, runtime.GOMAXPROCS(0)),
		starts:       map[startKey]startHistory{},
	}
}

// ForgetFailedStarts gives every client new tries.
func (p *Pool) ForgetFailedStarts() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.starts)
}

func (p *Pool) open(ctx context.Context, source Source, genesis *fixture.Genesis, features profile.Features) (*Session, error) {
	key := startKey{source, genesis.Rules.Before, genesis.Rules.After, features}
	p.mu.Lock()
	history := p.starts[key]
	p.mu.Unlock()
	// A client that starts fast is cheap to try, and fails by its genesis, not its set-up.
	if !history.succeeded && history.failed >= maxFailedStarts && !source.Capabilities().FastStart {
		return nil, history.lastError
	}
	ctx, cancel := context.WithTimeout(ctx, p.startTimeout)
	defer cancel()
	session, err := Open(ctx, source, genesis, features)

	p.mu.Lock()
	defer p.mu.Unlock()
	if history = p.starts[key]; err == nil {
		history.succeeded = true
	} else {
		history.failed, history.lastError = history.failed+1, err
	}
	p.starts[key] = history
	return session, err
}

// Lease is the use of one client after another, by tests that share a genesis.
type Lease struct {
	// Session is nil if the next test needs a new client.
	Session *Session
	// Waits marks a lease whose tests mostly wait on a client's timers. It holds no worker.
	Waits bool

	pool               *Pool
	source             Source
	hasWorker, hasCore bool
}

// Lease starts nothing yet.
func (p *Pool) Lease(source Source) *Lease { return &Lease{pool: p, source: source} }

// Acquire starts a client if there is none, and then waits for its turn, so that
// one client can boot while another works. It says how long the start took.
//
// Clients that start fast get more workers than there are cores, to fill the waits
// of some tests. A test that has no waits, or holds much memory, also takes a core,
// which goes with its client. The other workers meanwhile read their next tests.
func (l *Lease) Acquire(ctx context.Context, genesis *fixture.Genesis, features profile.Features, needsCore bool) (boot time.Duration, err error) {
	if needsCore && !l.hasCore && l.source.Capabilities().FastStart {
		// Or two leases could each hold what the other waits for.
		giveBack(l.pool.workers, &l.hasWorker)
		take(ctx, l.pool.cores, &l.hasCore)
	}
	if l.Session == nil {
		start := time.Now()
		l.Session, err = l.pool.open(ctx, l.source, genesis, features)
		if boot = time.Since(start); err != nil {
			return boot, err
		}
	}
	if l.Waits {
		giveBack(l.pool.workers, &l.hasWorker)
	} else {
		take(ctx, l.pool.workers, &l.hasWorker)
	}
	return boot, nil
}

// Drop ends the client, if there is one.
func (l *Lease) Drop() {
	if l.Session != nil {
		if !l.source.Capabilities().FastStart {
			// Another test can run while this client shuts down and the next one boots.
			giveBack(l.pool.workers, &l.hasWorker)
		}
		l.Session.Close()
		l.Session = nil
	}
	giveBack(l.pool.cores, &l.hasCore)
}

// Close lets another lease work, and ends the client.
func (l *Lease) Close() {
	giveBack(l.pool.workers, &l.hasWorker)
	l.Drop()
}

func take(ctx context.Context, semaphore chan struct{}, held *bool) {
	if !*held {
		select {
		case semaphore <- struct{}{}:
			*held = true
		case <-ctx.Done():
		}
	}
}

func giveBack(semaphore chan struct{}, held *bool) {
	if *held {
		<-semaphore
		*held = false
	}
}
