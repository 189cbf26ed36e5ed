package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/scenario"
)

const defaultEnvFile = ".env"

// packageFlags say what an args-file is written for.
type packageFlags struct {
	target  scenario.Target
	envFile string
}

func (f *packageFlags) addTo(cmd *cobra.Command) {
	f.target = scenario.Fork
	cmd.Flags().Var(oneOf(&f.target, scenario.Fork, scenario.Stock), "target", "the ethereum-package: Commit-Boost's fork, or stock")
	cmd.Flags().StringVar(&f.envFile, "env-file", "", "the `file` that overrides images (default "+defaultEnvFile+", if there is one)")
	complete(cmd, "target", scenario.Fork, scenario.Stock)
}

func (f *packageFlags) envPath() string { return cmp.Or(f.envFile, defaultEnvFile) }

func (f *packageFlags) images() (*scenario.Images, error) {
	defaults := scenario.DefaultImages(f.target)
	if info, err := os.Stat(defaultEnvFile); f.envFile == "" && (errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir())) {
		return &defaults, nil
	}
	return output.Read(f.envPath(), defaults.Override)
}

func (f *packageFlags) argsFile(name string, spec scenario.Spec) (string, error) {
	images, err := f.images()
	if err != nil {
		return "", err
	}
	text, err := spec.ArgsFile(f.target, *images)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func scenarioNames() []string {
	names := make([]string, len(scenario.Catalog))
	for i, named := range scenario.Catalog {
		names[i] = named.Name
	}
	return names
}

type scenarioFlags struct {
	packageFlags
	spec, base, out      string
	settings             []string
	showSpec, list, json bool
}

func newScenario() *cobra.Command {
	var flags scenarioFlags
	var knobs strings.Builder
	for _, knob := range scenario.Knobs {
		fmt.Fprintf(&knobs, "\n  %-17s %s", knob.Name, strings.Join(knob.Values, ", "))
	}
	cmd := &cobra.Command{
		Use:   "scenario",
		Short: "Compose a scenario and write its Kurtosis args-file, or list the named ones",
		Long:  "Compose a scenario and write its Kurtosis args-file, or list the named ones.\n\nKnobs, each with its default first:" + knobs.String(),
		Example: `  assay scenario --list
  assay scenario --base cb-mux --set clients=geth-teku,signer=true --out mux-teku.yml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.list {
				return listScenarios(cmd, flags.json)
			}
			return composeScenario(cmd, &flags)
		},
	}
	cmd.Flags().BoolVar(&flags.list, "list", false, "list the named scenarios, with what each proves")
	cmd.Flags().BoolVar(&flags.json, "json", false, "with --list, give JSON")
	cmd.Flags().StringVar(&flags.spec, "spec", "", "start from this JSON `file` of knobs")
	cmd.Flags().StringVar(&flags.base, "base", "cb-basic", "start from this `scenario`")
	cmd.Flags().StringArrayVar(&flags.settings, "set", nil, "change these knobs: `knob=value,…` (repeatable)")
	cmd.Flags().StringVar(&flags.out, "out", "", "write to this `file`, not to stdout")
	cmd.Flags().BoolVar(&flags.showSpec, "show-spec", false, "show the spec as JSON on stderr")
	flags.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("list", "spec", "base")
	for _, composing := range []string{"set", "out", "show-spec"} {
		cmd.MarkFlagsMutuallyExclusive("list", composing)
	}
	complete(cmd, "base", scenarioNames()...)
	return cmd
}

func composeScenario(cmd *cobra.Command, flags *scenarioFlags) error {
	if flags.json {
		return errors.New("--json goes with --list; --show-spec gives a spec as JSON")
	}
	base, err := scenario.Find(flags.base)
	spec := &base.Spec
	if flags.spec != "" {
		spec, err = output.Read(flags.spec, scenario.ReadSpec)
	}
	if err != nil {
		return err
	}
	if err := spec.Apply(strings.Join(flags.settings, ",")); err != nil {
		return fmt.Errorf("--set: %w", err)
	}
	if flags.showSpec {
		if err := output.WriteJSON(cmd.ErrOrStderr(), spec); err != nil {
			return err
		}
	}
	text, err := flags.argsFile(cmp.Or(flags.spec, base.Name), *spec)
	if err != nil {
		return err
	}
	if flags.out == "" {
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	file := outfile.File{Path: flags.out, Kind: outfile.ArgsFile}
	claim, err := outfile.Plan{Others: []outfile.File{file}, Inputs: []string{flags.spec, flags.envPath()}}.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	return file.WriteText(text)
}

func listScenarios(cmd *cobra.Command, asJSON bool) error {
	type entry struct {
		scenario.Named
		Expects evidence.Expectation `json:"expects"`
		Targets []string             `json:"targets"`
	}
	var entries []entry
	for _, named := range scenario.Catalog {
		targets := []string{string(scenario.Fork)}
		if named.Spec.FitsStock() == nil {
			targets = append(targets, string(scenario.Stock))
		}
		entries = append(entries, entry{named, named.Spec.Expect(), targets})
	}
	if asJSON {
		return output.WriteJSON(cmd.OutOrStdout(), entries)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tTARGETS\tEXPECTS\tPROVES")
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", e.Name, strings.Join(e.Targets, ", "), e.Expects.Verdict, e.Proves)
	}
	return table.Flush()
}
