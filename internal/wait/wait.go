// Package wait lets time pass, and wakes those who wait for an event.
package wait

import (
	"context"
	"time"
)

// For lets so much time pass, and reports false if the context ends first.
func For(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

// Signal sends on a buffered channel, unless that is full.
func Signal(events chan<- struct{}) {
	select {
	case events <- struct{}{}:
	default:
	}
}
