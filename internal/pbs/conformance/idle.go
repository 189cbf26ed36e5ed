package conformance

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	psnet "github.com/shirou/gopsutil/v4/net"

	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

const idlePoll = 20 * time.Millisecond

// activity tells whether a sidecar has work left, from what Linux says of its threads.
type activity struct {
	pid int

	mu             sync.Mutex
	looked, idleAt time.Time
}

// activityOf gives nil unless the process is the sidecar itself: a wrapper sleeps while the sidecar works.
func activityOf(running *Running) *activity {
	address, err := url.Parse(running.URL)
	if err != nil || running.Process == nil {
		return nil
	}
	watched := &activity{pid: running.Process.PID()}
	if len(watched.threads()) == 0 {
		return nil
	}
	sockets, _ := psnet.ConnectionsPidWithoutUids("tcp", int32(watched.pid)) // After an error there are none.
	if !slices.ContainsFunc(sockets, func(s psnet.ConnectionStat) bool {
		return s.Status == "LISTEN" && fmt.Sprint(s.Laddr.Port) == address.Port()
	}) {
		return nil
	}
	return watched
}

func (a *activity) threads() []string {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", a.pid)) // The pattern is valid.
	return files
}

var contextSwitches = regexp.MustCompile(`ctxt_switches:\s*\d+`)

// sleepers gives how often each thread has run so far, or nil unless all are asleep.
func (a *activity) sleepers() (switches []string) {
	for _, file := range a.threads() {
		status, err := os.ReadFile(file)
		if err != nil || !strings.Contains(string(status), "\nState:\tS") {
			return nil
		}
		switches = append(switches, contextSwitches.FindAllString(string(status), -1)...)
	}
	return switches
}

// idleSince says whether all threads have been seen asleep at once since then. All exchanges share the readings.
func (a *activity) idleSince(then time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); now.Sub(a.looked) >= idlePoll/2 {
		// Work may pass from one thread to another during a reading, so a second one must find that none has run.
		if first := a.sleepers(); first != nil && slices.Equal(first, a.sleepers()) {
			a.idleAt = now
		}
		a.looked = time.Now()
	}
	return a.idleAt.After(then)
}

// watchForIdle is called when a relay has sent an answer.
func (x *exchange) watchForIdle(relay int) {
	if x.activity != nil && !x.awaitsIdle[relay].Swap(true) && (x.scripts[relay].does != "" || x.scripts[relay].value != nil) {
		go x.awaitIdle(relay)
	}
}

// awaitIdle records when the sidecar has done all that it will do with a relay's answer.
func (x *exchange) awaitIdle(relay int) {
	// By then the answer has left the kernel's buffers, and most exchanges are over.
	wait.For(x.life, x.timeout/8)
	for received := time.Now(); time.Since(x.began) < x.timeout && wait.For(x.life, idlePoll); {
		idle := x.activity.idleSince(received)
		x.change(func(record *evidence.Exchange) {
			if side := &record.Relays[relay]; idle {
				side.SidecarIdleAt = evidence.InMillis(time.Since(x.began))
			} else {
				side.SidecarBusy = true
			}
		})
		if idle {
			return
		}
	}
}
