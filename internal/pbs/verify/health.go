package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"assay/internal/launch"
	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	// A service may be away for two slots, or for minGrace, and only have restarted.
	graceSlots = 2
	minGrace   = 3 * time.Second
	// A probe that decides by itself is repeated, as one may meet a dropped connection.
	probeTries = 3
	probePause = 100 * time.Millisecond
)

var errStopped = errors.New("it is not running, or publishes no port")

// outage is a run of failed requests.
type outage struct{ since time.Time }

// note takes the latest request's outcome, and says whether the service is dead.
func (o *outage) note(err error, slotTime time.Duration) bool {
	if err == nil {
		o.since = time.Time{}
	} else if o.since.IsZero() {
		o.since = time.Now()
	}
	return err != nil && time.Since(o.since) >= max(graceSlots*slotTime, minGrace)
}

// health knows which relays, sidecars and signers are dead.
type health struct {
	*Target
	listener  Listener
	inventory *evidence.Inventory
	// changed, if set, hears when a service dies or returns.
	changed func(service *Service, up bool)

	mu   sync.Mutex
	dead map[*Service]error
}

func newHealth(target *Target, listener Listener) *health {
	h := &health{Target: target, listener: listener, dead: map[*Service]error{}}
	for _, service := range target.Services {
		if service.Stopped || (service.Role == evidence.RoleRelay && service.API == nil) {
			h.dead[service] = errStopped
		}
	}
	return h
}

// probed leaves out the beacon node, which is asked for its head anyway.
func (h *health) probed() []*Service {
	return slices.DeleteFunc(slices.Clone(h.Services), func(s *Service) bool { return s.API == nil || s.Role == evidence.RoleBeacon })
}

// probe does not ask a sidecar for its status, which would count in its metrics.
func probe(ctx context.Context, service *Service) error {
	if service.Role == evidence.RoleRelay {
		return api.Relay{Endpoint: service.API}.Probe(ctx)
	}
	return service.API.Probe(ctx)
}

func (h *health) set(service *Service, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch _, was := h.dead[service]; {
	case err != nil && !was:
		h.listener.Note(fmt.Sprintf("%s does not answer: %v", service.Name, err))
		h.dead[service] = err
	case err == nil && was:
		h.listener.Note(service.Name + " answers again")
		delete(h.dead, service)
	}
	if h.changed != nil {
		h.changed(service, err == nil)
	}
}

func (h *health) probeAll(ctx context.Context) {
	var probes sync.WaitGroup
	for _, service := range h.probed() {
		probes.Go(func() {
			_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, probe(ctx, service) },
				backoff.WithBackOff(backoff.NewConstantBackOff(probePause)), backoff.WithMaxTries(probeTries), backoff.WithMaxElapsedTime(minGrace))
			if ctx.Err() == nil {
				h.set(service, err)
			}
		})
	}
	probes.Wait()
}

// preflight refuses a sidecar or signer that we cannot reach from the start,
// which may as well be a wrong address. Dead relays are for the checks to judge.
func (h *health) preflight(ctx context.Context) error {
	h.probeAll(ctx)
	for _, service := range h.probed() {
		if err := h.dead[service]; err != nil && service.Role != evidence.RoleRelay {
			return &lostError{service, err}
		}
	}
	return nil
}

// watch probes each service of these roles twice a slot until ctx ends.
func (h *health) watch(ctx context.Context, background *sync.WaitGroup, slotTime time.Duration, roles []evidence.Role) {
	for _, service := range h.probed() {
		if !slices.Contains(roles, service.Role) {
			continue
		}
		background.Go(func() {
			ticks := time.Tick(slotTime / 2)
			var down outage
			for {
				select {
				case <-ctx.Done():
					return
				case <-ticks:
				}
				if err := probe(ctx, service); ctx.Err() == nil && (down.note(err, slotTime) || err == nil) {
					h.set(service, err)
				}
			}
		})
	}
}

// extinctRole finds a role whose every service is dead.
func (h *health) extinctRole(roles []evidence.Role) (evidence.Role, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, role := range roles {
		services := slices.DeleteFunc(h.WithRole(role), func(s *Service) bool { return s.API == nil && h.dead[s] == nil })
		if len(services) > 0 && !slices.ContainsFunc(services, func(s *Service) bool { return h.dead[s] == nil || s.WillReturn }) {
			return role, true
		}
	}
	return "", false
}

func (h *health) takeInventory(ctx context.Context) {
	if h.Supervisor != nil {
		services, err := h.Supervisor.Inventory(ctx)
		h.inventory = &evidence.Inventory{Services: services, Error: h.Redact(errorText(err))}
	}
}

// record stores the deaths, each with its root cause.
func (h *health) record(ctx context.Context, bundle *evidence.Bundle) {
	bundle.Inventory = h.inventory
	dead := slices.DeleteFunc(slices.Clone(h.Services), func(s *Service) bool { return h.dead[s] == nil })
	if h.inventory != nil {
		for _, listed := range h.inventory.Services {
			if !listed.Running && !slices.ContainsFunc(dead, func(s *Service) bool { return s.Name == listed.Name }) {
				service := &Service{Name: listed.Name, Role: listed.Role}
				dead, h.dead[service] = append(dead, service), errStopped
			}
		}
	}
	bundle.Deaths = make([]evidence.Death, len(dead))
	var reading sync.WaitGroup
	for i, service := range dead {
		reading.Go(func() {
			bundle.Deaths[i] = evidence.Death{Death: verdict.Death{Service: service.Name, Cause: h.cause(ctx, service, h.dead[service])}, Role: service.Role}
		})
	}
	reading.Wait()
}

// cause is the crash in a service's log, or else how it failed to answer.
func (h *health) cause(ctx context.Context, service *Service, err error) string {
	var lines []string
	if h.Supervisor != nil {
		lines = h.Supervisor.LastLines(ctx, service.Name)
	}
	// With no supervisor, a sidecar's log is a service apart from its metrics.
	for _, other := range h.WithRole(service.Role) {
		if file, ok := other.Log.(*LogFile); ok {
			lines = append(lines, file.LastLines()...)
		}
	}
	text := err.Error()
	if cause, found := launch.RootCause(lines); found {
		text = cause.Message
	}
	return h.Quote(text)
}
