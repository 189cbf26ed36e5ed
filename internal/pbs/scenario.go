package pbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"text/tabwriter"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/devnet/kurtosis"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
)

// DefaultEnvFile is read if it is there, and no other is named.
const DefaultEnvFile = ".env"

// Package is the ethereum-package that an args-file is written for.
type Package struct {
	Target scenario.Target
	// Locator is its folder or GitHub address, if not the target's usual one.
	Locator string
	// EnvFile overrides the images.
	EnvFile string
}

func (p *Package) find() (string, error) {
	return kurtosis.FindPackage(cmp.Or(p.Locator, p.Target.Package()))
}

func (p *Package) envPath() string { return cmp.Or(p.EnvFile, DefaultEnvFile) }

func (p *Package) images() (*scenario.Images, error) {
	defaults := scenario.DefaultImages(p.Target)
	if info, err := os.Stat(DefaultEnvFile); p.EnvFile == "" && (errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir())) {
		return &defaults, nil
	}
	return output.Read(p.envPath(), defaults.Override)
}

func (p *Package) argsFile(name string, spec scenario.Spec) (string, error) {
	images, err := p.images()
	if err != nil {
		return "", err
	}
	text, err := spec.ArgsFile(p.Target, *images)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return outfile.ArgsFile.Seal(text), nil
}

// ScenarioConfig is what assay scenario is asked to do.
type ScenarioConfig struct {
	output.Console
	Package
	// SpecFile, or else the scenario named Base, has the knobs that Settings change.
	SpecFile, Base string
	Settings       []string
	// Out is empty for Stdout.
	Out            string
	ShowSpec, List bool
}

// Scenario writes the args-file of a composed scenario, or lists the named ones.
func Scenario(_ context.Context, c *ScenarioConfig) error {
	if c.List {
		return listScenarios(c.Console)
	}
	if c.JSON {
		return errors.New("--json goes with --list; --show-spec gives a spec as JSON")
	}
	base, err := scenario.Find(c.Base)
	spec := &base.Spec
	if c.SpecFile != "" {
		spec, err = output.Read(c.SpecFile, scenario.ReadSpec)
	}
	if err != nil {
		return err
	}
	if err := spec.Apply(strings.Join(c.Settings, ",")); err != nil {
		return fmt.Errorf("--set: %w", err)
	}
	if c.ShowSpec {
		if err := output.WriteJSON(c.Stderr, spec); err != nil {
			return err
		}
	}
	text, err := c.argsFile(cmp.Or(c.SpecFile, base.Name), *spec)
	if err != nil {
		return err
	}
	if c.Out == "" {
		_, err = io.WriteString(c.Stdout, text)
		return err
	}
	return writeArgsFiles(outfile.Plan{Inputs: []string{c.SpecFile, c.envPath()}}, []generated{{c.Out, text}}, io.Discard)
}

func listScenarios(c output.Console) error {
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
	if c.JSON {
		return output.WriteJSON(c.Stdout, entries)
	}
	table := tabwriter.NewWriter(c.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tKURTOSIS PACKAGE\tEXPECTS\tPROVES")
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", e.Name, strings.Join(e.Targets, ", "), e.Expects.Verdict, e.Proves)
	}
	fmt.Fprintln(table, "\nKURTOSIS PACKAGE does not matter for a local run. It lists the values of --target that can run the")
	fmt.Fprintln(table, "scenario: fork is Commit-Boost's fork of ethereum-package, and stock is ethpandaops' original.")
	return table.Flush()
}
