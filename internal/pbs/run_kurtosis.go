package pbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"assay/internal/launch"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
)

// KurtosisConfig is the part of a Config that only BackendKurtosis reads.
type KurtosisConfig struct {
	Package
	Launcher kurtosis.Launcher
	// Enclave names the only enclave. Otherwise each name starts with Prefix.
	Enclave, Prefix  string
	AbortOnLowMemory bool
}

// enclaveNames has one for each config.
func (c *Config) enclaveNames(configs []string) (names []string, err error) {
	if len(configs) == 0 {
		return nil, errors.New("nothing to run: give a scenario (see assay scenario --list), an args-file or a folder of them")
	}
	if c.Kurtosis.Enclave != "" && len(configs) > 1 {
		return nil, errors.New("--enclave names one enclave: for several scenarios, give --enclave-prefix")
	}
	for _, config := range configs {
		name := cmp.Or(c.Kurtosis.Enclave, kurtosis.NameFor(c.Kurtosis.Prefix, config))
		if _, err := kurtosis.ParseEnclave(name); err != nil {
			return nil, fmt.Errorf("--enclave: %w", err)
		}
		if i := slices.Index(names, name); i >= 0 {
			return nil, fmt.Errorf("%s and %s would both use the enclave name %s", configs[i], config, name)
		}
		names = append(names, name)
	}
	return names, nil
}

// kurtosisJobs refuses all that can be refused before anything is launched.
func (c *Config) kurtosisJobs(ctx context.Context, configs []*config, names []string, workspace *launch.Workspace) (jobs []job, err error) {
	launcher := &c.Kurtosis.Launcher
	launcher.Scratch, launcher.Trace = workspace.Dir, c.Verbose
	for i, config := range configs {
		if err := config.spec.FitsStock(); err != nil && config.optional && c.Kurtosis.Target == scenario.Stock {
			c.skip(config, err)
			continue
		}
		args, err := config.argsFile(&c.Kurtosis.Package, workspace.Dir)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job{names[i], config, config.spec.Expect(), func(ctx context.Context, plan *verify.Plan) (*evidence.Bundle, error) {
			return launcher.Run(ctx, kurtosis.Enclave(names[i]), args, plan)
		}})
	}
	if _, err := exec.LookPath("kurtosis"); err != nil {
		return nil, errors.New("kurtosis is not installed (see assay doctor)")
	}
	if launcher.Package, err = c.Kurtosis.find(); err != nil {
		return nil, err
	}
	standing := min(c.Jobs, len(jobs))
	if launcher.Keep {
		standing = len(jobs)
	}
	if _, short := kurtosis.CheckMemory(ctx, standing); short != nil && c.Kurtosis.AbortOnLowMemory {
		return nil, short
	} else if short != nil {
		c.Note("warning: " + short.Error())
	}
	return jobs, nil
}
