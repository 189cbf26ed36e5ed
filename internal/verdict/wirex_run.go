package verdict

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// WirexRun is what a wirex report says about the run as a whole.
type WirexRun struct {
	// RunID is that of the journal, if the run kept one.
	RunID   string   `json:"run_id,omitempty"`
	Inputs  []string `json:"inputs"`
	Clients []Client `json:"clients"`
	// Settings are the --wirex-* flags that were given, and --no-timeouts.
	Settings []Flag `json:"settings,omitempty"`
	// Selection has the flags that left some of the inputs' tests out.
	Selection []Flag `json:"selection,omitempty"`
	// Quick is set if only one test of each shape ran.
	Quick *Quick `json:"quick,omitempty"`
	// Requests are the forks, formats and modes that were named.
	Requests []Request `json:"requests,omitempty"`
	// Planned is the number of checks that a complete run gives.
	Planned int     `json:"planned"`
	Seconds float64 `json:"seconds"`
	// OtherFiles counts JSON files that hold no blockchain test.
	OtherFiles int `json:"other_files"`
	// Duplicates counts tests that ran once although the input held them again.
	Duplicates   int           `json:"duplicates"`
	Shard        *Shard        `json:"shard,omitempty"`
	Expectations []Expectation `json:"expectations,omitempty"`
}

// Flag is one use of a command-line flag.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Quick counts the tests that --quick picked, and those that it picked from.
type Quick struct {
	Picked int `json:"picked"`
	Of     int `json:"of"`
}

// Request is a fork, format or mode that the user named. A run that does not test it cannot pass.
type Request struct {
	Flag string `json:"flag"`
	// Selected says that it has a test in some shard, and Tested that this report has one that was not skipped.
	Selected bool `json:"selected"`
	Tested   bool `json:"tested"`
}

// Unmet gives an error if it has no test, or if a whole run has skipped them all.
func (r Request) Unmet(wholeRun bool) error {
	switch {
	case !r.Selected:
		return errors.New("none of the selected tests matches it")
	case wholeRun && !r.Tested:
		return errors.New("all of its tests were skipped")
	}
	return nil
}

// Shard says which part of a run a report covers.
type Shard struct {
	// Index counts from 1.
	Index int `json:"index"`
	Count int `json:"count"`
	// Plan is equal for shards of the same tests and clients.
	Plan string `json:"plan"`
}

// Client is a client under test.
type Client struct {
	Name string `json:"name"`
	// Version is the name that the client gave in its devp2p handshake.
	Version string `json:"version,omitempty"`
	// Profile is a digest of the profile that the client was run with.
	Profile string `json:"profile,omitempty"`
}

// WithoutLabel gives geth for geth@old.
func WithoutLabel(client string) string {
	name, _, _ := strings.Cut(client, "@")
	return name
}

// NoteVersion records a client's version, and refuses a second one.
func (r *WirexRun) NoteVersion(client, version string) error {
	i := slices.IndexFunc(r.Clients, func(known Client) bool { return known.Name == client })
	if i < 0 || version == "" {
		return nil
	}
	if known := r.Clients[i].Version; known != "" && known != version {
		return fmt.Errorf("the client %s is %s, but the run's other results are of %s", client, version, known)
	}
	r.Clients[i].Version = version
	return nil
}

// IsWhole is false for one of several shards, and for a run that was cut short.
func (r *Report) IsWhole() bool {
	return !r.Partial && (r.Wirex.Shard == nil || r.Wirex.Shard.Count == 1)
}

// RequireAllTested adds a problem for each request and each client that has no
// verdict of its own, so that other passes cannot stand for it. A part of a run
// proves less: what it has not tested may be in the rest.
func (r *Report) RequireAllTested() error {
	defer r.Normalize()
	for _, request := range r.Wirex.Requests {
		if err := request.Unmet(r.IsWhole()); err != nil {
			r.AddProblem(request.Flag, err.Error())
		}
	}
	if !r.IsWhole() {
		return nil
	}
	return r.requireEveryClientTested()
}

func (r *Report) requireEveryClientTested() error {
	counts, tested := map[string]*Counts{}, map[string]bool{}
	for i := 0; i < len(r.Checks) && len(tested) < len(r.Wirex.Clients); i++ {
		data, err := r.Checks[i].TestData()
		if err != nil {
			return err
		}
		if result := r.Checks[i].Result; result == Pass || result == Fail {
			tested[data.Client] = true
		}
		if counts[data.Client] == nil {
			counts[data.Client] = new(Counts)
		}
		counts[data.Client].Add(r.Checks[i].Result)
	}
	for _, client := range r.Wirex.Clients {
		source, own := "client "+client.Name, counts[client.Name]
		explained := slices.ContainsFunc(r.Errors, func(problem Problem) bool { return problem.Source == source })
		// A client has no checks only in a rerun of other clients' failures.
		if own != nil && !tested[client.Name] && !explained {
			detail := fmt.Sprintf("it passed no test: %d skipped", own.Skipped)
			if own.Warned > 0 {
				detail += fmt.Sprintf(", and %d failed but listed in --expect", own.Warned)
			}
			r.AddProblem(source, detail)
		}
	}
	return nil
}
