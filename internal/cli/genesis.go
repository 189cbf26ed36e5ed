package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"assay/internal/launch"
	"assay/internal/outfile"
	"assay/internal/render"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/profile"
)

type genesisFlags struct {
	testFlags
	clientFlags
	dir string
}

func newGenesis() *cobra.Command {
	var flags genesisFlags
	cmd := &cobra.Command{
		Use:     "genesis",
		Short:   "Write what a client needs for one test, and print its command line",
		Example: "  assay genesis --client reth --input fixtures --sim.limit 'id:tests/…' --output-dir debug",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.testFlags.addTo(cmd)
	flags.clientFlags.addTo(cmd, "the client, as `NAME[=BINARY]`")
	cmd.Flags().StringVar(&flags.dir, "output-dir", "", "the `folder` to write")
	cobra.CheckErr(cmd.MarkFlagRequired("output-dir"))
	cobra.CheckErr(cmd.MarkFlagDirname("output-dir"))
	return cmd
}

func (f *genesisFlags) run(cmd *cobra.Command) error {
	choices, err := f.choices()
	if err != nil {
		return err
	}
	if len(choices) != 1 || choices[0].profile == nil {
		return fmt.Errorf("name one client with --client: %s", strings.Join(profile.Names(), ", "))
	}
	choice := choices[0]
	entry, test, err := f.loadTest(cmd)
	if err != nil {
		return err
	}
	if reason := choice.profile.Unsupported(test.Genesis.Rules); reason != "" {
		return errors.New(reason)
	}
	setup := profile.Setup{SyncLoopMillis: f.syncLoopMillis, NewPort: launch.FreePort}
	_, _ = rand.Read(setup.Secret[:]) // It never fails.
	if setup.Dir, err = filepath.Abs(f.dir); err != nil {
		return err
	}
	if old, _ := os.ReadDir(filepath.Join(setup.Dir, "data")); len(old) > 0 {
		return fmt.Errorf("%s has a client's data, which would hold the test's blocks already: remove it, or name another folder", filepath.Join(f.dir, "data"))
	}
	layout, err := f.layOut(&choice, setup, test.Genesis)
	if err != nil {
		return err
	}
	// The binary need not be built yet.
	binary, _ := client.FindBinary(choice.profile, choice.binary)
	program := []string{cmp.Or(binary, choice.binary, choice.profile.Binary, choice.profile.Name)}
	if len(layout.Env) > 0 {
		program = slices.Concat([]string{"env"}, layout.Env, program)
	}
	start := shellquote.Join(slices.Concat(program, layout.Run)...)
	if len(layout.Init) > 0 {
		start = shellquote.Join(slices.Concat(program, layout.Init)...) + " && " + start
	}
	attach := append(attachFlags(layout.EngineURL, layout.JWTSecret, layout.HTTPURL), "--no-timeouts")
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "# Start the client:\n%s\n# Then, in another shell, run the test on it:\n%s\n",
		render.Plain(start), render.Plain(commandFor(entry, attach)))
	return err
}

// layOut replaces only what an earlier assay genesis wrote, and nobody has edited.
func (f *genesisFlags) layOut(choice *clientChoice, setup profile.Setup, genesis *fixture.Genesis) (*profile.Layout, error) {
	plan := outfile.Plan{Folder: f.dir, Inputs: slices.Concat(f.inputs, f.profileFiles, []string{choice.binary})}
	for _, name := range choice.profile.FileNames() {
		plan.Results = append(plan.Results, outfile.File{Path: filepath.Join(f.dir, name), Kind: outfile.Unmarked})
	}
	claim, err := plan.Claim()
	if err != nil {
		return nil, err
	}
	defer claim.Close()
	layout, err := choice.profile.LayOut(setup, genesis)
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
func (f *genesisFlags) loadTest(cmd *cobra.Command) (*fixture.Entry, *fixture.Test, error) {
	selection, err := f.selection()
	if err != nil {
		return nil, nil, err
	}
	index, err := f.read(cmd, selection)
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
