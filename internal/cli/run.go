package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holiman/uint256"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/output"
	"assay/internal/pbs"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/devnet/local"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/relay"
	"assay/internal/pbs/sidecar"
)

func newRun() *cobra.Command {
	var config pbs.Config
	var list bool
	owners := map[string]pbs.Backend{}
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|all|FILE|FOLDER...]",
		Short: "Test a sidecar such as mev-boost or Commit-Boost, on a network that assay starts",
		Long: `Start a network for each scenario, check it, and stop it. "assay scenario --list" names them.
"all" runs each that the sidecar supports, and lists the rest as skipped.

With --sidecar, and no scenario or --fault, it runs the sidecar's test cases, and then four slots
on a local chain.

The local rig, which is the default, needs no Docker: it runs a sidecar's binary between assay's
own relays and proposer. Its window is --window-slots, unless you give --target-epoch or
--min-epochs: the defaults shown for those two are for Kurtosis.`,
		Example: `  assay run
  assay run --sidecar mev-boost
  assay run cb-multiple-relays --sidecar mev-boost --fault slow@1:5..8
  assay run --backend kurtosis cb-mux --target-epoch 1 --min-epochs 1
  assay run configs/generated --jobs 2 --results-dir results`,
		ValidArgsFunction: cobra.FixedCompletions(scenarioNames(), cobra.ShellCompDirectiveDefault),
		RunE: func(cmd *cobra.Command, names []string) error {
			config.Scenarios = slices.Concat(names, config.Scenarios)
			config.JSON = config.JSON || (cmd.Flags().Changed("json-dir") && config.ResultsDir != "")
			config.Local.EpochsGiven = cmd.Flags().Changed("min-epochs")
			config.Local.WindowGiven = cmd.Flags().Changed("window-slots")
			if list {
				return pbs.ListCases(config.Console, config.Local.Cases)
			}
			config.BackendFlags = map[pbs.Backend]string{}
			cmd.Flags().Visit(func(flag *pflag.Flag) {
				if owner := owners[flag.Name]; owner != "" {
					config.BackendFlags[owner] = flag.Name
				}
			})
			return pbs.Run(cmd.Context(), &config)
		},
	}
	addRunFlags(cmd, &config)
	assignNewFlags(cmd, owners, "")
	addLocalFlags(cmd, &config.Local)
	cmd.Flags().Var(&parsedValue[*regexp.Regexp]{&config.Local.Cases, regexp.Compile, "regexp", ""}, "case", "run only the sidecar's cases whose id matches; the live window's is "+pbs.LiveWindow)
	cmd.Flags().BoolVar(&list, "list", false, "list the sidecar's cases, and run nothing")
	assignNewFlags(cmd, owners, pbs.BackendLocal)
	addKurtosisFlags(cmd, &config.Kurtosis)
	assignNewFlags(cmd, owners, pbs.BackendKurtosis)
	return cmd
}

// assignNewFlags makes a backend the owner of the flags that were added since the last call.
func assignNewFlags(cmd *cobra.Command, owners map[string]pbs.Backend, owner pbs.Backend) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, assigned := owners[flag.Name]; !assigned {
			owners[flag.Name] = owner
		}
	})
}

// runAliases are the names that other commands, ours or cb-testing's, have for a flag.
var runAliases = map[string]string{"skip-finalization": "skip-finalization-check", "output-dir": "results-dir"}

func addRunFlags(cmd *cobra.Command, c *pbs.Config) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(runAliases[name], name))
	})
	flags.Var(oneOf(&c.Backend, pbs.BackendLocal, pbs.BackendKurtosis), "backend", "what runs the network: local, or kurtosis, which an args-file implies")
	flags.StringArrayVar(&c.Scenarios, "config", nil, "run this Kurtosis args-`file`")
	flags.VarP(count(&c.Jobs, 2, math.MaxInt32), "jobs", "j", "how many scenarios run at once")
	addWindowFlags(flags, &c.Plan)
	addRuleFlags(flags, &c.Plan.Rules)

	flags.StringVar(&c.ResultsDir, "results-dir", "", "keep each report, its evidence and "+output.BatchFile+" in this `folder`")
	addJSONFlag(cmd, &c.Console, "put JSON, and nothing else, on stdout: the report, or for a folder or several arguments the batch report")
	flags.StringVar(&c.ResultsDir, "json-dir", "", "--json, with this `folder` as --results-dir")
	addHTMLFlag(cmd, &c.HTML)
	addCIFileFlags(cmd, &c.JUnit, &c.Markdown)
	addExpectFlag(cmd, &c.Known.File)
	flags.BoolVar(&c.LiveMetrics, "live-metrics", false, "show Commit-Boost's counters as they grow")
	flags.BoolVarP(&c.Verbose, "verbose", "v", false, "show every request")
	cmd.MarkFlagsMutuallyExclusive("results-dir", "json-dir")
	complete(cmd, "backend", pbs.BackendLocal, pbs.BackendKurtosis)
}

