package profile_test

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/profile"
)

func TestWhatNimbusCannotSync(t *testing.T) {
	var blocks []*chain.Block
	for number := range int64(3) {
		blocks = append(blocks, new(chain.Block))
		blocks[number].Header = &types.Header{Number: big.NewInt(number)}
	}
	call, final := new(engine.NewPayload), engine.Forkchoice{Finalized: common.Hash{1}}
	nimbus, geth := must(profile.Catalog.Builtin("nimbus-el"))(t), must(profile.Catalog.Builtin("geth"))(t)
	for name, test := range map[string]struct {
		target chain.SyncTarget
		reason string
	}{
		"a valid chain":                {chain.SyncTarget{Blocks: blocks, Want: chain.WantCanonical, Call: call, Forkchoice: final}, ""},
		"by hash, with nothing final":  {chain.SyncTarget{Blocks: blocks, Want: chain.WantCanonical}, ""},
		"by hash, with one block":      {chain.SyncTarget{Blocks: blocks[:2], Want: chain.WantCanonical}, "one block"},
		"a payload with nothing final": {chain.SyncTarget{Blocks: blocks, Want: chain.WantCanonical, Call: call}, "no finalized block"},
		"an invalid payload":           {chain.SyncTarget{Blocks: blocks, Want: chain.WantInvalid, Invalid: blocks[2], Call: call, Forkchoice: final}, ""},
		"an invalid ancestor":          {chain.SyncTarget{Blocks: blocks, Want: chain.WantInvalid, Invalid: blocks[1], Call: call, Forkchoice: final}, "fetched from a peer"},
		"an invalid head by hash":      {chain.SyncTarget{Blocks: blocks, Want: chain.WantInvalid, Invalid: blocks[2]}, "fetched from a peer"},
	} {
		got := nimbus.Quirks.CannotSync(&test.target)
		require.Contains(t, got, test.reason, name)
		require.Equal(t, test.reason == "", got == "", name)
		require.Empty(t, geth.Quirks.CannotSync(&test.target), name)
	}
}
