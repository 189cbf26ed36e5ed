package wirex

import (
	"context"
	"sync"
	"time"
)

// minPause is the shortest stop that counts. A busy machine delays a timer by far less.
const minPause = time.Second

// pauses counts the times that assay itself stood still, as after Ctrl-Z. Its
// clients run on meanwhile: they lose their peer, and their deadlines pass.
type pauses struct {
	mu       sync.Mutex
	lastLook time.Time
	seen     int
}

// watch looks often enough that only a pause leaves a long gap.
func (p *pauses) watch(ctx context.Context) {
	ticks := time.Tick(minPause / 4)
	for {
		select {
		case <-ticks:
			p.count()
		case <-ctx.Done():
			return
		}
	}
}

// count includes a pause that has only just ended.
func (p *pauses) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.lastLook.IsZero() && time.Since(p.lastLook) > minPause {
		p.seen++
	}
	p.lastLook = time.Now()
	return p.seen
}
