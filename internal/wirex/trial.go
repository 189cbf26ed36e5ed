package wirex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"assay/internal/launch"
	"assay/internal/verdict"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/exception"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

// trial is one job under way.
type trial struct {
	*worker
	job        *Job
	genesis    *fixture.Genesis
	transcript *transcript
	// cannotPass marks a test that ends as a skip unless it fails. A witness is
	// not told of its steps, since Hive cannot skip a test that has started.
	cannotPass bool
	heavy      bool

	// lateCrash is set if the client died after it had given its verdict.
	found, lateCrash judge.Verdict
	// earlier are the jobs that the client had run before this one.
	earlier []*Job

	elapsed       time.Duration
	timing        verdict.Timing
	rejections    []verdict.Rejection
	targets       []string
	notes         []string
	clientLog     []string
	clientVersion string
	ethVersion    uint
}

func (t *trial) verdict(ctx context.Context) judge.Verdict {
	if rules := t.job.Entry.Group.Rules; rules != nil {
		if reason := t.job.Client.Profile().Unsupported(rules); reason != "" {
			return judge.Unsupported.Because("%s", reason)
		}
	}
	genesis, plan, failure := t.prepare(t.job.Entry)
	t.timing.Load = millis(time.Since(t.transcript.start))
	if failure.Class != "" {
		return failure
	}
	t.genesis = genesis

	paths := slices.DeleteFunc(slices.Clone(plan.Paths), func(path chain.Path) bool {
		return !path.Sync.PreMerge && path.Length < t.options.MinBlocks
	})
	unlessFailed := t.conclude(plan, paths)
	if t.cannotPass = unlessFailed.Class != ""; !t.cannotPass {
		t.notes = plan.Omitted
	} else if plan.Contradiction != nil {
		t.notes = []string{"the fixture contradicts itself: " + plan.Contradiction.Error()}
	}
	for _, path := range paths {
		if reason := t.cannotSync(path.Sync); reason != "" {
			return judge.Unsupported.Because("%s", reason)
		}
	}
	for i := range paths {
		// A rejected branch can starve the next, so each has a client to itself.
		if len(paths) > 1 {
			t.replaceSession(ctx, "the test has several chains")
		}
		if outcome := t.runPath(ctx, &paths[i]); outcome.Class != "" {
			return outcome
		}
	}
	for i := range plan.Probes {
		if outcome := t.runProbe(ctx, &plan.Probes[i]); outcome.Class != "" {
			return outcome
		}
	}
	if len(paths) > 1 {
		t.replaceSession(ctx, "the test had several chains")
	}
	return unlessFailed
}

// cannotSync says why the client's profile rules a goal out, or is empty.
func (t *trial) cannotSync(goal *chain.Goal) string {
	quirks := &t.job.Client.Profile().Quirks
	switch {
	case goal.Call == nil && quirks.NoSyncByHash != "":
		return "the head can only be named by its hash: " + quirks.NoSyncByHash
	case goal.Head().Number() == 1 && goal.Call == nil && quirks.NoSingleBlockSync != "":
		return "the chain has one block: " + quirks.NoSingleBlockSync
	}
	return ""
}

// conclude gives the verdict of a test in which nothing failed. Blocks that
// only lead up to one that was omitted do not earn a pass.
func (t *trial) conclude(plan *chain.Plan, ran []chain.Path) judge.Verdict {
	if plan.Contradiction != nil {
		return judge.BadFixture.Because("%v", plan.Contradiction)
	}
	var proven []string
	for _, path := range ran {
		switch goal := path.Sync; {
		case goal.Expect == chain.Reject:
			proven = append(proven, fmt.Sprintf("rejected block #%d", goal.Invalid.Number()))
		case !path.CutShort:
			proven = append(proven, fmt.Sprintf("synced to block #%d", goal.Head().Number()))
		}
	}
	if len(plan.Probes) > 0 {
		proven = append(proven, "refused a wrong newPayload call")
	}
	switch {
	case len(proven) > 0:
		if len(plan.Omitted) > 0 {
			proven = append(proven, fmt.Sprintf("left out what devp2p cannot carry (%d of the blocks)", len(plan.Omitted)))
		}
		return judge.Verdict{Detail: strings.Join(proven, "; ")}
	case len(plan.Omitted) > 0:
		return judge.Uncarriable.Because("%s", strings.Join(plan.Omitted, "; "))
	case len(plan.Paths) > 0:
		return judge.TooShort.Because("no chain has the %d blocks that --wirex-min-blocks asks for", t.options.MinBlocks)
	default:
		return judge.Uncarriable.Because("the test has no blocks")
	}
}

