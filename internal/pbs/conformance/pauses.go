package conformance

import (
	"context"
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
