package pbs

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/render"
	"assay/internal/verdict"
)

// readingInterval keeps a long read of a past window from looking like a hang.
const readingInterval = 2 * time.Second

// progress shows a run on stderr, a line for each slot.
type progress struct {
	out         io.Writer
	liveMetrics bool

	mu            sync.Mutex
	printed       time.Time
	waiting       bool
	done, planned int
}

func newProgress(out io.Writer, liveMetrics bool) *progress {
	return &progress{out: out, liveMetrics: liveMetrics, printed: time.Now()}
}

func (p *progress) Note(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.out, render.Plain(text))
}

func (p *progress) Waiting(window verdict.Window, head uint64, delivered int) {
	p.mu.Lock()
	p.waiting = true
	p.mu.Unlock()
	if head < window.Start {
		p.Note(fmt.Sprintf("slot %d: waiting to check slots %d to %d", head, window.Start, window.End))
	} else {
		p.Note(fmt.Sprintf("slot %d: %d of %d slots have passed, %s delivered", head, head-window.Start+1, window.End-window.Start+1, plural.Of(delivered, "payload")))
	}
}

func (p *progress) Read(done, planned int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += done
	p.planned += planned
	if !p.waiting && time.Since(p.printed) >= readingInterval {
		p.printed = time.Now()
		fmt.Fprintf(p.out, "read %d of %d slots and registrations so far\n", p.done, p.planned)
	}
}

func (p *progress) Grew(sidecar string, samples []evidence.Sample) {
	if !p.liveMetrics {
		return
	}
	for _, sample := range samples {
		if sample.Bound == "" {
			labels := strings.Join(strings.Fields(sample.Endpoint+" "+sample.Relay+" "+sample.Code), " ")
			p.Note(fmt.Sprintf("  %s: %s %s +%d", sidecar, sample.Metric, labels, sample.Count))
		}
	}
}
