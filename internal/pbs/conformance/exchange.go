package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

const (
	statusPath   = "/eth/v1/builder/status"
	registerPath = "/eth/v1/builder/validators"
	headerPath   = "/eth/v1/builder/header/"
	blockPathV1  = "/eth/v1/builder/blinded_blocks"
	blockPathV2  = "/eth/v2/builder/blinded_blocks"

	// largePatience is for a message of megabytes, an unoptimised sidecar and a busy machine.
	largePatience = 20 * time.Second
	// idleAfter is when an exchange that waits for a timeout has done its work, and makes room for the next.
	idleAfter = 100 * time.Millisecond
)

// signal is a channel that may be closed more than once.
type signal struct {
	closed chan struct{}
	close  func()
}

func newSignal() signal {
	closed := make(chan struct{})
	return signal{closed, sync.OnceFunc(func() { close(closed) })}
}

// board has the exchanges that are under way with one sidecar, for its relays to look up.
type board struct {
	prefix []byte
	// exchanges has an *exchange for each boardKey.
	exchanges    sync.Map
	statusCalled signal
}

// boardKey has no tag for the status, and SubmitBlockV1 for either version.
type boardKey struct {
	kind evidence.Operation
	tag  tag
}

func (b *board) find(kind evidence.Operation, searched []byte) *exchange {
	found, _ := findTag(b.prefix, searched) // No exchange is filed under a part of a tag.
	for _, key := range []boardKey{{kind, found}, {evidence.BadRequest, found}} {
		if x, ok := b.exchanges.Load(key); ok {
			return x.(*exchange)
		}
	}
	return nil
}

// exchange is one request of the proposer while it is under way.
type exchange struct {
	// life ends with the attempt.
	life          context.Context
	scripts       []script
	relaysKnowSSZ bool
	timeout       time.Duration
	// answer is what an honest relay would say.
	answer func(*incoming) *reply
	// activity is nil if assay cannot see the sidecar's threads.
	activity *activity

	began    time.Time
	answered []signal
	failed   []atomic.Int32
	// awaitsIdle marks the relays for which awaitIdle has been started.
	awaitsIdle []atomic.Bool
	// changed has a value once the record has changed.
	changed chan struct{}

	mu     sync.Mutex
	record evidence.Exchange
}

// newExchange gives each relay its script. An honest relay's offer is valid until the step says otherwise.
func (a *attempt) newExchange(operation evidence.Operation, timeout evidence.Millis, scripts []script) *exchange {
	x := &exchange{
		life: a.life, relaysKnowSSZ: a.relaySSZ, timeout: duration(timeout), failed: make([]atomic.Int32, len(a.relays)),
		activity: a.sidecar.activity, awaitsIdle: make([]atomic.Bool, len(a.relays)),
		changed: make(chan struct{}, 1), record: evidence.Exchange{Operation: operation, Timeout: timeout},
	}
	for i, r := range a.relays {
		s := honest
		if last := len(scripts) - 1; i <= last || last >= 0 && scripts[last].repeats {
			s = scripts[min(i, last)]
		}
		side := evidence.RelaySide{Name: r.name, Offer: s.offer, Does: s.does, Fails: s.isFailing(), Delay: evidence.InMillis(x.delayOf(s))}
		if s.offer == "" {
			side.Offer = evidence.OfferValid
		} else if s.checkedWith != "" && !a.traits.Has(s.checkedWith) {
			side.Offer = evidence.OfferUnchecked
		}
		x.scripts, x.answered, x.record.Relays = append(x.scripts, s), append(x.answered, newSignal()), append(x.record.Relays, side)
	}
	return x
}

func duration(m evidence.Millis) time.Duration {
	return time.Duration(float64(m) * float64(time.Millisecond))
}

// change edits the record, and wakes whoever waits for a relay.
func (x *exchange) change(edit func(*evidence.Exchange)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	edit(&x.record)
	wait.Signal(x.changed)
}

// addCall gives the call's number. Past the number that proves a runaway loop, it keeps none.
func (x *exchange) addCall(relay int, call evidence.HTTPCall) (nth int) {
	x.change(func(record *evidence.Exchange) {
		side := &record.Relays[relay]
		if nth = len(side.Calls); nth <= maxCalls {
			side.Calls = append(side.Calls, call)
		}
	})
	return nth
}

func (x *exchange) updateCall(relay, nth int, call evidence.HTTPCall) {
	x.change(func(record *evidence.Exchange) {
		if nth <= maxCalls {
			record.Relays[relay].Calls[nth] = call
		}
	})
}

func (x *exchange) noteWatched() {
	x.change(func(record *evidence.Exchange) { record.Watched = evidence.InMillis(time.Since(x.began)) })
}

