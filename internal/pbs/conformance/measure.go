package conformance

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

// measureLatency is a step that times auctions one after another, each through the sidecar and then straight to its relay.
type measureLatency struct{}

const (
	latencySamples, minLatencySamples = 200, 10
	latencyBudget                     = 1200 * time.Millisecond
)

func (measureLatency) scripts() []script { return nil }

func (measureLatency) play(a *attempt) bool {
	latency := new(evidence.Latency)
	for began := time.Now(); len(latency.Block) < minLatencySamples || len(latency.Block) < latencySamples && time.Since(began) < latencyBudget; {
		one := a.fresh()
		one.playAll(ask(bids(1)), timeDirectCall{&latency.Header, &latency.DirectHeader}, submit(), timeDirectCall{&latency.Block, &latency.DirectBlock})
		if a.record.Exchanges, a.logMarks = one.record.Exchanges, one.logMarks; judgeAttempt(&one.record).grade != right {
			return false
		}
	}
	a.record.Latency = latency
	return true
}

// timeDirectCall is a step that repeats the last request without the sidecar, and notes both times.
type timeDirectCall struct{ through, direct *[]evidence.Millis }

func (timeDirectCall) scripts() []script { return nil }

func (t timeDirectCall) play(a *attempt) bool {
	r := a.lastRequest
	r.read = nil
	*t.through = append(*t.through, a.record.Exchanges[len(a.record.Exchanges)-1].Proposer.Took)
	*t.direct = append(*t.direct, a.call("http://"+a.relays[0].address, r, largePatience).Took)
	return true
}

// soak is a step that runs many auctions, and notes what the sidecar holds before and after.
type soak struct {
	warmUp, auctions, atOnce int
	steps                    func(n int) []step
}

const (
	soakAuctions, soakWorkers = 2000, 4
	// A slow sidecar or machine stops at minSoakAuctions after soakBudget, and in any case after soakLimit.
	minSoakAuctions       = 800
	soakBudget, soakLimit = 8 * time.Second, 20 * time.Second
	// maxSoakFailures is ample to judge by.
	maxSoakFailures = 8
	// A sidecar may still be retrying a relay when the last auction ends.
	settleTime, settlePoll = 3 * time.Second, 50 * time.Millisecond
)

func (soak) scripts() []script { return nil }

// mixedAuctions has few auctions with a valid bid, since those are costly, and leaks lie more often on the paths of errors.
func mixedAuctions(n int) []step {
	garbage := script{does: "answers with HTML", offer: evidence.OfferNone, failure: func(r *reply) {
		r.status = http.StatusOK
		withBody(errorPage)(r)
	}}
	switch n % 16 {
	case 0:
		return []step{ask(bids(1)), submit()}
	case 1, 5, 9, 13:
		return []step{ask(fails(http.StatusInternalServerError), honest, garbage)}
	case 3, 11:
		return []step{ask(garbage, fails(http.StatusBadRequest))}
	default:
		return []step{ask()}
	}
}

func (s soak) play(a *attempt) bool {
	usage := &evidence.Usage{AtOnce: s.atOnce}
	a.record.Usage = usage
	began := time.Now()
	s.run(a, func(n int) bool { return n < s.warmUp && time.Since(began) < soakBudget })
	usage.Before, began = a.resources(), time.Now()
	usage.Auctions = s.run(a, func(n int) bool {
		return n < s.auctions && time.Since(began) < soakLimit && (n < minSoakAuctions || time.Since(began) < soakBudget)
	})
	// Nothing tells us when a process closes a descriptor.
	for ended := time.Now(); ; wait.For(a.life, settlePoll) {
		if usage.After = a.resources(); judgeUsage(usage).grade == right || time.Since(ended) > settleTime || a.life.Err() != nil {
			return true
		}
	}
}

// run keeps the exchanges that went wrong, and gives the number of auctions.
func (s soak) run(a *attempt, goOn func(n int) bool) int {
	var next, done atomic.Int64
	var mu sync.Mutex
	var workers sync.WaitGroup
	for range s.atOnce {
		workers.Go(func() {
			for failures := 0; failures < maxSoakFailures && a.life.Err() == nil; {
				n, one := int(next.Add(1)-1), a.fresh()
				if !goOn(n) {
					return
				}
				one.playAll(s.steps(n)...)
				done.Add(1)
				found := judgeAttempt(&one.record)
				mu.Lock()
				if found.grade != right && found.exchange != nil {
					a.record.Exchanges, a.logMarks = append(a.record.Exchanges, *found.exchange), append(a.logMarks, one.logMarks...)
				}
				failures = len(a.record.Exchanges)
				a.record.Usage.PeakConnections = max(a.record.Usage.PeakConnections, a.connections().Connections)
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return int(done.Load())
}

func (a *attempt) connections() (held evidence.Resources) {
	for _, r := range a.relays {
		held.Connections, held.Dialed = held.Connections+r.open.Load(), held.Dialed+r.dialed.Load()
	}
	return held
}

func (a *attempt) resources() evidence.Resources {
	held := a.connections()
	if a.sidecar.Process == nil {
		return held
	}
	watched := &process.Process{Pid: int32(a.sidecar.Process.PID())}
	if memory, err := watched.MemoryInfo(); err == nil {
		held.MemoryBytes = int64(memory.RSS)
	}
	if descriptors, err := watched.NumFDs(); err == nil {
		held.Descriptors = int64(descriptors)
	}
	return held
}
