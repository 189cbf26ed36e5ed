package wirex_test

import (
	"bytes"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/geth"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
)

const firstOfTwo, secondOfTwo = "single_block[fork_Prague]", "transactions[fork_Prague]"

func kill(instance *client.Instance) {
	_ = syscall.Kill(instance.Monitor.(*geth.Host).PID(), syscall.SIGKILL)
	<-instance.Monitor.Exited()
}

// dyingAfterOneTest is a first client that dies as it gives a test's last answer.
func dyingAfterOneTest(t *testing.T) *rigged {
	t.Helper()
	return newRigged(t, func(instance *client.Instance, number int) {
		intercept(t, instance, when(method("ByNumber"), func(c *call) reply {
			answer := c.forward()
			// The audit reads block 1 after the head.
			if number == 1 && string(c.Params[0]) == `"0x1"` {
				kill(instance)
			}
			return answer
		}))
	})
}

func TestACrashAfterAVerdictFailsThatTest(t *testing.T) {
	t.Parallel()
	requireFailure(t, run(t, dyingAfterOneTest(t), builtIn(firstOfTwo))[0], judge.Crashed, "exited just afterwards: signal: killed")

	results := run(t, dyingAfterOneTest(t), builtIn(firstOfTwo, secondOfTwo))
	requireFailure(t, results[0], judge.Crashed, "exited just afterwards")
	requirePass(t, results[1])
}

func TestACrashOnATestsFirstCallFailsThatTest(t *testing.T) {
	t.Parallel()
	fatalParent := blockHash(secondOfTwo, 2)
	source := newRigged(t, func(instance *client.Instance, _ int) {
		intercept(t, instance, func(c *call) reply {
			if _, parent := c.subject(); parent == fatalParent {
				kill(instance)
			}
			return c.forward()
		})
	})
	results := run(t, source, builtIn(firstOfTwo, secondOfTwo))
	requirePass(t, results[0])
	requireFailure(t, results[1], judge.Crashed, "the client exited during the test: signal: killed")
}

func TestAnAttachedClientsCrashFailsOnlyTheTestThatItFollows(t *testing.T) {
	t.Parallel()
	source := honest(t)
	instance, err := source.Start(t.Context(), fixturetest.Generate(firstOfTwo).Genesis, 0)
	require.NoError(t, err)
	defer instance.Release(false)
	var server *httptest.Server
	server = intercept(t, instance, when(method("ByNumber"), func(c *call) reply {
		answer := c.forward()
		if !bytes.Contains(answer.Result, []byte(`"number":"0x0"`)) {
			server.Config.SetKeepAlivesEnabled(false)
			_ = server.Listener.Close()
		}
		return answer
	}))
	secret := filepath.Join(t.TempDir(), "jwt")
	require.NoError(t, os.WriteFile(secret, bytes.Repeat([]byte("0"), 64), 0o600))
	running, err := client.NewAttached(server.URL, secret, instance.Enode.URLv4())
	require.NoError(t, err)

	results := run(t, running, builtIn(firstOfTwo, secondOfTwo))
	requireFailure(t, results[0], judge.Crashed, "no longer takes connections")
	require.Equal(t, string(judge.Setup), results[1].Class)
}
