// Package kurtosis reaches an enclave through the Kurtosis CLI.
package kurtosis

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/evidence"
)

const (
	commandTimeout = 30 * time.Second
	// logsTimeout is for a whole log, which may hold days.
	logsTimeout = 10 * time.Minute
	// tailLines hold a crash and its backtrace.
	tailLines = "2000"
)

// Enclave is the name of an enclave.
type Enclave string

var enclaveName = regexp.MustCompile(`^[A-Za-z0-9][-\w]{0,63}$`)

// ParseEnclave refuses a name that could pass for a flag or a path.
func ParseEnclave(name string) (Enclave, error) {
	if !enclaveName.MatchString(name) {
		return "", errors.New("want an enclave's name: letters, digits and dashes")
	}
	return Enclave(name), nil
}

// Services lists what the enclave runs.
func (e Enclave) Services(ctx context.Context) ([]Service, error) {
	text, err := output(ctx, "enclave", "inspect", string(e))
	if err != nil {
		return nil, err
	}
	services, err := ParseInspect(string(text))
	if err != nil {
		return nil, fmt.Errorf("kurtosis enclave inspect: %w", err)
	}
	return services, nil
}

// Inventory lists the services with their roles.
func (e Enclave) Inventory(ctx context.Context) ([]evidence.Service, error) {
	services, err := e.Services(ctx)
	inventory := make([]evidence.Service, len(services))
	for i, service := range services {
		inventory[i] = evidence.Service{Name: service.Name, Role: service.Role(), Running: service.Running}
	}
	return inventory, err
}

// LastLines is the end of a service's log. It is empty if there is none to be had.
func (e Enclave) LastLines(ctx context.Context, service string) []string {
	text, _ := output(ctx, "service", "logs", "-n", tailLines, string(e), service) // What was printed will do.
	lines := launch.Lines(string(text))
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(strings.TrimPrefix(line, "["+service+"]"), " ")
	}
	return lines
}

// serviceLog is read once, at the end: Kurtosis keeps it when the service dies.
type serviceLog struct {
	enclave Enclave
	service string
}

func (serviceLog) Follow(io.Writer) error { return nil }

// Finish asks for all of the log, as the default is its last 200 lines.
func (l serviceLog) Finish(ctx context.Context, w io.Writer) error {
	return run(ctx, logsTimeout, w, "service", "logs", "-a", string(l.enclave), l.service)
}
