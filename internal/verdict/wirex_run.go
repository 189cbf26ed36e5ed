package verdict

// WirexRun is what a wirex report says about the run as a whole.
type WirexRun struct {
	Inputs  []string `json:"inputs"`
	Clients []Client `json:"clients"`
	// Settings are the --wirex-* flags that were given.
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
}
