package conformance

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"assay/internal/pause"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

const (
	// maxBusy is how many attempts keep the sidecars and assay at work at once. More
	// would only queue for the processors, and eat into the sidecar's timeouts.
	maxBusy = 8
	// maxBesideLatency is so few repeats, which mostly wait for a timeout, that they do not disturb the measurement.
	maxBesideLatency = 2
)

// Options say what to run.
type Options struct {
	Cases []*Case
	// Fork, if set, is the only one to run on.
	Fork builderapi.Fork
	// Note takes a line of progress.
	Note func(string)
}

// abilities are what a plain auction on each fork has shown of the sidecar.
type abilities struct {
	forks               []builderapi.Fork
	answersSSZ, asksSSZ bool
	// onClock marks a sidecar that gives no bid before a slot has begun. All its
	// auctions are in the present slot, and differ only in their parents.
	onClock bool
}

type runner struct {
	Options
	abilities
	ctx       context.Context
	cancel    context.CancelCauseFunc
	subject   Sidecar
	traits    Traits
	client    *http.Transport
	pauses    *pause.Detector
	busy      *semaphore.Weighted
	instances []*instance

	prefix      [tagPrefixSize]byte
	tags, slots atomic.Uint32

	crashMu sync.Mutex
	crashes []string
}

// caseRun is a case while it is run. Its record has an entry for each of its variants.
type caseRun struct {
	*Case
	variants []variant
	mu       sync.Mutex
	record   *evidence.CaseRun
}

// Run plays the cases. All that goes wrong is in the evidence.
func Run(ctx context.Context, subject Sidecar, options Options) *evidence.Suite {
	r := &runner{Options: options, subject: subject, traits: subject.Traits(), busy: semaphore.NewWeighted(maxBusy)}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	defer r.cancel(nil)
	// A connection that the sidecar closes as it is used again would look like a failure.
	r.client, r.pauses = &http.Transport{DisableKeepAlives: true}, pause.Watch(r.ctx, pause.Jitter, pause.Jitter)
	_, _ = rand.Read(r.prefix[:]) // It never fails.
	suite := &evidence.Suite{Sidecar: r.traits.Name, Cases: make([]evidence.CaseRun, len(r.Cases))}
	r.assign(suite)
	if r.eachInstance(func(in *instance) { r.abort(in.open()) }); r.ctx.Err() == nil && len(r.instances) > 0 {
		r.instances[0].probe()
		r.playCases(suite)
	}
	for _, in := range r.instances {
		in.close()
	}
	suite.Crashes = r.crashes
	if err := context.Cause(r.ctx); ctx.Err() != nil {
		suite.Error = "interrupted"
	} else if err != nil {
		suite.Error = err.Error()
	}
	return suite
}

// abort ends the run for a fault that is not the sidecar's, if there is one.
func (r *runner) abort(err error) {
	if err != nil {
		r.cancel(err)
	}
}

func (r *runner) newTag() (t tag) {
	binary.BigEndian.PutUint32(t[copy(t[:], r.prefix[:]):], r.tags.Add(1))
	return t
}

func (r *runner) newSlot(fork builderapi.Fork) uint64 {
	if r.onClock {
		return clock.SlotAt(time.Now())
	}
	return firstSlot(fork) + uint64(r.slots.Add(1))
}

// assign gives each case to the instance with its setup.
func (r *runner) assign(suite *evidence.Suite) {
	fixed := r.traits.FixedRelays > 0
	for i, c := range r.Cases {
		suite.Cases[i] = evidence.CaseRun{ID: c.ID, Rule: c.Rule, Why: c.Why}
		wanted := cmp.Or(c.setup, standard)
		switch {
		case wanted.feature != "" && !r.traits.Has(wanted.feature):
			suite.Cases[i].Skipped = lacksFeature(wanted.feature)
			continue
		case wanted.feature != "" && fixed:
			suite.Cases[i].Skipped = "needs a config with a " + wanted.feature + ", and assay cannot restart an attached sidecar with another config"
			continue
		case fixed:
			wanted = standard
		}
		at := slices.IndexFunc(r.instances, func(in *instance) bool { return in.setup == wanted })
		if at < 0 {
			at, r.instances = len(r.instances), append(r.instances, &instance{runner: r, setup: wanted})
		}
		r.instances[at].runs = append(r.instances[at].runs, &caseRun{Case: c, record: &suite.Cases[i]})
	}
}

