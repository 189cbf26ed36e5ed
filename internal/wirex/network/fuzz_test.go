package network

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	for _, name := range []string{"prague", "BerlinToLondonAt5", "CancunToPragueAtTime15k", "ArrowGlacierToParisAtDiffC0000"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if rules, err := Parse(name); err == nil {
			require.NoError(t, rules.ChainConfig().CheckConfigForkOrder())
		}
	})
}
