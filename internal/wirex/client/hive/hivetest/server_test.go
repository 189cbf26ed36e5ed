package hivetest_test

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"testing"

	"assay/internal/wirex/client/hive/hivetest"
)

const (
	named   = `{"name":"x"}`
	passed  = `{"pass":true}`
	genesis = `{"difficulty":"0x1","gasLimit":"0x1000000","alloc":{}}`
	merged  = `"HIVE_CHAIN_ID":"1","HIVE_TERMINAL_TOTAL_DIFFICULTY":"0"`

	owner, borrower = "/testsuite/0/test/1", "/testsuite/0/test/2"
)

// caller has a suite with the tests owner and borrower.
type caller struct {
	t      *testing.T
	server *hivetest.Server
}

func newCaller(t *testing.T) *caller {
	t.Helper()
	c := &caller{t, hivetest.Start(t, hivetest.Config{Clients: []hivetest.Client{hivetest.Geth("geth")}})}
	ids := c.want(200, "POST /testsuite", named) + c.want(200, "POST /testsuite/0/test", named) + c.want(200, "POST /testsuite/0/test", named)
	if ids != "012" {
		t.Fatalf("the ids are %s: want suites from 0, and tests from 1", ids)
	}
	return c
}

func (c *caller) want(status int, route, body string) string {
	c.t.Helper()
	return c.send(status, route, "application/json", strings.NewReader(body))
}

func (c *caller) send(status int, route, contentType string, body io.Reader) string {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.server.URL+path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		c.t.Fatalf("%s: got %d %s (%v), want %d", route, response.StatusCode, answer, err, status)
	}
	return strings.TrimSpace(string(answer))
}

type node struct{ ID, IP string }

// start sends the genesis in a field of the given name, and as a file if it has a file name.
func (c *caller) start(status int, config, field, fileName string) (started node) {
	c.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// A buffer takes every write.
	if config != "" {
		_ = form.WriteField("config", config)
	}
	file, _ := form.CreateFormFile(field, fileName)
	_, _ = io.WriteString(file, genesis)
	_ = form.Close()
	if err := json.Unmarshal([]byte(c.send(status, "POST "+owner+"/node", form.FormDataContentType(), &body)), &started); err != nil {
		c.t.Fatal(err)
	}
	return started
}

func geth(variables string) string { return `{"client":"geth","environment":{` + variables + `}}` }

func (c *caller) wantRunning(count int) {
	c.t.Helper()
	if running := c.server.Results().Running; running != count {
		c.t.Fatalf("%d clients run, want %d", running, count)
	}
}

func TestSuitesAndTests(t *testing.T) {
	c := newCaller(t)
	c.want(400, "POST /testsuite", `{}`)
	c.want(400, "POST /testsuite/0/test", `{"description":"no name"}`)
	c.want(400, "POST /testsuite/1/test", named)
	c.want(405, "DELETE "+owner, "")
	c.want(400, "POST "+owner, "")
	c.want(400, "POST "+owner, `{"pass":"skip"}`)
	c.want(400, "POST /testsuite/0/test/3", passed)
	c.want(200, "POST "+owner, passed)
	c.want(400, "POST "+owner, passed)
	c.want(500, "DELETE /testsuite/0", "")
	if results := c.server.Results(); results.Green() || results.Tidy() {
		t.Error("a suite with an open test is green or tidy")
	}
	c.want(200, "POST "+borrower, passed)
	c.want(200, "DELETE /testsuite/0", "")
	c.want(400, "POST /testsuite/0/test", named)
}

func TestBadStartRequests(t *testing.T) {
	c := newCaller(t)
	c.want(400, "POST "+owner+"/node", geth(merged))
	for _, config := range []string{
		"", `{}`, `{"client":"reth"}`, `{"client":"geth","networks":["n"]}`,
		geth(`"HIVE_CHAIN_ID":1`), geth(`"HIVE_CHECK_LIVE_PORT":"70000"`),
	} {
		c.start(400, config, "/genesis.json", "g")
	}
	c.start(500, geth(merged), "genesis", "/genesis.json")
	c.start(500, geth(merged), "/genesis.json", "")
	c.start(500, geth(merged+`,"HIVE_NODETYPE":"light"`), "/genesis.json", "g")
	c.start(500, geth(merged+`,"HIVE_FORK_HOMESTEAD":"0x0"`), "/genesis.json", "g")
	c.start(500, geth(merged+`,"HIVE_FORK_LONDON":"0"`), "/genesis.json", "g")
	c.wantRunning(0)
}

func TestOnlyTheOwnerStopsAClient(t *testing.T) {
	c := newCaller(t)
	started := c.start(200, geth(merged+`,"OTHER":"1"`), "/genesis.json", "g")
	path := "/node/" + started.ID
	if output := c.want(200, "POST "+owner+path+"/exec", `{"command":["enode.sh"]}`); !strings.Contains(output, "enode://") {
		t.Errorf("enode.sh gave %s", output)
	}
	c.want(400, "POST "+owner+path+"/exec", `{"command":["/hive-bin/enode.sh"]}`)
	c.want(400, "POST "+owner+path+"/exec", `{"command":[]}`)
	c.want(404, "POST "+borrower+path+"/exec", `{"command":["enode.sh"]}`)
	c.want(404, "POST "+borrower+path+"/register/1", "")
	c.want(400, "POST "+owner+path+"/register/9", "")
	c.want(200, "POST "+owner+path+"/register/2", "")
	c.want(200, "POST "+borrower, passed)
	c.want(500, "POST "+owner+path+"/register/2", "")
	c.wantRunning(1)
	c.want(200, "POST "+owner, passed)
	c.wantRunning(0)
	if conn, err := net.Dial("tcp", net.JoinHostPort(started.IP, "8545")); err == nil {
		conn.Close()
		t.Error("the removed client still listens")
	}
	tests := c.server.Results().Tests
	if !tests[0].Context || tests[1].Context || tests[1].Nodes[0].Variables["OTHER"] != "" {
		t.Errorf("got %+v, want the owner alone as a context, and only Hive's variables", tests)
	}
}

func TestLendingToItselfCostsTheOwnerItsClient(t *testing.T) {
	c := newCaller(t)
	path := owner + "/node/" + c.start(200, geth(merged), "/genesis.json", "g").ID
	c.want(200, "POST "+path+"/register/1", "")
	c.want(200, "POST "+owner, passed)
	c.wantRunning(1)
}

func TestEngineAPINeedsATerminalDifficulty(t *testing.T) {
	c := newCaller(t)
	started := c.start(200, geth(`"HIVE_CHAIN_ID":"1"`), "/genesis.json", "g")
	if conn, err := net.Dial("tcp", net.JoinHostPort(started.IP, "8551")); err == nil {
		conn.Close()
		t.Error("the Engine API port is open")
	}
	c.want(200, "POST "+owner+"/node/"+started.ID+"/register/2", "")
	c.want(200, "POST "+owner, passed)
	c.want(500, "POST "+borrower+"/node/"+started.ID+"/exec", `{"command":["enode.sh"]}`)
}
