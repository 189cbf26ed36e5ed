package mode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/judge"
)

const (
	// validWatch is how long a VALID for an invalid chain is watched. It
	// fails either way: the wait only tells a race from a consensus bug.
	validWatch = 500 * time.Millisecond
	// confirmWindow is how long a client that has the head may take to make it canonical.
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
	// Polls of a long sync thin out, to one in pollShare of its time so far and at
	// most slowestPoll apart. reth answers them on the thread that executes blocks.
	pollShare, slowestPoll = 32, 250 * time.Millisecond
	// A client that uses busyTime in busyLook does more than answer our polls.
	busyLook, busyTime = 2 * time.Second, 100 * time.Millisecond
	// maxQuietLooks is how many looks in a row a starved machine may leave a busy client short of that.
	maxQuietLooks = 5
)

// syncOptions let a mode take part in a sync.
type syncOptions struct {
	// OnEvent runs between the driver's calls, each time that Events delivers. It may
	// use the Driver, as to join another peer. If it returns true, the sync is left
	// where it is, with no verdict.
	Events  <-chan struct{}
	OnEvent func(context.Context) (leave bool)
	// NoGrace is for a client that needs more than the blocks, or may have thrown some
	// away. Only the sync timeout then bounds the wait for its verdict.
	NoGrace bool
	// Restarts is for a client that has to give up a sync under way. It may refuse updates until it has.
	Restarts bool
}

// syncDriver drives a client towards one sync target, until it gives a verdict.
type syncDriver struct {
	*Driver
	syncOptions
	target *chain.SyncTarget
	head   string
	// left says that OnEvent ended the sync.
	left bool

	// interval is the slow cadence of announcements. In some clients each one
	// restarts the sync, so the shorter backoff applies only where none can be
	// under way, or where nothing else draws a verdict.
	interval, backoff     time.Duration
	announcedAt, polledAt time.Time
	startedAt, dialledAt  time.Time
	pollDelay, pollLimit  time.Duration
	forkchoiceErrors      int

	// graceEnd is set once the client has every block that it needs.
	graceEnd time.Time
	// progress is the client's head when the grace last ran out.
	progress uint64
	// cpuTime is what the client had used by then.
	cpuTime        time.Duration
	quietLooksLeft int
	// watchEnd is set once the client says that it has the head.
	watchEnd time.Time
}

// sync serves the target's chain, and announces its head until the client gives a verdict.
func (d *Driver) sync(ctx context.Context, target *chain.SyncTarget, middleware []devp2p.Middleware) {
	d.serve(ctx, target.Blocks, middleware)
	d.follow(ctx, target, syncOptions{})
}

// follow announces the target's head until the client gives a verdict. The session's
// peer must be serving the chain. Unless the client broke down, the Driver can make
// further calls afterwards.
func (d *Driver) follow(ctx context.Context, target *chain.SyncTarget, options syncOptions) {
	if d.done {
		return
	}
	defer func() { d.done = d.Seen.Ending != judge.Answered }()
	d.deadline = after(d.settings.SyncTimeout)
	s := syncDriver{
		Driver:      d,
		syncOptions: options,
		target:      target,
		head:        target.Head().String(),
		interval:    d.settings.AnnounceInterval,
		backoff:     d.settings.PollInterval,
		pollLimit:   d.settings.PollInterval,
		startedAt:   time.Now(),
		dialledAt:   time.Now(),
	}
	if target.Call == nil {
		s.interval = d.settings.PreMergeAnnounceInterval
	}
	if d.SyncEnded != nil {
		s.pollLimit = max(s.pollLimit, signalledPoll)
	}
	s.pollDelay = s.pollLimit
	d.Seen.MissingHeaders, d.Seen.MissingBodies = slices.Clone(target.Headers), slices.Clone(target.Bodies)
	s.updateCoverage()
	select {
	case <-d.SyncEnded: // The last sync's.
	default:
	}

	s.poll(ctx)
	s.announce(ctx)
	for !s.done {
		s.wait(ctx)
	}
	if s.left {
		remember(d.Session, target)
		return
	}
	s.askAboutBlockUnderTest(ctx)
	s.awaitCoverage(ctx)
	s.noteHangup()
	_, d.Seen.ReceiptRequests = d.Peer.Requests()
	remember(d.Session, target)
	if d.Seen.FirstInvalid() != nil && (!target.PreMerge || !d.Seen.Imported) {
		d.readLoggedReason(ctx)
	}
}

