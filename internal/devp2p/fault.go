package devp2p

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
)

// Fault is one way for a peer to misbehave when it gets a request.
type Fault struct {
	Name string
	// OneIn says that one test in so many is given the fault, of those that it suits.
	OneIn uint64
	// Late marks an answer that is to come when the client no longer wants it.
	Late bool

	request uint64
	// act gives nil for a request that the fault cannot be applied to.
	act func(*answer) *faultyReply
	// minBlocks is for a fault that needs several blocks in one answer. Clients
	// begin with small requests, so the chain must have more than the fault uses.
	minBlocks int
	// waits is set if the peer first holds the request, and sends nothing.
	waits bool
}

// answer is the honest answer to a request: an item for each of the blocks.
type answer struct {
	code, id uint64
	items    []rlp.RawValue
	blocks   []*Block
	// chain is all that the peer has, from genesis.
	chain []*Block
}

// faultyReply is what a peer sends in place of the honest answer.
type faultyReply struct {
	messages []Message
	// forged is the block whose item was changed, if there is one.
	forged *Block
	// stays is for a well-formed answer, after which the client knows that it must
	// ask elsewhere. The peer stays, and answers so again. Any other peer hangs up,
	// since no rule says how long a client may wait for an answer.
	stays bool
}

func (f *Fault) String() string { return f.Name }

// Waits reports whether the fault takes time.
func (f *Fault) Waits() bool { return f.waits }

// OnAccessLists reports whether the fault needs a client that asks for block access lists.
func (f *Fault) OnAccessLists() bool { return f.request == eth.GetBlockAccessListsMsg }

// Suits reports whether the fault can be applied to a client that fetches these
// headers and bodies of a chain.
func (f *Fault) Suits(chain, headers, bodies []*Block) bool {
	all := &answer{chain: chain, blocks: bodies}
	if f.request == eth.GetBlockHeadersMsg {
		all.blocks = headers
	}
	for _, block := range all.blocks {
		all.items = append(all.items, block.item(f.request))
	}
	return len(all.blocks) >= max(f.minBlocks, 1) && f.act(all) != nil
}

// item is what answers a request for the block.
func (b *Block) item(request uint64) rlp.RawValue {
	switch {
	case request == eth.GetBlockHeadersMsg:
		return b.RawHeader
	case request == eth.GetBlockBodiesMsg:
		return b.RawBody
	case b.AccessList != nil:
		return b.AccessList
	default:
		return rlp.EmptyString
	}
}

// Misbehaviour is one peer's use of a fault. Until the fault applies, the peer is honest.
type Misbehaviour struct {
	Fault *Fault
	Peer  *Peer
	// Silence is how long a fault that waits holds a request.
	Silence time.Duration
	// Spared is a block whose header is served honestly if it is asked for alone.
	Spared common.Hash
	// Began is called when the fault first applies, from the peer's goroutine.
	Began func()

	// taken is closed once the client has read the faulty answer.
	taken, finishing chan struct{}
	delivery         atomic.Pointer[Delivery]

	mu                                  sync.Mutex
	began, leaving, postponed, finished bool
	pending                             sync.WaitGroup
}

// Delivery is the evidence that a fault reached the client.
type Delivery struct {
	Fault *Fault
	// Blocks are those that the client had asked for, or the one that was forged.
	Blocks []*Block
}

func (d *Delivery) String() string { return d.Fault.Name + " for " + describe(d.Blocks) }

// Middleware applies the fault. Call it once.
func (m *Misbehaviour) Middleware() Middleware {
	m.taken, m.finishing = make(chan struct{}), make(chan struct{})
	return func(next Handler) Handler {
		return func(request Message) (*Reply, error) {
			reply, err := next(request)
			if err != nil || reply == nil || m.intercepts(request, reply) {
				return nil, err
			}
			return reply, nil
		}
	}
}

// Finish ends any wait, and says what reached the client. It is nil if nothing did.
// The peer is honest from then on.
func (m *Misbehaviour) Finish() *Delivery {
	m.mu.Lock()
	m.finished = true
	m.mu.Unlock()
	close(m.finishing)
	m.pending.Wait()
	return m.delivery.Load()
}

