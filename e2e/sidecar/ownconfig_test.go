package sidecar_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/pbs/builderapi"
	"assay/internal/testenv"
)

const secret = "hunter2hunter2"

// In these, TRAP is the address of a listener of the test's, and RELAY a relay's URL with that address.
const (
	commitBoostConfig = `chain = "Hoodi"
[pbs]
port = FREE
min_bid_eth = "0.07"
extra_validation_enabled = true
rpc_url = "http://TRAP/` + secret + `"
ssv_node_api_url = "http://TRAP/"
ssv_public_api_url = "http://TRAP/"
[[relays]]
url = "RELAY"
headers = { X-Api-Key = "` + secret + `" }
get_params = { token = "` + secret + `" }
[[mux]]
id = "by-url"
loader = { url = "http://TRAP/keys" }
[[mux.relays]]
url = "RELAY"
[[mux]]
id = "by-registry"
loader = { registry = "ssv", node_operator_id = 8, enable_refreshing = true }
[[mux.relays]]
url = "RELAY"
[signer.remote]
url = "http://TRAP/"
`
	mevBoostVariables = `BOOST_LISTEN_ADDR=127.0.0.1:FREE
RELAYS=RELAY?token=` + secret + `
RELAY_MONITORS=http://TRAP
RELAY_STARTUP_CHECK=true
MIN_BID_ETH=0.07
OTEL_EXPORTER_OTLP_ENDPOINT=http://TRAP
HTTP_PROXY=http://TRAP
`
)

// trap gives the path of a config whose every address is its own, and a channel that is closed once that is dialled.
func trap(t *testing.T, name, config string) (path string, dialled <-chan struct{}) {
	t.Helper()
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		return listener
	}
	listener, free, called := listen(), listen(), make(chan struct{})
	t.Cleanup(func() { _ = listener.Close() })
	require.NoError(t, free.Close())
	go func() {
		if conn, err := listener.Accept(); err == nil {
			close(called)
			_ = conn.Close()
		}
	}()
	_, freePort, _ := net.SplitHostPort(free.Addr().String())
	address := listener.Addr().String()
	relay := "http://" + builderapi.DevKey([]byte("production")).Public.String() + "@" + address
	config = strings.NewReplacer("TRAP", address, `"RELAY"`, `"`+relay+`"`, "=RELAY", "="+relay, "FREE", freePort).Replace(config)
	path = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	return path, called
}

func TestARealSidecarDialsNothingInItsUsersConfig(t *testing.T) {
	for program, own := range map[string]struct{ sidecar, name, config, direct string }{
		"commit-boost-v0.10.0":     {"commit-boost", "cb.toml", commitBoostConfig, `CB_CONFIG=$1 exec "$0" pbs`},
		"commit-boost-v0.11.0-rc1": {"commit-boost", "cb.toml", commitBoostConfig, `CB_CONFIG=$1 exec "$0" pbs`},
		"mev-boost":                {"mev-boost", ".env", mevBoostVariables, `set -a; . "$1"; exec "$0"`},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			binary, results := testenv.Program(t, program), t.TempDir()
			config, dialled := trap(t, own.name, own.config)
			ran := e2etest.Exits(t, 0, "assay", "run", "cb-multiple-relays", "--sidecar", own.sidecar+"="+binary, "--sidecar-config", config, "--window-slots", "4", "-v",
				"--results-dir", results, "--junit", filepath.Join(results, "junit.xml"), "--html", filepath.Join(results, "page.html"))
			select {
			case <-dialled:
				t.Fatal("an address from the config was dialled")
			default:
			}
			require.NotContains(t, string(ran.Stdout)+ran.Stderr, secret)
			files, err := filepath.Glob(filepath.Join(results, "*"))
			require.NoError(t, err)
			for _, file := range files {
				text, err := os.ReadFile(file)
				require.NoError(t, err)
				require.NotContains(t, string(text), secret, file)
			}

			// The trap works: given the file itself, the sidecar dials it.
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			var running sync.WaitGroup
			defer running.Wait()
			defer cancel()
			running.Go(func() { _ = exec.CommandContext(ctx, "sh", "-c", own.direct, binary, config).Run() })
			select {
			case <-dialled:
			case <-ctx.Done():
				t.Fatal("the sidecar does not dial its config's addresses even without assay")
			}
		})
	}
}

// The user's mux here names the proposers of the cases, which would then miss assay's relays if it were passed on.
func TestAUsersOwnMuxesFailNoCase(t *testing.T) {
	ownMux := fmt.Sprintf("[[mux]]\nid = \"by-key\"\ntimeout_get_header_ms = 100\nvalidator_pubkeys = [%q, %q]\n[[mux.relays]]\nurl = \"RELAY\"\nenable_timing_games = true\n",
		builderapi.InteropKey(0).Public.String(), builderapi.InteropKey(1).Public.String())
	for _, program := range []string{"commit-boost-v0.10.0", "commit-boost-v0.11.0-rc1"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			binary := testenv.Program(t, program)
			config, _ := trap(t, "cb.toml", commitBoostConfig+ownMux)
			ran := e2etest.Exits(t, 0, "assay", "run", "--sidecar", "commit-boost="+binary, "--sidecar-config", config, "--fork", "fulu", "--case", "mux|two-validators|slow-best-bid")
			require.Contains(t, string(ran.Stdout), "PASS: 6 passed, 0 warned, 0 failed, 0 skipped")
		})
	}
}
