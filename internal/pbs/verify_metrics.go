package pbs

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"assay/internal/pbs/verify/checks"
	"assay/internal/verdict"
)

// watchMetrics are the results of a watch. No label names an epoch or a validator, so the series do not grow in number.
type watchMetrics struct {
	registry            *prometheus.Registry
	epochs, proposals   *prometheus.CounterVec
	failures            *prometheus.CounterVec
	failing, sourceUp   *prometheus.GaugeVec
	lastEpoch, judgedAt prometheus.Gauge
}

func newWatchMetrics() *watchMetrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help, label string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	m := &watchMetrics{
		registry:  registry,
		epochs:    counter("assay_epochs_total", "Epochs checked, by their result.", "result"),
		proposals: counter("assay_proposals_total", "Proposal duties of the validators in --validators, by where the block came from.", "origin"),
		failures:  counter("assay_check_failures_total", "Epochs in which the check failed.", "check"),
		failing:   gauge("assay_check_failing", "Whether the check failed in the last epoch.", "check"),
		sourceUp:  gauge("assay_source_up", "Whether a service answered when it was last asked.", "source"),
		lastEpoch: gauge("assay_last_epoch", "The last epoch that was checked.").WithLabelValues(),
		judgedAt:  gauge("assay_last_judged_timestamp_seconds", "When the last epoch was checked. Until the first one is, when the watch started.").WithLabelValues(),
	}
	// A counter that starts at 1 shows no increase, so an alert would miss the first failure.
	for _, result := range []verdict.Result{verdict.Pass, verdict.Fail, verdict.NoVerdict} {
		m.epochs.WithLabelValues(strings.ToLower(string(result)))
	}
	for _, origin := range checks.Origins {
		m.proposals.WithLabelValues(string(origin))
	}
	for _, entry := range checks.Catalog {
		m.failures.WithLabelValues(entry.ID)
	}
	m.judgedAt.SetToCurrentTime()
	return m
}

// serve listens on loopback. Port 0 is any free one.
func (m *watchMetrics) serve(port uint16) (url string, stop func(), _ error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return "", nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	return fmt.Sprintf("http://%s/metrics", listener.Addr()), func() { _ = server.Close() }, nil
}

func (m *watchMetrics) count(epoch uint64, report *verdict.Report, proposals []*checks.Proposal) {
	for _, proposal := range proposals {
		m.proposals.WithLabelValues(string(proposal.Origin)).Inc()
	}
	failed := map[string]float64{}
	for _, check := range report.Checks {
		if report.Gates(&check) {
			failed[check.ID] = 1
		}
	}
	for _, entry := range checks.Catalog {
		m.failing.WithLabelValues(entry.ID).Set(failed[entry.ID])
		m.failures.WithLabelValues(entry.ID).Add(failed[entry.ID])
	}
	m.epochs.WithLabelValues(strings.ToLower(string(report.Result))).Inc()
	m.lastEpoch.Set(float64(epoch))
	m.judgedAt.SetToCurrentTime()
}

func (m *watchMetrics) Answers(service string, up bool) {
	if gauge := m.sourceUp.WithLabelValues(service); up {
		gauge.Set(1)
	} else {
		gauge.Set(0)
	}
}
