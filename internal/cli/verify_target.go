package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"assay/internal/pbs"
	"assay/internal/pbs/api"
	"assay/internal/pbs/cbconfig"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/kurtosis"
)

// jwtVariable is the one that the signer itself takes its modules from. A flag
// would show the secret to every user of the machine.
const jwtVariable = "CB_JWTS"

// fill finds the target's sources. What it has found by an error stays in the target.
func (f *verifyFlags) fill(ctx context.Context, target *pbs.Target) (err error) {
	if f.config != "" {
		if target.Config, err = cbconfig.Load(f.config, f.enclave != ""); err != nil {
			return err
		}
	}
	if f.enclave != "" {
		target.Module = kurtosis.DevnetModule
		err = f.enclave.Discover(ctx, target)
	} else {
		err = f.addSources(target)
	}
	if err != nil {
		return err
	}
	if modules := os.Getenv(jwtVariable); len(target.WithRole(evidence.RoleSigner)) > 0 && (modules != "" || f.enclave == "") {
		if target.Module, err = api.ParseModule(modules); err != nil {
			return fmt.Errorf("the signer needs a module's secret in the variable %s: %w", jwtVariable, err)
		}
	}
	return nil
}

func (f *verifyFlags) addSources(target *pbs.Target) error {
	err := errors.Join(
		addURLs(target, "--beacon", evidence.RoleBeacon, optional(f.beacon)),
		addURLs(target, "--relay", evidence.RoleRelay, f.relays),
		addURLs(target, "--cb-metrics", evidence.RoleSidecar, f.metrics),
		addURLs(target, "--signer", evidence.RoleSigner, optional(f.signer)))
	if err != nil {
		return err
	}
	if f.execution != "" {
		if target.Execution, err = api.NewEndpoint(f.execution); err != nil {
			return fmt.Errorf("--execution: %w", err)
		}
	}
	for _, path := range f.logs {
		log, err := pbs.OpenLog(path)
		if err != nil {
			return fmt.Errorf("--cb-log: %w", err)
		}
		target.Services = append(target.Services, &pbs.Service{Name: path, Role: evidence.RoleSidecar, Log: log})
	}
	if len(target.Services) == 0 {
		return errors.New("nothing to verify: give --enclave, or sources such as --beacon and --relay (see assay verify --help)")
	}
	return nil
}

func optional(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

func addURLs(target *pbs.Target, flag string, role evidence.Role, addresses []string) error {
	for i, address := range addresses {
		endpoint, err := api.NewEndpoint(address)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		service := &pbs.Service{Name: endpoint.String(), Role: role, API: endpoint}
		if role == evidence.RoleSidecar {
			service.Scrape = endpoint.Metrics
		}
		others := target.WithRole(role)
		if slices.ContainsFunc(others, func(other *pbs.Service) bool { return other.API.Same(endpoint) }) {
			return fmt.Errorf("%s: %s is given twice", flag, endpoint)
		}
		// A name leaves out the path, which may be all that differs.
		if slices.ContainsFunc(others, func(other *pbs.Service) bool { return other.Name == service.Name }) {
			service.Name += fmt.Sprintf(" #%d", i+1)
		}
		target.Services = append(target.Services, service)
	}
	return nil
}
