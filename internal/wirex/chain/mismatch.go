package chain

import (
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wirex/fixture"
)

// Mismatch is an invalid block whose header links to the chain, but whose body a
// client drops on arrival: it does not match the header, or does not decode. No peer
// has a better one, so the client can never finish a sync to that block.
type Mismatch struct {
	Sync *SyncTarget
	// Recovery leads to the valid blocks below. It is nil if there is nothing to announce.
	Recovery *SyncTarget
}

// Mismatches gives those of the test's blocks. Call Plan first.
func (b *Builder) Mismatches(test *fixture.Test) ([]Mismatch, error) {
	blocks, err := newTree(b.root, test.Blocks)
	if err != nil {
		return nil, err
	}
	var mismatches []Mismatch
	for i := range test.Blocks {
		block := unusableBody(&test.Blocks[i])
		if block == nil || blocks.byHash[block.Hash] != nil {
			continue
		}
		parent := blocks.byHash[block.Header.ParentHash]
		if parent == nil || parent.Exception != "" || !block.Header.Number.IsUint64() || block.Number() != parent.Number()+1 {
			continue
		}
		final, _ := b.checkFinalState(test, blocks)
		mismatches = append(mismatches, Mismatch{
			Sync:     b.branch(test.ID, &node{Block: block, parent: parent}, nil, finalState{}).Sync,
			Recovery: b.recovery(test.ID, parent, final),
		})
	}
	return mismatches, nil
}

// unusableBody gives the block if it is invalid, and a client will fetch its body and drop it.
func unusableBody(authored *fixture.Block) *Block {
	if authored.Exception == "" {
		return nil
	}
	block, _, _ := read(authored)
	if authored.Call == nil {
		block, _ = FromRLP(authored.RLP, nil)
	}
	if block == nil || block.Header.EmptyBody() || len(block.RawBody) > maxBodySize {
		return nil
	}
	// A client may add or discard a list of withdrawals that the header has no use for.
	// It then has the header's own body, and the fixture does not say if that is valid.
	var body rawBody
	if rlp.DecodeBytes(block.RawBody, &body) == nil && (body.Withdrawals == nil) != (block.Header.WithdrawalsHash == nil) {
		return nil
	}
	if block.checkBody() == nil && block.checkDecodable() == nil {
		return nil
	}
	block.Exception, block.call = authored.Exception, nil
	return block
}

func (b *Builder) recovery(testID string, lastValid *node, final finalState) *SyncTarget {
	if lastValid.parent != nil {
		return b.branch(testID, lastValid, nil, final).Sync
	}
	if b.preMerge(b.root) || final.block != lastValid {
		return nil
	}
	child, err := b.child(testID, []*Block{b.root}, true, final.db)
	if err != nil {
		return nil
	}
	return b.syncTarget([]*Block{b.root, child}, WantCanonical, BuiltChild)
}
