package conformance

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	"github.com/attestantio/go-eth2-client/spec/bellatrix"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const (
	// maxCrashes ends a run whose sidecar cannot stay up.
	maxCrashes = 200
	// startCheckWait is for a sidecar that asks for its relays' status as it starts, and exits if all are down.
	startCheckWait = 2 * time.Second
)

// instance is a sidecar with one setup, and its relays.
type instance struct {
	*runner
	setup  *setup
	board  *board
	relays []*relay
	config evidence.SidecarConfig
	runs   []*caseRun

	mu      sync.Mutex
	running *Running
	started time.Time
}

func (in *instance) open() error {
	in.board = &board{prefix: in.prefix[:], statusCalled: newSignal()}
	for i := range cmp.Or(in.traits.FixedRelays, in.setup.relays) {
		listener, err := in.subject.ListenAsRelay(i)
		if err != nil {
			return err
		}
		in.relays = append(in.relays, newRelay(i, listener, in.board))
	}
	running, err := in.current()
	if err == nil {
		in.config = running.Config
	}
	return err
}

// current gives the sidecar, which it starts again if it has crashed.
func (in *instance) current() (_ *Running, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.running != nil && crashOf(in.running, 0) == "" {
		return in.running, nil
	}
	if in.stop() >= maxCrashes {
		return nil, fmt.Errorf("the sidecar crashed %d times", maxCrashes)
	}
	if in.running, err = in.subject.Start(in.ctx, in.setup.settings(in.relays)); err != nil {
		return nil, err
	}
	in.started, in.running.activity = time.Now(), activityOf(in.running)
	in.registerProposers()
	return in.running, nil
}

// stop gives the number of crashes in the run so far.
func (in *instance) stop() int {
	in.crashMu.Lock()
	defer in.crashMu.Unlock()
	if in.running != nil {
		if crash := crashOf(in.running, 0); crash != "" {
			in.crashes = append(in.crashes, crash)
		}
		in.running.Stop()
		in.running = nil
	}
	return len(in.crashes)
}

func (in *instance) close() {
	in.stop()
	for _, r := range in.relays {
		r.close()
	}
}

// crashOf waits so long for the process to end, and gives "" if it does not.
func crashOf(running *Running, wait time.Duration) string {
	process := running.Process
	if process == nil {
		return ""
	}
	if wait > 0 {
		select {
		case <-process.Exited():
		case <-time.After(wait):
		}
	}
	select {
	case <-process.Exited():
		return running.Redact(launch.Death(process.ExitStatus(), process.LogSince(0)))
	default:
		return ""
	}
}

// registerProposers is for a sidecar that checks bids against registrations. How it
// answers is for the cases about registrations to judge.
func (in *instance) registerProposers() {
	var batch []*apiv1.SignedValidatorRegistration
	for _, key := range []*builderapi.Key{usualProposer, muxedProposer} {
		message := &apiv1.ValidatorRegistration{FeeRecipient: bellatrix.ExecutionAddress(feeRecipient), GasLimit: gasLimit, Timestamp: clock.Genesis, Pubkey: key.Public}
		batch = append(batch, &apiv1.SignedValidatorRegistration{Message: message, Signature: key.Sign(must(message.HashTreeRoot()), builderDomain)})
	}
	a := &attempt{instance: in, life: in.ctx, sidecar: in.running}
	a.call(in.running.URL, request{method: http.MethodPost, path: registerPath, header: http.Header{"Content-Type": {string(builderapi.JSON)}}, body: must(json.Marshal(batch))}, 2*time.Second)
}

func (in *instance) awaitStartCheck() {
	if in.config.RelayCheck {
		ctx, cancel := context.WithDeadline(in.ctx, in.started.Add(startCheckWait))
		defer cancel()
		select {
		case <-in.board.statusCalled.closed:
		case <-ctx.Done():
		}
	}
}

// unsuitedTo gives the reason to skip a case, or "".
func (in *instance) unsuitedTo(c *Case) string {
	if c.relays() > len(in.relays) {
		return fmt.Sprintf("needs %d relays, and the sidecar has %d", c.relays(), len(in.relays))
	}
	if i := slices.IndexFunc(c.needs, func(n need) bool { return n(in) != "" }); i >= 0 {
		return c.needs[i](in)
	}
	return ""
}
