package mode

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"assay/internal/render"
	"assay/internal/verdict"
)

const (
	// A client that loops for a minute must not fill the report. The start
	// shows how the sync began, and the end how it finished.
	keptAtStart, keptAtEnd = 200, 100
	maxEventLength         = 1000
	maxTraceSize           = 256 << 20
)

// Transcript records what happened in one test. It is safe for concurrent use.
type Transcript struct {
	// Tracing also keeps every message in full. Set it before the first event.
	Tracing bool

	start time.Time

	mu      sync.Mutex
	events  []verdict.Event
	repeats int
	dropped int
	trace   []byte
}

// NewTranscript starts a test's clock.
func NewTranscript() *Transcript { return &Transcript{start: time.Now()} }

// Wire records an event of the peer's.
func (t *Transcript) Wire(format string, args ...any) { t.add("devp2p", fmt.Sprintf(format, args...)) }

func (t *Transcript) engine(format string, args ...any) {
	t.add("engine", fmt.Sprintf(format, args...))
}

// Decision records a choice of assay's own.
func (t *Transcript) Decision(format string, args ...any) {
	t.add("assay", fmt.Sprintf(format, args...))
}

// Discount takes time that the test spent in a queue off its clock.
func (t *Transcript) Discount(waited time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start = t.start.Add(waited)
}

// TraceWire implements devp2p.Tracer.
func (t *Transcript) TraceWire(describe func() string) {
	if t.Tracing {
		t.addToTrace("devp2p", describe())
	}
}

func (t *Transcript) traceCall(text string) { t.addToTrace("engine", text) }

func (t *Transcript) addToTrace(channel, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.trace) > maxTraceSize {
		return
	}
	t.trace = fmt.Appendln(t.trace, verdict.Event{Millis: t.Millis(), Channel: channel, Text: render.Plain(text)})
	if len(t.trace) > maxTraceSize {
		t.trace = fmt.Appendf(t.trace, "The trace ends here, at its limit of %d MiB.\n", maxTraceSize>>20)
	}
}

// Traced gives a line for each event and each message. It is empty unless Tracing is set.
func (t *Transcript) Traced() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.trace
}

func (t *Transcript) add(channel, text string) {
	if t.Tracing {
		t.addToTrace(channel, text)
	}
	text = text[:min(len(text), maxEventLength)]
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.events); n > 0 && t.events[n-1].Text == text {
		t.repeats++
		return
	}
	t.noteRepeats()
	if len(t.events) == keptAtStart+keptAtEnd {
		t.events = slices.Delete(t.events, keptAtStart, keptAtStart+1)
		t.dropped++
	}
	t.events = append(t.events, verdict.Event{Millis: t.Millis(), Channel: channel, Text: text})
}

func (t *Transcript) noteRepeats() {
	if t.repeats > 0 {
		t.events[len(t.events)-1].Text += fmt.Sprintf(" (%d times)", t.repeats+1)
		t.repeats = 0
	}
}

// Events is unaffected by stragglers that the peer records later.
func (t *Transcript) Events() []verdict.Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteRepeats()
	events := slices.Clone(t.events)
	if t.dropped > 0 {
		gap := verdict.Event{Millis: events[keptAtStart].Millis, Channel: "assay", Text: fmt.Sprintf("%d events left out", t.dropped)}
		events = slices.Insert(events, keptAtStart, gap)
	}
	return events
}

// Millis is the time on the test's clock.
func (t *Transcript) Millis() float64 { return Millis(time.Since(t.start)) }

// Millis is a duration as reports give it.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
