// Package verify watches a network for a window of slots, and records the evidence
// that the checks judge.
package verify

import (
	"context"
	"io"
	"slices"

	"assay/internal/pbs/api"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
	"assay/internal/redact"
)

// Target is a network under test, and every source that it offers.
type Target struct {
	// Enclave is empty for a network that is given by its URLs.
	Enclave  string
	Config   *sidecar.Config
	Services []*Service
	// Execution is an execution client's JSON-RPC API, or nil.
	Execution *api.Endpoint
	// Module is who we are to the signer.
	Module commitboost.Module
	// Supervisor is nil if nothing that we can ask runs the services.
	Supervisor Supervisor
}

// Supervisor is what runs a target's services.
type Supervisor interface {
	Inventory(ctx context.Context) ([]evidence.Service, error)
	// LastLines is the end of a service's log, without colours or prefixes.
	LastLines(ctx context.Context, service string) []string
}

// Service is one program of a target. Any of its sources may be nil.
type Service struct {
	Name string
	Role evidence.Role
	// Stopped is set if the supervisor listed it so before the run.
	Stopped bool
	// WillReturn is set if an outage is planned, which must not end the wait.
	WillReturn bool
	API        *api.Endpoint
	// Scrape fetches a sidecar's metrics.
	Scrape func(ctx context.Context) ([]byte, error)
	Log    Log
}

// Log is where a service's log comes from.
type Log interface {
	// Follow copies what has been added since the last call, if that is cheap.
	Follow(w io.Writer) error
	// Finish copies all that Follow has not.
	Finish(ctx context.Context, w io.Writer) error
}

// WithRole lists the services that play a role.
func (t *Target) WithRole(role evidence.Role) []*Service {
	return slices.DeleteFunc(slices.Clone(t.Services), func(s *Service) bool { return s.Role != role })
}

// endpoints are all the APIs that a run calls.
func (t *Target) endpoints() []*api.Endpoint {
	all := []*api.Endpoint{t.Execution}
	for _, service := range t.Services {
		all = append(all, service.API)
	}
	return slices.DeleteFunc(all, func(e *api.Endpoint) bool { return e == nil })
}

// Redact makes text from a log or a tool fit to store: it drops the secrets of
// the config, the signer's module and every URL.
func (t *Target) Redact(text string) string {
	secrets := redact.Values(t.Module.Secret)
	if t.Config != nil {
		secrets = slices.Concat(secrets, redact.Values(t.Config.Secrets...), t.Config.Hidden)
	}
	for _, endpoint := range t.endpoints() {
		secrets = append(secrets, endpoint.Secrets()...)
	}
	return secrets.Scrub(text)
}

// maxQuote keeps a one-line panic with a whole config in it out of a report.
const maxQuote = 600

// Quote is Redact for one line, which it also cuts short.
func (t *Target) Quote(line string) string {
	characters := []rune(t.Redact(line))
	return string(characters[:min(len(characters), maxQuote)])
}

// Trace has every request to the target's APIs reported.
func (t *Target) Trace(report func(line string)) {
	for _, endpoint := range t.endpoints() {
		endpoint.Trace = report
	}
}

// Close lets go of the target's connections and files.
func (t *Target) Close() {
	for _, endpoint := range t.endpoints() {
		endpoint.Close()
	}
	for _, service := range t.Services {
		if file, ok := service.Log.(io.Closer); ok {
			_ = file.Close() // It was only read.
		}
	}
}
