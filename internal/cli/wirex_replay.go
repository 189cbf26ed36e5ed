package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
)

// This file is about running again: one test, a report's failures, or the rest
// of an interrupted run.

// commandFor gives the command that selects a test, with more flags.
func commandFor(entry *fixture.Entry, flags []string) string {
	words := []string{"assay", "wirex"}
	if entry.Input != "" {
		words = append(words, "--input", entry.Input)
	}
	// The id always needs quoting, and reads best inside one pair of quotes.
	return shellquote.Join(append(words, flags...)...) + " --sim.limit '" + strings.ReplaceAll("id:"+entry.ID, "'", `'\''`) + "'"
}

// isSetting says whether a flag changes how a test is run. The access-list mode
// is left out, as it is part of each check.
func isSetting(name string) bool { return strings.HasPrefix(name, "wirex-") && name != "wirex-bals" }

func settingsOf(flags *pflag.FlagSet) (settings []verdict.Flag) {
	flags.Visit(func(flag *pflag.Flag) {
		if isSetting(flag.Name) {
			settings = append(settings, verdict.Flag{Name: flag.Name, Value: flag.Value.String()})
		}
	})
	return settings
}

// reproducer gives the command that reruns a job on its client, with the same
// protocol settings.
func reproducer(flags *pflag.FlagSet, clientFlags map[string][]string) func(*wirex.Job) string {
	var settings []string
	for _, flag := range settingsOf(flags) {
		settings = append(settings, "--"+flag.Name+"="+flag.Value)
	}
	return func(job *wirex.Job) string {
		words := slices.Concat(clientFlags[job.Client.Name()], settings)
		if job.AccessLists == wirex.Serve {
			words = append(words, "--wirex-bals=serve")
		}
		return commandFor(job.Entry, words)
	}
}

// failures are the checks that failed in an earlier report.
type failures struct {
	inputs   []string
	settings []verdict.Flag
	// on has, for each test's id, the client and mode of each of its failures.
	on      map[string][]verdict.TestData
	clients map[string]bool
	served  bool
}

func loadFailures(path string) (*failures, error) {
	report, err := loadReport(path)
	if err != nil {
		return nil, err
	}
	if report.Wirex == nil {
		return nil, fmt.Errorf("%s is not a wirex report", path)
	}
	failed := &failures{inputs: report.Wirex.Inputs, on: map[string][]verdict.TestData{}, clients: map[string]bool{}}
	failed.settings = slices.DeleteFunc(report.Wirex.Settings, func(flag verdict.Flag) bool { return !isSetting(flag.Name) })
	for _, known := range report.Wirex.Clients {
		failed.clients[known.Name] = true
	}
	for _, check := range report.Checks {
		if check.Result != verdict.Fail {
			continue
		}
		data, err := check.TestData()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		failed.on[data.Test] = append(failed.on[data.Test], verdict.TestData{Client: data.Client, AccessLists: data.AccessLists})
		failed.served = failed.served || data.AccessLists == string(wirex.Serve)
	}
	if len(failed.on) == 0 {
		return nil, fmt.Errorf("no test failed in %s", path)
	}
	return failed, nil
}

// keep drops the jobs that did not fail. A client that the report does not have
// gets the failures of all.
func (f *failures) keep(jobs []*wirex.Job) []*wirex.Job {
	return slices.DeleteFunc(jobs, func(job *wirex.Job) bool {
		return !slices.ContainsFunc(f.on[job.Entry.ID], func(failure verdict.TestData) bool {
			sameClient := failure.Client == job.Client.Name() || !f.clients[job.Client.Name()]
			return sameClient && failure.AccessLists == string(job.AccessLists)
		})
	})
}

func (f *failures) ids() []string { return slices.Collect(maps.Keys(f.on)) }

// absent gives an error for each failed test that the inputs no longer hold.
func (f *failures) absent(entries []*fixture.Entry) (problems []fixture.FileError) {
	missing := maps.Clone(f.on)
	for _, entry := range entries {
		delete(missing, entry.ID)
	}
	for id := range missing {
		problems = append(problems, fixture.FileError{File: id, Err: errors.New("it failed before, and is not in the input")})
	}
	return problems
}

// onlyEmbedded says whether a rerun needs no --client. A report is outside
// data, so it never picks a binary to run.
func (f *failures) onlyEmbedded() bool {
	return len(f.clients) == 1 && f.clients[client.EmbeddedName]
}

// journalHeader records how this run was started.
func journalHeader(flags *pflag.FlagSet, jobs []*wirex.Job) (wirex.JournalHeader, error) {
	folder, err := os.Getwd()
	header := wirex.JournalHeader{Fingerprint: wirex.Fingerprint(jobs), Folder: folder}
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range redacted(values) {
			if flag.Name != "output-dir" && flag.Name != "json" {
				header.Flags = append(header.Flags, verdict.Flag{Name: flag.Name, Value: value})
			}
		}
	})
	return header, err
}

// restoreFlags sets the flags of an earlier run, but for those given now.
func restoreFlags(flags *pflag.FlagSet, earlier []verdict.Flag) error {
	given := map[string]bool{}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Name] = true })
	var err error
	for _, flag := range earlier {
		if !given[flag.Name] {
			err = errors.Join(err, flags.Set(flag.Name, flag.Value))
		}
	}
	return err
}