func (t *trial) runPath(ctx context.Context, path *chain.Path) judge.Verdict {
	t.targets = append(t.targets, string(path.Sync.Target))
	if path.Note != "" {
		t.notes = append(t.notes, path.Note)
	}
	if t.irreplaceable() {
		return t.runAttachedPath(ctx, path)
	}
	if t.session != nil {
		t.replaceSession(ctx, t.session.unfitFor(path.Sync, t.options))
	}
	return t.syncPath(ctx, path)
}

func (t *trial) syncPath(ctx context.Context, path *chain.Path) judge.Verdict {
	outcome, seen := t.sync(ctx, path.Sync)
	if outcome.Class == judge.WrongReason && seen.LoggedReason != "" && len(t.earlier) > 0 {
		t.transcript.decision("the logged reason may be about an earlier test: trying a fresh client")
		outcome, seen = t.sync(ctx, path.Sync)
	}
	if path.Sync.Expect == chain.Reject {
		t.noteRejection(path.Sync.Invalid.Exception, outcome, seen)
	}
	switch {
	case outcome.Class == "" && path.Ancestor != nil:
		outcome, _ = t.sync(ctx, path.Ancestor)
	case outcome.Class == judge.Rejected && judge.HoldsSuspect(path.Sync, seen) && len(seen.MissingHeaders)+len(seen.MissingBodies) == 0:
		outcome = t.judgeRefusedChild(ctx, path, outcome)
	}
	return outcome
}

func (t *trial) noteRejection(declared string, outcome judge.Verdict, seen *judge.Evidence) {
	if outcome.Class == "" || outcome.Class == judge.WrongReason {
		reason := judge.ReasonFor(declared, seen)
		t.rejections = append(t.rejections, verdict.Rejection{Exception: declared, Reason: clip(reason.Text), Checked: reason.Match != exception.Unchecked})
	}
}

// heavyGas is what a block must use to hold hundreds of megabytes.
const heavyGas = 30_000_000

// takeCore holds a heavy test back until a core is free for it. There are more
// workers than cores to fill the waits of light tests, and a heavy one has none.
// The core goes with the client, which keeps that memory until it is dropped.
// A worker that waits for a core holds no slot, or each could wait for the other's.
func (t *trial) takeCore(ctx context.Context) {
	if t.hasCore || !t.heavy {
		return
	}
	t.releaseSlot()
	start := time.Now()
	t.hasCore = acquire(ctx, t.cores)
	t.transcript.discount(time.Since(start))
}

func (t *trial) sync(ctx context.Context, goal *chain.Goal) (judge.Verdict, *judge.Evidence) {
	t.heavy = t.job.Client.Kind() == client.Instant && slices.ContainsFunc(goal.Blocks, func(b *chain.Block) bool { return b.Header.GasUsed > heavyGas })
	return t.observe(ctx, func(s *session) (judge.Verdict, *judge.Evidence) {
		s.peer.SetChain(goal.Blocks, t.transcript)
		if !s.peer.Connected() {
			start := time.Now()
			failure, seen := t.connect(ctx, goal)
			t.timing.Connect += millis(time.Since(start))
			if failure.Class != "" {
				return failure, seen
			}
		}
		t.clientVersion, t.ethVersion = s.peer.Remote()
		start := time.Now()
		seen := pursue(ctx, s, goal, t.options, t.transcript)
		t.timing.Sync += millis(time.Since(start))
		if asked := s.peer.Counts().Receipts; asked > 0 {
			t.notes = append(t.notes, fmt.Sprintf("the client asked for receipts, which full sync does not need (%d times)", asked))
		}
		s.remember(goal)
		if seen.Refusal() == nil {
			return judge.Goal(goal, seen), seen
		}
		seen.Exceptions = t.exceptions()
		if goal.Expect == chain.Reject {
			// An answer that gives the right reason needs no log line.
			if judge.ReasonFor(goal.Invalid.Exception, seen).Match != exception.Same {
				seen.LoggedReason = s.loggedRefusal(ctx)
			}
		} else if judge.Goal(goal, seen).Class != "" {
			seen.LoggedReason = s.loggedRefusal(ctx)
		}
		return judge.Goal(goal, seen), seen
	})
}

