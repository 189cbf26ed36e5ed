package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/holiman/uint256"
	"github.com/spf13/cobra"

	"assay/internal/launch"
	"assay/internal/pbs"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/kurtosis"
	"assay/internal/pbs/local"
	"assay/internal/pbs/local/builderapi"
	"assay/internal/pbs/local/relay"
	"assay/internal/pbs/local/sidecar"
	"assay/internal/pbs/scenario"
)

const (
	noSidecar = "none"
	// maxRepeat is ten hours of runs, one after another.
	maxRepeat = 1000
)

// localFlags are for backendLocal.
type localFlags struct {
	sidecar, beaconNode string
	relays, repeat      int
	rig                 local.Options
}

func (f *localFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.sidecar, "sidecar", "", "commit-boost, mev-boost or none, as `NAME[=BINARY]` (default commit-boost for a scenario, else none)")
	flags.StringVar(&f.beaconNode, "beacon-node", "", "`lodestar[=BINARY]` takes the place of the built-in proposer")
	flags.Var(&parsedValue[builderapi.Fork]{&f.rig.Fork, builderapi.ParseFork, "name", ""}, "fork", "capella to fulu (default fulu, or the newest that the sidecar or Lodestar serves)")
	flags.Uint64Var(&f.rig.WindowSlots, "window-slots", local.SlotsPerEpoch, "the window's length in `slots`, of a second each")
	addFaultFlag(cmd, &f.rig.Faults, "NAME[@RELAY][:SLOTS]", "; RELAY counts from 0 and SLOTS, such as 5..8, from the window's first; both default to all")
	flags.IntVar(&f.relays, "relays", 0, "how many relays there are, each bidding 1 ETH more than the last (default the scenario's, else 2)")
	flags.Var(&parsedValue[[]uint256.Int]{&f.rig.Subsidies, parseSubsidies, "ETH,...", ""}, "subsidy", "a relay for each amount, which it adds to its bids")
	flags.BoolVar(&f.rig.SidecarMetrics, "sidecar-metrics", false, "turn Commit-Boost's metrics on and check them; it serves them on every interface")
	flags.IntVar(&f.repeat, "repeat", 1, "run each scenario so many `times`")
	cmd.MarkFlagsMutuallyExclusive("relays", "subsidy")
	cmd.MarkFlagsMutuallyExclusive("window-slots", "target-epoch")
	cmd.MarkFlagsMutuallyExclusive("window-slots", "min-epochs")
	complete(cmd, "fork", builderapi.ForkNames...)
	complete(cmd, "sidecar", sidecar.Profiles[0].Name, sidecar.Profiles[1].Name, noSidecar)
}

func addFaultFlag(cmd *cobra.Command, faults *[]evidence.Fault, syntax, more string) {
	add := func(text string) ([]evidence.Fault, error) {
		fault, err := relay.ParseFault(text)
		return append(*faults, fault), err
	}
	cmd.Flags().Var(&parsedValue[[]evidence.Fault]{faults, add, syntax, ""}, "fault", fmt.Sprintf("make a relay misbehave (repeatable): one of %v%s", evidence.FaultNames, more))
	complete(cmd, "fault", evidence.FaultNames...)
}

func parseEther(text string) (uint256.Int, error) {
	// All the ether that there is, is less.
	wei, valid := evidence.ParseEther(strings.TrimSpace(text))
	if most := local.Ether(1e9); !valid || wei.Gt(&most) {
		return wei, errors.New("want an amount of ether up to a billion, such as 0.5")
	}
	return wei, nil
}

func parseSubsidies(text string) (subsidies []uint256.Int, err error) {
	for amount := range strings.SplitSeq(text, ",") {
		wei, err := parseEther(amount)
		if err != nil {
			return nil, err
		}
		subsidies = append(subsidies, wei)
	}
	return subsidies, nil
}

// localNames has one for each run, in the order of the jobs.
func (f *localFlags) localNames(configs []string) (names []string) {
	if len(configs) == 0 {
		configs = []string{""}
	}
	taken := map[string]bool{}
	for _, config := range configs {
		stem := kurtosis.NameFor(string(backendLocal), config)
		name, n := stem, 2
		for range min(f.repeat, maxRepeat) {
			for ; taken[name]; n++ {
				name = fmt.Sprint(stem, "-", n)
			}
			names, taken[name] = append(names, name), true
		}
	}
	return names
}

