package scenario

import (
	"embed"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"assay/internal/pbs/api"
	"assay/internal/pbs/evidence"
)

//go:embed templates
var templateFiles embed.FS

// Our own actions stand in <% %>, which leaves {{ }} to the ethereum-package.
var templates = template.Must(template.New("").Delims("<%", "%>").Funcs(template.FuncMap{
	"block_scalar": blockScalar,
	"module_id":    func() string { return api.DevnetModuleID },
}).ParseFS(templateFiles, "templates/*"))

func execute[T any](name string, data T) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

// StreamAPIKey is no secret: a devnet's relay takes any key in this form.
const StreamAPIKey = "5a7e0c1d-93b4-4f62-8a15-c0ffee00a55a"

// Site is where a backend puts Commit-Boost. A value may be a template hole.
type Site struct {
	// Chain is a TOML value.
	Chain      string
	Host, Port string
	// Relays are URLs with the relays' true keys.
	Relays []string
	// FirstRelayHost, with its port, is what a poisoned URL leads to.
	FirstRelayHost string
	ExecutionRPC   string
	APIKeyFile     string
	SignerPort     int
	// The signer's keys are in KeyFile, or if that is empty in the folders
	// teku-keys and teku-secrets of Keystores.
	KeyFile, Keystores string
	// Validators are split between the muxes.
	Validators []evidence.Pubkey
	Timing
}

// Timing is when a sidecar asks, and how long it waits.
type Timing struct {
	LateInSlot, HeaderTimeout, MuxHeaderTimeout, PayloadTimeout time.Duration
	// These are for timing games.
	FirstPoll, PollInterval time.Duration
}

// RelayIDs are what the config calls a relay, among the default ones and in a mux.
func RelayIDs(index int) []string {
	ids := []string{"mev_relay_" + strconv.Itoa(index)}
	if index < len(muxRelayIDs) {
		ids = append(ids, muxRelayIDs[index])
	}
	return ids
}

type relayEntry struct {
	Spec
	Site
	ID, URL string
	APIKey  string
}

type muxEntry struct {
	ID         string
	Validators []evidence.Pubkey
	Relay      relayEntry
}

// RelayURLs are those that the sidecar is given.
func (s Spec) RelayURLs(site *Site) ([]string, error) {
	if !s.Poisoned() {
		return site.Relays, nil
	}
	// A validator's key is a valid one that no relay signs with.
	keys, err := ValidatorKeys(1)
	if err != nil {
		return nil, err
	}
	return append([]string{"http://" + string(keys[0]) + "@" + site.FirstRelayHost}, site.Relays[1:]...), nil
}

// MuxShares are the validators of each relay's mux.
func (s *Site) MuxShares() [][]evidence.Pubkey {
	return slices.Collect(slices.Chunk(s.Validators, len(s.Validators)/len(s.Relays)))
}

// CommitBoostConfig is the sidecar's TOML.
func (s Spec) CommitBoostConfig(site Site) (string, error) {
	config := struct {
		Spec
		Site
		Entries []relayEntry
		Muxes   []muxEntry
	}{Spec: s, Site: site}
	urls, err := s.RelayURLs(&site)
	if err != nil {
		return "", err
	}
	for i, url := range urls {
		config.Entries = append(config.Entries, relayEntry{s, site, RelayIDs(i)[0], url, StreamAPIKey})
	}
	if s.Topology == Mux {
		for i, relay := range config.Entries {
			relay.ID = muxRelayIDs[i]
			config.Muxes = append(config.Muxes, muxEntry{"node_" + strconv.Itoa(i) + "_to_helix", site.MuxShares()[i], relay})
		}
	}
	return execute("commit-boost.toml.tmpl", config)
}

// muxRelayIDs are cb-testing's, so that its reports can be compared with ours.
var muxRelayIDs = []string{"mux_helix", "mux_helix_1"}

var muxKeys = sync.OnceValues(func() ([]evidence.Pubkey, error) { return ValidatorKeys(keysPerMux * len(muxRelayIDs)) })
