// Package devp2p is a peer that serves chains to one client, and can ask it for data.
//
// It never withholds, reorders or alters a block unless a Middleware does.
package devp2p

import (
	"context"
	"crypto/ecdsa"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/params"
)

// Config is what a peer keeps for life.
type Config struct {
	Remote *enode.Node
	Rules  *params.ChainConfig
	// Protocols are the capabilities to offer. One must be eth.
	Protocols []p2p.Cap
	// StepTimeout bounds a dial with its handshake, and the writing of a message.
	StepTimeout time.Duration

	// trace, if set, sees each message as it is sent or received.
	trace func(verb string, message Message)
}

// Recorder takes the lines of a test's transcript, from any goroutine.
type Recorder interface {
	Wire(format string, args ...any)
}

// Presentation is how a peer's handshake differs from the usual one.
type Presentation struct {
	// AlterStatus, if set, changes the Status that the peer sends.
	AlterStatus func(*Status)
	// LaterHello sends the Hello of a later version of RLPx, which EIP-8 has a client accept.
	LaterHello bool
}

// Peer has an identity of its own, so a client can have several. Its methods are
// for one goroutine.
type Peer struct {
	Store Store
	Presentation

	config   Config
	key      *ecdsa.PrivateKey
	conn     *conn
	activity chan struct{}
	// test is replaced with the chain. A reply is recorded for the test that was
	// current when its request came, so a late one cannot count for the next.
	test atomic.Pointer[testRecord]
}

type testRecord struct {
	recorder                Recorder
	handle                  Handler
	blockRequests, receipts atomic.Int64

	mu      sync.Mutex
	notices Notices
}

func (t *testRecord) count(request Message) {
	if request.IsEth(eth.GetBlockHeadersMsg) || request.IsEth(eth.GetBlockBodiesMsg) {
		t.blockRequests.Add(1)
	} else if request.IsEth(eth.GetReceiptsMsg) {
		t.receipts.Add(1)
	}
}

// NewPeer makes a peer that has no chain and is not connected.
func NewPeer(config Config) *Peer {
	p := &Peer{config: config, activity: make(chan struct{}, 1)}
	p.config.trace = p.trace
	p.NewIdentity()
	return p
}

// NewIdentity has the peer's next connection come from another node key.
func (p *Peer) NewIdentity() {
	p.key, _ = crypto.GenerateKey() // The system's random source does not fail.
}

// SetChain makes blocks, genesis first, the peer's canonical chain. Until the next
// one is set, the middleware wraps the honest server, the first outermost.
func (p *Peer) SetChain(blocks []*Block, recorder Recorder, middleware ...Middleware) {
	p.Store.SetCanonical(blocks)
	test := &testRecord{recorder: recorder, handle: p.Store.serveEth}
	for _, wrap := range slices.Backward(middleware) {
		test.handle = wrap(test.handle)
	}
	test.handle = test.noteRanges(test.handle)
	p.test.Store(test)
	if _, version := p.Remote(); p.Connected() && version >= 69 {
		head := blocks[len(blocks)-1]
		// A failed write closes the connection, which the next look will see.
		if p.Announce(eth.BlockRangeUpdatePacket{LatestBlock: head.Number(), LatestBlockHash: head.Hash}) == nil {
			recorder.Wire("sent BlockRangeUpdate: head %s", head)
		}
	}
}

// Connect dials the client, and serves it until either side hangs up.
func (p *Peer) Connect(ctx context.Context) error {
	p.Close()
	test := p.test.Load()
	recorder := test.recorder
	conn, err := dial(ctx, &p.config, p.key, p.Store.Canonical(), &p.Presentation)
	if err != nil {
		recorder.Wire("handshake failed: %v", err)
		return err
	}
	recorder.Wire("connected to %s: eth/%d, p2p v%d", conn.remoteName, conn.ethVersion(), conn.baseVersion)
	keep(test, &test.notices.Greetings, &conn.greeting)
	p.conn = conn
	go p.serve(conn)
	return nil
}

// Connected is false before the first dial, and after a hang-up.
func (p *Peer) Connected() bool { return p.conn != nil && p.Hangup() == nil }

// Hangup says why the last connection ended, or is nil.
func (p *Peer) Hangup() error {
	if p.conn == nil || !p.conn.ended() {
		return nil
	}
	return p.conn.hangup
}

// Remote is the client's own name, and the eth version agreed with it.
func (p *Peer) Remote() (name string, ethVersion uint) {
	if p == nil || p.conn == nil {
		return "", 0
	}
	return p.conn.remoteName, p.conn.ethVersion()
}

// Activity signals after a request is answered, and after a hang-up.
func (p *Peer) Activity() <-chan struct{} { return p.activity }

// Requests counts the client's requests since the chain was set.
func (p *Peer) Requests() (headersAndBodies, receipts int64) {
	test := p.test.Load()
	return test.blockRequests.Load(), test.receipts.Load()
}

// Close sends Disconnect, and waits until the connection has ended.
func (p *Peer) Close() {
	if p != nil && p.conn != nil {
		p.conn.disconnect()
	}
}
