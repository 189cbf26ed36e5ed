package wirex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

const (
	// acceptanceHold is how long a VALID for an invalid chain is watched. It
	// fails either way: the wait only tells a race from a consensus bug.
	acceptanceHold = 500 * time.Millisecond
	// confirmWindow is how long a client that holds the head may take to follow it.
	confirmWindow = 5 * time.Second
	// coverageLag is how long the peer's record may trail the client's verdict.
	coverageLag = 2 * time.Second
	// maxForkchoiceErrors allows for clients that refuse an update while they
	// restart their sync, as go-ethereum does.
	maxForkchoiceErrors = 10
	// firstPoll is the wait after the last block is served. It then doubles up
	// to the poll interval.
	firstPoll = 500 * time.Microsecond
	// signalledPoll is for a client that says when its sync ends.
	signalledPoll = 50 * time.Millisecond
	// A client that uses busyTime in busyLook does more than answer our polls.
	busyLook, busyTime = 2 * time.Second, 100 * time.Millisecond
)

// pursuit drives a client towards one goal, until it gives a verdict.
type pursuit struct {
	caller
	goal *chain.Goal
	head string

	// interval is the slow cadence of announcements. In some clients each one
	// restarts the sync, so the shorter backoff applies only where none can be
	// under way, or where nothing else draws a verdict.
	interval, backoff     time.Duration
	announcedAt, polledAt time.Time
	dialledAt             time.Time
	pollDelay, pollLimit  time.Duration
	forkchoiceErrors      int

	// graceEnd is set once the client has every block that it needs.
	graceEnd time.Time
	// progress is the client's head when the grace last ran out.
	progress uint64
	// cpuTime is what the client had used by then.
	cpuTime time.Duration
	// watchEnd is set once the client claims the head.
	watchEnd time.Time
}

func pursue(ctx context.Context, s *session, goal *chain.Goal, options *Options, t *transcript) *judge.Evidence {
	p := pursuit{
		caller:    newCaller(s, options, t),
		goal:      goal,
		head:      goal.Head().String(),
		interval:  options.AnnounceInterval,
		backoff:   options.PollInterval,
		pollLimit: options.PollInterval,
		dialledAt: time.Now(),
	}
	if goal.Call == nil {
		p.interval = options.PreMergeAnnounceInterval
	}
	if s.SyncEnded != nil {
		p.pollLimit = max(p.pollLimit, signalledPoll)
	}
	p.pollDelay = p.pollLimit
	p.seen.MissingHeaders, p.seen.MissingBodies = goal.Headers, goal.Bodies
	p.updateCoverage()
	select {
	case <-s.SyncEnded: // The last goal's.
	default:
	}

	p.poll(ctx)
	p.announce(ctx)
	for !p.done {
		p.wait(ctx)
	}
	p.askAboutSuspect(ctx)
	p.awaitCoverage(ctx)
	p.noteHangup()
	return &p.seen
}

// askAboutSuspect follows a refusal that names no block. A client that takes an
// invalid block still refuses the child above it, which is only well formed.
func (p *pursuit) askAboutSuspect(ctx context.Context) {
	suspect, refusal := p.goal.Suspect(), p.seen.Refusal()
	if suspect == nil || refusal == nil || p.seen.Ending != judge.Answered {
		return
	}
	if named := refusal.LatestValidHash; named != nil && *named != (common.Hash{}) {
		return
	}
	state := p.goal.Forkchoice
	state.Head = suspect.Hash
	aside := newCaller(p.session, p.options, p.transcript)
	p.seen.SuspectHeld = aside.forkchoice(ctx, p.goal.ForkchoiceVersion, state, suspect.String()).Accepts()
	p.seen.Ending, p.seen.Cause = aside.seen.Ending, aside.seen.Cause
}