func (r *runner) eachInstance(do func(*instance)) {
	var all sync.WaitGroup
	for _, in := range r.instances {
		all.Go(func() { do(in) })
	}
	all.Wait()
}

var plainAuction = row("", "", "", ask(bids(1)), submit())

// probe finds the sidecar's abilities. It serves the forks of its profile, and any
// other on which an auction works: a build between releases may be ahead of its number.
func (in *instance) probe() {
	listed := in.traits.Forks
	if in.Fork != 0 {
		listed = []builderapi.Fork{in.Fork}
	}
	newest := listed[len(listed)-1]
	calls := in.tryFork(newest, true)
	if ignored := func() bool { return len(calls) > 0 && len(calls[0].Relays[0].Calls) == 0 }; ignored() {
		in.onClock = true
		calls = in.tryFork(newest, true)
		in.onClock = !ignored()
	}
	for _, x := range calls {
		in.answersSSZ = in.answersSSZ || strings.HasPrefix(x.Proposer.ContentType, string(builderapi.SSZ))
		in.asksSSZ = in.asksSSZ || slices.ContainsFunc(x.Relays[0].Calls, func(c evidence.HTTPCall) bool { return strings.Contains(c.Request, string(builderapi.SSZ)) })
	}
	for fork := builderapi.Capella; fork <= builderapi.Fulu; fork++ {
		if slices.Contains(listed, fork) || in.Fork == 0 && in.tryFork(fork, false) != nil {
			in.forks = append(in.forks, fork)
		}
	}
}

// tryFork gives the exchanges of a plain auction. Unless the fork is listed, it gives nil if that went wrong.
func (in *instance) tryFork(fork builderapi.Fork, listed bool) []evidence.Exchange {
	var attempts []evidence.Attempt
	for !conclude(attempts).settled {
		record := in.attempt(plainAuction, variant{fork: fork, proposerSSZ: listed, relaySSZ: true}, true, len(attempts) > 0, func() {})
		if record == nil {
			return nil
		}
		attempts = append(attempts, *record)
	}
	if !listed && conclude(attempts).grade != right {
		return nil
	}
	return attempts[len(attempts)-1].Exchanges
}

func (r *runner) playCases(suite *evidence.Suite) {
	for _, fork := range r.forks {
		suite.Forks = append(suite.Forks, fork.String())
	}
	r.Note(fmt.Sprintf("running %s against %s, on each fork on which it works: %s", plural.Of(len(r.Cases), "case"), r.traits.Name, strings.Join(suite.Forks, ", ")))
	for _, in := range r.instances {
		for _, run := range in.runs {
			run.plan(in)
		}
	}
	// What was left in doubt runs again once the rest is over. Latency is measured when next to nothing else runs.
	for pass := 0; r.ctx.Err() == nil; pass++ {
		timed, others := r.countDue()
		if timed+others == 0 {
			return
		}
		if pass > 0 && others > 0 {
			r.Note("running some cases again, to make sure of their results")
		}
		r.eachInstance(func(in *instance) { in.playPass(others == 0 || pass > 0 && others <= maxBesideLatency) })
	}
}

func (run *caseRun) measuresLatency() bool { return hasStep[measureLatency](run.Case, nil) }

func (r *runner) countDue() (timed, others int) {
	for _, in := range r.instances {
		for _, run := range in.runs {
			if run.measuresLatency() {
				timed += len(run.due())
			} else {
				others += len(run.due())
			}
		}
	}
	return timed, others
}

