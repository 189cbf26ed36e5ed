package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"assay/internal/pbs/evidence"
)

const (
	// exitLag is how long after its connections break a process is seen to have ended.
	exitLag = 300 * time.Millisecond
	// A failure keeps so much of the sidecar's log.
	maxLogLines, maxLogLine = 20, 600
)

// attempt is one run of one variant of a case.
type attempt struct {
	*instance
	variant
	life        context.Context
	sidecar     *Running
	watchRelays bool
	isRepeat    bool
	// yield lets the next attempt begin.
	yield  func()
	record evidence.Attempt
	posted []boardKey
	// logMarks are the slots and tags by which a line of the sidecar's log may name this attempt.
	logMarks []string

	auction     *auction
	lastRequest request
	batch       *batch
	registering sync.Mutex
	// registered has, for each relay, the indexes of the batch that have reached it.
	registered []map[int]bool
}

// attempt plays a case. It gives nil if the run has ended.
func (in *instance) attempt(c *Case, v variant, alone, isRepeat bool, yield func()) *evidence.Attempt {
	running, err := in.current()
	if err != nil {
		in.abort(err)
		return nil
	}
	var logStart int64
	if running.Process != nil {
		logStart = running.Process.LogMark()
	}
	a := &attempt{instance: in, variant: v, sidecar: running, watchRelays: c.watch, isRepeat: isRepeat, yield: yield}
	a.record = evidence.Attempt{Config: running.Config, Alone: alone}
	a.playAll(c.steps...)
	var wait time.Duration
	if slices.ContainsFunc(a.record.Exchanges, func(x evidence.Exchange) bool { return x.Proposer.Status == 0 && x.Proposer.Text != "" }) {
		wait = exitLag
	}
	if a.record.Crash = crashOf(running, wait); in.ctx.Err() != nil {
		return nil
	}
	if running.Process != nil && judgeAttempt(&a.record).grade != right {
		a.record.Log = a.ownLines(running.Process.LogSince(logStart))
	}
	return &a.record
}

// playAll stops at the first step that goes wrong, since the later ones build on it.
func (a *attempt) playAll(steps ...step) {
	var end context.CancelFunc
	a.life, end = context.WithCancel(a.ctx)
	defer end()
	for _, s := range steps {
		if !s.play(a) || len(a.record.Exchanges) > 0 && judgeAttempt(&a.record).grade > tolerated {
			break
		}
	}
	for _, key := range a.posted {
		a.board.exchanges.Delete(key)
	}
}

// fresh is for one of many auctions within an attempt.
func (a *attempt) fresh() *attempt {
	return &attempt{instance: a.instance, variant: a.variant, sidecar: a.sidecar, isRepeat: a.isRepeat, yield: func() {}, record: evidence.Attempt{Config: a.record.Config}}
}

// ownTag gives a new tag, and remembers it as this attempt's.
func (a *attempt) ownTag() tag {
	t := a.newTag()
	a.logMarks = append(a.logMarks, t.String())
	return t
}

// ownLines leaves out the lines that have another case's tag. Of the rest it prefers those
// that name this attempt. A crash may be due to any case, so then all lines stay.
func (a *attempt) ownLines(log []string) []string {
	own := log
	if a.record.Crash == "" {
		own = slices.DeleteFunc(slices.Clone(log), func(line string) bool {
			t, found := findTag(a.prefix[:], []byte(line))
			return found && !slices.Contains(a.logMarks, t.String())
		})
		named := slices.DeleteFunc(slices.Clone(own), func(line string) bool {
			return !slices.ContainsFunc(a.logMarks, func(mark string) bool { return strings.Contains(line, mark) })
		})
		if len(named) > 0 {
			own = named
		}
	}
	var kept []string
	for _, line := range own[max(0, len(own)-maxLogLines):] {
		kept = append(kept, fmt.Sprintf("%.*s", maxLogLine, a.sidecar.Redact(line)))
	}
	return kept
}
