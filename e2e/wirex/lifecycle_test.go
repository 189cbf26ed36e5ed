package wirex_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/testenv"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/profile"
)

func TestAClientRestartsOnItsOwnData(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		source, err := client.NewEmbedded(1)
		require.NoError(t, err)
		restartsOnItsOwnData(t, source)
	})
	t.Run("binary", func(t *testing.T) {
		described, err := profile.Catalog.Builtin("geth")
		require.NoError(t, err)
		source, err := client.NewProcess("geth", described, testenv.GoTool(t, "geth"), 0)
		require.NoError(t, err)
		restartsOnItsOwnData(t, source)
	})
}

// A coverage build writes its counters only if it exits by itself.
func TestAClientIsAskedToStopBeforeItIsKilled(t *testing.T) {
	t.Parallel()
	described, err := profile.Catalog.Builtin("geth")
	require.NoError(t, err)
	source, err := client.NewProcess("geth", described, testenv.GoTool(t, "geth"), 0)
	require.NoError(t, err)
	defer source.Close()
	session, err := client.Open(t.Context(), source, fixturetest.Generate("single_block[fork_Prague]").Genesis, 0)
	require.NoError(t, err)
	require.NoError(t, session.API.Ping(t.Context()))
	session.Close()
	require.Equal(t, "exit status 0", session.Monitor.ExitStatus())
}

// geth starts its version with the name of its file.
func TestARenamedGethRunsTheDraftFork(t *testing.T) {
	t.Parallel()
	renamed := filepath.Join(t.TempDir(), "candidate")
	require.NoError(t, os.Symlink(testenv.GoTool(t, "geth"), renamed))
	described, err := profile.Catalog.Builtin("geth")
	require.NoError(t, err)
	source, err := client.NewProcess("geth", described, renamed, 0)
	require.NoError(t, err)
	defer source.Close()
	require.NotEmpty(t, source.Profile().DraftForks)
}

func restartsOnItsOwnData(t *testing.T, source client.Source) {
	t.Helper()
	defer source.Close()
	test, builder := fixturetest.Generate("single_block[fork_Prague]"), new(chain.Builder)
	_, err := builder.Plan(test)
	require.NoError(t, err)
	payloads, err := builder.Payloads(test)
	require.NoError(t, err)
	session, err := client.Open(t.Context(), source, test.Genesis, profile.Restart)
	require.NoError(t, err)
	defer session.Close()

	_, err = session.API.NewPayload(t.Context(), payloads[0].Call)
	require.NoError(t, err)
	_, err = session.API.ForkchoiceUpdated(t.Context(), 3, engine.Forkchoice{Head: payloads[0].Hash})
	require.NoError(t, err)
	require.NoError(t, session.Lifecycle.Stop(t.Context()))
	require.NoError(t, session.Lifecycle.Restart(t.Context()))
	kept, err := session.API.BlockByNumber(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, payloads[0].Hash, kept.Hash)

	session.Lifecycle.Kill()
	require.Error(t, session.API.Ping(t.Context()))
	require.NoError(t, session.Lifecycle.Restart(t.Context()))
	require.NoError(t, session.API.Ping(t.Context()))
}
