package commitboost_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/pbs/commitboost"
)

// FuzzConfig checks that preflight passes no config that verify would then refuse.
func FuzzConfig(f *testing.F) {
	f.Add(everything)
	f.Add("chain = 'Hoodi'\n[pbs]\nmin_bid_eth = '0.1'\n[[relays]]\nurl = 'http://" + key + "@a'\nheaders = { X-Api-Key = { file = 'k' } }\n[signer.local.loader]\nkey_path = 'k'")
	f.Add(argsFile(everything))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = load(dir, "a.yml", text, true) // It may refuse, and must not panic.
		_, err := load(dir, "a.toml", text, false)
		if _, refusal := commitboost.CheckLoad(text); refusal == nil {
			require.NoError(t, err)
		}
	})
}
