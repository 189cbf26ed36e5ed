package wirex

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"assay/internal/output"
	"assay/internal/redact"
	"assay/internal/render"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/release"
	"assay/internal/wirex/suite"
)

// Tests say which consensus tests a command is about.
type Tests struct {
	// Inputs are files, folders, URLs and release names. With none, the built-in suite runs.
	Inputs []string
	// Limit is a pattern for the tests' ids.
	Limit          string
	Forks, Formats []string
}

// collectOnly takes upstream's way to ask for a list out of the limit.
func (t *Tests) collectOnly() bool {
	rest, found := strings.CutPrefix(t.Limit, "collectonly")
	if found = found && (rest == "" || rest[0] == ':'); found {
		t.Limit = strings.TrimPrefix(rest, ":")
	}
	return found
}

func (t *Tests) selection() (*fixture.Selection, error) {
	selection := new(fixture.Selection)
	if t.Limit != "" {
		if err := selection.LimitTo(t.Limit); err != nil {
			return nil, fmt.Errorf("--sim.limit: %w", err)
		}
	}
	for _, name := range t.Forks {
		if err := selection.AddFork(name); err != nil {
			return nil, fmt.Errorf("--fork: %w", err)
		}
	}
	for _, name := range t.Formats {
		format, err := fixture.ParseFormat(name)
		if err != nil {
			return nil, fmt.Errorf("--format: %w", err)
		}
		selection.Formats = append(selection.Formats, format)
	}
	return selection, nil
}

// read indexes the selected tests. An index with no test has an error.
func (t *Tests) read(ctx context.Context, log io.Writer, selection *fixture.Selection) (*fixture.Index, error) {
	var index *fixture.Index
	if len(t.Inputs) == 0 {
		index = &fixture.Index{Entries: selection.Apply(suite.EntriesFor(t.Limit))}
	} else {
		inputs, err := t.fetch(ctx, log)
		if err != nil {
			return nil, err
		}
		progress := render.NewProgress(log, "reading", "tests", render.Unknown)
		index = fixture.Scan(ctx, inputs, selection, progress.Add)
		progress.Close()
	}
	if ctx.Err() != nil {
		return nil, errors.Join(errors.New("interrupted while reading the tests"), index.Close())
	}
	if len(index.Entries) == 0 && len(index.Errors) == 0 {
		index.Errors = []fixture.FileError{{File: "selection", Err: errors.New("no blockchain test matches")}}
	}
	return index, nil
}

// fetch downloads the inputs that are not on this machine.
func (t *Tests) fetch(ctx context.Context, log io.Writer) ([]fixture.Input, error) {
	inputs := make([]fixture.Input, len(t.Inputs))
	for i, input := range t.Inputs {
		inputs[i].Path = input
		if !release.IsRemote(input) {
			if release.IsMistypedURL(input) {
				return nil, fmt.Errorf("--input number %d is no file, and as a URL it must start with https:// or http://", i+1)
			}
			continue
		}
		cache, err := release.NewCache(log)
		if err != nil {
			return nil, err
		}
		inputs[i].Name = redact.Argument(strings.TrimSpace(input))
		if inputs[i].Path, err = cache.Fetch(ctx, input); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

// redacted takes secrets out of the words that are URLs.
func redacted(words ...string) []string {
	clean := make([]string, len(words))
	for i, word := range words {
		// A test's id or a path can look like user:password@host too.
		clean[i] = word
		if before, _, isURL := strings.Cut(word, "://"); isURL {
			// An argument for a client has the URL after its flag's name.
			start := strings.LastIndexByte(before, '=') + 1
			clean[i] = word[:start] + redact.Argument(word[start:])
		}
	}
	return clean
}

// listTests prints ids on stdout, and what cannot be read on stderr.
func listTests(console output.Console, entries []*fixture.Entry, problems []fixture.FileError) error {
	out := bufio.NewWriter(console.Stdout)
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
		console.Note(fmt.Sprintf("ERROR %s: %v", problem.File, problem.Err))
	}
	if len(problems) > 0 {
		return verdict.Exit(verdict.ExitNoVerdict)
	}
	return nil
}