// intercepts reports whether the honest reply must not be sent.
func (m *Misbehaviour) intercepts(request Message, reply *Reply) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.finished {
		return false
	}
	if len(reply.Headers) == 1 && reply.Headers[0].Hash == m.Spared {
		return false
	}
	conn, first := m.Peer.conn, !m.began
	if m.leaving {
		// To serve on would leave the next peer nothing to be asked for.
		return len(reply.Headers)+len(reply.Bodies) > 0
	}
	honest := m.read(request, reply)
	if honest == nil {
		return m.postpones(conn, request, reply)
	}
	faulty := m.Fault.act(honest)
	if faulty == nil {
		return false
	}
	test := m.Peer.test.Load()
	test.count(request)
	if !first {
		faulty.send(conn)
		return true
	}
	delivery := &Delivery{Fault: m.Fault, Blocks: honest.blocks}
	if faulty.forged != nil {
		delivery.Blocks = []*Block{faulty.forged}
	}
	test.recorder.Wire("fault: %s", delivery)
	m.began, m.leaving = true, !faulty.stays
	m.Began()
	m.pending.Go(func() { m.deliver(conn, faulty, reply, delivery) })
	return true
}

// read gives nil unless the request is of the fault's kind, and for blocks that we have.
func (m *Misbehaviour) read(request Message, reply *Reply) *answer {
	var list listResponse
	if !request.IsEth(m.Fault.request) || rlp.DecodeBytes(reply.Data, &list) != nil || len(list.Items) == 0 {
		return nil
	}
	honest := &answer{code: request.Code + 1, id: list.ID, items: list.Items, blocks: slices.Concat(reply.Headers, reply.Bodies), chain: m.Peer.Store.Canonical()}
	var query hashesRequest
	if m.Fault.OnAccessLists() && rlp.DecodeBytes(request.Data, &query) == nil {
		for _, hash := range query.Hashes[:len(list.Items)] {
			honest.blocks = append(honest.blocks, m.Peer.Store.lookUp(hash).Block)
		}
	}
	if slices.Contains(honest.blocks, nil) {
		return nil
	}
	return honest
}

// postpones holds the first bodies back until the client has had a faulty access
// list. A client does not wait for the list of a block that it can execute.
func (m *Misbehaviour) postpones(conn *conn, request Message, reply *Reply) bool {
	if !m.Fault.OnAccessLists() || !request.IsEth(eth.GetBlockBodiesMsg) || m.postponed {
		return false
	}
	m.postponed = true
	m.pending.Go(func() {
		select {
		case <-m.taken:
		case <-m.finishing:
		case <-time.After(m.Silence):
		}
		if conn.writeMessage(eth.ProtocolName, eth.BlockBodiesMsg, reply.Data) == nil {
			m.Peer.Store.markServed(reply)
		}
	})
	return true
}

func (m *Misbehaviour) deliver(conn *conn, faulty *faultyReply, honest *Reply, delivery *Delivery) {
	defer close(m.taken)
	if m.Fault.waits {
		select {
		case <-time.After(m.Silence):
		case <-m.finishing:
		case <-conn.done:
		}
	}
	if len(faulty.messages) > 0 {
		// The client may find true items in it, and need not fetch those again.
		m.Peer.Store.markServed(honest)
		if !faulty.send(conn) {
			return
		}
		m.Peer.AwaitRead(context.Background())
	}
	if m.delivery.Store(delivery); !faulty.stays && !conn.ended() {
		m.Peer.test.Load().recorder.Wire("the peer with the fault %s disconnects", m.Fault.Name)
		conn.close()
	}
}

// send reports whether the first message was written. The client may hang up on it.
func (faulty *faultyReply) send(conn *conn) (sent bool) {
	for _, message := range faulty.messages {
		if conn.writeMessage(eth.ProtocolName, message.Code, message.Data) != nil {
			break
		}
		sent = true
	}
	return sent
}

// AwaitRead returns once the client has read all that the peer has sent: it has then
// answered a further request, or hung up. To hang up sooner could discard a message.
func (p *Peer) AwaitRead(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, p.config.StepTimeout)
	defer cancel()
	_, _ = p.Request(ctx, eth.ProtocolName, eth.GetBlockHeadersMsg, &eth.GetBlockHeadersRequest{Amount: 1})
}
