package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"assay/internal/redact"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/release"
	"assay/internal/wirex/suite"
)

// testFlags say which consensus tests a command is about.
type testFlags struct {
	inputs  []string
	limit   string
	forks   []string
	formats []string
}

func (f *testFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.inputs, "input", nil, "a fixture file, folder, archive, URL or release `name`; repeatable (default: the built-in suite)")
	flags.StringVar(&f.limit, "sim.limit", "", "only tests whose id matches this `regexp`, or holds the text after \"id:\"")
	flags.StringSliceVar(&f.forks, "fork", nil, "only these `forks`, and the transitions to them")
	flags.StringSliceVar(&f.formats, "format", nil, "only these fixture `formats`, and a test once in each that holds it")
	complete(cmd, "fork", network.ForkNames()...)
	complete(cmd, "format", fixture.Formats...)
}

// collectOnly takes upstream's way to ask for a list out of the limit.
func (f *testFlags) collectOnly() bool {
	rest, found := strings.CutPrefix(f.limit, "collectonly")
	if found = found && (rest == "" || rest[0] == ':'); found {
		f.limit = strings.TrimPrefix(rest, ":")
	}
	return found
}

func (f *testFlags) selection() (*fixture.Selection, error) {
	selection := new(fixture.Selection)
	if f.limit != "" {
		if err := selection.LimitTo(f.limit); err != nil {
			return nil, fmt.Errorf("--sim.limit: %w", err)
		}
	}
	for _, name := range f.forks {
		if err := selection.AddFork(name); err != nil {
			return nil, fmt.Errorf("--fork: %w", err)
		}
	}
	for _, name := range f.formats {
		format, err := fixture.ParseFormat(name)
		if err != nil {
			return nil, fmt.Errorf("--format: %w", err)
		}
		selection.Formats = append(selection.Formats, format)
	}
	return selection, nil
}

// read indexes the selected tests. An index with no test has an error.
func (f *testFlags) read(cmd *cobra.Command, selection *fixture.Selection) (*fixture.Index, error) {
	var index *fixture.Index
	if len(f.inputs) == 0 {
		index = &fixture.Index{Entries: selection.Apply(suite.Entries())}
	} else {
		inputs, err := f.fetch(cmd)
		if err != nil {
			return nil, err
		}
		progress := render.NewProgress(cmd.ErrOrStderr(), "reading", "tests", render.Unknown)
		index = fixture.Scan(cmd.Context(), inputs, selection, progress.Add)
		progress.Close()
	}
	if cmd.Context().Err() != nil {
		return nil, errors.Join(errors.New("interrupted while reading the tests"), index.Close())
	}
	if len(index.Entries) == 0 && len(index.Errors) == 0 {
		index.Errors = []fixture.FileError{{File: "selection", Err: errors.New("no blockchain test matches")}}
	} else if len(index.Entries) > 0 {
		index.Errors = append(index.Errors, selection.Unmet(index.Entries)...)
	}
	return index, nil
}

// fetch downloads the inputs that are not on this machine.
func (f *testFlags) fetch(cmd *cobra.Command) ([]fixture.Input, error) {
	inputs := make([]fixture.Input, len(f.inputs))
	for i, input := range f.inputs {
		inputs[i].Path = input
		if !release.IsRemote(input) {
			if release.IsMistypedURL(input) {
				return nil, fmt.Errorf("--input number %d is no file, and as a URL it must start with https:// or http://", i+1)
			}
			continue
		}
		cache, err := release.NewCache(cmd.ErrOrStderr())
		if err != nil {
			return nil, err
		}
		inputs[i].Name = redact.Argument(strings.TrimSpace(input))
		if inputs[i].Path, err = cache.Fetch(cmd.Context(), input); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// redacted takes secrets out of the words that are URLs.
func redacted(words []string) []string {
	clean := make([]string, len(words))
	for i, word := range words {
		// A test's id or a path can look like user:password@host too.
		if clean[i] = word; strings.Contains(word, "://") {
			clean[i] = redact.Argument(word)
		}
	}
	return clean
}

// listTests prints ids on stdout, and what cannot be read on stderr.
func listTests(cmd *cobra.Command, entries []*fixture.Entry, problems []fixture.FileError) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	for _, entry := range entries {
		fmt.Fprintln(out, render.Plain(entry.ID))
		if entry.Err != nil {
			problems = append(problems, fixture.FileError{File: entry.File, Err: entry.Err})
		}
	}
	if err := out.Flush(); err != nil {
		return err
	}
	for _, problem := range problems {
		cmd.PrintErrln(render.Plain(fmt.Sprintf("ERROR %s: %v", problem.File, problem.Err)))
	}
	if len(problems) > 0 {
		return exitCode(verdict.ExitNoVerdict)
	}
	return nil
}