// snapshot is the record so far.
func (x *exchange) snapshot() evidence.Exchange {
	x.mu.Lock()
	defer x.mu.Unlock()
	record := x.record
	record.Relays = slices.Clone(record.Relays)
	for i := range record.Relays {
		record.Relays[i].Calls = slices.Clone(record.Relays[i].Calls)
	}
	return record
}

// waits says whether a correct sidecar may sit idle for much of its timeout.
func (x *exchange) waits() bool {
	usable := slices.ContainsFunc(x.record.Relays, func(r evidence.RelaySide) bool { return r.Offer == evidence.OfferValid })
	return !usable || slices.ContainsFunc(x.scripts, func(s script) bool { return s.delay > 0 || s.offer == evidence.OfferNone })
}

// request is what the proposer sends.
type request struct {
	method, path string
	header       http.Header
	body         []byte
	// stream, if set, is a body of so many bytes.
	stream io.Reader
	size   int64
	// read decodes an answer of 200 into the call.
	read func(call *evidence.HTTPCall, header http.Header, body []byte) error
}

// run posts the exchange for the relays, has the proposer make its calls, and records one
// exchange for each. The calls may go on watching the relays after their answers.
func (a *attempt) run(x *exchange, key boardKey, calls func() []evidence.HTTPCall) {
	for i, s := range x.scripts {
		if s.offer == evidence.OfferUnreachable {
			a.relays[i].close()
			defer func() { a.abort(a.relays[i].reopen()) }()
		}
	}
	// A repeat keeps its room, so that repeats do not crowd each other.
	if !a.isRepeat && (x.waits() || a.config.TimingGames) {
		defer time.AfterFunc(idleAfter, a.yield).Stop()
	}
	paused, queued := a.pauses.Total(), a.queued()
	x.began = time.Now()
	a.board.exchanges.Store(key, x)
	a.posted = append(a.posted, key)
	made := calls()
	record := x.snapshot()
	record.Paused, record.Queued = evidence.InMillis(a.pauses.Total()-paused), evidence.InMillis(max(0, a.queued()-queued))
	for _, record.Proposer = range made {
		a.record.Exchanges = append(a.record.Exchanges, record)
	}
}

// patience is how long the proposer waits: well past the time at which an answer counts as late.
func (x *exchange) patience() time.Duration {
	usual := duration(x.record.Timeout + 2*slack(x.record.Timeout))
	if x.record.Large {
		return max(usual, largePatience)
	}
	return usual
}

// call makes one request of the proposer.
func (a *attempt) call(url string, r request, patience time.Duration) (call evidence.HTTPCall) {
	ctx, cancel := context.WithTimeout(a.life, patience)
	defer cancel()
	if r.stream == nil {
		r.stream, r.size = bytes.NewReader(r.body), int64(len(r.body))
	}
	out, err := http.NewRequestWithContext(ctx, r.method, url+r.path, r.stream)
	if err != nil {
		a.abort(err)
		return call
	}
	out.ContentLength, out.Header = r.size, http.Header{"User-Agent": {"assay"}}
	maps.Copy(out.Header, r.header)
	call.Request = describeRequest(out)
	began := time.Now()
	var body []byte
	response, err := a.client.RoundTrip(out)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(bounded.Reply.Reader(response.Body))
	}
	call.Took = evidence.InMillis(time.Since(began))
	if err != nil {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			call.Text = err.Error()
		}
		return call
	}
	call.Status, call.ContentType = response.StatusCode, response.Header.Get("Content-Type")
	if call.Status >= http.StatusMultipleChoices {
		call.Text = fmt.Sprintf("%.200s", a.sidecar.Redact(string(bytes.TrimSpace(body))))
	} else if call.Status == http.StatusOK && r.read != nil {
		if err := r.read(&call, response.Header, body); err != nil {
			call.Flaw = fmt.Sprintf("%.200s", err)
		}
	}
	return call
}

// once is the usual exchange: one request to the sidecar.
func (a *attempt) once(x *exchange, key boardKey, r request) {
	a.run(x, key, func() []evidence.HTTPCall {
		call := a.call(a.sidecar.URL, r, x.patience())
		if a.watchRelays {
			a.watch(x)
		}
		return []evidence.HTTPCall{call}
	})
}

// watch goes on recording until the sidecar has had ample time to leave its relays alone.
func (a *attempt) watch(x *exchange) {
	a.yield()
	lostBefore := a.pauses.Total() + a.queued()
	wait.For(a.life, time.Until(x.began.Add(x.patience())))
	// The judge excuses the time that a busy machine took, so a repeat has to see beyond that.
	if a.isRepeat {
		wait.For(a.life, min(4*(a.pauses.Total()+a.queued()-lostBefore), 2*x.patience()))
	}
	x.noteWatched()
}
