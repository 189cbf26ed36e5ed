// Package api speaks to the HTTP APIs that evidence comes from: a beacon
// node's, a relay's and an execution client's.
package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"assay/internal/bounded"
	"assay/internal/redact"
	"assay/internal/wait"
)

const (
	// Concurrency bounds the requests in flight to one service.
	Concurrency = 16

	// answerTimeout is for the start of an answer, and bodyTimeout for all of it.
	answerTimeout = 10 * time.Second
	bodyTimeout   = 2 * time.Minute
	maxErrorText  = 300
	// maxErrorBody is far above maxErrorText, so that a secret at that cut is still found whole.
	maxErrorBody = 64 << 10

	// maxFailures lets a request outlast a dropped connection, not an outage.
	maxFailures = 3
	// maxThrottled is how long one request waits out a rate limit.
	maxThrottled = time.Minute
)

// Endpoint is a service's base URL. Its credentials never appear in an error.
type Endpoint struct {
	// Trace, if set, is told of every request.
	Trace func(line string)

	base    url.URL
	secrets redact.Secrets
	client  *http.Client
	streams *http.Client
	permits *semaphore.Weighted
	pace    *rate.Limiter
	// pausedUntil makes every request respect the 429 that one of them got.
	pausedUntil atomic.Int64
}

// NewEndpoint takes a URL as users have it: the scheme may be left out, and a
// relay's may carry its public key.
func NewEndpoint(address string) (*Endpoint, error) {
	base, err := redact.ParseURL(address)
	if err != nil || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, redact.ErrMalformed
	}
	if redact.IsRelayKey(base.User.String()) {
		base.User = nil
	}
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
	// The path of a scrape is no secret, and the word is in many messages.
	secretParts := *base
	secretParts.Path = strings.TrimSuffix(base.Path, metricsPath)
	transport := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		ForceAttemptHTTP2:     true,
		MaxIdleConnsPerHost:   Concurrency + 1,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
	}
	// Lodestar starts to answer a request for events only with the first event.
	patient := transport.Clone()
	patient.ResponseHeaderTimeout = 0
	return &Endpoint{
		base: *base, secrets: redact.InURL(&secretParts), permits: semaphore.NewWeighted(Concurrency), pace: rate.NewLimiter(rate.Inf, 0),
		client: &http.Client{Transport: transport}, streams: &http.Client{Transport: patient},
	}, nil
}

// Limit allows so many requests a second, and two seconds' worth at once. It comes before the first request.
func (e *Endpoint) Limit(perSecond int) { e.pace = rate.NewLimiter(rate.Limit(perSecond), 2*perSecond) }

// awaitTurn waits out the rate limit, and any pause that a 429 asked for.
func (e *Endpoint) awaitTurn(ctx context.Context) error {
	if pause := time.Until(time.Unix(0, e.pausedUntil.Load())); pause > 0 {
		if !wait.For(ctx, pause) {
			return context.Cause(ctx)
		}
	}
	return e.pace.Wait(ctx)
}

// String leaves out the user, path and query, where providers put their tokens.
func (e *Endpoint) String() string { return e.base.Scheme + "://" + e.base.Host }

// Secrets are those of the URL, which the service may repeat in what it serves.
func (e *Endpoint) Secrets() redact.Secrets { return e.secrets }

// quote makes the service's own words fit for an error.
func (e *Endpoint) quote(text string) string {
	text = e.secrets.Scrub(strings.TrimSpace(text))
	return strings.ToValidUTF8(text[:min(len(text), maxErrorText)], "")
}

// Same says whether two endpoints are one service.
func (e *Endpoint) Same(other *Endpoint) bool {
	return strings.EqualFold(e.String(), other.String()) && e.base.Path == other.base.Path
}

// Close drops idle connections.
func (e *Endpoint) Close() {
	e.client.CloseIdleConnections()
	e.streams.CloseIdleConnections()
}

// StatusError is an answer other than 200.
type StatusError struct {
	Code int
	Body string

	retryAfter time.Duration
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", e.Code, e.Body), ": ")
}

const (
	eventStream = "text/event-stream"
	metricsPath = "/metrics"
)

// request is below the base URL. With no method it is a GET.
type request struct {
	method  string
	body    []byte
	header  http.Header
	path    string
	query   url.Values
	accept  string
	maxBody bounded.Limit
}