// exceptions falls back on the client's own name, as an attached one has no profile.
func (t *trial) exceptions() exception.Table {
	if table := t.job.Client.Profile().Exceptions; table != nil {
		return table
	}
	return profile.ExceptionsOf(t.clientVersion)
}

func (t *trial) connect(ctx context.Context, goal *chain.Goal) (judge.Verdict, *judge.Evidence) {
	seen := new(judge.Evidence)
	err := t.session.connect(ctx)
	if err == nil {
		return judge.Verdict{}, seen
	}
	if wrong := t.session.checkGenesis(ctx, goal.Blocks[0]); wrong != nil {
		t.loader.Forget()
		if err := t.genesis.Verify(); err != nil {
			return judge.BadFixture.Because("%v", err), seen
		}
		return judge.Setup.Because("%v", wrong), seen
	}
	t.session.explain(ctx, seen, judge.HandshakeFailed, err)
	return judge.Goal(goal, seen), seen
}

func (t *trial) runProbe(ctx context.Context, probe *chain.Probe) judge.Verdict {
	outcome, seen := t.observe(ctx, func(s *session) (judge.Verdict, *judge.Evidence) {
		start := time.Now()
		seen := sendProbe(ctx, s, probe, t.options, t.transcript)
		seen.Exceptions = t.exceptions()
		t.timing.Sync += millis(time.Since(start))
		return judge.Probe(probe, seen), seen
	})
	if probe.ErrorCode == 0 {
		t.noteRejection(probe.Exception, outcome, seen)
	}
	return outcome
}

// observe runs one step on the batch's client, which it starts if need be. A
// client that fails a step is not used again, so one failure causes no other.
func (t *trial) observe(ctx context.Context, step func(*session) (judge.Verdict, *judge.Evidence)) (judge.Verdict, *judge.Evidence) {
	t.takeCore(ctx)
	if t.session == nil {
		if failure := t.startSession(ctx); failure.Class != "" {
			return failure, nil
		}
	}
	start := time.Now()
	t.hasSlot = t.hasSlot || acquire(ctx, t.slots)
	t.transcript.discount(time.Since(start))
	if witness, ok := t.job.Client.(client.Witness); ok && !t.cannotPass {
		if err := witness.Using(ctx, t.job.ID(), t.session.Instance); err != nil {
			t.dropSession()
			return judge.Setup.Because("%v", err), nil
		}
	}
	s, previous, previousMark := t.session, t.session.lastTest, t.session.logMark
	s.lastTest, t.earlier = t, s.jobs
	s.markLog()
	outcome, seen := step(s)
	if outcome.Class == "" || t.irreplaceable() {
		return outcome, seen
	}
	t.clientLog, s.suspect = s.log(), seen.Ending != judge.Answered
	if outcome.Class != judge.Crashed || len(seen.Answers) > 0 || previous == nil || previous == t {
		t.dropSession()
		return outcome, seen
	}
	// Either the test before this one killed the client, or this one's first call did.
	s.logMark, t.clientLog = previousMark, nil
	status, log := s.Monitor.ExitStatus(), s.log()
	t.dropSession()
	t.transcript.decision("the client died before it answered a call of this test: trying a fresh client")
	if outcome, seen = t.observe(ctx, step); outcome.Class != judge.Crashed && ctx.Err() == nil {
		previous.crashedAfterwards(status, log)
	}
	return outcome, seen
}

func (t *trial) crashedAfterwards(exitStatus string, log []string) {
	t.lateCrash, t.clientLog = judge.Crashed.Because("the client died just after it gave its verdict: %s", launch.Death(exitStatus, log)), log
}

func (t *trial) startSession(ctx context.Context) judge.Verdict {
	start := time.Now()
	err := t.starts.start(t.job, func() (err error) {
		t.session, err = newSession(ctx, t.key, t.options, t.job, t.genesis)
		return err
	})
	t.timing.Boot += millis(time.Since(start))
	if err == nil {
		t.session.pausesAtStart = t.pauses.count()
		return judge.Verdict{}
	}
	if failure, ok := errors.AsType[*client.StartError](err); ok {
		t.clientLog = failure.Log
		if failure.Crashed {
			return judge.Crashed.Because("%v", err)
		}
	}
	return judge.Setup.Because("the client did not start: %v", err)
}

// replaceSession drops the batch's client, if there is a reason to.
func (t *trial) replaceSession(ctx context.Context, reason string) {
	if t.session != nil && reason != "" && !t.irreplaceable() {
		t.transcript.decision("dropping the client: %s", reason)
		t.retireSession(ctx)
	}
}
