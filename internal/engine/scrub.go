package engine

import (
	"context"
	"errors"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"assay/internal/redact"
)

// Scrubbed is the client's connection, with secrets taken out of all that comes
// back. A server, or a proxy before it, may repeat the request in an error.
func (c *Client) Scrubbed(secrets redact.Secrets) Conn { return scrubbedConn{c.conn, secrets} }

type scrubbedConn struct {
	Conn
	secrets redact.Secrets
}

func (c scrubbedConn) CallContext(ctx context.Context, result any, method string, args ...any) error {
	var reply any
	err := fromRPC(c.Conn.CallContext(ctx, &reply, method, args...))
	if failure, ok := errors.AsType[*Error](err); ok {
		return &Error{failure.Code, c.secrets.Scrub(failure.Message)}
	}
	if err == nil {
		text, _ := json.Marshal(c.scrub(reply)) // It was JSON before.
		err = json.Unmarshal(text, result)
	}
	return c.secrets.Error(err)
}

// scrub leaves hex as it is, since a hash is evidence and never an echo.
func (c scrubbedConn) scrub(value any) any {
	switch value := value.(type) {
	case string:
		if !isHex(value) {
			return c.secrets.Scrub(value)
		}
	case []any:
		for i := range value {
			value[i] = c.scrub(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = c.scrub(value[name])
		}
	}
	return value
}

func isHex(text string) bool {
	digits, prefixed := strings.CutPrefix(text, "0x")
	return prefixed && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}
