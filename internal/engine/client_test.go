package engine

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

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

func TestACallWhoseTokenWentStaleIsSentAgain(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	client := serve(t, func([]json.RawMessage) int {
		if calls.Add(1) > 1 {
			return http.StatusOK
		}
		time.Sleep(longWait) // The client is at a breakpoint.
		return http.StatusUnauthorized
	})
	answer, err := client.ForkchoiceUpdated(t.Context(), 3, Forkchoice{})
	require.NoError(t, err)
	require.Equal(t, Valid, answer.Status)
}

func TestAWrongSecretIsReported(t *testing.T) {
	_, err := serve(t, func([]json.RawMessage) int { return http.StatusUnauthorized }).ForkchoiceUpdated(t.Context(), 3, Forkchoice{})
	require.True(t, Unauthorized(err))
}