// askAboutBlockUnderTest follows a rejection that names no block. A client that takes an
// invalid block still rejects the child above it, which is only well formed.
func (s *syncDriver) askAboutBlockUnderTest(ctx context.Context) {
	underTest, rejection := s.target.BlockUnderTest(), s.Seen.FirstInvalid()
	if underTest == nil || rejection == nil || s.Seen.Ending != judge.Answered {
		return
	}
	if named := rejection.LatestValidHash; named != nil && *named != (common.Hash{}) {
		return
	}
	state := s.target.Forkchoice
	state.Head = underTest.Hash
	s.aside(func(d *Driver) {
		s.Seen.BlockUnderTestValid = d.forkchoice(ctx, s.target.ForkchoiceVersion, state, underTest.String()).IsValid()
	})
}

// wait acts on the next event.
func (s *syncDriver) wait(ctx context.Context) {
	timer := time.NewTimer(time.Until(s.wakeAt()))
	defer timer.Stop()
	// The client's signal can arrive before the peer has recorded the last block as served.
	awaitsSignal := s.SyncEnded != nil
	for {
		select {
		case <-ctx.Done():
			s.stop(ctx, judge.CallFailed, ctx.Err())
		case <-s.Exited():
			s.stop(ctx, judge.Died, errors.New("it exited"))
		case <-s.Events:
			s.takeEvent(ctx)
		case <-s.SyncEnded:
			// A sync that fails at once must not set off the next one at once.
			if s.graceEnd.IsZero() && !s.updateCoverage() {
				awaitsSignal = false
				continue
			}
			s.announce(ctx)
			s.checkClock(ctx)
		case <-s.Peer.Activity():
			if !s.updateCoverage() {
				continue
			}
			if !awaitsSignal {
				s.polledAt, s.pollDelay = time.Now(), min(firstPoll, s.pollDelay)
			}
		case <-timer.C:
			if time.Now().Before(s.wakeAt()) {
				return // A request has put the next announcement off.
			}
			s.tick(ctx)
		}
		return
	}
}

func (s *syncDriver) takeEvent(ctx context.Context) {
	before := s.Peer
	if s.left = s.OnEvent(ctx); !s.graceEnd.IsZero() {
		s.graceEnd = after(s.settings.VerdictGrace) // The client is still downloading.
	}
	if s.done = s.done || s.left; s.Peer != before {
		// A client that gave up for want of a good peer needs to hear of the head again.
		s.backoff, s.dialledAt = s.settings.PollInterval, time.Now()
	}
}

func (s *syncDriver) wakeAt() time.Time {
	return slices.MinFunc([]time.Time{s.polledAt.Add(s.pollDelay), s.nextAnnouncement(), s.deadline}, time.Time.Compare)
}

func (s *syncDriver) tick(ctx context.Context) {
	s.pollLimit = max(s.pollLimit, min(time.Since(s.startedAt)/pollShare, slowestPoll))
	s.pollDelay = min(2*s.pollDelay, s.pollLimit)
	s.updateCoverage()
	due := !time.Now().Before(s.nextAnnouncement())
	if due {
		s.redial(ctx)
		s.backoff = min(2*s.backoff, s.interval)
	}
	imported := s.Seen.Imported
	s.poll(ctx)
	if due || s.Seen.Imported != imported {
		s.announce(ctx)
	}
	s.checkClock(ctx)
}

