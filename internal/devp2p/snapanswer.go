package devp2p

import (
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"
)

// SnapReply names a message that carries state or receipts.
type SnapReply string

const (
	AccountRange  SnapReply = "AccountRange"
	StorageRanges SnapReply = "StorageRanges"
	ByteCodes     SnapReply = "ByteCodes"
	TrieNodes     SnapReply = "TrieNodes"
	AccessLists   SnapReply = "BlockAccessLists"
	Receipts      SnapReply = "Receipts"
)

// snapAnswer is a reply with state or receipts, before it is encoded.
type snapAnswer struct {
	kind SnapReply
	id   uint64
	// root is zero for a request that names none.
	root common.Hash

	ranges []leafRange
	// proof is for the last range.
	proof [][]byte
	// blobs are byte codes and trie nodes by their hashes, or access lists by their blocks'.
	blobs []leaf

	ethVersion uint
	lists      []receiptList
	incomplete bool
}

type leaf struct {
	key   common.Hash
	value []byte
}

// leafRange is part of a trie. Its owner is zero for the account trie.
type leafRange struct {
	owner, origin, limit common.Hash
	leaves               []leaf
	// more says that the trie goes on after the last leaf.
	more bool
}

// snapItem identifies one thing that a client downloads.
type snapItem struct {
	kind       SnapReply
	owner, key common.Hash
	index      uint64
}

func (r *leafRange) item(kind SnapReply, index int) snapItem {
	return snapItem{kind: kind, owner: r.owner, key: r.leaves[index].key}
}

// wanted counts the range's leaves but for one beyond the limit, which only proves a gap.
func (r *leafRange) wanted() int {
	n := len(r.leaves)
	if n > 0 && r.leaves[n-1].key.Cmp(r.limit) > 0 {
		return n - 1
	}
	return n
}

func (a *snapAnswer) items() (items []snapItem) {
	for _, held := range a.ranges {
		for i := range held.wanted() {
			items = append(items, held.item(a.kind, i))
		}
	}
	for _, blob := range a.blobs {
		items = append(items, snapItem{kind: a.kind, key: blob.key})
	}
	for _, list := range a.lists {
		for i := range list.receipts {
			items = append(items, snapItem{kind: a.kind, key: list.block, index: list.first + uint64(i)})
		}
	}
	return items
}

// empty is the answer of a peer that does not have what was asked for.
func (a *snapAnswer) empty() *snapAnswer {
	return &snapAnswer{kind: a.kind, id: a.id, root: a.root, ethVersion: a.ethVersion}
}

func (a *snapAnswer) encode() ([]byte, error) {
	switch a.kind {
	case AccountRange:
		return a.encodeAccounts()
	case StorageRanges:
		packet := snap.StorageRangesPacket{ID: a.id, Proof: a.proof}
		for _, held := range a.ranges {
			var slots []*snap.StorageData
			for _, slot := range held.leaves {
				slots = append(slots, &snap.StorageData{Hash: slot.key, Body: slot.value})
			}
			// A range with no slots is sent as its proof alone.
			if slots != nil {
				packet.Slots = append(packet.Slots, slots)
			}
		}
		return rlp.EncodeToBytes(&packet)
	case Receipts:
		return a.encodeReceipts()
	}
	response := listResponse{ID: a.id}
	for _, blob := range a.blobs {
		encoded := blob.value
		if a.kind != AccessLists {
			encoded, _ = rlp.EncodeToBytes(blob.value) // Bytes always encode.
		}
		response.Items = append(response.Items, encoded)
	}
	return rlp.EncodeToBytes(&response)
}

func (a *snapAnswer) encodeAccounts() ([]byte, error) {
	packet := snap.AccountRangePacket{ID: a.id, Proof: a.proof}
	for _, held := range a.ranges {
		for _, full := range held.leaves {
			var account types.StateAccount
			if err := rlp.DecodeBytes(full.value, &account); err != nil {
				return nil, err
			}
			packet.Accounts = append(packet.Accounts, &snap.AccountData{Hash: full.key, Body: types.SlimAccountRLP(account)})
		}
	}
	return rlp.EncodeToBytes(&packet)
}

func (a *snapAnswer) String() string {
	text := "Get" + string(a.kind)
	if a.root != (common.Hash{}) {
		text += " of state " + a.root.TerminalString()
	}
	if len(a.ranges) > 0 && a.kind == StorageRanges {
		text += ", account " + a.ranges[0].owner.TerminalString()
	}
	if len(a.ranges) > 0 {
		text += ", from " + a.ranges[0].origin.TerminalString()
	}
	if len(a.lists) > 0 {
		text += fmt.Sprintf(" from receipt %d of block %s", a.lists[0].first, a.lists[0].block.TerminalString())
	}
	text += fmt.Sprintf(": served %d", len(a.items()))
	if a.proof != nil {
		text += ", with a proof"
	} else if a.incomplete {
		text += ", the last block incomplete"
	}
	return text
}
