package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"assay/internal/launch"
	"assay/internal/pbs"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/kurtosis"
	"assay/internal/render"
)

func (f *runFlags) enclaveFor(config string) (kurtosis.Enclave, error) {
	return kurtosis.ParseEnclave(cmp.Or(f.enclave, kurtosis.NameFor(f.prefix, config)))
}

// kurtosisJobs refuses all that can be refused before anything is launched.
func (f *runFlags) kurtosisJobs(cmd *cobra.Command, configs []*config, workspace *launch.Workspace) ([]job, error) {
	scratch := workspace.Dir
	if len(configs) == 0 {
		return nil, errors.New("nothing to run: give a scenario (see assay scenario --list), an args-file or a folder of them")
	}
	if f.enclave != "" && len(configs) > 1 {
		return nil, errors.New("--enclave names one enclave: for several scenarios give --enclave-prefix")
	}
	launcher := &f.launcher
	launcher.Scratch, launcher.Trace = scratch, f.verbose
	var jobs []job
	for _, config := range configs {
		enclave, err := f.enclaveFor(config.name)
		if err != nil {
			return nil, fmt.Errorf("--enclave: %w", err)
		}
		if i := slices.IndexFunc(jobs, func(other job) bool { return other.name == string(enclave) }); i >= 0 {
			return nil, fmt.Errorf("%s and %s would both run as %s", jobs[i].config.name, config.name, enclave)
		}
		args, err := config.argsFile(&f.packageFlags, scratch)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job{string(enclave), config, config.spec.Expect(), func(ctx context.Context, plan *pbs.Plan) (*evidence.Bundle, error) {
			return launcher.Run(ctx, enclave, args, plan)
		}})
	}
	if _, err := exec.LookPath("kurtosis"); err != nil {
		return nil, errors.New("kurtosis is not installed (see assay doctor)")
	}
	var err error
	if launcher.Package, err = kurtosis.FindPackage(cmp.Or(f.locator, f.target.Package())); err != nil {
		return nil, err
	}
	standing := min(f.jobs, len(jobs))
	if launcher.Keep {
		standing = len(jobs)
	}
	if _, short := kurtosis.CheckMemory(cmd.Context(), standing); short != nil && f.lowMemoryAborts {
		return nil, short
	} else if short != nil {
		cmd.PrintErrln("warning:", render.Plain(short.Error()))
	}
	return jobs, nil
}
