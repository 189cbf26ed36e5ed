package chain_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture/fixturetest"
)

// placesOf gives the number of the block that has each transaction above the fork.
func placesOf(t *testing.T, tip *chain.Tip, fork uint64) map[common.Hash]uint64 {
	t.Helper()
	places := map[common.Hash]uint64{}
	for _, block := range tip.Blocks[fork+1:] {
		var body types.Body
		require.NoError(t, rlp.DecodeBytes(block.RawBody, &body))
		for _, transaction := range body.Transactions {
			places[transaction.Hash()] = block.Number()
		}
	}
	return places
}

func TestBranchesMoveKeepAndDropTransactions(t *testing.T) {
	for _, name := range []string{"transactions[fork_Paris]", "single_block[fork_Prague]", "transactions[fork_Amsterdam]"} {
		var builder chain.Builder
		plan, err := builder.Plan(fixturetest.Generate(name))
		require.NoError(t, err)
		b, err := builder.Branches(plan.Final, 0)
		require.NoError(t, err)
		require.Less(t, len(b.Shorter.Blocks), len(b.Own.Blocks))
		require.Less(t, len(b.Own.Blocks), len(b.Longer.Blocks))
		require.NotEmpty(t, b.Own.Accounts)

		own, longer, shorter := placesOf(t, b.Own, b.Fork), placesOf(t, b.Longer, b.Fork), placesOf(t, b.Shorter, b.Fork)
		require.Greater(t, len(own), 3, name)
		require.Len(t, longer, (len(own)+1)/2, name)
		require.Len(t, shorter, len(own)/3, name)
		for hash, number := range longer {
			require.Equal(t, own[hash]+1, number)
		}
		for hash, number := range shorter {
			require.Equal(t, own[hash], number)
		}
	}
}
