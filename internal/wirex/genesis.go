package wirex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"assay/internal/launch"
	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/render"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

// GenesisConfig is one use of assay genesis.
type GenesisConfig struct {
	Tests
	Clients
	Dir     string
	Console output.Console
}

// WriteGenesis writes what a client needs for one test, and prints its command line.
func WriteGenesis(ctx context.Context, c *GenesisConfig) error {
	choices, err := c.choices()
	if err != nil {
		return err
	}
	if len(choices) != 1 || choices[0].profile == nil {
		return fmt.Errorf("name one client with --client: %s", strings.Join(profile.Catalog.Names(), ", "))
	}
	choice := choices[0]
	entry, test, err := c.loadTest(ctx)
	if err != nil {
		return err
	}
	if reason := choice.profile.Unsupported(test.Genesis.Rules); reason != "" {
		return errors.New(reason)
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return err
	}
	if old, _ := os.ReadDir(filepath.Join(dir, "data")); len(old) > 0 {
		return fmt.Errorf("%s has a client's data, which would hold the test's blocks already: remove it, or name another folder", filepath.Join(c.Dir, "data"))
	}
	layout, err := c.layOut(&choice, dir, test.Genesis)
	if err != nil {
		return err
	}
	// The binary need not be built yet.
	given := cmp.Or(choice.binary, choice.profile.Binary, choice.profile.Name)
	found, _ := launch.FindBinary(given)
	program := []string{cmp.Or(found, given)}
	if len(layout.Env) > 0 {
		program = slices.Concat([]string{"env"}, layout.Env, program)
	}
	start := shellquote.Join(slices.Concat(program, layout.Run)...)
	if len(layout.Init) > 0 {
		start = shellquote.Join(slices.Concat(program, layout.Init)...) + " && " + start
	}
	attach := append(attachFlags(layout.EngineURL, layout.Vars.JWTSecret, layout.HTTPURL), "--no-timeouts")
	_, err = fmt.Fprintf(c.Console.Stdout, "# Start the client:\n%s\n# Then, in another shell, run the test on it:\n%s\n",
		render.Plain(start), render.Plain(commandFor([]*fixture.Entry{entry}, attach)))
	return err
}

// layOut replaces only what an earlier assay genesis wrote, and nobody has edited.
func (c *GenesisConfig) layOut(choice *clientChoice, dir string, genesis *fixture.Genesis) (*profile.Layout, error) {
	plan := outfile.Plan{Folder: c.Dir, Inputs: slices.Concat(c.Inputs, c.ProfileFiles, []string{choice.binary})}
	for _, name := range choice.profile.FileNames() {
		plan.Results = append(plan.Results, outfile.File{Path: filepath.Join(c.Dir, name), Kind: outfile.Unmarked})
	}
	claim, err := plan.Claim()
	if err != nil {
		return nil, err
	}
	defer claim.Close()
	layout, err := choice.profile.LayOut(dir, genesis, 0, c.SyncLoopMillis)
	if err != nil {
		return nil, err
	}
	claim.Commit()
	for _, file := range plan.Results {
		err = errors.Join(err, outfile.Record(file.Path))
	}
	return layout, err
}

// loadTest takes the first of the selected tests, if they share a genesis.
func (c *GenesisConfig) loadTest(ctx context.Context) (*fixture.Entry, *fixture.Test, error) {
	selection, err := c.selection()
	if err != nil {
		return nil, nil, err
	}
	index, err := c.read(ctx, c.Console.Stderr, selection)
	if err != nil {
		return nil, nil, err
	}
	defer index.Close()
	if len(index.Entries) == 0 {
		return nil, nil, fmt.Errorf("%s: %w", index.Errors[0].File, index.Errors[0].Err)
	}
	entry := index.Entries[0]
	if slices.ContainsFunc(index.Entries, func(other *fixture.Entry) bool { return other.Group != entry.Group }) {
		return nil, nil, fmt.Errorf("the %d selected tests have different genesis blocks or rules: pick one with --sim.limit", len(index.Entries))
	}
	test, err := new(fixture.Loader).Load(entry)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", entry.File, err)
	}
	return entry, test, nil
}
