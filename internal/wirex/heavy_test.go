package wirex_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
)

// claimingGas is a test whose one block is invalid by the gas that it claims.
func claimingGas(t *testing.T, name string, gas uint64) *fixturetest.Fixture {
	t.Helper()
	f := fixturetest.New(name, fixture.Blocks)
	encoded, err := f.FirstBlockWith(func(header *types.Header) { header.GasUsed = gas })
	require.NoError(t, err)
	f.JSON["blocks"] = []object{{"rlp": encoded, "expectException": "BlockException.INVALID_GAS_USED"}}
	return f
}

func TestHeavyTestsDoNotShareACore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// overlap says whether a second client came up while the first waited for it.
	overlap := func(gas uint64, patience time.Duration) bool {
		var met atomic.Bool
		second := make(chan struct{})
		source := newRigged(t, func(_ *client.Instance, number int) {
			if number == 2 {
				close(second)
				return
			}
			select {
			case <-second:
				met.Store(true)
			case <-time.After(patience):
			}
		})
		entries := fromFiles(t, claimingGas(t, "transactions[fork_Cancun]", gas), claimingGas(t, "transactions[fork_Prague]", gas))
		requirePass(t, run(t, source, entries, func(o *wirex.Options) { o.Workers = 2 })...)
		return met.Load()
	}
	require.True(t, overlap(1, time.Minute))
	require.False(t, overlap(31_000_000, time.Second))
}
