package wirex_test

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/profile"
)

func inRestartMode(options *wirex.Options) { options.Modes, _ = mode.Named("restart") }

// riggedLifecycle counts restarts. It stops or restarts in its own way, if it has one.
type riggedLifecycle struct {
	client.Lifecycle
	stop       func(client.Lifecycle) error
	startError error
	restarts   atomic.Int32
}

func (l *riggedLifecycle) Stop(ctx context.Context) error {
	if l.stop != nil {
		return l.stop(l.Lifecycle)
	}
	return l.Lifecycle.Stop(ctx)
}

func (l *riggedLifecycle) Restart(ctx context.Context) error {
	if l.restarts.Add(1); l.startError != nil {
		return l.startError
	}
	return l.Lifecycle.Restart(ctx)
}

func TestRestartModePassesAnHonestClient(t *testing.T) {
	t.Parallel()
	r := run(t, honest(t), builtIn(validTest), inRestartMode)[0]
	requirePass(t, r)
	require.Empty(t, r.Notes, "both syncs were cut off")
}

func TestRestartModeCatchesFaults(t *testing.T) {
	t.Parallel()
	bad := branchesOf(t, forkedTest).Bad.Invalid
	dying := func(err error) func(client.Lifecycle) error {
		return func(lifecycle client.Lifecycle) error {
			lifecycle.Kill()
			return err
		}
	}
	for name, tt := range map[string]struct {
		stop       func(client.Lifecycle) error
		startError error
		// lie begins after so many restarts.
		lie      func(*call) reply
		restarts int32
		class    judge.Class
		detail   string
	}{
		"it saves nothing":       {stop: dying(nil), class: judge.LostData, detail: "before SIGTERM, and #0"},
		"it crashes as it stops": {stop: dying(client.ErrCrashed), class: judge.Crashed, detail: "crashed after SIGTERM: signal: killed"},
		"it does not stop":       {stop: func(client.Lifecycle) error { return context.DeadlineExceeded }, class: judge.Unresponsive, detail: "still running"},
		"it does not come up":    {startError: &client.StartError{Err: errors.New("corrupt database")}, class: judge.NoRestart, detail: "corrupt database"},
		"a head from nowhere":    {lie: showingBlock("latest", &common.Hash{1}), restarts: 2, class: judge.WrongChain, detail: "that forkchoiceUpdated has named"},
		"a gap below the head":   {lie: showingBlock("0x1", nil), restarts: 3, class: judge.WrongChain, detail: `"SIGKILL and restart during the sync": eth_getBlockByNumber for #1`},
		"a stored bad block":     {lie: when(isAbout(bad.Hash), saying(engine.Valid, nil)), restarts: 6, class: judge.Accepted, detail: "newPayload for the invalid block"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := newRigged(t, func(instance *client.Instance, _ int) {
				lifecycle := &riggedLifecycle{Lifecycle: instance.Lifecycle, stop: tt.stop, startError: tt.startError}
				if instance.Lifecycle = lifecycle; tt.lie != nil {
					intercept(t, instance, when(func(*call) bool { return lifecycle.restarts.Load() >= tt.restarts }, tt.lie))
				}
			})
			requireFailure(t, run(t, source, builtIn(forkedTest), inRestartMode)[0], tt.class, tt.detail)
		})
	}
}

func TestATakenPortIsNotChargedToARestartedClient(t *testing.T) {
	t.Parallel()
	source := newRigged(t, func(instance *client.Instance, _ int) {
		instance.Lifecycle = &riggedLifecycle{Lifecycle: instance.Lifecycle, startError: &client.StartError{Err: syscall.EADDRINUSE}}
	})
	require.Equal(t, string(judge.Setup), run(t, source, builtIn(forkedTest), inRestartMode)[0].Class)
}

// inHive has a client's features, less the one that Hive takes away.
type inHive struct{ *rigged }

func (inHive) Capabilities() client.Capabilities {
	return client.Capabilities{Replace: true, Features: profile.AllFeatures &^ profile.Restart}
}

func TestALackingFeatureIsASkipWithItsReason(t *testing.T) {
	t.Parallel()
	r := run(t, inHive{honest(t)}, builtIn(forkedTest), inRestartMode)[0]
	require.Equal(t, []string{string(judge.Unsupported), "Hive cannot restart a client on the same data folder"}, []string{r.Class, r.Detail})
}
