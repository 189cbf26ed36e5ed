package query

import (
	"fmt"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"
)

// Odd is a request that no honest peer sends, and whose reply is not specified.
// Any reply will do: it is sent to see that the client survives it.
type Odd struct {
	name    string
	message Message
}

func (q Odd) String() string { return q.name }

// Message implements Query.
func (q Odd) Message() Message { return q.message }

// Verify implements Query.
func (Odd) Verify([]rlp.RawValue) (struct{}, error) { return struct{}{}, nil }

// ReceiptsPastTheEnd starts far beyond a block's last receipt.
func ReceiptsPastTheEnd(block Wanted) Odd {
	const index = uint64(math.MaxInt32)
	return Odd{
		fmt.Sprintf("GetReceipts for %s, with firstBlockReceiptIndex %d", block, index),
		Message{eth.ProtocolName, eth.GetReceiptsMsg, []any{index, []common.Hash{block.hash()}}},
	}
}

// BackwardRange has its origin after its limit.
func BackwardRange(state State) Odd {
	backward := AccountRange{state, Span{Origin: common.Hash{0x80}, Bytes: 1}}
	return Odd{backward.String(), backward.Message()}
}

// MissingNodes asks for a path that is longer than any key, and for the storage of no account.
func MissingNodes(state State) Odd {
	const bytes = uint64(1 << 10)
	sets := [][][]byte{{append([]byte{0}, Unknown[:20]...)}, {make([]byte, 2*common.HashLength)}, {Unknown[:], {0}}}
	return Odd{
		fmt.Sprintf("GetTrieNodes in %s for paths that do not exist", state),
		Message{snap.ProtocolName, snap.GetTrieNodesMsg, []any{state.root(), sets, bytes}},
	}
}
