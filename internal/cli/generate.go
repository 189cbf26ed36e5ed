package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/outfile"
	"assay/internal/pbs/scenario"
	"assay/internal/render"
	"assay/internal/verdict"
)

type generateFlags struct {
	packageFlags
	dir            string
	check, curated bool
}

func newGenerate() *cobra.Command {
	var flags generateFlags
	cmd := &cobra.Command{
		Use:   "generate [SCENARIO...]",
		Short: "Write the Kurtosis args-files of the named scenarios",
		Example: `  assay generate --curated
  assay generate cb-mux --target stock --out-dir configs/stock
  assay generate --check`,
		ValidArgs: scenarioNames(),
		RunE:      func(cmd *cobra.Command, names []string) error { return runGenerate(cmd, &flags, names) },
	}
	cmd.Flags().StringVar(&flags.dir, "out-dir", filepath.Join("configs", "generated"), "the `folder` of the files")
	cmd.Flags().BoolVar(&flags.check, "check", false, "write nothing, and exit 1 if a file is missing or differs")
	cmd.Flags().BoolVar(&flags.curated, "curated", false, "add the curated combinations")
	flags.addTo(cmd)
	return cmd
}

type generated struct {
	outfile.File
	text string
}

func runGenerate(cmd *cobra.Command, flags *generateFlags, names []string) error {
	// All are made before one is written, so that a refusal leaves the folder as it was.
	files, err := flags.generate(cmd, names)
	if err != nil {
		return err
	}
	if flags.check {
		return checkGenerated(cmd, files)
	}
	plan := outfile.Plan{Folder: flags.dir, Inputs: []string{flags.envPath()}}
	for _, file := range files {
		plan.Others = append(plan.Others, file.File)
	}
	claim, err := plan.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	for _, file := range files {
		if err := file.WriteText(file.text); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), render.Plain(file.Path))
	}
	return nil
}

func (f *generateFlags) generate(cmd *cobra.Command, names []string) ([]generated, error) {
	var asked []scenario.Named
	for _, name := range names {
		named, err := scenario.Find(name)
		if err != nil {
			return nil, err
		}
		asked = append(asked, named)
	}
	var files []generated
	for _, named := range scenario.Catalog {
		byName := slices.Contains(asked, named)
		if inSet := (named.Curated && f.curated) || (!named.Curated && len(asked) == 0); !byName && !inSet {
			continue
		}
		switch text, err := f.argsFile(named.Name, named.Spec); {
		case errors.Is(err, scenario.ErrNeedsFork) && !byName:
			cmd.PrintErrln("left out", err)
		case err != nil:
			return nil, err
		default:
			files = append(files, generated{outfile.File{Path: filepath.Join(f.dir, named.Name+".yml"), Kind: outfile.ArgsFile}, text})
		}
	}
	return files, nil
}

func checkGenerated(cmd *cobra.Command, files []generated) error {
	stale := 0
	for _, file := range files {
		stored, err := os.ReadFile(file.Path)
		problem := "differs"
		switch {
		case errors.Is(err, fs.ErrNotExist):
			problem = "is missing"
		case err != nil:
			return err
		// Git may check files out with other line ends.
		case strings.ReplaceAll(string(stored), "\r\n", "\n") == file.text:
			continue
		}
		stale++
		fmt.Fprintln(cmd.OutOrStdout(), render.Plain(file.Path), problem)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%d of %d file(s) are up to date\n", len(files)-stale, len(files))
	if stale > 0 {
		return verdict.Exit(verdict.ExitFail)
	}
	return nil
}