func (run *caseRun) plan(in *instance) {
	if run.record.Skipped = in.unsuitedTo(run.Case); run.record.Skipped != "" {
		return
	}
	if run.variants = run.Case.variants(&in.abilities); len(run.variants) == 0 {
		run.record.Skipped = "needs a sidecar that works on two consecutive forks, and answers for any slot"
		if run.since > slices.Max(in.forks) {
			run.record.Skipped = fmt.Sprintf("needs %s or a later fork, and this run tests the sidecar only up to %s", run.since, slices.Max(in.forks))
		}
	}
	for _, v := range run.variants {
		name := v.String()
		if run.forms == eachFork || run.forms == oneForm {
			name = v.fork.String()
		}
		run.record.Variants = append(run.record.Variants, evidence.Variant{Name: name})
	}
}

// due gives the variants to run next. While one is in doubt the others wait for it,
// since a sidecar that hangs would take long to fail them all.
func (run *caseRun) due() (indexes []int) {
	run.mu.Lock()
	defer run.mu.Unlock()
	doubtful, recovered := -1, false
	for i, v := range run.record.Variants {
		switch found := conclude(v.Attempts); {
		case found.settled && found.grade > tolerated && len(v.Attempts) > 1:
			return nil
		case found.settled:
			recovered = recovered || len(v.Attempts) > 1
		case len(v.Attempts) > 0 && doubtful < 0:
			doubtful = i
			fallthrough
		default:
			indexes = append(indexes, i)
		}
	}
	if doubtful >= 0 && !recovered {
		return []int{doubtful}
	}
	return indexes
}

// needsSolitude also picks out the case that a crash is due to. One that is slow to run first gets another try among the rest.
func (run *caseRun) needsSolitude(index int) bool {
	crashes := 0
	for _, a := range run.record.Variants[index].Attempts {
		if a.Crash != "" {
			crashes++
		}
	}
	return run.runsAlone() || crashes > 1 || crashes == 1 && !run.mayWait()
}

type job struct {
	*caseRun
	index int
}

// playPass makes one attempt at each variant that is due.
func (in *instance) playPass(withLatency bool) {
	var shared, alone []job
	for _, run := range in.runs {
		if run.measuresLatency() && !withLatency {
			continue
		}
		for _, index := range run.due() {
			if run.needsSolitude(index) {
				alone = append(alone, job{run, index})
			} else {
				shared = append(shared, job{run, index})
			}
		}
	}
	// The cases that wait go first, so that their waits overlap with the work of the others.
	order := func(j job) int {
		if j.mayWait() {
			return j.index
		}
		return j.index + 100
	}
	slices.SortStableFunc(shared, func(a, b job) int { return order(a) - order(b) })
	var playing sync.WaitGroup
	for _, j := range shared {
		yield := in.admit(j)
		playing.Go(func() { in.play(j, false, yield) })
	}
	playing.Wait()
	for _, j := range alone {
		if hasStep[getStatus](j.Case, nil) {
			in.awaitStartCheck()
		}
		in.play(j, true, in.admit(j))
	}
	if !slices.ContainsFunc(in.runs, func(run *caseRun) bool { return len(run.due()) > 0 }) {
		in.stop()
	}
}

// admit waits for room, and gives the function that makes it free again. From the
// third attempt on, each takes twice the room, until it has the machine to itself.
func (r *runner) admit(j job) func() {
	room := int64(min(maxBusy, 1<<max(0, j.attempts()-1)))
	if r.busy.Acquire(r.ctx, room) != nil {
		return func() {}
	}
	return sync.OnceFunc(func() { r.busy.Release(room) })
}

func (j job) attempts() int { return len(j.record.Variants[j.index].Attempts) }

func (in *instance) play(j job, alone bool, yield func()) {
	defer yield()
	if in.ctx.Err() != nil || !slices.Contains(j.due(), j.index) {
		return
	}
	record := in.attempt(j.Case, j.variants[j.index], alone, j.attempts() > 0, yield)
	if record == nil {
		in.abort(errors.New("the run ended in the middle of a case"))
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	attempts := &j.record.Variants[j.index].Attempts
	*attempts = append(*attempts, *record)
}
