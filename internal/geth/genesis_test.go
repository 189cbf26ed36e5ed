package geth

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/stretchr/testify/require"
)

func TestALargeGenesisIsStoredAsGoEthereumWouldBuildIt(t *testing.T) {
	empty, large := common.Address{1}, common.Address{2}
	slot, value := common.Hash{3}, common.Hash{4}
	genesis := &core.Genesis{Config: params.MergedTestChainConfig, Difficulty: new(big.Int), Alloc: types.GenesisAlloc{
		empty: {Balance: new(big.Int)},
		large: {Balance: big.NewInt(5), Nonce: 6, Code: make([]byte, largeState), Storage: map[common.Hash]common.Hash{slot: value, value: {}}},
	}}
	want := genesis.ToBlock().Hash()
	for _, pathScheme := range []bool{false, true} {
		options := Options{PathScheme: pathScheme, DataDir: t.TempDir()}
		// The second start finds the genesis there.
		for range 2 {
			node, err := Start(genesis, nil, options)
			require.NoError(t, err)
			chain := node.Eth.BlockChain()
			require.Equal(t, want, chain.CurrentBlock().Hash())
			require.Equal(t, genesis.Config.String(), chain.Config().String())
			require.Empty(t, rawdb.ReadGenesisStateSpec(node.Eth.ChainDb(), want))
			state, err := chain.State()
			require.NoError(t, err)
			require.True(t, state.Exist(empty))
			require.Equal(t, value, state.GetState(large, slot))
			require.Len(t, state.GetCode(large), largeState)
			require.NoError(t, node.Close())
		}
	}
}
