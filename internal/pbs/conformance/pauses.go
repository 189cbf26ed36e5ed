package conformance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// pauseProbe is above the jitter of an idle machine.
const pauseProbe = 20 * time.Millisecond

// pauseMeter adds up the time in which this process did not get to run, from how late a timer wakes it.
type pauseMeter struct {
	mu     sync.Mutex
	paused time.Duration
	due    time.Time
}

func newPauseMeter(ctx context.Context) *pauseMeter {
	m := &pauseMeter{due: time.Now().Add(pauseProbe)}
	go func() {
		for ctx.Err() == nil {
			time.Sleep(pauseProbe)
			m.mu.Lock()
			m.paused, m.due = m.paused+m.overdue(), time.Now().Add(pauseProbe)
			m.mu.Unlock()
		}
	}()
	return m
}

func (m *pauseMeter) overdue() time.Duration {
	if late := time.Since(m.due); late >= pauseProbe {
		return late
	}
	return 0
}

// total includes a pause that the timer has yet to wake from.
func (m *pauseMeter) total() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.paused + m.overdue()
}

// queued is how long the sidecar's threads have waited for a processor so far. A busy
// machine can hold up a sidecar that computes, and still wake assay's timer on time.
// Only a repeat can prove a sidecar late, so a first attempt is spared the reading.
func (a *attempt) queued() (total time.Duration) {
	if !a.isRepeat || a.sidecar.Process == nil {
		return 0
	}
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", a.sidecar.Process.PID())) // The pattern is valid.
	for _, file := range files {
		var ran, waited time.Duration
		if text, err := os.ReadFile(file); err == nil {
			_, _ = fmt.Sscan(string(text), &ran, &waited) // What cannot be read counts as 0.
		}
		total += waited
	}
	return total
}
