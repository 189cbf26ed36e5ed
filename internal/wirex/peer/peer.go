// Package peer is an honest devp2p peer that serves test chains to one client.
//
// It never withholds, reorders or alters a block, so a sync that fails is a
// finding about the client or the fixture.
package peer

import (
	"context"
	"crypto/ecdsa"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wirex/chain"
)

// Config is what a peer keeps for life.
type Config struct {
	Key    *ecdsa.PrivateKey
	Remote *enode.Node
	Rules  *params.ChainConfig
	// Versions are the eth versions to offer.
	Versions         []uint
	ServeAccessLists bool
	// StepTimeout bounds a dial with its handshake, and the writing of a message.
	StepTimeout time.Duration
}

// Recorder takes the lines of a test's transcript, from any goroutine.
type Recorder interface {
	Wire(format string, args ...any)
}

// Peer serves one client. Its methods are for one goroutine.
type Peer struct {
	config   Config
	conn     *conn
	activity chan struct{}

	mu sync.Mutex
	// turn is replaced with the chain. An answer is recorded in the turn that
	// was current when its request came, so a straggler cannot count for the
	// next test.
	turn *turn
	// held has every block of every chain so far: a client keeps asking for
	// the chain that it was syncing when a test ended.
	held      map[common.Hash]*heldBlock
	heldBytes int
}

type turn struct {
	blocks   []*chain.Block
	recorder Recorder
	counts   Counts
}

// Counts are the client's requests since the chain was set.
type Counts struct {
	Headers, Bodies, Receipts int
}

type heldBlock struct {
	*chain.Block
	// chain is the newest chain that has the block.
	chain                    []*chain.Block
	headerServed, bodyServed bool
}

// New makes a peer that holds no chain and is not connected.
func New(config Config) *Peer {
	return &Peer{config: config, activity: make(chan struct{}, 1), held: map[common.Hash]*heldBlock{}}
}

// SetChain makes blocks, genesis first, the peer's canonical chain.
func (p *Peer) SetChain(blocks []*chain.Block, recorder Recorder) {
	p.mu.Lock()
	p.turn = &turn{blocks: blocks, recorder: recorder}
	for _, block := range blocks {
		if p.held[block.Hash] == nil {
			p.held[block.Hash] = &heldBlock{Block: block}
			p.heldBytes += block.Size()
		}
		p.held[block.Hash].chain = blocks
	}
	p.mu.Unlock()

	if p.Connected() && p.conn.version >= 69 {
		head := blocks[len(blocks)-1]
		update, _ := rlp.EncodeToBytes(blockRange{Latest: head.Number(), LatestHash: head.Hash})
		// A failed write closes the connection, which the next look will see.
		if p.conn.write(blockRangeUpdateMsg, update) == nil {
			recorder.Wire("sent BlockRangeUpdate: head %s", head)
		}
	}
}

// Connect dials the client, and serves it until either side hangs up.
func (p *Peer) Connect(ctx context.Context) error {
	p.Close()
	current := p.currentTurn()
	conn, err := dial(ctx, &p.config, current.blocks)
	if err != nil {
		current.recorder.Wire("handshake failed: %v", err)
		return err
	}
	current.recorder.Wire("connected to %s: eth/%d, p2p v%d", conn.remoteName, conn.version, conn.baseVersion)
	p.conn = conn
	go p.serve(conn)
	return nil
}

// Connected is false before the first dial, and after a hang-up.
func (p *Peer) Connected() bool { return p.conn != nil && p.Hangup() == nil }

// Hangup says why the last connection ended, or is nil.
func (p *Peer) Hangup() error {
	if p.conn == nil {
		return nil
	}
	select {
	case <-p.conn.done:
		return p.conn.hangup
	default:
		return nil
	}
}

// Remote is the client's own name, and the eth version agreed with it.
func (p *Peer) Remote() (name string, version uint) {
	if p.conn == nil {
		return "", 0
	}
	return p.conn.remoteName, p.conn.version
}

// Activity signals after a request is answered, and after a hang-up.
func (p *Peer) Activity() <-chan struct{} { return p.activity }

// Counts tallies the requests since the chain was set.
func (p *Peer) Counts() Counts {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.turn.counts
}

// HeldBytes is the size of all chains so far.
func (p *Peer) HeldBytes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heldBytes
}

// Unserved returns those of the headers and bodies that were never written to
// this client, in any test.
func (p *Peer) Unserved(headers, bodies []*chain.Block) (missingHeaders, missingBodies []*chain.Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, block := range headers {
		if held := p.held[block.Hash]; held == nil || !held.headerServed {
			missingHeaders = append(missingHeaders, block)
		}
	}
	for _, block := range bodies {
		if held := p.held[block.Hash]; held == nil || !held.bodyServed {
			missingBodies = append(missingBodies, block)
		}
	}
	return missingHeaders, missingBodies
}

// Close hangs up, and waits for the serving goroutine.
func (p *Peer) Close() {
	if p.conn != nil {
		p.conn.close()
		<-p.conn.done
	}
}

func (p *Peer) currentTurn() *turn {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.turn
}

func (p *Peer) signal() {
	select {
	case p.activity <- struct{}{}:
	default:
	}
}
