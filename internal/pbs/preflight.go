package pbs

import (
	"context"
	"errors"

	"assay/internal/launch"
	"assay/internal/output"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/verdict"
)

var errInterrupted = errors.New("interrupted")

// PreflightConfig is what assay preflight is asked to do.
type PreflightConfig struct {
	output.Console
	Package
	// Scenario is a name, a spec file or an args-file.
	Scenario string
	Probe    kurtosis.Probe
}

// Preflight tells whether helix and Commit-Boost would accept a scenario's configs.
func Preflight(ctx context.Context, c *PreflightConfig) error {
	config, err := readConfig(c.Scenario)
	if err != nil {
		return err
	}
	scratch, err := launch.NewWorkspace()
	if err != nil {
		return err
	}
	defer scratch.Close()
	args, err := config.argsFile(&c.Package, scratch.Dir)
	if err != nil {
		return err
	}
	report := c.Probe.Preflight(ctx, args)
	if ctx.Err() != nil {
		return errInterrupted
	}
	switch err := output.Findings(c.Console, report, report.Lines()); {
	case err != nil:
		return err
	case report.Has(kurtosis.Fail):
		return verdict.Exit(verdict.ExitFail)
	case !report.Has(kurtosis.Pass):
		return verdict.Exit(verdict.ExitNoVerdict)
	default:
		return nil
	}
}
