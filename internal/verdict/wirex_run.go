package verdict

import (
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

// RequireEveryClientTested adds a problem for each client whose tests were all
// skipped or excused, so that another client's passes cannot stand for it. A part
// of a run proves nothing of the kind: the client's passes may be in the rest.
func (r *Report) RequireEveryClientTested() error {
	if shard := r.Wirex.Shard; r.Partial || (shard != nil && shard.Count > 1) {
		return nil
	}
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
			r.AddProblem(source, fmt.Sprintf("it passed no test: %d skipped, %d failed as expected", own.Skipped, own.Warned))
		}
	}
	return nil
}
