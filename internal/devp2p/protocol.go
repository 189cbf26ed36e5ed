package devp2p

import (
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rlp"
)

// EthVersions are the eth versions that the peer speaks.
var EthVersions = []uint{68, 69, 70, 71, 72}

// Eth gives the capabilities for some eth versions.
func Eth(versions ...uint) []p2p.Cap { return capabilities(eth.ProtocolName, versions) }

// Snap gives the capabilities for some snap versions.
func Snap(versions ...uint) []p2p.Cap { return capabilities(snap.ProtocolName, versions) }

func capabilities(name string, versions []uint) (caps []p2p.Cap) {
	for _, version := range versions {
		caps = append(caps, p2p.Cap{Name: name, Version: version})
	}
	return caps
}

// codeCounts is how many message codes each capability takes up.
var codeCounts = map[string]uint64{"eth/68": 17, "eth/69": 18, "eth/70": 18, "eth/71": 20, "eth/72": 22, "snap/1": 8, "snap/2": 10}

// Message is one message of a capability. Data is valid until the next one is read.
type Message struct {
	Protocol p2p.Cap
	Code     uint64
	Data     []byte
}

// IsEth reports whether the message is eth's, with the code.
func (m Message) IsEth(code uint64) bool {
	return m.Protocol.Name == eth.ProtocolName && m.Code == code
}

func (m Message) String() string {
	return fmt.Sprintf("%s message %#x of %d bytes", m.Protocol, m.Code, len(m.Data))
}

const (
	// snappyVersion is the base protocol version from which messages are compressed.
	snappyVersion = 5

	helloMsg      = 0x00
	disconnectMsg = 0x01
	pingMsg       = 0x02
	pongMsg       = 0x03

	// ethOffset is where eth's codes start, as capabilities are in order of their names.
	ethOffset = 0x10
	statusMsg = ethOffset + eth.StatusMsg
)

type hello struct {
	Version    uint64
	Name       string
	Caps       []p2p.Cap
	ListenPort uint64
	ID         []byte
	Rest       []rlp.RawValue `rlp:"tail"`
}

type status68 struct {
	Version         uint32
	Network         uint64
	TotalDifficulty *big.Int
	Head            common.Hash
	Genesis         common.Hash
	ForkID          forkid.ID
	Rest            []rlp.RawValue `rlp:"tail"`
}

// withID is any request or reply.
type withID struct {
	ID     uint64
	Fields []rlp.RawValue `rlp:"tail"`
}

// hashesRequest asks for bodies, access lists or pooled transactions.
type hashesRequest struct {
	ID     uint64
	Hashes []common.Hash
}

type listResponse struct {
	ID    uint64
	Items []rlp.RawValue
}
