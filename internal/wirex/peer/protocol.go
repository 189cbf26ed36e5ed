package peer

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rlp"
)

// Versions are the eth versions that the peer speaks.
var Versions = []uint{68, 69, 70, 71, 72}

const (
	// snappyVersion is the base protocol version from which messages are compressed.
	snappyVersion = 5

	helloMsg      = 0x00
	disconnectMsg = 0x01
	pingMsg       = 0x02
	pongMsg       = 0x03

	// ethOffset is where eth's codes start, as it is our only capability.
	ethOffset           = 0x10
	statusMsg           = ethOffset + eth.StatusMsg
	blockRangeUpdateMsg = ethOffset + eth.BlockRangeUpdateMsg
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

type status69 struct {
	Version    uint32
	Network    uint64
	Genesis    common.Hash
	ForkID     forkid.ID
	Earliest   uint64
	Latest     uint64
	LatestHash common.Hash
	Rest       []rlp.RawValue `rlp:"tail"`
}

type blockRange struct {
	Earliest, Latest uint64
	LatestHash       common.Hash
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

// receiptsResponse70 can say that its last block is cut short.
type receiptsResponse70 struct {
	ID             uint64
	LastIncomplete bool
	Items          []rlp.RawValue
}

type cellsRequest struct {
	ID     uint64
	Hashes []common.Hash
	Mask   rlp.RawValue
}

type cellsResponse struct {
	ID     uint64
	Hashes []common.Hash
	Cells  []rlp.RawValue
	Mask   rlp.RawValue
}
