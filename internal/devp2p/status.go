package devp2p

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rlp"
)

// Status is the first eth message of either side, in its form from eth/69 on.
type Status struct {
	Version uint32
	Network uint64
	Genesis common.Hash
	ForkID  forkid.ID
	// Earliest and Latest are zero in eth/68.
	Earliest, Latest uint64
	Head             common.Hash
	Rest             []rlp.RawValue `rlp:"tail"`
}

// Greeting is what a client said of itself as a connection began.
type Greeting struct {
	Status
	// Offered are all the client's capabilities, and Agreed those in use, eth first.
	Offered, Agreed []p2p.Cap
}

// HasRange reports whether the Status has block numbers.
func (g *Greeting) HasRange() bool { return g.Agreed[0].Version >= 69 }

// Disconnect is a client's Disconnect message, as the error that ends a connection.
type Disconnect struct {
	// Reason is nil if the client gave none.
	Reason *p2p.DiscReason
	// Malformed says why the message could not be read.
	Malformed error
}

func (d *Disconnect) Error() string {
	switch {
	case d.Malformed != nil:
		return "the client sent a Disconnect that " + d.Malformed.Error()
	case d.Reason == nil:
		return "the client sent Disconnect with no reason"
	default:
		return "the client sent Disconnect: " + d.Reason.String()
	}
}

// decodeDisconnect takes the reason with or without its list, and a zero as
// either 0x80 or 0x00: clients send all of these.
func decodeDisconnect(data []byte) *Disconnect {
	content := data
	if inner, _, err := rlp.SplitList(data); err == nil {
		content = inner
	}
	if len(content) == 0 {
		return new(Disconnect)
	}
	reason, _, err := rlp.SplitString(content)
	if err != nil || len(reason) > 1 {
		return &Disconnect{Malformed: fmt.Errorf("does not hold a one-byte reason code: %#.32x", data)}
	}
	return &Disconnect{Reason: new(p2p.DiscReason(new(big.Int).SetBytes(reason).Uint64()))}
}

// Notices are the messages in which a client spoke of itself, each kind in order.
type Notices struct {
	Greetings   []*Greeting
	Ranges      []eth.BlockRangeUpdatePacket
	Disconnects []*Disconnect
}

// maxNotices bounds what a client can make us keep of each kind.
const maxNotices = 1024

func keep[T any](t *testRecord, list *[]T, notice T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(*list) < maxNotices {
		*list = append(*list, notice)
	}
}

// Notices gives those that came since the chain was set.
func (p *Peer) Notices() Notices {
	test := p.test.Load()
	test.mu.Lock()
	defer test.mu.Unlock()
	return Notices{slices.Clip(test.notices.Greetings), slices.Clip(test.notices.Ranges), slices.Clip(test.notices.Disconnects)}
}

// Greeting is that of the last connection, or nil.
func (p *Peer) Greeting() *Greeting {
	if p == nil || p.conn == nil {
		return nil
	}
	return &p.conn.greeting
}

func (t *testRecord) noteHangup(cause error) {
	if disconnect, ok := errors.AsType[*Disconnect](cause); ok {
		keep(t, &t.notices.Disconnects, disconnect)
	}
}

// noteRanges keeps each BlockRangeUpdate. One that does not decode ends the connection.
func (t *testRecord) noteRanges(next Handler) Handler {
	return func(message Message) (*Reply, error) {
		if message.IsEth(eth.BlockRangeUpdateMsg) {
			var update eth.BlockRangeUpdatePacket
			if err := rlp.DecodeBytes(message.Data, &update); err != nil {
				return nil, err
			}
			keep(t, &t.notices.Ranges, update)
		}
		return next(message)
	}
}

func (c *conn) exchangeStatus(config *Config, blocks []*Block, alter func(*Status)) (err error) {
	genesis, head := types.NewBlockWithHeader(blocks[0].Header), blocks[len(blocks)-1]
	honest := Status{
		Version: uint32(c.ethVersion()),
		Network: config.Rules.ChainID.Uint64(),
		Genesis: blocks[0].Hash,
		ForkID:  forkid.NewID(config.Rules, genesis, head.Number(), head.Header.Time),
		Latest:  head.Number(),
		Head:    head.Hash,
	}
	var theirs *Status
	ours := honest
	if alter != nil {
		alter(&ours)
	}
	if c.ethVersion() == 68 {
		theirs, err = c.exchangeStatus68(&ours, blocks)
	} else {
		theirs, err = exchange(c, statusMsg, &ours)
	}
	// Any node of the network would refuse these, wherever the client's head is.
	switch {
	case err != nil:
		return err
	case theirs.Genesis != honest.Genesis:
		return fmt.Errorf("the client's Status has the genesis %s; expected %s", theirs.Genesis, honest.Genesis)
	case theirs.Network != honest.Network:
		return fmt.Errorf("the client's Status has the network id %d; expected %d", theirs.Network, honest.Network)
	case theirs.ForkID != honest.ForkID && forkid.NewStaticFilter(config.Rules, genesis)(theirs.ForkID) != nil:
		return fmt.Errorf("the client's Status has a fork id with the hash %#x; expected the hash of one of this network's forks, such as %#x at genesis",
			theirs.ForkID.Hash, forkid.NewID(config.Rules, genesis, 0, genesis.Time()).Hash)
	}
	c.greeting.Status = *theirs
	return nil
}

func (c *conn) exchangeStatus68(ours *Status, blocks []*Block) (*Status, error) {
	sent := status68{Version: ours.Version, Network: ours.Network, TotalDifficulty: new(big.Int), Head: ours.Head, Genesis: ours.Genesis, ForkID: ours.ForkID}
	for _, block := range blocks {
		sent.TotalDifficulty.Add(sent.TotalDifficulty, block.Header.Difficulty)
	}
	theirs, err := exchange(c, statusMsg, &sent)
	if err != nil {
		return nil, err
	}
	return &Status{Version: theirs.Version, Network: theirs.Network, Genesis: theirs.Genesis, ForkID: theirs.ForkID, Head: theirs.Head}, nil
}

// Block finds a block of any chain that the peer has had, or gives nil.
func (p *Peer) Block(hash common.Hash) *Block { return p.Store.lookUp(hash).Block }
