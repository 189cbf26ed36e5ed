package scenario

import (
	"embed"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"assay/internal/pbs/evidence"
)

//go:embed templates
var templateFiles embed.FS

// Our own actions stand in <% %>, which leaves {{ }} to the ethereum-package.
var templates = template.Must(template.New("").Delims("<%", "%>").Funcs(template.FuncMap{"block_scalar": blockScalar}).ParseFS(templateFiles, "templates/*"))

func execute[T any](name string, data T) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

// streamAPIKey is no secret: a devnet's relay takes any key in this form.
const streamAPIKey = "5a7e0c1d-93b4-4f62-8a15-c0ffee00a55a"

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
	// Keystores holds the folders teku-keys and teku-secrets.
	Keystores string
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

// CommitBoostConfig is the sidecar's TOML.
func (s Spec) CommitBoostConfig(site Site) (string, error) {
	config := struct {
		Spec
		Site
		Entries []relayEntry
		Muxes   []muxEntry
	}{Spec: s, Site: site}
	for i, url := range site.Relays {
		config.Entries = append(config.Entries, relayEntry{s, site, "mev_relay_" + strconv.Itoa(i), url, streamAPIKey})
	}
	if s.poisoned() {
		// A validator's key is a valid one that no relay signs with.
		keys, err := ValidatorKeys(1)
		if err != nil {
			return "", err
		}
		config.Entries[0].URL = "http://" + string(keys[0]) + "@" + site.FirstRelayHost
	}
	if s.Topology == Mux {
		keys, err := muxKeys()
		if err != nil {
			return "", err
		}
		for i, relay := range config.Entries {
			relay.ID = muxRelayIDs[i]
			config.Muxes = append(config.Muxes, muxEntry{"node_" + strconv.Itoa(i) + "_to_helix", keys[i*keysPerMux:][:keysPerMux], relay})
		}
	}
	return execute("commit-boost.toml.tmpl", config)
}

// muxRelayIDs are cb-testing's, so that its reports can be compared with ours.
var muxRelayIDs = []string{"mux_helix", "mux_helix_1"}

var muxKeys = sync.OnceValues(func() ([]evidence.Pubkey, error) { return ValidatorKeys(keysPerMux * len(muxRelayIDs)) })
