package wirex_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/verdict"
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
	f.DropFinalState()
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

// One worker comes to its heavy test with the only slot, while the other has the only core.
func TestHeavyTestsCannotDeadlock(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	const heavy = 31_000_000
	light, after := claimingGas(t, "transactions[fork_Cancun]", 1), claimingGas(t, "invalid_first_block[fork_Cancun]", heavy)
	entries := fromFiles(t, light, after, claimingGas(t, "transactions[fork_Prague]", heavy))
	slices.SortFunc(entries, func(a, b *fixture.Entry) int { return strings.Compare(b.ID, a.ID) })
	slotTaken, coreTaken := make(chan struct{}), make(chan struct{})
	embedded := newRigged(t, func(instance *client.Instance, _ int) {
		genesis, err := engine.Over(instance.Engine).BlockByNumber(t.Context(), 0)
		require.NoError(t, err)
		if genesis.Hash != light.Test.Genesis.Header.Hash() {
			close(coreTaken)
			<-slotTaken
			return
		}
		intercept(t, instance, func(c *call) reply {
			if c.number == 1 && !isClosed(slotTaken) {
				close(slotTaken)
				<-coreTaken
			}
			return c.forward()
		})
	})
	options := wirex.DefaultOptions()
	options.Unsorted = true
	// A job on a client that is slow to start gives each slot a second worker.
	skipped := &fixture.Entry{Err: errors.New("it need not run")}
	jobs := slices.Concat(wirex.Jobs(entries, []client.Source{embedded}, new(wirex.DefaultOptions())), wirex.Jobs([]*fixture.Entry{skipped}, []client.Source{slowToStart{honest(t)}}, new(wirex.DefaultOptions())))
	passed := 0
	require.NoError(t, wirex.RunJobs(t.Context(), jobs, &options, func(r *wirex.Result) error {
		if r.Check.Result == verdict.Pass {
			passed++
		}
		return nil
	}))
	require.Equal(t, len(entries), passed)
}

type slowToStart struct{ client.Source }

func (slowToStart) Capabilities() client.Capabilities { return client.Capabilities{Replace: true} }

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
