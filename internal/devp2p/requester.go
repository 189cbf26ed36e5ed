package devp2p

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/rlp"
)

// awaitedReply identifies the answer to one of our requests.
type awaitedReply struct {
	protocol string
	code, id uint64
}

// Request sends a request id and the fields, and returns the fields of the reply.
func (p *Peer) Request(ctx context.Context, protocol string, code uint64, fields ...any) ([]rlp.RawValue, error) {
	c := p.conn
	key, replies := awaitedReply{protocol, code + 1, c.lastRequestID.Add(1)}, make(chan []rlp.RawValue, 1)
	c.awaited.Store(key, replies)
	defer c.awaited.Delete(key)
	data, err := rlp.EncodeToBytes(append([]any{key.id}, fields...))
	if err == nil {
		err = c.writeMessage(protocol, code, data)
	}
	if err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		return reply, nil
	case <-c.done:
		return nil, fmt.Errorf("the connection ended: %w", c.hangup)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// deliverReply reports whether a request was waiting for the message.
func (c *conn) deliverReply(message Message) bool {
	if c.lastRequestID.Load() == 0 {
		return false
	}
	var reply withID
	if rlp.DecodeBytes(message.Data, &reply) != nil {
		return false
	}
	replies, awaited := c.awaited.LoadAndDelete(awaitedReply{message.Protocol.Name, message.Code, reply.ID})
	if awaited {
		replies.(chan []rlp.RawValue) <- reply.Fields
	}
	return awaited
}
