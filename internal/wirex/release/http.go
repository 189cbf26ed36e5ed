package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"time"

	"assay/internal/redact"
)

const maxRedirects = 10

var (
	errNotFound    = errors.New("HTTP 404 Not Found")
	errNotModified = errors.New("HTTP 304 Not Modified")
	errRefused     = errors.New("refused")
)

var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	// It would hold the signed query.
	next.Header.Del("Referer")
	// net/http passes credentials on to subdomains, other ports and plain HTTP.
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}}

// response reads its body, and fails once the server has been silent for too long.
type response struct {
	*http.Response
	ctx        context.Context
	cancel     context.CancelCauseFunc
	stall      *time.Timer
	stallLimit time.Duration
}

func (c *Cache) get(ctx context.Context, source *url.URL, header http.Header) (*response, error) {
	request, err := http.NewRequest(http.MethodGet, source.String(), nil)
	if err != nil {
		return nil, withoutURLs(err)
	}
	request.Header = header
	// The error for a reply that is not HTTP quotes it, and it may repeat the request.
	secrets := append(redact.InURL(source), redact.Values(c.token)...)
	ctx, cancel := context.WithCancelCause(ctx)
	stall := time.AfterFunc(c.stallLimit, func() { cancel(fmt.Errorf("the server sent nothing for %s", c.stallLimit)) })
	defer stall.Stop()
	reply, err := client.Do(request.WithContext(ctx)) //nolint:bodyclose // response.Close does.
	if err != nil {
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), secrets.Error(withoutURLs(err)))
	}
	opened := &response{reply, ctx, cancel, stall, c.stallLimit}
	if reply.StatusCode != http.StatusOK {
		opened.Close()
		return nil, statusError(reply.StatusCode)
	}
	return opened, nil
}

func (r *response) Read(data []byte) (int, error) {
	r.stall.Reset(r.stallLimit)
	defer r.stall.Stop()
	n, err := r.Body.Read(data)
	if err != nil {
		err = cmp.Or(context.Cause(r.ctx), err)
	}
	return n, err
}

func (r *response) Close() {
	_ = r.Body.Close()
	r.cancel(nil)
}

// statusError repeats nothing that the server wrote, as that may echo a secret.
func statusError(code int) error {
	switch code {
	case http.StatusNotFound:
		return errNotFound
	case http.StatusNotModified:
		return errNotModified
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests:
		return fmt.Errorf("%w with HTTP %d %s", errRefused, code, http.StatusText(code))
	default:
		return fmt.Errorf("HTTP %d %s", code, http.StatusText(code))
	}
}

var quotedURL = regexp.MustCompile(`"[^"]*[/?@][^"]*"`)

// withoutURLs drops the request's URL, and the one that a bad redirect names.
func withoutURLs(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return errors.New(quotedURL.ReplaceAllString(err.Error(), `"..."`))
}
