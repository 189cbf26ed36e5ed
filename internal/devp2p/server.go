package devp2p

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wait"
)

// Reply is the answer to a request, and what to record once it is written.
type Reply struct {
	Data    []byte
	Summary string
	// Headers and Bodies are the blocks that Data holds unchanged.
	Headers, Bodies []*Block
	// Delay holds the reply back, while later requests are answered.
	Delay time.Duration
	// Sent, if set, is called once the reply is written.
	Sent func()
}

// Handler answers one message of the client's, or gives nil for one that needs no
// answer. An error means that the message is malformed, and ends the connection.
type Handler func(Message) (*Reply, error)

// Middleware changes what a handler serves.
type Middleware func(Handler) Handler

func newReply[T any](packet *T, format string, args ...any) (*Reply, error) {
	encoded, err := rlp.EncodeToBytes(packet)
	return &Reply{Data: encoded, Summary: fmt.Sprintf(format, args...)}, err
}

func (p *Peer) serve(c *conn) {
	for c.hangup == nil {
		c.hangup = p.serveOne(c)
	}
	if c.leaving.Load() {
		c.hangup = net.ErrClosed
	} else if !errors.Is(c.hangup, net.ErrClosed) {
		p.test.Load().recorder.Wire("connection lost: %v", c.hangup)
	}
	p.test.Load().noteHangup(c.hangup)
	c.close()
	close(c.done)
	wait.Signal(p.activity)
}

func (p *Peer) serveOne(c *conn) error {
	code, data, err := c.read()
	if err != nil {
		return err
	}
	message, test := c.message(code, data), p.test.Load()
	if c.deliverReply(message) {
		test.recorder.Wire("received the reply %s", message)
		return nil
	}
	reply, err := test.handle(message)
	if err != nil {
		return fmt.Errorf("the client's message %#x is malformed: %w", message.Code, err)
	} else if reply == nil {
		test.recorder.Wire("received %s", message)
		return nil
	}
	test.count(message)
	if reply.Delay > 0 {
		// A failed write closes the connection, which the next read will see.
		time.AfterFunc(reply.Delay, func() { _ = p.send(c, test, message, reply) })
		return nil
	}
	return p.send(c, test, message, reply)
}

func (p *Peer) send(c *conn, test *testRecord, request Message, reply *Reply) error {
	// In eth and snap, the code of each reply follows that of its request.
	if err := c.writeMessage(request.Protocol.Name, request.Code+1, reply.Data); err != nil {
		return err
	}
	// What was served is evidence, so it counts only once the write has succeeded.
	test.recorder.Wire("%s", reply.Summary)
	p.Store.markServed(reply)
	if reply.Sent != nil {
		reply.Sent()
	}
	wait.Signal(p.activity)
	return nil
}
