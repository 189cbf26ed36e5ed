package query

import (
	"fmt"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"
)

// Hostile is a request that no honest peer sends, and whose reply is not specified.
// Any reply will do: it is sent to see that the client survives it.
type Hostile struct {
	name    string
	message Message
}

func (q Hostile) String() string { return q.name }

// Message implements Query.
func (q Hostile) Message() Message { return q.message }

// Verify implements Query.
func (Hostile) Verify([]rlp.RawValue) (struct{}, error) { return struct{}{}, nil }

// ReceiptsPastTheEnd starts far beyond a block's last receipt.
func ReceiptsPastTheEnd(block Wanted) Hostile {
	const index = uint64(math.MaxInt32)
	return Hostile{
		fmt.Sprintf("GetReceipts for %s, with firstBlockReceiptIndex %d", block, index),
		Message{eth.ProtocolName, eth.GetReceiptsMsg, []any{index, []common.Hash{block.hash()}}},
	}
}

// BackwardRange has its origin after its limit.
func BackwardRange(state State) Hostile {
	backward := AccountRange{state, Span{Origin: common.Hash{0x80}, Bytes: 1}}
	return Hostile{backward.String(), backward.Message()}
}

// MissingNodes asks for a path that is longer than any key, and for the storage of no account.
func MissingNodes(state State) Hostile {
	const bytes = uint64(1 << 10)
	sets := [][][]byte{{append([]byte{0}, Unknown[:20]...)}, {make([]byte, 2*common.HashLength)}, {Unknown[:], {0}}}
	return Hostile{
		fmt.Sprintf("GetTrieNodes in %s for paths that do not exist", state),
		Message{snap.ProtocolName, snap.GetTrieNodesMsg, []any{state.root(), sets, bytes}},
	}
}
