package profile_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"assay/internal/wirex/exception"
	"assay/internal/wirex/profile"
)

func TestWhatEachClientsMessagesMean(t *testing.T) {
	var samples map[string]struct {
		// Both map a text to the exceptions that it must give, and no others.
		Reasons  map[string]string `yaml:"reasons"`
		LogLines map[string]string `yaml:"log_lines"`
	}
	require.NoError(t, yaml.Unmarshal(must(os.ReadFile("testdata/reasons.yaml"))(t), &samples))
	for _, name := range profile.Catalog.Names() {
		t.Run(name, func(t *testing.T) {
			client := must(profile.Catalog.Builtin(name))(t)
			require.NotEmpty(t, samples[name].Reasons)
			for reason, want := range samples[name].Reasons {
				require.Equal(t, want, exception.Join(client.Exceptions.Lookup(reason)), reason)
			}
			require.Equal(t, client.Quirks.RefusalLog != nil, len(samples[name].LogLines) > 0, "only a refusal_log has sample lines")
			for line, want := range samples[name].LogLines {
				match := client.Quirks.RefusalLog.FindStringSubmatch(line)
				require.NotNil(t, match, line)
				require.Equal(t, want, exception.Join(client.Exceptions.Lookup(match[1])), line)
			}
		})
	}
}

func TestAClientIsKnownByItsHello(t *testing.T) {
	for hello, name := range map[string]string{
		"Geth/v1.17.12-stable/linux-amd64/go1.26.0": "geth",
		"reth/v2.5.1/x86_64-unknown-linux-gnu":      "reth",
		"erigon/v3.7.0/linux-amd64/go1.26.0":        "erigon",
		"EthereumJS/0.10.5/linux/node20.20.2":       "ethereumjs",
		"ethrex/v9.0.0":                             "ethrex",
		"besu/v26.2.0/linux-x86_64":                 "besu",
		"Nethermind/v1.36.0/linux-x64":              "nethermind",
		"Nimbus/v0.3.0":                             "nimbus-el",
	} {
		require.Equal(t, must(profile.Catalog.Builtin(name))(t).Exceptions, profile.ExceptionsOf(hello), hello)
		require.Nil(t, profile.ExceptionsOf("my-"+strings.ToLower(hello)))
	}
}
