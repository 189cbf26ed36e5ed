package pbs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"assay/internal/outfile"
	"assay/internal/output"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/plural"
	"assay/internal/render"
	"assay/internal/verdict"
)

// GenerateConfig is what assay generate is asked to do.
type GenerateConfig struct {
	output.Console
	Package
	// Scenarios is empty for all but the curated ones.
	Scenarios      []string
	Dir            string
	Check, Curated bool
}

type generated struct{ path, text string }

// Generate writes the args-files of named scenarios, or checks those that are there.
func Generate(_ context.Context, c *GenerateConfig) error {
	// All are made before one is written, so that a refusal leaves the folder as it was.
	files, err := c.generate()
	if err != nil {
		return err
	}
	if c.Check {
		return c.check(files)
	}
	return writeArgsFiles(outfile.Plan{Folder: c.Dir, Inputs: []string{c.envPath()}}, files, c.Stdout)
}

// writeArgsFiles adds the files to the plan, and lists each as it is written.
func writeArgsFiles(plan outfile.Plan, files []generated, list io.Writer) error {
	for _, file := range files {
		plan.Others = append(plan.Others, outfile.File{Path: file.path, Kind: outfile.ArgsFile})
	}
	claim, err := plan.Claim()
	if err != nil {
		return err
	}
	defer claim.Close()
	for i, file := range files {
		if err := plan.Others[i].WriteText(file.text); err != nil {
			return err
		}
		fmt.Fprintln(list, render.Plain(file.path))
	}
	return nil
}

func (c *GenerateConfig) generate() ([]generated, error) {
	var asked []scenario.Named
	for _, name := range c.Scenarios {
		named, err := scenario.Find(name)
		if err != nil {
			return nil, err
		}
		asked = append(asked, named)
	}
	var files []generated
	for _, named := range scenario.Catalog {
		byName := slices.Contains(asked, named)
		if inSet := (named.Curated && c.Curated) || (!named.Curated && len(asked) == 0); !byName && !inSet {
			continue
		}
		switch text, err := c.argsFile(named.Name, named.Spec); {
		case errors.Is(err, scenario.ErrNeedsFork) && !byName:
			c.Note("left out " + err.Error())
		case err != nil:
			return nil, err
		default:
			files = append(files, generated{filepath.Join(c.Dir, named.Name+".yml"), text})
		}
	}
	return files, nil
}

func (c *GenerateConfig) check(files []generated) error {
	stale := 0
	for _, file := range files {
		stored, err := os.ReadFile(file.path)
		problem := "differs"
		switch {
		case errors.Is(err, fs.ErrNotExist):
			problem = "is missing"
		case err != nil:
			return err
		// Git may check files out with other line ends, and the first release wrote no checksum.
		case outfile.Unseal(strings.ReplaceAll(string(stored), "\r\n", "\n")) == outfile.Unseal(file.text):
			continue
		}
		stale++
		fmt.Fprintln(c.Stdout, render.Plain(file.path), problem)
	}
	fmt.Fprintf(c.Stdout, "%d of %s up to date\n", len(files)-stale, plural.Of(len(files), "file"))
	if stale > 0 {
		return verdict.Exit(verdict.ExitFail)
	}
	return nil
}