// wait acts on the next event.
func (p *pursuit) wait(ctx context.Context) {
	timer := time.NewTimer(time.Until(p.wakeAt()))
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			p.stop(ctx, judge.CallFailed, ctx.Err())
		case <-p.session.exited():
			p.stop(ctx, judge.Died, errors.New("it exited"))
		case <-p.session.SyncEnded:
			// A sync that fails at once must not set off the next one at once.
			if p.graceEnd.IsZero() && !p.updateCoverage() {
				continue
			}
			p.announce(ctx)
			p.checkClock(ctx)
		case <-p.session.peer.Activity():
			if !p.updateCoverage() {
				continue
			}
			if p.session.SyncEnded == nil {
				p.polledAt, p.pollDelay = time.Now(), min(firstPoll, p.pollDelay)
			}
		case <-timer.C:
			if time.Now().Before(p.wakeAt()) {
				return // A request has put the next announcement off.
			}
			p.tick(ctx)
		}
		return
	}
}

func (p *pursuit) wakeAt() time.Time {
	return slices.MinFunc([]time.Time{p.polledAt.Add(p.pollDelay), p.nextAnnouncement(), p.deadline}, time.Time.Compare)
}

func (p *pursuit) tick(ctx context.Context) {
	p.pollDelay = min(2*p.pollDelay, p.pollLimit)
	p.updateCoverage()
	due := !time.Now().Before(p.nextAnnouncement())
	if due {
		p.redial(ctx)
		p.backoff = min(2*p.backoff, p.interval)
	}
	claimed := p.seen.Imported
	p.poll(ctx)
	if due || p.seen.Imported != claimed {
		p.announce(ctx)
	}
	p.checkClock(ctx)
}

func (p *pursuit) nextAnnouncement() time.Time {
	counts := p.session.peer.Counts()
	idle := counts.Headers+counts.Bodies == 0
	onlyWayToAsk := p.goal.Call == nil && !p.graceEnd.IsZero()
	if idle || onlyWayToAsk || p.seen.Imported || p.forkchoiceErrors > 0 {
		return p.announcedAt.Add(min(p.backoff, p.interval))
	}
	return p.announcedAt.Add(p.interval)
}

// poll reads the client's progress in a way that cannot restart its sync.
func (p *pursuit) poll(ctx context.Context) {
	defer func() { p.polledAt = time.Now() }()
	switch {
	case p.done, p.seen.Imported && p.goal.Expect != chain.Reject:
	case p.goal.Call != nil:
		answer := p.newPayload(ctx, p.goal.Call, p.head)
		p.done = p.done || answer.Error != nil
		p.takeStatus(ctx, answer)
	case p.goal.Expect != chain.Reject && !p.announcedAt.IsZero():
		p.lookForHead(ctx)
	}
}

func (p *pursuit) lookForHead(ctx context.Context) {
	block := p.readBlock(ctx, "getBlockByHash "+p.head, func(ctx context.Context) (*engine.Block, error) {
		return p.session.engine.BlockByHash(ctx, p.goal.Head().Hash)
	})
	if block != nil {
		p.claim()
	}
}

// announce names the head and, once the client has it, checks that it follows.
func (p *pursuit) announce(ctx context.Context) {
	// Naming a head below the client's own starts a sync that never ends.
	if p.done || p.goal.Target == chain.HandedOver {
		p.announcedAt = time.Now()
		return
	}
	answer := p.forkchoice(ctx, p.goal.ForkchoiceVersion, p.goal.Forkchoice, p.head)
	p.announcedAt = time.Now()
	if p.forkchoiceErrors++; answer.Error == nil {
		p.forkchoiceErrors = 0
	}
	p.done = p.done || p.forkchoiceErrors >= maxForkchoiceErrors
	p.takeStatus(ctx, answer)
	if !p.done && p.goal.Expect != chain.Reject && (answer.Accepts() || (p.goal.PreMerge && p.seen.Imported)) {
		p.confirm(ctx)
	}
}

func (p *pursuit) takeStatus(ctx context.Context, answer judge.Answer) {
	switch {
	case p.done:
	case answer.Accepts():
		p.claim()
		p.done = p.goal.Expect == chain.Hold && !p.goal.PreMerge
	case answer.Refuses() && p.goal.PreMerge && p.goal.Expect != chain.Reject:
		// Before the merge, holding the head outweighs the answer.
		p.lookForHead(ctx)
		p.done = p.done || !p.seen.Imported
	case answer.Refuses():
		p.done = true
	}
}

