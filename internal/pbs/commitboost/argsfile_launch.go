package commitboost

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"

	"assay/internal/bounded"
)

// ArgsFile is a Kurtosis args-file that is yet to be launched.
type ArgsFile struct {
	Path string
	Text []byte

	params *mevParams
}

// ReadArgsFile does not look into the embedded configs.
func ReadArgsFile(name string) (*ArgsFile, error) {
	file := &ArgsFile{Path: name}
	var err error
	if file.Text, err = bounded.YAMLFile(name); err == nil {
		file.params, err = parseArgsFile(file.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("args-file %s: %w", name, err)
	}
	return file, nil
}

// HelixImage is empty if the file leaves it to the package.
func (a *ArgsFile) HelixImage() string { return a.params.HelixImage }

// WithHelixImage is the file's text with another image for helix.
func (a *ArgsFile) WithHelixImage(image string) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(a.Text, &root); err != nil {
		return nil, err
	}
	// Anywhere, as mev_params may take the key from an anchor.
	var replace func(*yaml.Node)
	replace = func(node *yaml.Node) {
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "helix_relay_image" {
				child.Alias = nil
				child.SetString(image)
			}
			replace(child)
		}
	}
	replace(&root)
	return yaml.Marshal(&root)
}

// ErrUnknownHole is a hole that only some other package could fill.
var ErrUnknownHole = errors.New("it has a template placeholder that assay has no value for")

// sampleGenesis lies in the past, so that no program waits for it.
const sampleGenesis = 1700000000

// HelixConfig has its holes filled with values like the package's. It is empty
// if the file has none.
func (a *ArgsFile) HelixConfig() (string, error) {
	return fill("helix_relay_config", a.params.Helix, map[string]string{
		"POSTGRES_HOST_NAME": "127.0.0.1", "POSTGRES_PORT": "5432",
		"POSTGRES_DB": "postgres", "POSTGRES_USER": "postgres", "POSTGRES_PASS": "postgres",
		"BEACON_URI": "http://127.0.0.1:4000", "BLOCKSIM_URI": "http://127.0.0.1:8545",
		"NETWORK_NAME": "kurtosis", "GENESIS_TIME": fmt.Sprint(sampleGenesis), "GENESIS_VALIDATORS_ROOT": "0x" + strings.Repeat("1f", 32),
		"HELIX_RELAY_ENDPOINT_PORT": "4040", "HELIX_RELAY_WEBSITE_PORT": "9060", "HELIX_RELAY_ENDPOINT_URL": "helix-relay:4040",
		"HELIX_RELAY_PUBKEY": devnetRelayKey, "GENESIS_CONFIG_MOUNT_PATH_ON_CONTAINER": "/network-configs",
	})
}

// SidecarConfig has its holes filled with values like the package's.
func (a *ArgsFile) SidecarConfig() (string, error) {
	return fill("commit_boost_config", a.params.CommitBoost.Value, struct {
		Network         string
		Port, Timestamp int
		Relays          []string
	}{"/network-configs/config.yaml", 18550, sampleGenesis, slices.Repeat([]string{"http://" + devnetRelayKey + "@helix-relay:4040"}, a.params.relayCount())})
}

// fill runs the template as Kurtosis does.
func fill[T any](name, text string, holes T) (string, error) {
	parsed, err := template.New(name).Option("missingkey=error").Parse(text)
	if err != nil {
		return "", err
	}
	var filled strings.Builder
	err = parsed.Execute(&filled, holes)
	// The library has no type for these errors.
	if err != nil && (strings.Contains(err.Error(), "no entry for key") || strings.Contains(err.Error(), "can't evaluate field")) {
		err = fmt.Errorf("%w: %w", ErrUnknownHole, err)
	}
	return filled.String(), err
}