func (s *syncDriver) nextAnnouncement() time.Time {
	requests, _ := s.Peer.Requests()
	idle := requests == 0
	onlyWayToAsk := s.target.Call == nil && !s.graceEnd.IsZero()
	if idle || onlyWayToAsk || s.Seen.Imported || s.forkchoiceErrors > 0 {
		return s.announcedAt.Add(min(s.backoff, s.interval))
	}
	return s.announcedAt.Add(s.interval)
}

// poll reads the client's progress in a way that cannot restart its sync.
func (s *syncDriver) poll(ctx context.Context) {
	defer func() { s.polledAt = time.Now() }()
	switch {
	case s.done, s.Seen.Imported && s.target.Want != chain.WantInvalid:
	case s.target.Call != nil:
		answer := s.newPayload(ctx, s.target.Call, s.target.Head().Hash, s.head)
		s.done = s.done || answer.Error != nil
		s.takeStatus(ctx, answer)
	case s.target.Want != chain.WantInvalid && !s.announcedAt.IsZero():
		s.lookForHead(ctx)
	}
}

func (s *syncDriver) lookForHead(ctx context.Context) {
	if s.byHash(ctx, s.target.Head()) != nil {
		s.noteImported()
	}
}

// announce sends forkchoiceUpdated for the head and, once the client has it, checks that it follows.
func (s *syncDriver) announce(ctx context.Context) {
	// Naming a head below the client's own starts a sync that never ends.
	if s.done || s.target.Kind == chain.HandedOver {
		s.announcedAt = time.Now()
		return
	}
	answer := s.forkchoice(ctx, s.target.ForkchoiceVersion, s.target.Forkchoice, s.head)
	s.announcedAt = time.Now()
	if s.forkchoiceErrors++; answer.Error == nil {
		s.forkchoiceErrors = 0
	}
	s.done = s.done || answer.IsTooDeep() || s.forkchoiceErrors >= maxForkchoiceErrors && !s.Restarts
	s.takeStatus(ctx, answer)
	if !s.done && s.target.Want != chain.WantInvalid && (answer.IsValid() || (s.target.PreMerge && s.Seen.Imported)) {
		s.confirm(ctx)
	}
}

func (s *syncDriver) takeStatus(ctx context.Context, answer judge.Answer) {
	switch {
	case s.done:
	case answer.IsValid():
		s.noteImported()
		s.done = s.target.Want == chain.WantValid && !s.target.PreMerge
	case answer.IsInvalid() && s.target.PreMerge && s.target.Want != chain.WantInvalid:
		// Before the merge, having the head outweighs the answer.
		s.lookForHead(ctx)
		s.done = s.done || !s.Seen.Imported
	case answer.IsInvalid():
		s.done = true
	}
}

// noteImported notes that the client says it has the head.
func (s *syncDriver) noteImported() {
	if s.Seen.Imported {
		return
	}
	s.Seen.Imported, s.backoff = true, s.settings.PollInterval
	s.watchEnd = after(s.settings.Limit(confirmWindow))
	if s.target.Want == chain.WantInvalid {
		s.watchEnd = after(validWatch)
	}
}

func (s *syncDriver) confirm(ctx context.Context) {
	number := rpc.LatestBlockNumber
	if s.target.Want == chain.WantValid {
		number = rpc.BlockNumber(s.target.Head().Number())
	}
	s.Seen.Canonical = s.canonical(ctx, number)
	s.done = s.done || (s.Seen.Canonical != nil && s.Seen.Canonical.Hash == s.target.Head().Hash)
}

