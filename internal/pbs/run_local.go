package pbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"assay/internal/launch"
	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/devnet/local"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
	"assay/internal/pbs/verify"
)

// NoSidecar has the proposer call the relays directly.
const NoSidecar = "none"

// LocalConfig is the part of a Config that only BackendLocal reads.
type LocalConfig struct {
	Sidecar sidecar.Choice
	// BeaconNode is NAME or NAME=BINARY.
	BeaconNode string
	Repeat     int
	// EpochsGiven says that the user chose the plan's number of epochs.
	EpochsGiven bool
	// WindowGiven says that the user chose the number of the window's slots.
	WindowGiven bool
	// Cases, if set, selects among the conformance cases and the live window.
	Cases *regexp.Regexp
	Rig   local.Options
}

// localNames has one for each run, in the order of the jobs.
func (c *Config) localNames(configs []string) (names []string, _ error) {
	if len(configs) == 0 {
		configs = []string{""}
	}
	taken := map[string]bool{}
	for _, config := range configs {
		stem := kurtosis.NameFor(string(BackendLocal), config)
		name, n := stem, 2
		for range c.Local.Repeat {
			for ; taken[name]; n++ {
				name = fmt.Sprint(stem, "-", n)
			}
			names, taken[name] = append(names, name), true
		}
	}
	return names, nil
}

// localJobs refuses all that can be refused before anything is launched.
func (c *Config) localJobs(ctx context.Context, configs []*config, names []string, workspace *launch.Workspace) ([]job, error) {
	for _, config := range configs {
		if config.args != nil {
			return nil, fmt.Errorf("%s is a Kurtosis args-file, which needs --backend kurtosis", config.name)
		}
	}
	if c.Local.Sidecar.Attach != "" && len(names) > 1 {
		return nil, errors.New("--attach takes one run at a time, because each run needs its own sidecar config: give one scenario, and no --repeat")
	}
	windowSlots, err := c.placeWindow()
	if err := errors.Join(err, c.findPrograms(ctx, len(configs) > 0)); err != nil {
		return nil, err
	}
	isSuite := len(configs) == 0 && len(c.Local.Rig.Faults) == 0 && c.Local.Rig.Sidecar != nil
	if c.Local.Cases != nil && !isSuite {
		return nil, errors.New("--case needs --sidecar, and cannot be combined with a scenario or --fault")
	}
	if len(configs) == 0 {
		configs = []*config{c.defaultConfig()}
	}
	var jobs []job
	for i, name := range names {
		config := configs[i/c.Local.Repeat]
		launcher := &local.Launcher{Options: c.Local.Rig, Workspace: workspace, Trace: c.Verbose, KeepLog: func(service string, log io.Reader) error {
			return output.FileIn(c.ResultsDir, name+"."+service+".log", outfile.Unmarked).Write(func(w io.Writer) error {
				_, err := io.Copy(w, log)
				return err
			})
		}}
		launcher.Spec = config.spec
		err := launcher.Complete(windowSlots)
		_, unsupported := errors.AsType[local.UnsupportedError](err)
		if err == nil && config.optional && launcher.Sidecar != nil {
			err = launcher.Sidecar.MayLack(config.spec.Needs())
			unsupported = err != nil
		}
		if unsupported && config.optional {
			c.skip(config, err)
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", config.name, err)
		}
		made := job{name, config, launcher.Expect(), func(ctx context.Context, plan *verify.Plan) (*evidence.Bundle, error) {
			return launcher.Run(ctx, name, plan)
		}}
		if isSuite {
			if made, err = c.withSuite(made, launcher); err != nil {
				return nil, err
			}
		}
		jobs = append(jobs, made)
	}
	return jobs, nil
}

// defaultConfig has two relays with unequal bids, where the proposer can reach two.
func (c *Config) defaultConfig() *config {
	made := &config{name: "direct", spec: scenario.Basic()}
	if c.Local.Rig.Sidecar != nil {
		made.name = c.Local.Rig.Sidecar.Name
	}
	if c.Local.Rig.Sidecar != nil || c.Local.Rig.BeaconNode == nil {
		made.spec.Topology = scenario.DivergentRelays
	}
	return made
}

// placeWindow gives its length. With one of the epoch flags, the other is 1.
func (c *Config) placeWindow() (slots uint64, err error) {
	slots = c.Local.Rig.WindowSlots
	if targetGiven := !c.Plan.OrLatest; targetGiven || c.Local.EpochsGiven {
		if !c.Local.EpochsGiven {
			c.Plan.Epochs = 1
		}
		slots = uint64(c.Plan.Epochs) * local.SlotsPerEpoch
		if c.Local.Rig.WindowSlots = slots; targetGiven {
			c.Local.Rig.WindowSlots = 0
		}
	}
	if slots < 1 || slots > verify.MaxWindow {
		return 0, fmt.Errorf("the window must have from 1 to %d slots: change --window-slots or --min-epochs", verify.MaxWindow)
	}
	return slots, nil
}

func (c *Config) findPrograms(ctx context.Context, hasScenario bool) (err error) {
	choice := &c.Local.Sidecar
	switch none := strings.EqualFold(choice.Name, NoSidecar); {
	case none && choice.Customizes():
		return errors.New("--sidecar none cannot be combined with --sidecar-profile, --sidecar-config, --sidecar-arg or --attach")
	case !none && (hasScenario || choice.Name != "" || choice.Customizes()):
		if c.Local.Rig.Sidecar, err = choice.Find(ctx, c.Stderr); err != nil {
			return err
		}
		if keys := c.Local.Rig.Sidecar.LeftOut(); len(keys) > 0 {
			c.Note(fmt.Sprintf("These keys of %s are not passed on to the sidecar, and so are not tested: %s", choice.ConfigFile, strings.Join(keys, ", ")))
		}
	}
	if c.Local.BeaconNode != "" {
		c.Local.Rig.BeaconNode, err = local.FindBeaconNode(c.Local.BeaconNode)
	}
	return err
}
