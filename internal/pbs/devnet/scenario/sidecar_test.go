package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/commitboost"
	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
)

// layOut writes a sidecar's files for a scenario, and gives its config's path.
func layOut(t *testing.T, name string, spec scenario.Spec) (*sidecar.Settings, *launch.Layout, string) {
	t.Helper()
	keys := scenario.ValidatorKeys(6)
	settings := &sidecar.Settings{Vars: launch.Vars{Dir: t.TempDir()}, Host: "127.0.0.1", ListenPort: "1", Chain: sidecar.Chain{GenesisTime: "1"}}
	network := &scenario.Network{Validators: keys[2:], FirstRelayHost: "127.0.0.1:2", Signer: sidecar.Signer{Keys: []*builderapi.Key{builderapi.InteropKey(0)}}}
	for i := range spec.Relays() {
		network.RelayURLs = append(network.RelayURLs, "http://"+string(keys[i])+"@127.0.0.1:2")
	}
	spec.Configure(settings, network)
	profile, err := sidecar.Profiles.Builtin(name)
	require.NoError(t, err)
	layout, err := profile.LayOut(settings)
	require.NoError(t, err)
	return settings, layout, filepath.Join(settings.Dir, profile.Config)
}

func TestCommitBoostIsToldWhatTheChecksExpect(t *testing.T) {
	for _, named := range scenario.Catalog {
		settings, _, path := layOut(t, evidence.CommitBoost, named.Spec)
		written, err := commitboost.LoadConfig(path, false)
		require.NoError(t, err, named.Name)
		want := settings.Features()
		require.Equal(t, named.Spec.Poisoned(), want.PoisonedRelays != nil, named.Name)
		want.PoisonedRelays = nil // A config alone does not show that a key is wrong.
		require.Equal(t, want, written.Features, named.Name)
	}
}

func TestMevBoostGetsItsRelaysFromFlagsOrFromAFile(t *testing.T) {
	spec := scenario.Basic()
	spec.Topology = scenario.TwoRelays
	settings, layout, _ := layOut(t, "mev-boost", spec)
	require.Contains(t, strings.Join(layout.Run, " "), "-relays "+settings.Relays[0].URL+","+settings.Relays[1].URL)

	spec.Topology = scenario.Mux
	settings, layout, path := layOut(t, "mev-boost", spec)
	require.Contains(t, strings.Join(layout.Run, " "), "-config "+path)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var config struct {
		Mux []struct {
			Validators []evidence.Pubkey `yaml:"validator_pubkeys"`
			Relays     []struct{ URL string }
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &config))
	require.Len(t, config.Mux, 2)
	for i, mux := range config.Mux {
		require.Equal(t, settings.Muxes[i].Validators, mux.Validators)
		require.Equal(t, []struct{ URL string }{{settings.Relays[i].URL}}, mux.Relays)
	}
}
