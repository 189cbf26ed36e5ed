package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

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
