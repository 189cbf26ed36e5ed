package client

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
	"assay/internal/wirex/profile"
)

// instant is a client that is up at once, and that nobody calls.
type instant struct{ Source }

func (instant) Profile() *profile.Profile  { return new(profile.Profile) }
func (instant) Capabilities() Capabilities { return Capabilities{Replace: true, FastStart: true} }

func (instant) Start(context.Context, *fixture.Genesis, profile.Features) (*Instance, error) {
	return &Instance{EngineURL: "http://127.0.0.1:1", Release: func(bool) {}}, nil
}

// onOneCore gives two leases of a pool on a machine with one core.
func onOneCore(t *testing.T, workers int, test func(t *testing.T, first, second *Lease)) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(workers, time.Minute)
		test(t, pool.Lease(instant{}), pool.Lease(instant{}))
	})
}

// acquire returns once the lease has its client or is blocked. The function tells which.
func acquire(ctx context.Context, lease *Lease, heavy bool) (done func() bool) {
	returned := make(chan error, 1)
	go func() {
		_, err := lease.Acquire(ctx, &fixture.Genesis{Rules: new(network.Rules)}, 0, heavy)
		returned <- err
	}()
	synctest.Wait()
	return func() bool {
		synctest.Wait()
		return len(returned) == 1
	}
}

func TestOnlyLightTestsShareACore(t *testing.T) {
	for _, heavy := range []bool{false, true} {
		onOneCore(t, 2, func(t *testing.T, first, second *Lease) {
			t.Helper()
			require.True(t, acquire(t.Context(), first, heavy)())
			secondRuns := acquire(t.Context(), second, heavy)
			require.Equal(t, !heavy, secondRuns())
			first.Drop()
			require.True(t, secondRuns())
		})
	}
}

func TestAWorkerAndACoreCannotDeadlock(t *testing.T) {
	onOneCore(t, 1, func(t *testing.T, first, second *Lease) {
		t.Helper()
		require.True(t, acquire(t.Context(), first, false)())
		// The second has the only core, and waits for the first, which then wants that core.
		secondRuns := acquire(t.Context(), second, true)
		firstRuns := acquire(t.Context(), first, true)
		require.True(t, secondRuns())
		second.Close()
		require.True(t, firstRuns())
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	onOneCore(t, 1, func(t *testing.T, first, second *Lease) {
		t.Helper()
		require.True(t, acquire(t.Context(), first, true)())
		ctx, cancel := context.WithCancel(t.Context())
		ended := acquire(ctx, second, true)
		require.False(t, ended())
		cancel()
		require.True(t, ended())
	})
}
