package bounded

import (
	"io"
	"net/http"
)

// Reply holds a block of the largest size that gossip allows, as hex.
const Reply = 32 * MiB

// Transport limits the body of every response to a Reply.
type Transport struct{ http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{Reply.Reader(response.Body), response.Body}
	}
	return response, err
}
