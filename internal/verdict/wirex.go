package verdict

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
)

// Expectation is one entry of a list of known failures, and how it fared.
type Expectation struct {
	Line    int    `json:"line"`
	Client  string `json:"client,omitempty"`
	ID      string `json:"id,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	Class   string `json:"class,omitempty"`
	Mode    string `json:"mode,omitempty"`
	Reason  string `json:"reason"`
	// Matched counts the checks that the entry names, whatever their result.
	Matched int `json:"matched"`
	// Failing counts those of them that still fail.
	Failing    int      `json:"failing,omitzero"`
	NowPassing []string `json:"now_passing,omitempty"`
}

// Finding is what repeating a failure showed.
type Finding string

const (
	Stable      Finding = "stable"
	Flaky       Finding = "flaky"
	EarlierTest Finding = "earlier-test"
	// Unconfirmed means that no repeat could run.
	Unconfirmed Finding = "unconfirmed"
)

// Confirmation is how a failure fared on fresh clients.
type Confirmation struct {
	Finding  Finding `json:"finding"`
	Repeats  int     `json:"repeats"`
	Failures int     `json:"failures"`
	// After are the tests that bring the failure about, in order.
	After []string `json:"after,omitempty"`
}

// TestData is the Data of a wirex check: one test on one client.
type TestData struct {
	Test   string `json:"test"`
	Client string `json:"client"`
	// Class is the stable cause of anything but a pass.
	Class   string `json:"class,omitempty"`
	Network string `json:"network"`
	Format  string `json:"format"`
	// Mode is empty for the default mode, full.
	Mode        string `json:"mode,omitempty"`
	AccessLists string `json:"access_lists,omitempty"`
	// Targets says how each of the test's chains was announced.
	Targets    []string `json:"targets,omitempty"`
	EthVersion uint     `json:"eth_version,omitempty"`
	Millis     float64  `json:"ms"`
	Notes      []string `json:"notes,omitempty"`
	Timing     *Timing  `json:"timing,omitempty"`
	// Rejections has the client's reason for each invalid block that it rejected.
	Rejections []Rejection `json:"rejections,omitempty"`
	// Faults names each fault of a peer's that reached the client.
	Faults []string `json:"faults,omitempty"`

	// Expected is the reason that a list of known failures gives.
	Expected     string        `json:"expected,omitempty"`
	Confirmation *Confirmation `json:"confirmation,omitempty"`

	// The evidence of a failure.
	File       string   `json:"file,omitempty"`
	Reproduce  string   `json:"reproduce,omitempty"`
	Transcript []Event  `json:"transcript,omitempty"`
	ClientLog  []string `json:"client_log,omitempty"`
	// LogFile has the client's whole log. It is relative to the output folder.
	LogFile string `json:"log_file,omitempty"`
}

// DefaultMode is the mode that a check's id and data do not name.
const DefaultMode = "full"

// ModeName is the name that --mode takes.
func (d *TestData) ModeName() string { return cmp.Or(d.Mode, DefaultMode) }

// IsGrave says whether a failure's class is worse than any other. A client that
// timed out before may since have begun to crash, or to accept an invalid block.
func IsGrave(class string) bool {
	return slices.Contains([]string{"crashed", "accepted", "transient-valid"}, class)
}

// Rejection is why a client rejected a block that the fixture calls invalid.
type Rejection struct {
	// Exception is the fixture's, with alternatives joined by "|".
	Exception string `json:"exception"`
	// Reason is the client's message, if it gave one.
	Reason string `json:"reason,omitempty"`
	// Checked says that the two could be compared.
	Checked bool `json:"checked"`
}

// Timing splits a test's time into phases, in milliseconds.
type Timing struct {
	Load    float64 `json:"load_ms"`
	Boot    float64 `json:"boot_ms"`
	Connect float64 `json:"connect_ms"`
	Sync    float64 `json:"sync_ms"`
}

// Event is one line of a test's transcript.
type Event struct {
	// Millis counts from the start of the test.
	Millis float64 `json:"ms"`
	// Channel is "devp2p", "engine", or "assay" for our own decisions.
	Channel string `json:"channel"`
	Text    string `json:"text"`
}

func (e Event) String() string { return fmt.Sprintf("%9.3f ms  %-6s  %s", e.Millis, e.Channel, e.Text) }

// TestData decodes the data of a wirex check.
func (c *Check) TestData() (TestData, error) {
	var data TestData
	err := json.Unmarshal(c.Data, &data)
	return data, err
}

// Tests decodes the data of every check of a wirex report, on all cores.
func (r *Report) Tests() ([]TestData, error) {
	if r.tests != nil {
		return r.tests, nil
	}
	tests, parts := make([]TestData, len(r.Checks)), runtime.GOMAXPROCS(0)
	var decoding errgroup.Group
	for part := range parts {
		decoding.Go(func() (err error) {
			for i := part * len(tests) / parts; i < (part+1)*len(tests)/parts && err == nil; i++ {
				err = json.Unmarshal(r.Checks[i].Data, &tests[i])
			}
			return err
		})
	}
	if err := decoding.Wait(); err != nil {
		return nil, err
	}
	return tests, nil
}

// KeepTests lets the formats of a finished report share one decoding.
func (r *Report) KeepTests() {
	if r.Wirex != nil {
		r.tests, _ = r.Tests() // Each format that needs them meets the error.
	}
}
