package mode

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
)

func TestReorgsThatNoTestIsAboutGetAFreshClient(t *testing.T) {
	branch := func(genesisRoot common.Hash, name byte, length int) []*chain.Block {
		blocks := []*chain.Block{{Block: devp2p.Block{Header: &types.Header{Root: genesisRoot}}}}
		for i := range length {
			blocks = append(blocks, &chain.Block{Block: devp2p.Block{Hash: common.Hash{name, byte(i)}, Header: new(types.Header)}})
		}
		return blocks
	}
	funded, empty := common.Hash{1}, types.EmptyRootHash
	for name, test := range map[string]struct {
		held, next []*chain.Block
		reason     string
	}{
		"a branch of 64 blocks":        {branch(funded, 'a', 2), branch(funded, 'b', 64), ""},
		"a branch of 65 blocks":        {branch(funded, 'a', 2), branch(funded, 'b', 65), "the chain would reorg to a branch of more than 64 blocks"},
		"a long extension":             {branch(funded, 'a', 2), branch(funded, 'a', 100), ""},
		"back to an empty genesis":     {branch(empty, 'a', 2), branch(empty, 'b', 2), "the chain would reorg back to a state with no accounts"},
		"onward from an empty genesis": {branch(empty, 'a', 2), branch(empty, 'a', 3), ""},
	} {
		session, target := &client.Session{Peer: new(devp2p.Peer), Longest: test.held}, &chain.SyncTarget{Blocks: test.next}
		require.Equal(t, test.reason, (&Job{Settings: new(Settings)}).notReusable(session, target), name)
		require.Empty(t, (&Job{Settings: &Settings{Unsorted: true}}).notReusable(session, target), name)
	}
}
