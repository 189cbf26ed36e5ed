package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/ethereum/go-ethereum/rpc"
	"github.com/go-json-experiment/json/jsontext"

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
	var reply json.RawMessage
	err := c.Conn.CallContext(ctx, &reply, method, args...)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if refusal, ok := errors.AsType[rpc.Error](err); ok {
		return scrubbedRefusal{refusal, c.secrets}
	}
	if err == nil {
		reply, err = c.scrubStrings(reply)
	}
	if err == nil {
		err = json.Unmarshal(reply, result)
	}
	return c.secrets.Error(err)
}

// scrubStrings leaves hex as it is, since a hash is evidence and never an echo.
func (c scrubbedConn) scrubStrings(reply []byte) ([]byte, error) {
	var scrubbed bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoder, encoder := jsontext.NewDecoder(bytes.NewReader(reply), lenient...), jsontext.NewEncoder(&scrubbed, lenient...)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return scrubbed.Bytes(), nil
		}
		if err != nil {
			return nil, err
		}
		container, position := decoder.StackIndex(decoder.StackDepth())
		isName := container == '{' && position%2 == 1
		if token.Kind() == '"' && !isName && !isHex(token.String()) {
			token = jsontext.String(c.secrets.Scrub(token.String()))
		}
		if err := encoder.WriteToken(token); err != nil {
			return nil, err
		}
	}
}

func isHex(text string) bool {
	digits, prefixed := strings.CutPrefix(text, "0x")
	return prefixed && strings.Trim(digits, "0123456789abcdefABCDEF") == ""
}

// scrubbedRefusal is an rpc.Error and an rpc.DataError.
type scrubbedRefusal struct {
	refusal rpc.Error
	secrets redact.Secrets
}

func (e scrubbedRefusal) Error() string  { return e.secrets.Scrub(e.refusal.Error()) }
func (e scrubbedRefusal) ErrorCode() int { return e.refusal.ErrorCode() }

func (e scrubbedRefusal) ErrorData() any {
	if detailed, ok := e.refusal.(rpc.DataError); ok && detailed.ErrorData() != nil {
		return e.secrets.Scrub(fmt.Sprint(detailed.ErrorData()))
	}
	return nil
}
