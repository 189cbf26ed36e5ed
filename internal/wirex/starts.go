package wirex

import (
	"sync"

	"assay/internal/wirex/client"
	"assay/internal/wirex/network"
)

// maxFailedStarts is how often a client that has never come up on a network is
// tried there. A wrong flag must not cost a boot for every test.
const maxFailedStarts = 3

// startHistory remembers which clients do not come up.
type startHistory struct {
	mu       sync.Mutex
	attempts map[startKey]*startAttempts
}

type startKey struct {
	client client.Source
	rules  *network.Rules
}

type startAttempts struct {
	succeeded bool
	failed    int
	lastError error
}

// start calls try, unless that is hopeless.
func (h *startHistory) start(job *Job, try func() error) error {
	key := startKey{job.Client, job.Entry.Group.Rules}
	h.mu.Lock()
	if h.attempts == nil {
		h.attempts = map[startKey]*startAttempts{}
	}
	if h.attempts[key] == nil {
		h.attempts[key] = new(startAttempts)
	}
	attempts := h.attempts[key]
	before := *attempts
	h.mu.Unlock()
	// An instant client is cheap to try, and fails by its genesis, not its set-up.
	if !before.succeeded && before.failed >= maxFailedStarts && job.Client.Kind() != client.Instant {
		return before.lastError
	}

	err := try()
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		attempts.succeeded = true
	} else {
		attempts.failed, attempts.lastError = attempts.failed+1, err
	}
	return err
}

// forget gives every client new tries.
func (h *startHistory) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.attempts = nil
}
