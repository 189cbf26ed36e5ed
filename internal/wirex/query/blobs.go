package query

import (
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"

	"assay/internal/each"
)

// verifyBlobs requires the reply to be a start of the wanted blobs, and not an empty one.
func verifyBlobs(reply []rlp.RawValue, what string, want []common.Hash, limit uint64) (blobs [][]byte, err error) {
	if err := decode(reply, &blobs); err != nil {
		return nil, err
	} else if len(blobs) == 0 && len(want) > 0 {
		return nil, fmt.Errorf("%w, but the client has the %s %s", ErrEmpty, what, want[0].TerminalString())
	} else if len(blobs) > len(want) {
		return nil, fmt.Errorf("the reply has %d items, but only %d of the requested items exist", len(blobs), len(want))
	}
	for i, blob := range blobs {
		if hash := crypto.Keccak256Hash(blob); hash != want[i] {
			return nil, fmt.Errorf("%s %d of the reply has %d bytes and the hash %s; expected the hash %s", what, i+1, len(blob), hash.TerminalString(), want[i].TerminalString())
		}
	}
	return blobs, checkSoftLimit(each.Map(blobs, size), limit)
}

// ByteCodes is GetByteCodes. Its reply yields the codes.
type ByteCodes struct {
	// Hashes are Unknown, or those of code that the client has.
	Hashes []common.Hash
	Bytes  uint64
}

func (q ByteCodes) String() string {
	return fmt.Sprintf("GetByteCodes for %s, at most %d bytes", list(q.Hashes, func(hash common.Hash) string {
		if hash == Unknown {
			return "an unknown hash"
		}
		return hash.TerminalString()
	}), q.Bytes)
}

// Message implements Query.
func (q ByteCodes) Message() Message {
	return Message{snap.ProtocolName, snap.GetByteCodesMsg, []any{q.Hashes, q.Bytes}}
}

// Verify implements Query.
func (q ByteCodes) Verify(reply []rlp.RawValue) ([][]byte, error) {
	known := slices.DeleteFunc(slices.Clone(q.Hashes), func(hash common.Hash) bool { return hash == Unknown })
	return verifyBlobs(reply, "code", known, q.Bytes)
}

// Node is a node of a trie, and where it is.
type Node struct {
	// Path has the node's compact path, after the account's hash if it is in a storage trie.
	Path trie.SyncPath
	Hash common.Hash
}

// Nodes gives the nodes of a trie from a range that starts at zero, or none if there
// are more leaves. The owner is the account of a storage trie, and nil for the account trie.
func (r *Range) Nodes(owner *common.Hash) (nodes []Node) {
	if r.More || len(r.Keys) == 0 {
		return nil
	}
	builder := trie.NewStackTrie(func(nibbles []byte, hash common.Hash, _ []byte) {
		path := trie.NewSyncPath(nibbles)
		if owner != nil {
			path = trie.SyncPath{owner[:], path[0]}
		}
		nodes = append(nodes, Node{path, hash})
	})
	for i, key := range r.Keys {
		_ = builder.Update(key[:], r.Values[i]) // Proven leaves are in order, and not empty.
	}
	builder.Hash()
	return nodes
}

// TrieNodes is snap/1's GetTrieNodes. Its reply yields the nodes.
type TrieNodes struct {
	State State
	Nodes []Node
	Bytes uint64
}

func (q TrieNodes) String() string {
	paths := list(q.Nodes, func(node Node) string { return fmt.Sprintf("%#x", [][]byte(node.Path)) })
	return fmt.Sprintf("GetTrieNodes in %s for the paths %s, at most %d bytes", q.State, paths, q.Bytes)
}

// Message implements Query. Neighbours in one storage trie share a path set.
func (q TrieNodes) Message() Message {
	var sets [][][]byte
	for _, node := range q.Nodes {
		if last := len(sets) - 1; last >= 0 && len(node.Path) > 1 && len(sets[last]) > 1 && slices.Equal(sets[last][0], node.Path[0]) {
			sets[last] = append(sets[last], node.Path[1])
		} else {
			sets = append(sets, slices.Clone(node.Path))
		}
	}
	return Message{snap.ProtocolName, snap.GetTrieNodesMsg, []any{q.State.root(), sets, q.Bytes}}
}

// Verify implements Query.
func (q TrieNodes) Verify(reply []rlp.RawValue) ([][]byte, error) {
	var want []common.Hash
	if q.State.Block != nil {
		want = each.Map(q.Nodes, func(node Node) common.Hash { return node.Hash })
	}
	return verifyBlobs(reply, "trie node", want, q.Bytes)
}
