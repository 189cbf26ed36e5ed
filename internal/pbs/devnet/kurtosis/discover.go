package kurtosis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"assay/internal/pbs/api"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
)

// DevnetModule is the signer module of the ethereum-package. Its secret is public.
var DevnetModule = commitboost.Module{ID: commitboost.DevnetModuleID, Secret: "b3d1f5a4c8e2079b6d4f1a3c5e7b9d2f"}

// defaultMetricsPort is where the package has Commit-Boost serve its metrics.
const defaultMetricsPort = 9090

var (
	beaconName    = regexp.MustCompile(`^cl-\d+-`)
	executionName = regexp.MustCompile(`^el-\d+-`)
	// helper is a service that is named after the one that it serves.
	helper = regexp.MustCompile(`-(validator$|postgres|redis|website|housekeeper)`)

	// apiPorts are in order of preference: helix's "http" is its website.
	apiPorts = map[evidence.Role][]string{
		evidence.RoleBeacon:  {"http"},
		evidence.RoleRelay:   {"endpoint", "http", "api"},
		evidence.RoleSidecar: {"pbs", "http"},
		evidence.RoleSigner:  {"signer", "http"},
	}
)

// Role is what the ethereum-package's name for a service says that it is.
func (s *Service) Role() evidence.Role {
	switch name := strings.ToLower(s.Name); {
	case helper.MatchString(name):
		return evidence.RoleOther
	case beaconName.MatchString(name):
		return evidence.RoleBeacon
	case strings.HasPrefix(name, "cb-signer"):
		return evidence.RoleSigner
	case strings.Contains(name, "commit-boost"):
		return evidence.RoleSidecar
	case strings.Contains(name, "relay"):
		return evidence.RoleRelay
	default:
		return evidence.RoleOther
	}
}

// port is the first of these that the service has.
func (s *Service) port(ids ...string) Port {
	for _, id := range ids {
		if port, found := s.Ports[id]; found {
			return port
		}
	}
	return Port{}
}

// endpoint is nil for a port that cannot be reached from here.
func (s *Service) endpoint(port Port) *api.Endpoint {
	if !s.Running || port.Public == "" {
		return nil
	}
	endpoint, _ := api.NewEndpoint(port.Public) // One that speaks no HTTP is none.
	return endpoint
}

// Discover adds the enclave's services to a target.
func (e Enclave) Discover(ctx context.Context, target *verify.Target) error {
	listed, err := e.Services(ctx)
	if err != nil {
		return err
	}
	target.Supervisor, target.Services = e, e.Sources(listed)
	for _, row := range listed {
		if target.Execution == nil && executionName.MatchString(row.Name) {
			target.Execution = row.endpoint(row.port("rpc", "ws-rpc"))
		}
	}
	if len(target.WithRole(evidence.RoleBeacon)) == 0 {
		return errors.New("the enclave has no beacon node: no service is named cl-<number>-…")
	}
	return nil
}

// Sources picks the services that evidence comes from. Of the beacon nodes that
// is the first one running.
func (e Enclave) Sources(listed []Service) []*verify.Service {
	var services, beacons []*verify.Service
	for _, row := range listed {
		role := row.Role()
		service := &verify.Service{
			Name: row.Name, Role: role, Stopped: !row.Running,
			API: row.endpoint(row.port(apiPorts[role]...)), Log: serviceLog{e, row.Name},
		}
		if role == evidence.RoleSidecar {
			service.Scrape = e.scraper(row)
		}
		if role == evidence.RoleBeacon {
			beacons = append(beacons, service)
		} else if role != evidence.RoleOther {
			services = append(services, service)
		}
	}
	if len(beacons) > 0 {
		first := max(slices.IndexFunc(beacons, func(s *verify.Service) bool { return s.API != nil }), 0)
		services = append(services, beacons[first])
	}
	return services
}

// scraper falls back to curl inside the container, for a port that is not published.
func (e Enclave) scraper(sidecar Service) func(context.Context) ([]byte, error) {
	port := sidecar.port("metrics", "http-metrics")
	endpoint := sidecar.endpoint(port)
	curl := fmt.Sprintf("curl -s http://localhost:%d/metrics", cmp.Or(port.Private, defaultMetricsPort))
	return func(ctx context.Context) ([]byte, error) {
		if endpoint != nil {
			if text, err := endpoint.Metrics(ctx); err == nil {
				return text, nil
			}
		}
		return output(ctx, "service", "exec", string(e), sidecar.Name, curl)
	}
}
