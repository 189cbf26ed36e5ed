package api

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// inProcess answers without a socket, so that synctest's clock applies.
type inProcess func(http.ResponseWriter)

func (handle inProcess) RoundTrip(*http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handle(recorder)
	return recorder.Result(), nil
}

func (handle inProcess) endpoint(t *testing.T) *Endpoint {
	t.Helper()
	e, err := NewEndpoint("127.0.0.1:1")
	require.NoError(t, err)
	e.client.Transport = handle
	return e
}

func TestRetryAfterIsRespected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked []time.Time
		_, err := inProcess(func(w http.ResponseWriter) {
			if asked = append(asked, time.Now()); len(asked) == 1 {
				w.Header().Set("Retry-After", "30")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}).endpoint(t).Metrics(t.Context())
		require.NoError(t, err)
		require.Len(t, asked, 2)
		require.Equal(t, 30*time.Second, asked[1].Sub(asked[0]))
	})
}

func TestConcurrencyIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var arrived atomic.Int32
		answer := make(chan struct{})
		e := inProcess(func(http.ResponseWriter) {
			arrived.Add(1)
			<-answer
		}).endpoint(t)
		var requests sync.WaitGroup
		for range 4 * Concurrency {
			requests.Go(func() { _, _ = e.Metrics(t.Context()) })
		}
		synctest.Wait()
		atOnce := arrived.Load()
		close(answer)
		requests.Wait()
		require.EqualValues(t, Concurrency, atOnce)
		require.EqualValues(t, 4*Concurrency, arrived.Load())
	})
}
