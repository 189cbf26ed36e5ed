package pbstest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

// packageArgs is the part of what the ethereum-package's sanity check allows
// that tests use. Any other key is refused.
type packageArgs struct {
	Participants []struct {
		EL string `yaml:"el_type"`
		CL string `yaml:"cl_type"`
	}
	Services []string `yaml:"additional_services"`
	MEVType  string   `yaml:"mev_type"`
	Network  struct {
		Network   string
		ID        string `yaml:"network_id"`
		Deposit   string `yaml:"deposit_contract_address"`
		Seconds   int    `yaml:"seconds_per_slot"`
		Millis    int    `yaml:"slot_duration_ms"`
		Keys      int    `yaml:"num_validator_keys_per_node"`
		Mnemonic  string `yaml:"preregistered_validator_keys_mnemonic"`
		Prefunded string `yaml:"prefunded_accounts"`
	} `yaml:"network_params"`
	MEV map[string]yaml.Node `yaml:"mev_params"`
}

var (
	imageKeys    = []string{"helix_relay_image", "mev_relay_image", "mev_boost_image", "mev_builder_image", "mev_builder_cl_image"}
	stockMEVKeys = slices.Concat(imageKeys, []string{"mev_builder_subsidy", "run_multiple_relays", "commit_boost_config"})
	forkMEVKeys  = []string{"mev_relay", "mev_sidecar", "mev_builder", "helix_relay_config", "commit_boost_signer", "commit_boost_extra_files"}
)

// Devnet is what the ethereum-package makes of an args-file.
type Devnet struct {
	Relays, Validators int
	Images             []string
	// Helix and CommitBoost are the configs, with their holes filled.
	Helix, CommitBoost string
}

// Interpret applies the package's sanity rules, and fills its templates.
func Interpret(argsFile []byte, stock bool) (*Devnet, error) {
	var args packageArgs
	decoder := yaml.NewDecoder(bytes.NewReader(argsFile))
	decoder.KnownFields(true)
	if err := decoder.Decode(&args); err != nil {
		return nil, err
	}
	if err := args.check(stock); err != nil {
		return nil, err
	}
	devnet := &Devnet{Relays: max(len(args.MEV["mev_relay"].Content), 1), Validators: args.Network.Keys}
	if args.MEV["run_multiple_relays"].Value == "true" {
		devnet.Relays = 2
	}
	for _, key := range imageKeys {
		devnet.Images = append(devnet.Images, args.MEV[key].Value)
	}
	var relays []string
	for i := range devnet.Relays {
		relays = append(relays, fmt.Sprintf("http://0xa55c1285d84ba83a5ad26420cd5ad3091e49c55a813eee651cd467db38a8c8e63192f47955e9376f6b42f6d190571cb5@172.16.0.%d:4040", i+20))
	}
	var helixErr, sidecarErr error
	devnet.Helix, helixErr = renderTemplate(args.MEV["helix_relay_config"].Value, map[string]any{
		"POSTGRES_HOST_NAME": "helix-relay-postgres-2", "POSTGRES_PORT": 5432, "POSTGRES_DB": "postgres", "POSTGRES_USER": "postgres",
		"POSTGRES_PASS": "postgres", "BEACON_URI": "http://172.16.0.11:4000", "BLOCKSIM_URI": "http://172.16.0.12:8545",
	})
	devnet.CommitBoost, sidecarErr = renderTemplate(args.MEV["commit_boost_config"].Value, map[string]any{
		"Network": "/network-configs/config.yaml", "Port": 18550, "Relays": relays, "Timestamp": "1787220000",
	})
	return devnet, errors.Join(helixErr, sidecarErr)
}

func (a *packageArgs) check(stock bool) error {
	for _, key := range slices.Sorted(maps.Keys(a.MEV)) {
		if !slices.Contains(stockMEVKeys, key) && (stock || !slices.Contains(forkMEVKeys, key)) {
			return fmt.Errorf("invalid parameter %s for mev_params", key)
		}
	}
	for _, service := range a.Services {
		if !slices.Contains([]string{"dora", "spamoor", "prometheus"}, service) {
			return fmt.Errorf("invalid additional_services %s", service)
		}
	}
	for _, pair := range a.Participants {
		if !slices.Contains([]string{"geth", "nethermind"}, pair.EL) || !slices.Contains([]string{"lighthouse", "prysm", "teku", "nimbus", "lodestar"}, pair.CL) {
			return fmt.Errorf("unsupported launcher %s or %s", pair.EL, pair.CL)
		}
	}
	subsidy, subsidised := a.MEV["mev_builder_subsidy"]
	switch {
	case a.MEVType != "commit-boost" && (stock || a.MEVType != "custom"):
		return fmt.Errorf("unsupported MEV type: %s", a.MEVType)
	case subsidised && subsidy.Value != "0" && a.Network.Prefunded == "":
		return errors.New("a subsidy needs prefunded_accounts")
	case stock && subsidy.Kind == yaml.SequenceNode:
		return errors.New("the builder cannot read a list as its subsidy")
	case stock && a.MEV["run_multiple_relays"].Value == "true" && strings.HasSuffix(cmp.Or(a.MEV["helix_relay_image"].Value, ":main"), ":main"):
		return errors.New("helix-relay panicked: failed to parse config file: cores: missing field `tcp_bid_submissions_tile`")
	}
	return nil
}

func renderTemplate(text string, data map[string]any) (string, error) {
	parsed, err := template.New("").Option("missingkey=error").Parse(text)
	if err != nil {
		return "", err
	}
	var filled strings.Builder
	err = parsed.Execute(&filled, data)
	return filled.String(), err
}