// open sends a request once. The caller closes the body.
func (e *Endpoint) open(ctx context.Context, r request) (io.ReadCloser, error) {
	address := e.base
	address.Path += r.path
	address.RawQuery = strings.Trim(address.RawQuery+"&"+r.query.Encode(), "&")
	req, err := http.NewRequestWithContext(ctx, r.method, address.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	maps.Copy(req.Header, r.header)
	req.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	req.Header.Set("User-Agent", "assay")
	client := e.client
	if r.accept == eventStream {
		client = e.streams
	}
	response, err := client.Do(req)
	if err != nil {
		err = e.secrets.Error(errors.Unwrap(err)) // The wrapper quotes the URL.
		e.trace(req.Method, r, err.Error())
		return nil, err
	}
	e.trace(req.Method, r, fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode)))
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // The status says enough.
	return nil, &StatusError{response.StatusCode, e.quote(string(body)), retryAfter(response.Header)}
}

func (e *Endpoint) trace(method string, r request, outcome string) {
	if e.Trace != nil {
		e.Trace(fmt.Sprintf("%s %s%s: %s", method, e, strings.TrimSuffix(r.path+"?"+r.query.Encode(), "?"), outcome))
	}
}

func retryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	return 0
}

// once sends a request within the endpoint's bounds, and reads its answer.
func (e *Endpoint) once(ctx context.Context, r request, read func(io.Reader) error) error {
	if e.permits.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer e.permits.Release(1)
	if err := e.awaitTurn(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, bodyTimeout)
	defer cancel()
	body, err := e.open(ctx, r)
	if err != nil {
		return err
	}
	defer body.Close()
	// A decoder's error quotes the value that it could not take.
	return e.secrets.Error(read(cmp.Or(r.maxBody, bounded.Reply).Reader(body)))
}

// get repeats a request that was throttled, or that failed in a way that may pass.
func (e *Endpoint) get(ctx context.Context, r request, read func(io.Reader) error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 5 * time.Second}
	failures := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := e.once(ctx, r, read)
		status, answered := errors.AsType[*StatusError](err)
		if answered && status.Code == http.StatusTooManyRequests && status.retryAfter < maxThrottled {
			e.pausedUntil.Store(max(e.pausedUntil.Load(), time.Now().Add(max(status.retryAfter, pauses.InitialInterval)).UnixNano()))
			return struct{}{}, err
		}
		if failures++; err != nil && (failures == maxFailures || !mayPass(err)) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(maxThrottled))
	return err
}

// mayPass leaves out a time-out, which has had its wait already.
func mayPass(err error) bool {
	if status, answered := errors.AsType[*StatusError](err); answered {
		return status.Code >= http.StatusInternalServerError
	}
	_, tooLarge := errors.AsType[bounded.Limit](err)
	network, ok := errors.AsType[net.Error](err)
	return !tooLarge && (!ok || !network.Timeout())
}

func getJSON[T any](ctx context.Context, e *Endpoint, r request) (T, error) {
	var value T
	err := e.get(ctx, r, decodeInto(&value))
	return value, err
}

// GetWithToken does not wait out a 429: for a refused token, that is a lock-out of minutes.
func GetWithToken[T any](ctx context.Context, e *Endpoint, path, token string) (value T, err error) {
	r := request{path: path, header: http.Header{"Authorization": {"Bearer " + token}}}
	if err = e.once(ctx, r, decodeInto(&value)); err != nil && mayPass(err) {
		return getJSON[T](ctx, e, r)
	}
	return value, err
}

// Probe says why the service is down, or nil. Any answer shows life, except
// those that a proxy gives for a service that is gone.
func (e *Endpoint) Probe(ctx context.Context) error {
	return e.probe(ctx, request{path: "/"})
}

func (e *Endpoint) probe(ctx context.Context, r request) error {
	if err := e.pace.Wait(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	body, err := e.open(ctx, r)
	if err == nil {
		_, _ = io.Copy(io.Discard, bounded.Reply.Reader(body)) // A drained connection can be used again.
		return body.Close()
	}
	if status, answered := errors.AsType[*StatusError](err); answered && (status.Code < http.StatusBadGateway || status.Code > http.StatusGatewayTimeout) {
		return nil
	}
	return err
}

// Metrics fetches a Prometheus scrape, whether or not the URL names its path.
func (e *Endpoint) Metrics(ctx context.Context) (text []byte, err error) {
	r := request{accept: "text/plain"}
	if !strings.HasSuffix(e.base.Path, metricsPath) {
		r.path = metricsPath
	}
	err = e.get(ctx, r, func(body io.Reader) (err error) {
		text, err = io.ReadAll(body)
		return err
	})
	return text, err
}