func addKurtosisFlags(cmd *cobra.Command, c *pbs.KurtosisConfig) {
	flags := cmd.Flags()
	addLocatorFlag(cmd, &c.Package)
	addPackageFlags(cmd, &c.Package)
	flags.StringVar(&c.Enclave, "enclave", "", "the enclave's `name`, for one scenario")
	flags.StringVar(&c.Prefix, "enclave-prefix", "CB", "the `start` of each enclave's name")
	flags.BoolVar(&c.Launcher.Keep, "keep", false, "leave the enclaves running")
	flags.BoolVar(&c.Launcher.Replace, "replace", false, "first remove an enclave that has the same name")
	addProbeFlags(cmd, &c.Launcher.Probe)
	flags.BoolVar(&c.Launcher.SkipPreflight, "skip-preflight", false, "launch a config that preflight would refuse")
	c.Launcher.LaunchTimeout = 30 * time.Minute
	flags.Var(seconds(&c.Launcher.LaunchTimeout, false), "launch-timeout", "how long a devnet may take to come up")
	flags.BoolVar(&c.AbortOnLowMemory, "low-mem-abort", os.Getenv("LOW_MEM_ABORT") == "1", "launch nothing if memory is short, as LOW_MEM_ABORT=1 does")
	cmd.MarkFlagsMutuallyExclusive("enclave", "enclave-prefix")
}

func addLocalFlags(cmd *cobra.Command, c *pbs.LocalConfig) {
	// maxRepeat is ten hours of runs, one after another.
	const maxRepeat = 1000
	flags := cmd.Flags()
	flags.StringVar(&c.Sidecar.Name, "sidecar", "", "commit-boost, mev-boost or none, as `NAME[=BINARY]` (default commit-boost for a scenario, else none)")
	flags.StringVar(&c.Sidecar.ProfileFile, "sidecar-profile", "", "start the sidecar as this YAML `file` says")
	flags.StringArrayVar(&c.Sidecar.Args, "sidecar-arg", nil, "add an `argument` to the sidecar's command line, as in --sidecar-arg=-min-bid=0.05 (repeatable)")
	flags.StringVar(&c.Sidecar.ConfigFile, "sidecar-config", "", "run with the settings of your own config `file` (.toml, .yaml or .env), and with assay's relays in place of yours")
	flags.StringVar(&c.Sidecar.Attach, "attach", "", "test a sidecar that you start yourself on this loopback `port`, with the config that assay prints")
	flags.StringVar(&c.BeaconNode, "beacon-node", "", "a real `node` in place of the built-in proposer: prysm[=DIR] or lodestar[=BINARY]")
	flags.Var(&parsedValue[builderapi.Fork]{&c.Rig.Fork, builderapi.ParseFork, "name", ""}, "fork", "capella to fulu (default fulu, or the newest that the sidecar or Lodestar serves)")
	flags.Uint64Var(&c.Rig.ForkEpoch, "fork-epoch", 0, "start on the fork before --fork, and cross to it at this `epoch`; needs --beacon-node")
	flags.Var(seconds(&c.Rig.SlotTime, false), "slot-time", "the length of a slot (default 1s, or 3s with Prysm)")
	flags.Uint64Var(&c.Rig.WindowSlots, "window-slots", local.SlotsPerEpoch, "the window's length in `slots`")
	addFaultFlag(cmd, &c.Rig.Faults, "NAME[@RELAY][:SLOTS]", "; RELAY counts from 0 and SLOTS, such as 5..8, from the window's first; both default to all")
	flags.Var(&parsedValue[[]uint256.Int]{&c.Rig.Subsidies, parseRelayCount, "int", ""}, "relays", "how many relays there are, each bidding 1 ETH more than the last (default the scenario's, else 2)")
	flags.Var(&parsedValue[[]uint256.Int]{&c.Rig.Subsidies, parseSubsidies, "ETH,...", ""}, "subsidy", "a relay for each amount, which it adds to its bids")
	flags.BoolVar(&c.Rig.SidecarMetrics, "sidecar-metrics", false, "turn Commit-Boost's metrics on and check them; it serves them on every interface")
	flags.Var(count(&c.Repeat, 1, maxRepeat), "repeat", "run each scenario so many `times`")
	cmd.MarkFlagsMutuallyExclusive("attach", "sidecar-metrics")
	cmd.MarkFlagsMutuallyExclusive("relays", "subsidy")
	cmd.MarkFlagsMutuallyExclusive("window-slots", "target-epoch")
	cmd.MarkFlagsMutuallyExclusive("window-slots", "min-epochs")
	complete(cmd, "beacon-node", local.BeaconNodes.Names()...)
	complete(cmd, "fork", builderapi.ForkNames...)
	complete(cmd, "sidecar", append(sidecar.Profiles.Names(), pbs.NoSidecar)...)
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

// parseRelayCount gives the subsidies of so many relays: 1 ETH, 2 ETH and so on.
func parseRelayCount(text string) (subsidies []uint256.Int, err error) {
	var relays int
	err = count(&relays, 0, local.MaxRelays).Set(text)
	for i := range relays {
		subsidies = append(subsidies, local.Ether(i+1))
	}
	return subsidies, err
}