// localJobs refuses all that can be refused before anything is launched.
func (f *runFlags) localJobs(cmd *cobra.Command, configs []*config, workspace *launch.Workspace) ([]job, error) {
	var listed []string
	for _, config := range configs {
		if listed = append(listed, config.name); config.args != nil {
			return nil, fmt.Errorf("%s is an args-file, which needs --backend kurtosis", config.name)
		}
	}
	windowSlots, err := f.placeWindow(cmd)
	if err := errors.Join(err, f.findPrograms(cmd.Context(), len(configs) > 0), f.countRelays(cmd)); err != nil {
		return nil, err
	}
	if len(configs) == 0 {
		configs = []*config{f.defaultConfig()}
	}
	var jobs []job
	for i, name := range f.localNames(listed) {
		config := configs[i/f.repeat]
		launcher := &local.Launcher{Options: f.rig, Workspace: workspace, Trace: f.verbose, KeepLog: func(service string, log io.Reader) error {
			return f.store(name+"."+service+".log", func(w io.Writer) error {
				_, err := io.Copy(w, log)
				return err
			})
		}}
		launcher.Spec = config.spec
		if err := launcher.Complete(windowSlots); err != nil {
			return nil, fmt.Errorf("%s: %w", config.name, err)
		}
		jobs = append(jobs, job{name, config, launcher.Expect(), func(ctx context.Context, plan *pbs.Plan) (*evidence.Bundle, error) {
			return launcher.Run(ctx, name, plan)
		}})
	}
	return jobs, nil
}

// defaultConfig has two relays with unequal bids, where the proposer can reach two.
func (f *runFlags) defaultConfig() *config {
	made := &config{name: "direct", spec: scenario.Basic()}
	if f.rig.Sidecar != nil {
		made.name = f.rig.Sidecar.Name
	}
	if f.rig.Sidecar != nil || f.rig.Lodestar == "" {
		made.spec.Topology = scenario.DivergentRelays
	}
	return made
}

// placeWindow gives its length. With one of the epoch flags, the other is 1.
func (f *runFlags) placeWindow(cmd *cobra.Command) (slots uint64, err error) {
	slots = f.rig.WindowSlots
	if target, length := cmd.Flags().Changed("target-epoch"), cmd.Flags().Changed("min-epochs"); target || length {
		if !length {
			f.plan.Epochs = 1
		}
		if slots = uint64(f.plan.Epochs) * local.SlotsPerEpoch; target {
			f.rig.WindowSlots = 0
		} else {
			f.rig.WindowSlots = slots
		}
	}
	if slots < 1 || slots > pbs.MaxWindow {
		return 0, fmt.Errorf("the window must have from 1 to %d slots", pbs.MaxWindow)
	}
	return slots, nil
}

func (f *localFlags) countRelays(cmd *cobra.Command) error {
	if f.repeat < 1 || f.repeat > maxRepeat {
		return fmt.Errorf("--repeat must be from 1 to %d", maxRepeat)
	}
	if cmd.Flags().Changed("relays") && (f.relays < 1 || f.relays > local.MaxRelays) {
		return fmt.Errorf("--relays must be from 1 to %d", local.MaxRelays)
	}
	for i := range f.relays {
		f.rig.Subsidies = append(f.rig.Subsidies, local.Ether(i+1))
	}
	return nil
}

func (f *localFlags) findPrograms(ctx context.Context, hasScenario bool) (err error) {
	if hasScenario {
		f.sidecar = cmp.Or(f.sidecar, evidence.CommitBoost)
	}
	if f.sidecar != "" && !strings.EqualFold(f.sidecar, noSidecar) {
		if f.rig.Sidecar, err = sidecar.Find(ctx, f.sidecar); err != nil {
			return err
		}
	}
	if f.beaconNode == "" {
		return nil
	}
	name, binary, _ := strings.Cut(f.beaconNode, "=")
	if !strings.EqualFold(name, local.LodestarName) {
		return fmt.Errorf("there is no beacon node %q: want %s, or %[2]s=BINARY", name, local.LodestarName)
	}
	if binary, err = exec.LookPath(cmp.Or(binary, local.LodestarName)); err != nil {
		return fmt.Errorf("%w: name the binary with --beacon-node %s=PATH", err, local.LodestarName)
	}
	f.rig.Lodestar, err = filepath.Abs(binary)
	return err
}
