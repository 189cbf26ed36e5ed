package chain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/types/bal"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/wirex/fixture"
)

// maxBodySize is the largest body that fits an eth message: clients drop a peer
// that sends more than 10 MiB, framing included.
const maxBodySize = devp2p.MaxMessageSize - 32

// tree holds the blocks of a test that devp2p can carry.
type tree struct {
	byHash map[common.Hash]*node
	// nodes are in the author's order, without genesis.
	nodes    []*node
	badCalls []BadCall
	omitted  []string
	// lost has the hashes of omitted blocks, whose children are lost with them.
	lost map[common.Hash]bool
	// lastValid is the last valid block in the author's order, or genesis.
	lastValid *node
	// lacksValid says that a block which the author calls valid is not in the tree.
	lacksValid bool
}

type node struct {
	*Block
	parent    *node
	prepended bool
	hasChild  bool
	// cutShort says that a child of the block had to be omitted.
	cutShort bool
}

func newTree(genesis *Block, written []fixture.Block) (*tree, error) {
	t := &tree{byHash: map[common.Hash]*node{genesis.Hash: {Block: genesis}}, lost: map[common.Hash]bool{}}
	t.lastValid = t.byHash[genesis.Hash]
	for i := range written {
		authored := &written[i]
		block, badCall, err := read(authored)
		if badCall != nil {
			t.badCalls = append(t.badCalls, *badCall)
			t.lacksValid = t.lacksValid || authored.Exception == ""
			continue
		}
		if err == nil {
			err = t.add(block, authored.Prepended)
		}
		switch {
		case err == nil:
			if authored.Exception == "" {
				t.lastValid = t.byHash[block.Hash]
			}
			continue
		case authored.Exception == "" && !errors.As(err, new(limitError)):
			return nil, fmt.Errorf("the test declares block %d valid, but %w", i+1, err)
		case block != nil:
			t.lost[block.Hash] = true
		}
		// A block that does not decode names no parent: it follows the last valid one.
		t.lastValid.cutShort = true
		t.lacksValid = t.lacksValid || authored.Exception == ""
		t.omitted = append(t.omitted, fmt.Sprintf("a block cannot be sent over devp2p (block %d of the test): %v", i+1, err))
	}
	return t, nil
}

// limitError is a reason to omit a block that even a valid one can have.
type limitError string

func (e limitError) Error() string { return string(e) }

// read gives a block to serve, or a badCall if it is wrong only as a call.
func read(authored *fixture.Block) (*Block, *BadCall, error) {
	if authored.Call == nil {
		block, err := FromRLP(authored.RLP, authored.AccessList)
		if err != nil {
			return nil, nil, err
		}
		if authored.Hash != nil && *authored.Hash != block.Hash {
			return nil, nil, fmt.Errorf("its header hashes to %s, not to the declared %s", block.Hash, authored.Hash)
		}
		block.Exception = authored.Exception
		return block, nil, nil
	}
	if authored.ErrorCode != 0 {
		return nil, &BadCall{Call: authored.Call, ErrorCode: authored.ErrorCode}, nil
	}
	args, err := authored.Call.Decode()
	if err != nil {
		return nil, nil, fmt.Errorf("its payload does not decode: %w", err)
	}
	block, err := FromPayload(args)
	if err != nil {
		return nil, nil, err
	}
	if authored.Exception != "" && misstatesBlobHashes(args) {
		return nil, &BadCall{Call: authored.Call, Exception: authored.Exception + "|BlockException.INVALID_VERSIONED_HASHES", Parent: block.Header.ParentHash}, nil
	}
	block.Exception, block.call = authored.Exception, authored.Call
	return block, nil, nil
}

func misstatesBlobHashes(args *engine.Arguments) bool {
	txs := make([]*types.Transaction, len(args.Payload.Transactions))
	for i, encoded := range args.Payload.Transactions {
		txs[i] = new(types.Transaction)
		if txs[i].UnmarshalBinary(encoded) != nil {
			return false
		}
	}
	return args.BlobHashes != nil && !slices.Equal(args.BlobHashes, blobHashes(txs))
}

func (t *tree) add(block *Block, prepended bool) error {
	if twin := t.byHash[block.Hash]; twin != nil {
		if (twin.Exception == "") != (block.Exception == "") {
			return errors.New("an earlier block has the same hash, and the test declares only one of the two valid")
		}
		return nil
	}
	parent := t.byHash[block.Header.ParentHash]
	switch {
	case parent == nil && t.lost[block.Header.ParentHash]:
		return limitError("its parent cannot be sent over devp2p")
	case parent == nil:
		return fmt.Errorf("its parent %s is neither the genesis nor an earlier block", block.Header.ParentHash)
	case !block.Header.Number.IsUint64() || block.Number() != parent.Number()+1:
		return errors.New("its number does not follow its parent's, and clients ask for headers by number")
	case len(block.RawBody) > maxBodySize:
		return limitError("its body exceeds the 10 MiB limit of an eth message")
	}
	if block.Exception != "" {
		if err := block.checkDecodable(); err != nil {
			return err
		}
		block.Exception = block.allowedReasons()
		// A client drops the peer that serves it an access list it cannot read.
		if rlp.DecodeBytes(block.AccessList, new(bal.BlockAccessList)) != nil {
			block.AccessList = nil
		}
	}
	parent.hasChild = true
	added := &node{Block: block, parent: parent, prepended: prepended}
	t.byHash[block.Hash] = added
	t.nodes = append(t.nodes, added)
	return nil
}

// ancestry is the chain from genesis to n.
func (n *node) ancestry() []*Block {
	var blocks []*Block
	for at := n; at != nil; at = at.parent {
		blocks = append(blocks, at.Block)
	}
	slices.Reverse(blocks)
	return blocks
}
