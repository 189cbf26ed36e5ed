package pbs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"assay/internal/pbs/api"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/validatorlist"
	"assay/internal/pbs/verify"
)

// JWTVariable is the one that the signer itself takes its modules from. A flag
// would show the secret to every user of the machine.
const JWTVariable = "CB_JWTS"

// findSources fills in the target. What it has found by an error stays in the target.
func (c *VerifyConfig) findSources(ctx context.Context, target *verify.Target) (err error) {
	if c.ValidatorsFile != "" {
		if c.Plan.Validators, err = validatorlist.Load(c.ValidatorsFile, c.Expected); err != nil {
			return fmt.Errorf("--validators %s: %w", c.ValidatorsFile, err)
		}
	}
	if c.SidecarConfig != "" {
		if target.Config, err = commitboost.LoadConfig(c.SidecarConfig, c.Enclave != ""); err != nil {
			return err
		}
	}
	if c.Enclave != "" {
		target.Module = kurtosis.DevnetModule
		err = c.Enclave.Discover(ctx, target)
	} else {
		err = c.addSources(target)
	}
	if err != nil {
		return err
	}
	if modules := os.Getenv(JWTVariable); len(target.WithRole(evidence.RoleSigner)) > 0 && (modules != "" || c.Enclave == "") {
		if target.Module, err = commitboost.ParseModule(modules); err != nil {
			return fmt.Errorf("the signer needs a module's secret in the variable %s: %w", JWTVariable, err)
		}
	}
	return nil
}

func (c *VerifyConfig) addSources(target *verify.Target) error {
	err := errors.Join(
		addURLs(target, "--beacon", evidence.RoleBeacon, optional(c.Beacon)),
		addURLs(target, "--relay", evidence.RoleRelay, c.Relays),
		addURLs(target, "--cb-metrics", evidence.RoleSidecar, c.Metrics),
		addURLs(target, "--signer", evidence.RoleSigner, optional(c.Signer)))
	if err != nil {
		return err
	}
	if c.Execution != "" {
		if target.Execution, err = api.NewEndpoint(c.Execution); err != nil {
			return fmt.Errorf("--execution: %w", err)
		}
	}
	for _, path := range c.LogFiles {
		log, err := verify.OpenLog(path)
		if err != nil {
			return fmt.Errorf("--cb-log: %w", err)
		}
		target.Services = append(target.Services, &verify.Service{Name: path, Role: evidence.RoleSidecar, Log: log})
	}
	if len(target.Services) == 0 {
		return errors.New("nothing to verify: give URLs with flags such as --beacon and --relay, or give --enclave (see assay verify --help)")
	}
	return nil
}

func optional(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

func addURLs(target *verify.Target, flag string, role evidence.Role, addresses []string) error {
	for i, address := range addresses {
		endpoint, err := api.NewEndpoint(address)
		if err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		service := &verify.Service{Name: endpoint.String(), Role: role, API: endpoint}
		if role == evidence.RoleSidecar {
			service.Scrape = endpoint.Metrics
		}
		others := target.WithRole(role)
		if slices.ContainsFunc(others, func(other *verify.Service) bool { return other.API.Same(endpoint) }) {
			return fmt.Errorf("%s: %s is given twice", flag, endpoint)
		}
		// A name leaves out the path, which may be all that differs.
		if slices.ContainsFunc(others, func(other *verify.Service) bool { return other.Name == service.Name }) {
			service.Name += fmt.Sprintf(" #%d", i+1)
		}
		target.Services = append(target.Services, service)
	}
	return nil
}
