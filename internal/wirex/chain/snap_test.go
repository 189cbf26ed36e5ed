package chain_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture/fixturetest"
)

func TestPaddingIsValidAcrossAFork(t *testing.T) {
	for _, network := range []string{"HomesteadToDaoAt5", "EIP158ToByzantiumAt5", "BerlinToLondonAt5"} {
		var builder chain.Builder
		test := fixturetest.Generate("fork_transition[fork_" + network + "]")
		plan, err := builder.Plan(test)
		require.NoError(t, err)
		padded, err := builder.Snap(test, plan.Final[:3])
		require.NoError(t, err, network)
		require.Greater(t, padded.Sync.Pivot().Number(), uint64(2))

		// Snap has go-ethereum execute the blocks that it is given, and compares their roots.
		_, err = builder.Snap(test, padded.Sync.Blocks)
		require.NoError(t, err, network)
	}
}
