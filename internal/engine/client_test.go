package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ethereum/go-ethereum/rpc"
	"github.com/stretchr/testify/require"
)

// serve answers VALID to each call that admit lets through.
func serve(t *testing.T, admit func(params []json.RawMessage) (status int)) *Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			ID     json.RawMessage
			Params []json.RawMessage
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		w.WriteHeader(admit(request.Params))
		fmt.Fprintf(w, `{"id":%s,"result":{"payloadStatus":{"status":"VALID"}}}`, request.ID)
	}))
	t.Cleanup(server.Close)
	client, err := Dial(t.Context(), server.URL, [32]byte{1})
	require.NoError(t, err)
	return client
}

func TestForkchoiceUpdatedV4HasTwoArguments(t *testing.T) {
	var arguments atomic.Int64
	client := serve(t, func(params []json.RawMessage) int {
		arguments.Store(int64(len(params)))
		return http.StatusOK
	})
	_, err := client.ForkchoiceUpdated(t.Context(), 4, Forkchoice{})
	require.NoError(t, err)
	require.EqualValues(t, 2, arguments.Load())
}

// pausedConn refuses its first call after a pause, as a client at a breakpoint does.
type pausedConn struct {
	pause time.Duration
	calls int
}

func (*pausedConn) Close() {}

func (c *pausedConn) CallContext(context.Context, any, string, ...any) error {
	if c.calls++; c.calls > 1 {
		return nil
	}
	time.Sleep(c.pause)
	return rpc.HTTPError{StatusCode: http.StatusUnauthorized}
}

func TestOnlyACallWhoseTokenWentStaleIsSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		require.NoError(t, Over(&pausedConn{pause: longWait + time.Millisecond}).Ping(t.Context()))
		require.True(t, Unauthorized(Over(&pausedConn{pause: longWait - time.Millisecond}).Ping(t.Context())))
	})
}

func TestAWrongSecretIsReported(t *testing.T) {
	_, err := serve(t, func([]json.RawMessage) int { return http.StatusUnauthorized }).ForkchoiceUpdated(t.Context(), 3, Forkchoice{})
	require.True(t, Unauthorized(err))
}
