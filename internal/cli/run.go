package cli

import (
	"cmp"
	"errors"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holiman/uint256"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/each"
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
		Long: `Test a sidecar. assay starts it, and acts as both the proposer and the relays. No Docker is needed.

With only --sidecar, assay runs its test cases, such as "two bids that are one wei apart". It also
runs the sidecar for four slots on a live local chain.

With a scenario or --fault, assay runs only the live chain. A scenario turns on a feature of the
sidecar, such as a min-bid: "assay scenario --list" lists them, and "all" runs every one that the
sidecar supports. A fault makes a relay misbehave. A FILE is a scenario in JSON or a Kurtosis
args-file, and a FOLDER holds args-files. With no arguments, assay runs the chain with no sidecar.

The slots that assay checks are called the window. On the local chain, --window-slots sets its
length. On Kurtosis, --min-epochs does.`,
		Example: `  assay run --sidecar mev-boost=./mev-boost
  assay run --sidecar-config cb-config.toml --case '^bid'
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
	cmd.Flags().Var(&parsedValue[*regexp.Regexp]{&config.Local.Cases, regexp.Compile, "regexp", ""}, "case", "run only the test cases whose id matches; the run on a live chain has the id "+pbs.LiveWindow)
	cmd.Flags().BoolVar(&list, "list", false, "list the test cases, and run nothing")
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
	flags.Var(oneOf(&c.Backend, pbs.BackendLocal, pbs.BackendKurtosis), "backend", "where the network runs: local or kurtosis (default local, or kurtosis for an args-file)")
	flags.StringArrayVar(&c.Scenarios, "config", nil, "run this Kurtosis args-`file`")
	flags.VarP(count(&c.Jobs, 2, math.MaxInt32), "jobs", "j", "how many scenarios run at once")
	addWindowFlags(flags, &c.Plan)
	addRuleFlags(flags, &c.Plan.Rules)

	flags.StringVar(&c.ResultsDir, "results-dir", "", "keep each report, its evidence and "+output.BatchFile+" in this `folder`")
	addJSONFlag(cmd, &c.Console, "print only the report on stdout, as JSON; for several scenarios, print the batch report, which lists the result of each")
	flags.StringVar(&c.ResultsDir, "json-dir", "", "short for --json with --results-dir set to this `folder`")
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
	flags.StringVar(&c.Enclave, "enclave", "", "the enclave's `name`, if you run only one scenario")
	flags.StringVar(&c.Prefix, "enclave-prefix", "CB", "start each enclave's name with this `prefix`")
	flags.BoolVar(&c.Launcher.Keep, "keep", false, "leave the enclaves running")
	flags.BoolVar(&c.Launcher.Replace, "replace", false, "first remove an enclave that has the same name")
	addProbeFlags(cmd, &c.Launcher.Probe)
	flags.BoolVar(&c.Launcher.SkipPreflight, "skip-preflight", false, "launch without first checking the configs of helix and Commit-Boost")
	c.Launcher.LaunchTimeout = 30 * time.Minute
	flags.Var(seconds(&c.Launcher.LaunchTimeout, false), "launch-timeout", "how long a devnet may take to come up")
	flags.BoolVar(&c.AbortOnLowMemory, "low-mem-abort", os.Getenv("LOW_MEM_ABORT") == "1", "exit 2 if too little memory is free for the devnets, where assay would otherwise only warn; LOW_MEM_ABORT=1 does the same")
	cmd.MarkFlagsMutuallyExclusive("enclave", "enclave-prefix")
}

func addLocalFlags(cmd *cobra.Command, c *pbs.LocalConfig) {
	// maxRepeat is ten hours of runs, one after another.
	const maxRepeat = 1000
	flags := cmd.Flags()
	flags.StringVar(&c.Sidecar.Name, "sidecar", "", "the sidecar to test, as `NAME[=BINARY]`. NAME is commit-boost, mev-boost or none. By default it is the sidecar that --sidecar-profile or --sidecar-config is for; or else commit-boost if you give a scenario, --sidecar-arg or --attach; or else none")
	flags.StringVar(&c.Sidecar.ProfileFile, "sidecar-profile", "", "a YAML `file` that says how to start a sidecar that assay does not know")
	flags.StringArrayVar(&c.Sidecar.Args, "sidecar-arg", nil, "add an `argument` to the sidecar's command line, as in --sidecar-arg=-min-bid=0.05 (repeatable)")
	flags.StringVar(&c.Sidecar.ConfigFile, "sidecar-config", "", "copy the timeouts, min-bid and other settings, but not the relays, from your config `file`: .toml for commit-boost, .yaml or .env for mev-boost")
	flags.StringVar(&c.Sidecar.Attach, "attach", "", "test a sidecar that you start yourself on this loopback `port`, with the config that assay prints")
	flags.StringVar(&c.BeaconNode, "beacon-node", "", "use a real beacon `node` in place of assay's own proposer: prysm[=DIR] or lodestar[=BINARY]")
	flags.Var(&parsedValue[builderapi.Fork]{&c.Rig.Fork, builderapi.ParseFork, "name", ""}, "fork", "the fork to run on, from capella to fulu. By default the cases run on every fork on which the sidecar works, and the live chain on the newest fork that the sidecar's profile lists for its version (on capella with Lodestar)")
	flags.Uint64Var(&c.Rig.ForkEpoch, "fork-epoch", 0, "start on the fork before --fork, and cross to it at this `epoch`; needs --beacon-node")
	flags.Var(seconds(&c.Rig.SlotTime, false), "slot-time", "the length of a slot (default 1s, or 3s with Prysm)")
	flags.Uint64Var(&c.Rig.WindowSlots, "window-slots", local.SlotsPerEpoch, "how many `slots` to check; a run that includes the test cases checks only 4 unless you give this flag")
	addFaultFlag(cmd, &c.Rig.Faults, "NAME[@RELAY][:SLOTS]", ". RELAY is a relay's number, from 0. SLOTS is a range such as 5..8, where 1 is the first slot that is checked. Both default to all")
	flags.Var(&parsedValue[[]uint256.Int]{&c.Rig.Subsidies, parseRelayCount, "int", ""}, "relays", "how many relays to start; each bids 1 ETH more than the one before (default 2, or as the scenario says)")
	flags.Var(&parsedValue[[]uint256.Int]{&c.Rig.Subsidies, parseSubsidies, "ETH,...", ""}, "subsidy", "start one relay for each amount; that relay adds the amount to its bids")
	flags.BoolVar(&c.Rig.SidecarMetrics, "sidecar-metrics", false, "turn on Commit-Boost's metrics and check them; Commit-Boost then listens on every network interface")
	flags.Var(count(&c.Repeat, 1, maxRepeat), "repeat", "run each scenario this many `times`")
	cmd.MarkFlagsMutuallyExclusive("attach", "sidecar-metrics")
	cmd.MarkFlagsMutuallyExclusive("relays", "subsidy")
	flags.Lookup("target-epoch").Usage = "the first epoch to check. Without this flag, the local chain is checked from its start, and a new Kurtosis network from epoch 7"
	epochs := flags.Lookup("min-epochs")
	epochs.Usage = "how many `epochs` to check. On Kurtosis the default is " + epochs.DefValue + ". On the local chain it is 1 with --target-epoch, and otherwise --window-slots sets the length"
	epochs.DefValue = "0"
	cmd.MarkFlagsMutuallyExclusive("window-slots", "target-epoch")
	cmd.MarkFlagsMutuallyExclusive("window-slots", "min-epochs")
	complete(cmd, "beacon-node", local.BeaconNodes.Names()...)
	complete(cmd, "fork", builderapi.ForkNames...)
	complete(cmd, "sidecar", append(sidecar.Profiles.Names(), pbs.NoSidecar)...)
}

func addFaultFlag(cmd *cobra.Command, faults *[]evidence.Fault, syntax, more string) {
	names := each.Join(evidence.FaultNames, ", ", func(name evidence.FaultName) string { return string(name) })
	add := func(text string) ([]evidence.Fault, error) {
		fault, err := relay.ParseFault(text)
		return append(*faults, fault), err
	}
	cmd.Flags().Var(&parsedValue[[]evidence.Fault]{faults, add, syntax, ""}, "fault", "make a relay misbehave (repeatable). NAME is one of "+names+more)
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
