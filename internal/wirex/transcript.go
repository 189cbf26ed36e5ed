package wirex

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"assay/internal/verdict"
)

const (
	// A client that loops for a minute must not fill the report. The start
	// shows how the sync began, and the end how it finished.
	keptAtStart, keptAtEnd = 200, 100
	maxEventLength         = 1000
)

// transcript records what happened in one test. It is safe for concurrent use.
type transcript struct {
	start time.Time

	mu      sync.Mutex
	events  []verdict.Event
	repeats int
	dropped int
}

func newTranscript() *transcript { return &transcript{start: time.Now()} }

// Wire records an event of the peer's.
func (t *transcript) Wire(format string, args ...any) { t.add("devp2p", fmt.Sprintf(format, args...)) }

func (t *transcript) engine(format string, args ...any) {
	t.add("engine", fmt.Sprintf(format, args...))
}

func (t *transcript) decision(format string, args ...any) {
	t.add("assay", fmt.Sprintf(format, args...))
}

// discount takes time that the test spent in a queue off its clock.
func (t *transcript) discount(waited time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.start = t.start.Add(waited)
}

func (t *transcript) add(channel, text string) {
	text = clip(text)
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
	t.events = append(t.events, verdict.Event{Millis: millis(time.Since(t.start)), Channel: channel, Text: text})
}

func (t *transcript) noteRepeats() {
	if t.repeats > 0 {
		t.events[len(t.events)-1].Text += fmt.Sprintf(" (%d times)", t.repeats+1)
		t.repeats = 0
	}
}

// snapshot is unaffected by stragglers that the peer records later.
func (t *transcript) snapshot() []verdict.Event {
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

// clip copies the text, or it would keep a whole log or answer in memory.
func clip(text string) string { return strings.Clone(text[:min(len(text), maxEventLength)]) }

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
