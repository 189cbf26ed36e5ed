package mode

import (
	"testing"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/profile"
)

func TestEveryModeMarksATestWithMuchGasAsHeavy(t *testing.T) {
	for gas, heavy := range map[uint64]bool{heavyGas: false, heavyGas + 1: true} {
		f := fixturetest.New("transactions[fork_Cancun]", fixture.Blocks)
		encoded, err := f.FirstBlockWith(func(header *types.Header) { header.GasUsed = gas })
		require.NoError(t, err)
		marked := map[string]bool{}
		for _, exception := range []string{"", "BlockException.INVALID_GAS_USED"} {
			test := &fixture.Test{Genesis: f.Test.Genesis, Blocks: []fixture.Block{{RLP: encoded, Exception: exception}}}
			for _, mode := range All {
				plan, err := mode.Plan(&Job{
					Test: test, Builder: new(chain.Builder), Mode: mode,
					Profile: new(profile.Profile), Capabilities: client.Capabilities{Replace: true}, Settings: new(DefaultSettings()),
				})
				// Some modes take no invalid block, and some see that this one is not valid.
				if err == nil && len(plan.Steps) > 0 {
					require.Equal(t, heavy, plan.Steps[0].Heavy, mode.Name)
					marked[mode.Name] = true
				}
			}
		}
		require.Subset(t, marked, map[string]bool{Default: true, "serve": true, "engine": true})
	}
}
