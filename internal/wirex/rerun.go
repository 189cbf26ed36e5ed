package wirex

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"assay/internal/output"
	"assay/internal/plural"
	"assay/internal/verdict"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

// failures are the checks that failed in an earlier report.
type failures struct {
	// on has, for each test's id, the client and mode of each of its failures.
	on      map[string][]verdict.TestData
	clients map[string]bool
}

// RerunFlags reads RerunReport, if that is set, and gives the flags that repeat its
// failures. A report is outside data, so it never picks a binary to run.
func (c *Config) RerunFlags() ([]verdict.Flag, error) {
	path := c.RerunReport
	if path == "" {
		return nil, nil
	}
	report, err := output.ReadReport(path)
	if err != nil {
		return nil, err
	}
	if report.Wirex == nil {
		return nil, fmt.Errorf("%s is not a wirex report", path)
	}
	failed := &failures{on: map[string][]verdict.TestData{}, clients: map[string]bool{}}
	flags := slices.DeleteFunc(report.Wirex.Settings, func(flag verdict.Flag) bool { return !isSetting(flag) })
	// Only the jobs that failed are kept, so every mode and variant is planned.
	flags = append(flags, verdict.Flag{Name: "mode", Value: mode.AllName}, verdict.Flag{Name: "wirex-bals", Value: string(mode.Both)})
	for _, input := range report.Wirex.Inputs {
		flags = append(flags, verdict.Flag{Name: "input", Value: input})
	}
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
		tests := []string{data.Test}
		// Without the earlier tests that it needs, the failure would pass for fixed.
		if data.Confirmation != nil {
			tests = append(tests, data.Confirmation.After...)
		}
		for _, test := range tests {
			failed.on[test] = append(failed.on[test], verdict.TestData{Client: data.Client, Mode: data.Mode, AccessLists: data.AccessLists})
		}
	}
	if len(failed.on) == 0 {
		return nil, fmt.Errorf("no test failed in %s", path)
	}
	c.rerun = failed
	return flags, nil
}

// keep drops the jobs that did not fail. A client that the report does not have
// gets the failures of all.
func (f *failures) keep(jobs []*Job) []*Job {
	// --wirex-bals=both serves no lists to a client that ignores them, but the
	// earlier run may have, under --wirex-bals=serve.
	for _, job := range jobs {
		if job.Mode.AccessLists == mode.Withhold && job.Client.Profile().Quirks.IgnoresAccessLists {
			serving := Options{Settings: mode.Settings{AccessLists: mode.Serve}, Modes: mode.All[:1]}
			jobs = append(jobs, Jobs([]*fixture.Entry{job.Entry}, []client.Source{job.Client}, &serving)...)
		}
	}
	return slices.DeleteFunc(jobs, func(job *Job) bool {
		return !slices.ContainsFunc(f.on[job.Entry.ID], func(failure verdict.TestData) bool {
			sameClient := failure.Client == job.Client.Name() || !f.clients[job.Client.Name()]
			return sameClient && failure.Mode == job.Mode.Label() && failure.AccessLists == string(job.Mode.AccessLists)
		})
	})
}

// leftOut gives an error for each client that had failures, and that no client of
// this run stands for. geth@new stands for geth@old, and any client for a report's only one.
func (f *failures) leftOut(sources []client.Source) (problems []fixture.FileError) {
	counts := map[string]int{}
	for _, failures := range f.on {
		for _, failure := range failures {
			counts[failure.Client]++
		}
	}
	for name, count := range counts {
		standsFor := func(source client.Source) bool {
			return source.Name() == name || (!f.clients[source.Name()] && verdict.WithoutLabel(source.Name()) == verdict.WithoutLabel(name))
		}
		if len(f.clients) > 1 && !slices.ContainsFunc(sources, standsFor) {
			problems = append(problems, fixture.FileError{File: "client " + name, Err: fmt.Errorf("the report has %s on this client, but this run leaves the client out: name it with --client", plural.Of(count, "failed test"))})
		}
	}
	return problems
}

// requireJudged keeps a failure that is now skipped from counting as fixed.
func requireJudged(report *verdict.Report) error {
	for _, check := range report.Checks {
		if check.Result != verdict.Skip {
			continue
		}
		data, err := check.TestData()
		if err != nil {
			return err
		}
		if !judge.Class(data.Class).CouldNotRun() {
			report.AddProblem(check.ID, "this test failed in the earlier report, and is now skipped: "+check.Detail)
		}
	}
	return nil
}

func (f *failures) ids() []string { return slices.Collect(maps.Keys(f.on)) }

// absent gives an error for each failed test that the inputs no longer hold.
func (f *failures) absent(entries []*fixture.Entry) (problems []fixture.FileError) {
	missing := maps.Clone(f.on)
	for _, entry := range entries {
		delete(missing, entry.ID)
	}
	for id := range missing {
		problems = append(problems, fixture.FileError{File: id, Err: errors.New("this test failed in the earlier report, and is no longer in the input")})
	}
	return problems
}

// onlyEmbedded says whether a rerun needs no --client.
func (f *failures) onlyEmbedded() bool {
	return len(f.clients) == 1 && f.clients[client.EmbeddedName]
}
