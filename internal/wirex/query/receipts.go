package query

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"

	"assay/internal/devp2p"
	"assay/internal/each"
)

// PartialReceiptsVersion is the first eth version in which a block's receipts can span replies.
const PartialReceiptsVersion = 70

// Receipts is GetReceipts.
type Receipts struct {
	Version uint
	Blocks  []Wanted
	// Held are the first block's receipts that are not asked for again. Their number
	// is the request's firstBlockReceiptIndex.
	Held []rlp.RawValue
}

// ReceiptLists are the receipts that a reply has brought, with those that were held.
type ReceiptLists struct {
	// Complete has a list for each block from the first on.
	Complete [][]rlp.RawValue
	// Partial is the start of the next block's list.
	Partial []rlp.RawValue
}

func (q Receipts) String() string {
	text := "GetReceipts for " + list(q.Blocks, Wanted.String)
	if len(q.Held) > 0 {
		text += fmt.Sprintf(", with firstBlockReceiptIndex %d", len(q.Held))
	}
	return text
}

// Message implements Query.
func (q Receipts) Message() Message {
	fields := []any{each.Map(q.Blocks, Wanted.hash)}
	if q.Version >= PartialReceiptsVersion {
		fields = slices.Insert(fields, 0, any(uint64(len(q.Held))))
	}
	return Message{eth.ProtocolName, eth.GetReceiptsMsg, fields}
}

// Verify implements Query.
func (q Receipts) Verify(reply []rlp.RawValue) (got ReceiptLists, err error) {
	var (
		lists      [][]rlp.RawValue
		incomplete bool
	)
	if q.Version >= PartialReceiptsVersion {
		err = decode(reply, &incomplete, &lists)
	} else {
		err = decode(reply, &lists)
	}
	switch {
	case err != nil:
		return got, err
	case len(lists) == 0 && incomplete:
		return got, errors.New("the reply sets lastBlockIncomplete, but has no list")
	case len(lists) == 0 && q.Blocks[0].required():
		return got, fmt.Errorf("%w, but the client has %s", ErrEmpty, q.Blocks[0])
	}
	blocks := q.Blocks
	if q.Version < PartialReceiptsVersion {
		// These versions let a client pass over a block that it lacks.
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(wanted Wanted) bool { return wanted.Block == nil })
	}
	for i, served := range lists {
		if i == len(blocks) {
			return got, fmt.Errorf("the reply has %d lists, but the client has only %d of the blocks", len(lists), len(blocks))
		} else if blocks[i].Block == nil {
			return got, fmt.Errorf("the reply must end at the unknown hash, but has a list of %d receipts in its place", len(served))
		}
		receipts := served
		if i == 0 {
			receipts = slices.Concat(q.Held, served)
		}
		if partial := incomplete && i == len(lists)-1; partial && i > 0 && len(served) == 0 {
			break // The reply was full when it reached this block.
		} else if partial {
			got.Partial, err = receipts, checkPartial(blocks[i].Block, len(served), len(receipts))
		} else if got.Complete = append(got.Complete, receipts); !repeatsLast(blocks[:i+1], got.Complete) {
			err = checkReceipts(q.Version, blocks[i].Block, receipts)
		}
		if err != nil {
			return got, fmt.Errorf("list %d of the reply, for %s, %w", i+1, blocks[i], err)
		}
	}
	return got, nil
}

// repeatsLast spares hashing the same list many times over.
func repeatsLast(blocks []Wanted, lists [][]rlp.RawValue) bool {
	last := len(lists) - 1
	return last > 0 && blocks[last].Block == blocks[last-1].Block && slices.EqualFunc(lists[last], lists[last-1], slices.Equal)
}

func transactionCount(block *devp2p.Block) int {
	// The body was checked against its header.
	parts, _, _ := rlp.SplitList(block.RawBody)
	transactions, _, _ := rlp.SplitList(parts)
	count, _ := rlp.CountValues(transactions)
	return count
}

func checkPartial(block *devp2p.Block, served, held int) error {
	switch total := transactionCount(block); {
	case served == 0:
		return errors.New("is marked incomplete and has no receipt; expected at least one, or the requester can make no progress")
	case held >= total:
		return fmt.Errorf("is marked incomplete, although it ends at receipt %d and the block has only %d", held, total)
	}
	return nil
}

func checkReceipts(version uint, block *devp2p.Block, receipts []rlp.RawValue) error {
	if total := transactionCount(block); len(receipts) != total {
		return fmt.Errorf("is not marked incomplete, but gives the block %d receipts; expected %d, one for each transaction", len(receipts), total)
	}
	derivable, err := decodeReceipts(version, receipts)
	if err != nil {
		return err
	}
	if root := types.DeriveSha(derivable, trie.NewStackTrie(nil)); root != block.Header.ReceiptHash {
		return fmt.Errorf("has the root %s; expected the header's receipts root %s; the list starts with %#.40x", root, block.Header.ReceiptHash, []byte(slices.Concat(receipts[:min(len(receipts), 1)]...)))
	}
	return nil
}

func decodeReceipts(version uint, receipts []rlp.RawValue) (types.DerivableList, error) {
	withBlooms := make(types.Receipts, len(receipts))
	for i, encoded := range receipts {
		form, target := "[type, status, gas, logs]", any(new(eth.Receipt))
		if version == 68 {
			withBlooms[i] = new(types.Receipt)
			form, target = "consensus encoding", withBlooms[i]
		}
		if err := rlp.DecodeBytes(encoded, target); err != nil {
			return nil, fmt.Errorf("has a receipt at index %d that is not in eth/%d's %s: %w; it starts with %#.16x", i, version, form, err, []byte(encoded))
		}
	}
	if version == 68 {
		return withBlooms, nil
	}
	var bloomless eth.ReceiptList
	encoded, err := rlp.EncodeToBytes(receipts)
	if err == nil {
		err = rlp.DecodeBytes(encoded, &bloomless)
	}
	return bloomless.Derivable(), err
}
