package chain

import (
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"

	"assay/internal/wirex/fixture"
)

// finalState is the fixture's post state, and the block that it belongs to.
type finalState struct {
	block *node
	// db is nil if the fixture lists no accounts. Building a child changes it.
	db *state.StateDB
}

// checkFinalState compares lastblockhash and the post state with the blocks. A
// client is judged by the blocks alone, so nothing else would notice a contradiction.
func (b *Builder) checkFinalState(test *fixture.Test, blocks *tree) (finalState, error) {
	head, err := blocks.head(test.LastBlockHash)
	if head == nil {
		return finalState{}, err
	}
	root := head.Header.Root
	if declared := test.Post.Root; declared != nil && *declared != root {
		return finalState{}, fmt.Errorf("postStateHash is %s, but the last valid block #%d has the state root %s", declared, head.Number(), root)
	}
	if test.Post.Accounts == nil {
		return finalState{block: head}, nil
	}
	db, err := b.openPostState(&test.Post)
	if err != nil {
		return finalState{}, fmt.Errorf("the post state: %w", err)
	}
	if computed := db.IntermediateRoot(keepEmptyAccounts); computed != root {
		return finalState{}, fmt.Errorf("the post state has the root %s, but the last valid block #%d has the state root %s", computed, head.Number(), root)
	}
	return finalState{head, db}, nil
}

// head finds the block that a test ends on. It is nil if that is not in the tree.
func (t *tree) head(declared *common.Hash) (*node, error) {
	if declared == nil {
		if t.lacksValid {
			return nil, nil
		}
		return t.lastValid, nil
	}
	head := t.byHash[*declared]
	extendsHead := func(n *node) bool { return n.parent == head && n.Exception == "" && !n.prepended }
	switch {
	case head == nil && t.lacksValid:
		return nil, nil
	case head == nil:
		return nil, fmt.Errorf("lastblockhash %s is not the hash of any of the test's blocks", declared)
	case head.Exception != "":
		return nil, fmt.Errorf("lastblockhash is block #%d, which the test declares invalid", head.Number())
	case slices.ContainsFunc(t.nodes, extendsHead):
		return nil, fmt.Errorf("lastblockhash is block #%d, but a valid block follows it", head.Number())
	}
	return head, nil
}
