// Package engine is a client of the Engine API.
package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/rpc"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/bounded"
	"assay/internal/each"
)

// Status is a client's opinion of a payload.
type Status string

const (
	Valid            Status = "VALID"
	Invalid          Status = "INVALID"
	Syncing          Status = "SYNCING"
	Accepted         Status = "ACCEPTED"
	InvalidBlockHash Status = "INVALID_BLOCK_HASH"
)

// PayloadStatus is the answer to newPayload and to forkchoiceUpdated.
type PayloadStatus struct {
	Status          Status       `json:"status"`
	LatestValidHash *common.Hash `json:"latestValidHash"`
	ValidationError string       `json:"validationError"`
}

// Forkchoice names the blocks that a client should follow.
type Forkchoice struct {
	Head      common.Hash `json:"headBlockHash"`
	Safe      common.Hash `json:"safeBlockHash"`
	Finalized common.Hash `json:"finalizedBlockHash"`
}

// Block is the part of a block that says which one it is.
type Block struct {
	Hash      common.Hash    `json:"hash"`
	Number    hexutil.Uint64 `json:"number"`
	StateRoot common.Hash    `json:"stateRoot"`
}

// Error is a JSON-RPC error: the client answered, but with no result.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Code, e.Message) }

// Unauthorized reports whether a call failed because the client has another secret.
func Unauthorized(err error) bool {
	failure, ok := errors.AsType[rpc.HTTPError](err)
	return ok && (failure.StatusCode == http.StatusUnauthorized || failure.StatusCode == http.StatusForbidden)
}

// httpClient is shared so that connections outlive a Client. It ignores the
// environment's proxy, which must not see the JWT.
var httpClient = &http.Client{Transport: bounded.Transport{RoundTripper: &http.Transport{DisableCompression: true}}}

// Client calls one execution client. The context bounds every call.
type Client struct{ conn Conn }

// Conn carries JSON-RPC calls.
type Conn interface {
	CallContext(ctx context.Context, result any, method string, args ...any) error
	Close()
}

// Over calls a client over a connection that is already open.
func Over(conn Conn) *Client { return &Client{conn} }

// Dial prepares calls to an authenticated endpoint.
func Dial(ctx context.Context, endpoint string, secret [32]byte) (*Client, error) {
	conn, err := rpc.DialOptions(ctx, endpoint,
		rpc.WithHTTPClient(httpClient),
		rpc.WithHTTPAuth(node.NewJWTAuth(secret)),
		// This empty header is not sent. It lets net/http repeat a call that met
		// a kept connection just as the client closed it.
		rpc.WithHeaders(http.Header{"Idempotency-Key": nil}))
	if err != nil {
		return nil, err
	}
	return Over(conn), nil
}

// Enode asks a client's plain JSON-RPC endpoint for its devp2p address.
func Enode(ctx context.Context, endpoint string) (*enode.Node, error) {
	conn, err := rpc.DialOptions(ctx, endpoint, rpc.WithHTTPClient(httpClient))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	info, err := call[struct{ Enode string }](ctx, Over(conn), "admin_nodeInfo")
	if err != nil {
		return nil, fmt.Errorf("admin_nodeInfo: %w", err)
	}
	return enode.ParseV4(info.Enode)
}

// Close releases the client.
func (c *Client) Close() { c.conn.Close() }

// NewPayload hands the client a block.
func (c *Client) NewPayload(ctx context.Context, payload *NewPayload) (PayloadStatus, error) {
	args := each.Map(payload.Params, func(param json.RawMessage) any { return param })
	return call[PayloadStatus](ctx, c, "engine_newPayloadV"+strconv.Itoa(payload.Version), args...)
}

// ForkchoiceUpdated sets the head, and asks for no block to be built.
func (c *Client) ForkchoiceUpdated(ctx context.Context, version int, state Forkchoice) (PayloadStatus, error) {
	type response struct {
		PayloadStatus PayloadStatus `json:"payloadStatus"`
	}
	// V4's custody columns are optional, and a client without them rejects even a null.
	answer, err := call[response](ctx, c, "engine_forkchoiceUpdatedV"+strconv.Itoa(version), state, nil)
	return answer.PayloadStatus, err
}

// Ping fails only if the client gives no answer at all.
func (c *Client) Ping(ctx context.Context) error {
	_, err := call[json.RawMessage](ctx, c, "eth_chainId")
	if _, answered := errors.AsType[*Error](err); answered {
		return nil
	}
	return err
}

// BlockByHash returns nil if the client does not have the block.
func (c *Client) BlockByHash(ctx context.Context, hash common.Hash) (*Block, error) {
	return call[*Block](ctx, c, "eth_getBlockByHash", hash, false)
}

// BlockByNumber returns nil if the client's canonical chain has no such block.
func (c *Client) BlockByNumber(ctx context.Context, number rpc.BlockNumber) (*Block, error) {
	return call[*Block](ctx, c, "eth_getBlockByNumber", number, false)
}

// longWait is how long a call must have been pending for its age to be a cause of
// failure. It is the shortest life that a client has given a JWT.
const longWait = 5 * time.Second

// mayHaveExpired reports whether a call failed as one does that waited for a
// client under a debugger: its JWT went stale, or the client's server timed it out.
func mayHaveExpired(err error) bool {
	const serverTimeout = -32002
	failure, answered := errors.AsType[*Error](err)
	return err != nil && (!answered || failure.Code == serverTimeout)
}

func call[T any](ctx context.Context, c *Client, method string, args ...any) (result T, err error) {
	err = repeatIfExpired(ctx, func() error { return c.conn.CallContext(ctx, &result, method, args...) })
	trace(ctx, method, args, &result, err)
	return result, err
}

func repeatIfExpired(ctx context.Context, send func() error) error {
	for {
		sent := time.Now()
		err := fromRPC(send())
		if time.Since(sent) <= longWait || ctx.Err() != nil || !mayHaveExpired(err) {
			return err
		}
	}
}

// fromRPC makes an Error of a JSON-RPC error.
func fromRPC(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // The wrapper quotes the URL, which can hold a token.
	}
	failure, answered := errors.AsType[rpc.Error](err)
	if !answered {
		return err
	}
	message := failure.Error()
	if detailed, ok := failure.(rpc.DataError); ok && detailed.ErrorData() != nil {
		message += fmt.Sprintf(" (%v)", detailed.ErrorData())
	}
	return &Error{Code: failure.ErrorCode(), Message: message}
}
