package exception

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"assay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEveryAlternativeNameIsKnown(t *testing.T) {
	for name, others := range alsoDeclaredAs {
		for _, other := range append(others, name) {
			require.Contains(t, known, string(other))
		}
	}
}

func TestATableAsUsersTypeIt(t *testing.T) {
	var table Table
	require.NoError(t, yaml.Unmarshal([]byte("low: NONCE_IS_MAX\nroot: [BlockException.INVALID_STATE_ROOT, ' invalid_log_bloom']\nold: SENDER_NOT_EOA"), &table))
	require.NoError(t, yaml.Unmarshal([]byte("low: NONCE_MISMATCH_TOO_LOW\nold: []"), &table))
	require.Equal(t, []Name{"INVALID_LOG_BLOOM", "INVALID_STATE_ROOT", "NONCE_MISMATCH_TOO_LOW"}, table.Lookup("old root too low"))

	for text, cause := range map[string]string{
		"a: NONCE_IS_MAX\nb: NONCE_TO_LOW": `line 2: unknown exception "NONCE_TO_LOW"`,
		"'(': NONCE_IS_MAX":                "line 1: error parsing regexp",
		"'.*': NONCE_IS_MAX":               "matches every message",
		"[NONCE_IS_MAX]":                   "want a mapping",
	} {
		require.ErrorContains(t, yaml.Unmarshal([]byte(text), new(Table)), cause)
	}
}

func TestAReasonDiffersOnlyIfBothSidesAreKnown(t *testing.T) {
	anyName := rapid.Map(rapid.SampledFrom(append(known[:8:8], "INVALID_BAL_HASH", "INCORRECT_BLOCK_FORMAT")), func(name string) Name { return Name(name) })
	rapid.Check(t, func(t *rapid.T) {
		stated, declared := anyName.Draw(t, "stated"), rapid.SliceOfN(anyName, 1, 3).Draw(t, "declared")
		table := Table{{regexp.MustCompile("bad"), []Name{stated}}}
		fits := slices.ContainsFunc(declared, func(name Name) bool { return name == stated || slices.Contains(alsoDeclaredAs[stated], name) })
		if fits {
			require.Equal(t, Same, table.Match("a bad block", Join(declared)))
			require.Equal(t, Same, table.Match("a bad block", Join(declared)+"|NEW"))
		} else {
			require.Equal(t, Different, table.Match("a bad block", Join(declared)))
			require.Equal(t, Unchecked, table.Match("a bad block", Join(declared)+"|NEW"))
		}
		require.Equal(t, Unchecked, table.Match("something else", Join(declared)))
	})
}
