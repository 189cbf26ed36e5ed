package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
)

// metrics sums one sidecar's growth from scrape to scrape, so that neither a
// restart nor a death loses what it had counted.
type metrics struct {
	run     *run
	sidecar *Service

	// last is nil until there is a baseline.
	last, growth commitboost.Counts
	// ours is set once a scrape has shown a series of Commit-Boost.
	ours bool
	// opened is set once the baseline is final.
	opened, lifetime bool
	// late is set if the baseline was taken inside the window.
	late     bool
	restarts int
	err      error
}

// begin starts the count of a run. In a watch, it goes on from the last scrape of the run before.
func (m *metrics) begin(r *run) {
	clear(m.growth)
	m.run, m.opened, m.lifetime, m.late, m.restarts = r, m.last != nil, false, false, 0
}

func (m *metrics) poll(ctx context.Context, head uint64) {
	if m.last == nil {
		m.late = head > m.run.bundle.Window.Start
	}
	m.scrape(ctx)
	// The baseline is the first scrape after the block before the window, as the
	// requests for a slot come before its block. If that block is missed, it is
	// the last scrape before the window.
	if start := m.run.bundle.Window.Start; !m.opened && head < start {
		clear(m.growth)
		m.restarts, m.opened = 0, head+1 == start && m.err == nil
	}
}

func (m *metrics) finish(ctx context.Context, head uint64) {
	if m.last == nil {
		m.last, m.growth, m.lifetime, m.late = commitboost.Counts{}, commitboost.Counts{}, true, false
	}
	m.scrape(ctx)
	if window := m.run.bundle.Window; window != nil && head+1 < window.Start {
		clear(m.growth)
	}
}

func (m *metrics) scrape(ctx context.Context) {
	text, err := m.sidecar.Scrape(ctx)
	var counts commitboost.Counts
	if err == nil {
		counts, err = commitboost.ParseMetrics(text)
	}
	if m.err = err; err != nil && !errors.Is(err, commitboost.ErrNoSeries) {
		return
	}
	m.ours = m.ours || err == nil
	if m.last == nil {
		m.last, m.growth = counts, commitboost.Counts{}
	}
	growth, restarted := counts.Since(m.last)
	if restarted {
		m.restarts++
		m.run.Listener.Note(m.sidecar.Name + " has restarted: its counters are lower than before")
	}
	m.last = counts
	m.growth.Add(growth)
	if grown := slices.DeleteFunc(growth.Samples(), func(s evidence.Sample) bool { return s.Count == 0 }); len(grown) > 0 {
		m.run.Listener.Grew(m.sidecar.Name, grown)
	}
}

// record adds to the other sidecars'. One that can be read is enough to judge.
func (m *metrics) record(bundle *evidence.Bundle) {
	if !m.ours {
		err := fmt.Errorf("%s: %w", m.sidecar.Name, cmp.Or(m.err, commitboost.ErrNoSeries))
		bundle.Metrics = cmp.Or(bundle.Metrics, &evidence.Metrics{Error: m.run.Redact(err.Error())})
		bundle.Metrics.Partial = bundle.Metrics.Error == ""
		return
	}
	sum, others := commitboost.Counts{}, cmp.Or(bundle.Metrics, &evidence.Metrics{})
	sum.Add(m.growth)
	for _, sample := range others.Samples {
		sum[sample.Series] += sample.Count
	}
	bundle.Metrics = &evidence.Metrics{
		Lifetime: m.lifetime || others.Lifetime, Late: m.late || others.Late, Stale: m.err != nil || others.Stale,
		Partial: others.Partial || others.Error != "", Restarts: m.restarts + others.Restarts, Samples: sum.Samples(),
	}
}
