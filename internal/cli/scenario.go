package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/each"
	"assay/internal/pbs"
	"assay/internal/pbs/devnet/scenario"
)

func addPackageFlags(cmd *cobra.Command, p *pbs.Package) {
	p.Target = scenario.Fork
	cmd.Flags().Var(oneOf(&p.Target, scenario.Fork, scenario.Stock), "target", "which ethereum-package to use: fork for Commit-Boost's fork of it, or stock for ethpandaops' original")
	cmd.Flags().StringVar(&p.EnvFile, "env-file", "", "a `file` of variables that choose other Docker images (default "+pbs.DefaultEnvFile+", if there is one)")
	complete(cmd, "target", scenario.Fork, scenario.Stock)
}

func addLocatorFlag(cmd *cobra.Command, p *pbs.Package) {
	cmd.Flags().StringVar(&p.Locator, "package", "", "the ethereum-package's `folder` or github.com/… locator (default ./ethereum-package, or ethpandaops' with --target stock)")
}

func scenarioNames() []string {
	return each.Map(scenario.Catalog, func(named scenario.Named) string { return named.Name })
}

func newScenario() *cobra.Command {
	var c pbs.ScenarioConfig
	var knobs strings.Builder
	for _, knob := range scenario.Knobs {
		fmt.Fprintf(&knobs, "\n  %-17s %s", knob.Name, strings.Join(knob.Values, ", "))
	}
	cmd := &cobra.Command{
		Use:   "scenario",
		Short: "Compose a scenario and write its Kurtosis args-file, or list the named ones",
		Long:  "Compose a scenario and write its Kurtosis args-file, or list the named ones.\n\nA scenario's options, each with its default value first:" + knobs.String(),
		Example: `  assay scenario --list
  assay scenario --base cb-mux --set clients=geth-teku,signer=true --out mux-teku.yml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return pbs.Scenario(cmd.Context(), &c) },
	}
	cmd.Flags().BoolVar(&c.List, "list", false, "list the named scenarios, with what each proves")
	addJSONFlag(cmd, &c.Console, "with --list, give JSON")
	cmd.Flags().StringVar(&c.SpecFile, "spec", "", "start from this JSON `file` of options")
	cmd.Flags().StringVar(&c.Base, "base", "cb-basic", "start from this `scenario`")
	cmd.Flags().StringArrayVar(&c.Settings, "set", nil, "change these options: `option=value,…` (repeatable)")
	cmd.Flags().StringVar(&c.Out, "out", "", "write to this `file`, not to stdout")
	cmd.Flags().BoolVar(&c.ShowSpec, "show-spec", false, "print the scenario's options as JSON on stderr")
	addPackageFlags(cmd, &c.Package)
	cmd.MarkFlagsMutuallyExclusive("list", "spec", "base")
	for _, composing := range []string{"set", "out", "show-spec"} {
		cmd.MarkFlagsMutuallyExclusive("list", composing)
	}
	complete(cmd, "base", scenarioNames()...)
	return cmd
}

func newGenerate() *cobra.Command {
	c := pbs.GenerateConfig{Console: newConsole()}
	cmd := &cobra.Command{
		Use:   "generate [SCENARIO...]",
		Short: "Write the Kurtosis args-files of the named scenarios",
		Example: `  assay generate --curated
  assay generate cb-mux --target stock --out-dir configs/stock
  assay generate --check`,
		ValidArgs: scenarioNames(),
		RunE: func(cmd *cobra.Command, names []string) error {
			c.Scenarios = names
			return pbs.Generate(cmd.Context(), &c)
		},
	}
	cmd.Flags().StringVar(&c.Dir, "out-dir", filepath.Join("configs", "generated"), "the `folder` of the files")
	cmd.Flags().BoolVar(&c.Check, "check", false, "write nothing, and exit 1 if a file is missing or differs")
	cmd.Flags().BoolVar(&c.Curated, "curated", false, "also write the scenarios that combine several features or use other clients")
	addPackageFlags(cmd, &c.Package)
	return cmd
}
