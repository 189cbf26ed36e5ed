package wirex_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"assay/e2e/e2etest"
	"assay/internal/launch"
	"assay/internal/verdict"
)

// echoingProxy stands before a client. It answers the calls of one method with
// a reply that repeats the request's address and headers.
func echoingProxy(t *testing.T, target, method string, status int, reply string) (hostAndPort string) {
	t.Helper()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call, _ := io.ReadAll(r.Body)
		if !strings.Contains(string(call), method) {
			r.URL.Path, r.Body = "/", io.NopCloser(strings.NewReader(string(call)))
			proxy.ServeHTTP(w, r)
			return
		}
		echo, _ := json.Marshal(fmt.Sprint("echo ", r.URL.Path, " ", r.URL.RawQuery, " ", r.Header["Authorization"]))
		w.WriteHeader(status)
		fmt.Fprintf(w, reply, echo)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestAttachByHostAndPortKeepsSecrets(t *testing.T) {
	const test = "id:transactions[fork_Prague]"
	printed, err := exec.CommandContext(t.Context(), "assay", "genesis", gethFlag(t), "--output-dir", t.TempDir(), "--sim.limit", test).Output()
	require.NoError(t, err)
	started, err := launch.Start(exec.Command("sh", "-c", "exec "+strings.Split(string(printed), "\n")[1]))
	require.NoError(t, err)
	defer started.Kill()
	flags := regexp.MustCompile(`--attach http://(\S+) --jwt-secret (\S+) --enode http://(\S+)`).FindStringSubmatch(string(printed))
	engineAPI, secretFile, rpc := flags[1], flags[2], flags[3]
	attach := func(engineAPI, rpc string) (written string, exitCode int) {
		out := t.TempDir()
		output, err := exec.CommandContext(t.Context(), "assay", "wirex", "--sim.limit", test, "--attach", engineAPI, "--jwt-secret", secretFile,
			"--enode", rpc, "--output-dir", out, "--html", filepath.Join(out, "page.html")).CombinedOutput()
		files, _ := filepath.Glob(filepath.Join(out, "*"))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			output = append(output, content...)
		}
		return string(output), e2etest.ExitCode(err)
	}
	var first string
	require.Eventually(t, func() bool {
		first, _ = attach(engineAPI, rpc)
		return !strings.Contains(first, "connection refused")
	}, e2etest.Patience, 100*time.Millisecond)
	require.Contains(t, first, "PASS: 1 passed")

	const login, query = "me:hunter2@", "/v3/tokenInPath?k=open%2Fsesame"
	const refusal = `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":%s,"data":%[1]s}}`
	const invalid = `{"jsonrpc":"2.0","id":1,"result":{"status":"INVALID","validationError":%s}}`
	for name, c := range map[string]struct{ engineAPI, rpc, want string }{
		"a bad port":           {login + "127.0.0.1:port", rpc, "--attach: want a URL"},
		"no scheme, no login":  {echoingProxy(t, engineAPI, "eth_", 403, "%s") + query, rpc, "echo"},
		"an HTTP error":        {engineAPI, " http://" + login + echoingProxy(t, rpc, "admin_", 403, "%s") + query, "echo"},
		"a JSON-RPC error":     {login + echoingProxy(t, engineAPI, "engine_", 200, refusal) + query, login + rpc, "echo"},
		"a rejection's reason": {" http://" + login + echoingProxy(t, engineAPI, "engine_newPayload", 200, invalid) + query, rpc, "echo"},
	} {
		written, code := attach(c.engineAPI, c.rpc)
		require.NotEqual(t, verdict.ExitPass, code, name)
		require.Contains(t, written, c.want, name)
		for _, secret := range []string{"hunter2", "sesame", "tokenInPath", "bWU6aHVudGVyMg", "eyJhbGci"} {
			require.NotContains(t, written, secret, name)
		}
	}
}

func TestARelativeTMPDIR(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "tmp"), 0o755))
	cmd := exec.CommandContext(t.Context(), "assay", "wirex", "--mode=full", gethFlag(t), "--client=embedded", "--sim.limit", "id:transactions[fork_Prague]")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR=tmp")
	printed, err := cmd.CombinedOutput()
	require.NoError(t, err, string(printed))
	require.NoError(t, os.Remove(filepath.Join(dir, "tmp")), "it is empty")
}
