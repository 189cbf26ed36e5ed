package devp2p

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
)

// MaxMessageSize is the size above which clients drop the peer that sent a message.
const MaxMessageSize = 10 << 20

// BadReply is a message of the awaited kind that no client would take as the reply.
type BadReply string

func (e BadReply) Error() string { return string(e) }

// pendingRequest is a request of ours that waits for its reply.
type pendingRequest struct {
	protocol      string
	replyCode, id uint64
	// fields and err are set before done is closed.
	fields []rlp.RawValue
	err    error
	done   chan struct{}
}

// Request sends a request id and the fields, and returns the fields of the reply.
// After an error, a late reply can be taken for that to the next request.
func (p *Peer) Request(ctx context.Context, protocol string, code uint64, fields ...any) ([]rlp.RawValue, error) {
	c := p.conn
	// The ids count down, so that they need all 64 bits as go-ethereum's do.
	request := &pendingRequest{protocol: protocol, replyCode: code + 1, id: -c.requests.Add(1), done: make(chan struct{})}
	c.pending.Store(request)
	defer c.pending.CompareAndSwap(request, nil)
	data, err := rlp.EncodeToBytes(append([]any{request.id}, fields...))
	if err == nil {
		err = c.writeMessage(protocol, code, data)
	}
	if err != nil {
		return nil, err
	}
	select {
	case <-request.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.done:
		// A reply is delivered before the connection ends, or never.
		if c.pending.Load() == request {
			return nil, fmt.Errorf("the connection ended: %w", c.hangup)
		}
	}
	return request.fields, request.err
}

// deliverReply reports whether a request was waiting for the message.
func (c *conn) deliverReply(message Message) bool {
	request := c.pending.Load()
	if request == nil || request.protocol != message.Protocol.Name || request.replyCode != message.Code || !c.pending.CompareAndSwap(request, nil) {
		return false
	}
	var reply withID
	if len(message.Data) > MaxMessageSize {
		request.err = BadReply(fmt.Sprintf("the reply has %d bytes, and clients drop a peer that sends more than %d", len(message.Data), MaxMessageSize))
	} else if err := rlp.DecodeBytes(message.Data, &reply); err != nil {
		request.err = BadReply(fmt.Sprintf("the reply is not a list that starts with a request id: %v", err))
	} else if reply.ID != request.id {
		request.err = BadReply(fmt.Sprintf("the reply has the request id %#x; expected %#x", reply.ID, request.id))
	} else {
		request.fields = reply.Fields
	}
	close(request.done)
	return true
}

// Announce sends a BlockRangeUpdate, which needs eth/69.
func (p *Peer) Announce(blocks eth.BlockRangeUpdatePacket) error {
	return p.conn.writeMessage(eth.ProtocolName, eth.BlockRangeUpdateMsg, encode(&blocks))
}

// Ended is closed when the last connection has.
func (p *Peer) Ended() <-chan struct{} { return p.conn.done }