// checkClock comes after a read, so a stall of our own cannot cost a verdict.
func (s *syncDriver) checkClock(ctx context.Context) {
	var cause string
	switch now := time.Now(); {
	case s.done:
		return
	case s.Seen.Imported && now.After(s.watchEnd):
		cause = "the client imported the head, but did not make it canonical"
	case now.After(s.deadline):
		cause = fmt.Sprintf("the client answered neither VALID nor INVALID within %s (--wirex-sync-timeout)", s.settings.SyncTimeout)
	case !s.NoGrace && !s.graceEnd.IsZero() && now.After(s.graceEnd) && !s.advancing(ctx) && !s.done && !s.computing():
		cause = fmt.Sprintf("the client had fetched every block, but answered neither VALID nor INVALID within another %s (--wirex-verdict-grace)", s.settings.VerdictGrace)
		if len(s.target.Headers) == 0 {
			cause = fmt.Sprintf("the client made no progress for %s, and answered neither VALID nor INVALID (--wirex-verdict-grace)", s.settings.VerdictGrace)
		}
	default:
		return
	}
	s.Seen.Ending, s.Seen.Cause, s.done = judge.OutOfTime, cause, true
}

// advancing renews the grace of a client that is still executing the chain.
func (s *syncDriver) advancing(ctx context.Context) bool {
	head := s.canonical(ctx, rpc.LatestBlockNumber)
	if head == nil {
		return false
	}
	number := uint64(head.Number)
	if number <= s.progress || number >= uint64(len(s.target.Blocks)) || s.target.Blocks[number].Hash != head.Hash {
		return false
	}
	s.progress, s.graceEnd = number, after(s.settings.VerdictGrace)
	return true
}

// computing renews the grace of a client that is busy within one block. On a
// starved machine, the two seconds that geth needs for its KZG set-up can outlast the grace.
func (s *syncDriver) computing() bool {
	if s.Monitor == nil {
		return false
	}
	before, look := s.cpuTime, min(s.settings.VerdictGrace, busyLook)
	s.cpuTime, s.graceEnd = s.Monitor.CPUTime(), after(look)
	if s.cpuTime-before < busyTime {
		s.quietLooksLeft--
		return s.quietLooksLeft >= 0
	}
	// The first look sees all the time since the client started.
	if before > 0 {
		s.quietLooksLeft = maxQuietLooks
	}
	return true
}

// redial keeps to the slow cadence: a client may take a peer that comes
// straight back, and never sync from it.
func (s *syncDriver) redial(ctx context.Context) {
	// An event that is waiting may replace the peer.
	if s.Peer.Connected() || len(s.Events) > 0 || time.Since(s.dialledAt) < s.interval {
		return
	}
	s.noteHangup()
	s.escapeBan()
	// A client that is still starting may turn a peer away.
	if requests, _ := s.Peer.Requests(); requests > 0 {
		s.Seen.DroppedInSync = true
	}
	_ = s.Peer.Connect(ctx) // The transcript has any error, and we try again.
	s.dialledAt = time.Now()
}

func (s *syncDriver) noteHangup() {
	if cause := s.Peer.Hangup(); cause != nil {
		s.Seen.Hangup = cause.Error()
	}
}

// updateCoverage reports whether the last needed block has just been served.
func (s *syncDriver) updateCoverage() bool {
	if !s.graceEnd.IsZero() {
		return false
	}
	s.Seen.MissingHeaders = slices.DeleteFunc(s.Seen.MissingHeaders, func(block *chain.Block) bool {
		served, _ := s.served(block)
		return served
	})
	s.Seen.MissingBodies = slices.DeleteFunc(s.Seen.MissingBodies, func(block *chain.Block) bool {
		_, served := s.served(block)
		return served
	})
	if !s.Seen.FetchedAll() {
		return false
	}
	s.graceEnd = after(s.settings.VerdictGrace)
	return true
}

// awaitCoverage lets the peer's record catch up with a client that gave the wanted answer.
func (s *syncDriver) awaitCoverage(ctx context.Context) {
	answered := s.Seen.Ending == judge.Answered && s.Seen.Imported != (s.target.Want == chain.WantInvalid)
	lag := time.After(coverageLag)
	for s.updateCoverage(); answered && !s.Seen.FetchedAll(); s.updateCoverage() {
		select {
		case <-s.Peer.Activity():
		case <-lag:
			return
		case <-ctx.Done():
			return
		}
	}
}
