package wirex_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/geth"
	"assay/internal/testenv"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/profile"
)

func TestMain(m *testing.M) {
	geth.ServeIfHost()
	// These tests mostly wait on a client's timers. -parallel still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	testenv.Main(m)
}

const (
	validTest   = "transactions[fork_Cancun]"
	invalidTest = "invalid_state_root[fork_Prague]"
)

// result is a check with its data.
type result struct {
	verdict.Check
	verdict.TestData `json:"-"`
	transcript       string
}

func builtIn(names ...string) []*fixture.Entry {
	var entries []*fixture.Entry
	for _, name := range names {
		entries = append(entries, fixturetest.Entry(name))
	}
	return entries
}

func fromFiles(t *testing.T, fixtures ...*fixturetest.Fixture) []*fixture.Entry {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, fixturetest.Write(dir, fixtures...))
	index := fixture.Scan(t.Context(), []fixture.Input{{Path: dir}}, new(fixture.Selection), func(int) {})
	require.Empty(t, index.Errors)
	require.Len(t, index.Entries, len(fixtures))
	return index.Entries
}

// run gives the results in the order in which they came.
func run(t *testing.T, source client.Source, entries []*fixture.Entry, tune ...func(*wirex.Options)) []result {
	t.Helper()
	options := wirex.DefaultOptions()
	for _, change := range tune {
		change(&options)
	}
	var results []result
	jobs := wirex.Jobs(entries, []client.Source{source}, &options)
	require.NoError(t, wirex.RunJobs(t.Context(), jobs, &options, func(r *wirex.Result) error {
		data, err := r.Check.TestData()
		var transcript strings.Builder
		for _, event := range r.Transcript {
			transcript.WriteString(event.Text + "\n")
		}
		results = append(results, result{r.Check, data, transcript.String()})
		return err
	}))
	require.Len(t, results, len(jobs))
	return results
}

func requirePass(t *testing.T, results ...result) {
	t.Helper()
	for _, r := range results {
		require.Equal(t, verdict.Pass, r.Result, "%s: %s\n%s", r.ID, r.Detail, r.transcript)
	}
}

// impatient is for tests that end by running out of time.
func impatient(options *wirex.Options) {
	options.SyncTimeout, options.AnnounceInterval = 3*time.Second, 100*time.Millisecond
}

// rigged is the embedded client, with each instance open to tampering.
type rigged struct {
	*client.Embedded
	rig    func(instance *client.Instance, number int)
	starts atomic.Int32
}

func newRigged(t *testing.T, rig func(*client.Instance, int)) *rigged {
	t.Helper()
	embedded, err := client.NewEmbedded(1)
	require.NoError(t, err)
	t.Cleanup(embedded.Close)
	return &rigged{Embedded: embedded, rig: rig}
}

func honest(t *testing.T) *rigged {
	t.Helper()
	return newRigged(t, func(*client.Instance, int) {})
}

func (r *rigged) Start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*client.Instance, error) {
	instance, err := r.Embedded.Start(ctx, genesis, features)
	if err == nil {
		r.rig(instance, int(r.starts.Add(1)))
	}
	return instance, err
}

// call is one Engine API call on its way to the real client.
type call struct {
	Method string
	Params []json.RawMessage
	ID     json.RawMessage
	// number counts the instance's calls from 1.
	number  int
	ctx     context.Context
	forward func() reply
}

type reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (c *call) is(method string) bool { return strings.Contains(c.Method, method) }

// subject is the block that an engine call is about.
func (c *call) subject() (hash, parent common.Hash) {
	var first struct{ BlockHash, HeadBlockHash, ParentHash common.Hash }
	if len(c.Params) > 0 {
		_ = json.Unmarshal(c.Params[0], &first) // Other calls have no subject.
	}
	if c.is("newPayload") {
		return first.BlockHash, first.ParentHash
	}
	return first.HeadBlockHash, common.Hash{}
}

func (c *call) answer(status engine.Status, latestValid *common.Hash) reply {
	if hash, _ := c.subject(); status == engine.Valid && latestValid == nil {
		latestValid = &hash
	}
	return c.answerWith(engine.PayloadStatus{Status: status, LatestValidHash: latestValid, ValidationError: "the rig says so"})
}

func (c *call) answerWith(status engine.PayloadStatus) reply {
	encoded, _ := json.Marshal(status)
	if c.is("forkchoice") {
		encoded = []byte(`{"payloadStatus":` + string(encoded) + `}`)
	}
	return reply{Result: encoded}
}

func (r reply) says(status engine.Status) bool {
	return bytes.Contains(r.Result, []byte(`"`+status+`"`))
}

// intercept puts handle, as an HTTP server, in front of an instance's Engine API.
func intercept(t *testing.T, instance *client.Instance, handle func(*call) reply) *httptest.Server {
	t.Helper()
	var (
		target = instance.Engine
		mu     sync.Mutex
		calls  int
	)
	type response struct {
		ID json.RawMessage `json:"id"`
		reply
	}
	respond := func(r *http.Request, body []byte) response {
		mu.Lock()
		defer mu.Unlock()
		calls++
		c := &call{number: calls, ctx: r.Context()}
		_ = json.Unmarshal(body, c)
		c.forward = func() (answer reply) {
			var args []any
			for _, param := range c.Params {
				args = append(args, param)
			}
			err := target.CallContext(r.Context(), &answer.Result, c.Method, args...)
			if refusal, ok := errors.AsType[rpc.Error](err); ok {
				answer.Error = &rpcError{refusal.ErrorCode(), refusal.Error()}
			} else if err != nil {
				panic(http.ErrAbortHandler)
			}
			return answer
		}
		return response{c.ID, handle(c)}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var batch []json.RawMessage
		if json.Unmarshal(body, &batch) != nil {
			_ = json.NewEncoder(w).Encode(respond(r, body))
			return
		}
		var responses []response
		for _, one := range batch {
			responses = append(responses, respond(r, one))
		}
		_ = json.NewEncoder(w).Encode(responses)
	}))
	t.Cleanup(server.Close)
	instance.Engine, instance.EngineURL = nil, server.URL
	return server
}

// lying is a client whose every instance has handle in front of it.
func lying(t *testing.T, handle func(*call) reply) *rigged {
	t.Helper()
	return newRigged(t, func(instance *client.Instance, _ int) { intercept(t, instance, handle) })
}
