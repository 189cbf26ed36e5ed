package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"assay/internal/output"
	"assay/internal/pbs"
	"assay/internal/pbs/kurtosis"
)

// backend is what sets a scenario's network up.
type backend string

const (
	backendLocal    backend = "local"
	backendKurtosis backend = "kurtosis"
)

type runFlags struct {
	backend backend
	configs []string
	jobs    int
	plan    pbs.Plan

	resultsDir, jsonDir, html  string
	json, verbose, liveMetrics bool

	// only has the flags that are for one backend.
	only map[string]backend
	localFlags

	// These are for backendKurtosis.
	packageFlags
	launcher        kurtosis.Launcher
	locator         string
	enclave, prefix string
	lowMemoryAborts bool
}

func addPackageFlag(cmd *cobra.Command, locator *string) {
	cmd.Flags().StringVar(locator, "package", "", "the ethereum-package's `folder` or github.com/… locator (default ./ethereum-package, or ethpandaops' with --target stock)")
}

// runAliases are the names that other commands, ours or cb-testing's, have for a flag.
var runAliases = map[string]string{"skip-finalization": "skip-finalization-check", "output-dir": "results-dir"}

func (f *runFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if ours, found := runAliases[name]; found {
			name = ours
		}
		return pflag.NormalizedName(name)
	})
	flags.Var(oneOf(&f.backend, backendLocal, backendKurtosis), "backend", "what runs the network: local, or kurtosis, which an args-file implies")
	flags.StringArrayVar(&f.configs, "config", nil, "an args-`file`, as if it were an argument")
	flags.IntVarP(&f.jobs, "jobs", "j", 2, "how many scenarios run at once")
	addWindowFlags(flags, &f.plan)
	addRuleFlags(flags, &f.plan.Rules)

	flags.StringVar(&f.resultsDir, "results-dir", "", "keep each report, its evidence and "+output.BatchFile+" in this `folder`")
	flags.BoolVar(&f.json, "json", false, "put JSON, and nothing else, on stdout: the report, or for a folder or several arguments the batch report")
	flags.StringVar(&f.jsonDir, "json-dir", "", "--json, with this `folder` as --results-dir")
	addHTMLFlag(cmd, &f.html)
	flags.BoolVar(&f.liveMetrics, "live-metrics", false, "show Commit-Boost's counters as they grow")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every request")

	f.only = map[string]backend{}
	f.claimNew(flags, "")
	f.localFlags.addTo(cmd)
	f.claimNew(flags, backendLocal)

	addPackageFlag(cmd, &f.locator)
	f.packageFlags.addTo(cmd)
	flags.StringVar(&f.enclave, "enclave", "", "the enclave's `name`, for one scenario")
	flags.StringVar(&f.prefix, "enclave-prefix", "CB", "the `start` of each enclave's name")
	flags.BoolVar(&f.launcher.Keep, "keep", false, "leave the enclaves running")
	flags.BoolVar(&f.launcher.Replace, "replace", false, "first remove an enclave that has the same name")
	addProbeFlags(cmd, &f.launcher.Probe)
	flags.BoolVar(&f.launcher.SkipPreflight, "skip-preflight", false, "launch a config that preflight would refuse")
	f.launcher.LaunchTimeout = 30 * time.Minute
	flags.Var(seconds(&f.launcher.LaunchTimeout, false), "launch-timeout", "how long a devnet may take to come up")
	flags.BoolVar(&f.lowMemoryAborts, "low-mem-abort", os.Getenv("LOW_MEM_ABORT") == "1", "launch nothing if memory is short, as LOW_MEM_ABORT=1 does")
	f.claimNew(flags, backendKurtosis)

	cmd.MarkFlagsMutuallyExclusive("enclave", "enclave-prefix")
	cmd.MarkFlagsMutuallyExclusive("results-dir", "json-dir")
	complete(cmd, "backend", backendLocal, backendKurtosis)
}

// claimNew gives a backend the flags that were added since the last call.
func (f *runFlags) claimNew(flags *pflag.FlagSet, owner backend) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if _, claimed := f.only[flag.Name]; !claimed {
			f.only[flag.Name] = owner
		}
	})
}

func (f *runFlags) chooseBackend(configs []string) {
	if f.backend == "" && slices.ContainsFunc(configs, isArgsFile) {
		f.backend = backendKurtosis
	}
	f.backend = cmp.Or(f.backend, backendLocal)
}

// refuseForeignFlags keeps a flag from being given, and silently doing nothing.
func (f *runFlags) refuseForeignFlags(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if owner := f.only[flag.Name]; owner != "" && owner != f.backend {
			err = fmt.Errorf("--%s is for --backend %s, and this run's is %s", flag.Name, owner, f.backend)
		}
	})
	return err
}