// claim notes that the client says it has the head.
func (p *pursuit) claim() {
	if p.seen.Imported {
		return
	}
	p.seen.Imported, p.backoff = true, p.options.PollInterval
	switch {
	case p.goal.Expect == chain.Reject:
		p.watchEnd = after(acceptanceHold)
	case p.options.SyncTimeout == 0:
		p.watchEnd = after(0)
	default:
		p.watchEnd = after(confirmWindow)
	}
}

func (p *pursuit) confirm(ctx context.Context) {
	number := rpc.LatestBlockNumber
	if p.goal.Expect == chain.Hold {
		number = rpc.BlockNumber(p.goal.Head().Number())
	}
	p.seen.Canonical = p.canonical(ctx, number)
	p.done = p.done || (p.seen.Canonical != nil && p.seen.Canonical.Hash == p.goal.Head().Hash)
}

// checkClock comes after a read, so a stall of our own cannot cost a verdict.
func (p *pursuit) checkClock(ctx context.Context) {
	var cause string
	switch now := time.Now(); {
	case p.done:
		return
	case p.seen.Imported && now.After(p.watchEnd):
		cause = "the client holds the head, but did not confirm it"
	case now.After(p.deadline):
		cause = fmt.Sprintf("no verdict in %s", p.options.SyncTimeout)
	case !p.graceEnd.IsZero() && now.After(p.graceEnd) && !p.advancing(ctx) && !p.done && !p.computing():
		cause = fmt.Sprintf("no verdict %s after the client had every block", p.options.VerdictGrace)
	default:
		return
	}
	p.seen.Ending, p.seen.Cause, p.done = judge.OutOfTime, cause, true
}

// advancing renews the grace of a client that is still executing the chain.
func (p *pursuit) advancing(ctx context.Context) bool {
	head := p.canonical(ctx, rpc.LatestBlockNumber)
	if head == nil {
		return false
	}
	number := uint64(head.Number)
	if number <= p.progress || number >= uint64(len(p.goal.Blocks)) || p.goal.Blocks[number].Hash != head.Hash {
		return false
	}
	p.progress, p.graceEnd = number, after(p.options.VerdictGrace)
	return true
}

// computing renews the grace of a client that is busy within one block. On a
// starved machine, the two seconds that geth needs for its KZG set-up can outlast the grace.
func (p *pursuit) computing() bool {
	if p.session.Monitor == nil {
		return false
	}
	before, look := p.cpuTime, min(p.options.VerdictGrace, busyLook)
	p.cpuTime, p.graceEnd = p.session.Monitor.CPUTime(), after(look)
	return p.cpuTime-before >= busyTime
}

// redial keeps to the slow cadence: a client may take a peer that comes
// straight back, and never sync from it.
func (p *pursuit) redial(ctx context.Context) {
	if p.session.peer.Connected() || time.Since(p.dialledAt) < p.interval {
		return
	}
	p.noteHangup()
	_ = p.session.peer.Connect(ctx) // The transcript has any error, and we try again.
	p.dialledAt = time.Now()
}

func (p *pursuit) noteHangup() {
	if cause := p.session.peer.Hangup(); cause != nil {
		p.seen.Hangup = cause.Error()
	}
}

// updateCoverage reports whether the last needed block has just been served.
func (p *pursuit) updateCoverage() bool {
	if !p.graceEnd.IsZero() {
		return false
	}
	p.seen.MissingHeaders, p.seen.MissingBodies = p.session.peer.Unserved(p.seen.MissingHeaders, p.seen.MissingBodies)
	if len(p.seen.MissingHeaders)+len(p.seen.MissingBodies) > 0 {
		return false
	}
	p.graceEnd = after(p.options.VerdictGrace)
	return true
}

// awaitCoverage waits only where missing blocks are all that stands against a pass.
func (p *pursuit) awaitCoverage(ctx context.Context) {
	var lag <-chan time.Time
	for p.updateCoverage(); p.graceEnd.IsZero() && judge.Goal(p.goal, &p.seen).Class == judge.NotOnWire; p.updateCoverage() {
		if lag == nil {
			lag = time.After(coverageLag)
		}
		select {
		case <-p.session.peer.Activity():
		case <-lag:
			return
		case <-ctx.Done():
			return
		}
	}
}
