package wirex_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/mode"
)

func TestAnAttachedClientTakesOneGenesisAndOneMode(t *testing.T) {
	check := func(modes []*mode.Mode, tests ...string) error {
		return wirex.CheckAttachable(wirex.Jobs(builtIn(tests...), []client.Source{new(client.Attached)}, &wirex.Options{Modes: modes}))
	}
	require.NoError(t, check(mode.All[:1], validTest))
	require.ErrorContains(t, check(mode.All[:1], validTest, invalidTest), "narrow them with --sim.limit")
	require.ErrorContains(t, check(mode.All, validTest), "give one --mode")
}
