package chain_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture/fixturetest"
)

func FuzzFromRLP(f *testing.F) {
	for _, name := range []string{"ommers[fork_London]", "transactions[fork_Amsterdam]"} {
		for _, block := range fixturetest.Generate(name).Blocks {
			f.Add(block.RLP)
		}
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		block, err := chain.FromRLP(encoded, nil)
		if err != nil {
			return
		}
		body, err := rlp.SplitListValues(block.RawBody)
		require.NoError(t, err)
		joined, err := rlp.MergeListValues(append([][]byte{block.RawHeader}, body...))
		require.NoError(t, err)
		require.Equal(t, encoded, joined, "the peer would serve other bytes than the author's")
		_, _ = block.Arguments(nil) // It may refuse, and must not panic.
	})
}
