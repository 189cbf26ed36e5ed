package devp2p

import (
	"bytes"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/types/bal"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/holiman/uint256"
)

// SnapFault is one way to corrupt a reply with state or receipts.
type SnapFault struct {
	Reply SnapReply
	// What follows the name of the reply and "with".
	What string
	// KeepsData says that the data in the reply is still right, so a client may use it.
	KeepsData bool

	// healing faults wait until the client has asked for trie nodes.
	healing bool
	// partial faults are for the later part of a block's receipts.
	partial bool
	// apply gives an item that a client which drops the reply has to ask for again. It
	// gives nil, and changes nothing, if the fault does not suit the answer.
	apply func(*snapAnswer) *snapItem
}

func (f *SnapFault) String() string { return string(f.Reply) + " with " + f.What }

// CanOccur reports whether the protocols have the message that the fault corrupts.
func (f *SnapFault) CanOccur(protocols []p2p.Cap) bool {
	switch {
	case f.Reply == TrieNodes, f.healing:
		return slices.Contains(protocols, Snap(snap.SNAP1)[0])
	case f.Reply == AccessLists:
		return slices.Contains(protocols, Snap(snap.SNAP2)[0])
	case f.partial:
		return protocols[0].Version >= eth.ETH70
	}
	return true
}

// SnapFaults are tried in this order on each reply.
var SnapFaults = slices.Concat(
	rangeFaults(AccountRange, "account", raiseBalance),
	rangeFaults(StorageRanges, "slot", changeSlot),
	[]*SnapFault{
		{Reply: StorageRanges, What: "a slot changed in a whole storage", apply: inWholeStorage(1, func(r *leafRange) { r.leaves[0].value = changeSlot(r.leaves[0].value) })},
		{Reply: StorageRanges, What: "a slot left out of a whole storage", apply: inWholeStorage(2, func(r *leafRange) { r.leaves = r.leaves[1:] })},
		{Reply: StorageRanges, What: "a slot changed in the first of several storages", apply: changeFirstStorage},
		{Reply: StorageRanges, What: "a slot changed in a later page of a storage", apply: changeLaterPage},
		{Reply: StorageRanges, What: "more storages than were asked for", KeepsData: true, apply: repeatStorage},

		{Reply: ByteCodes, What: "a byte of a code changed", apply: inBlob(flipLastByte)},
		{Reply: ByteCodes, What: "an empty code in place of the one asked for", apply: inBlob(func([]byte) []byte { return nil })},
		{Reply: ByteCodes, What: "the first of several codes left out", KeepsData: true, apply: withoutBlob(first)},
		{Reply: ByteCodes, What: "the last of several codes left out", KeepsData: true, apply: withoutBlob(last)},
		{Reply: ByteCodes, What: "more codes than were asked for", KeepsData: true, apply: repeatBlob},
		{Reply: ByteCodes, What: "a byte of a code changed, during healing", healing: true, apply: inBlob(flipLastByte)},

		{Reply: TrieNodes, What: "a hash or a value in a node changed", apply: inBlob(changeNode)},
		{Reply: TrieNodes, What: "a node that is not RLP", apply: inBlob(func(node []byte) []byte { return node[:len(node)-1] })},
		{Reply: TrieNodes, What: "more nodes than were asked for", KeepsData: true, apply: repeatBlob},

		// It leaves the state root as it is, so only the list's own hash gives it away.
		{Reply: AccessLists, What: "an unchanged account added to a list", apply: inBlob(addAccount(0))},
		{Reply: AccessLists, What: "a nonce change added to a list", apply: inBlob(addAccount(1))},
		{Reply: AccessLists, What: "an empty list in place of the block's", apply: inBlob(func([]byte) []byte { return rlp.EmptyList })},
		{Reply: AccessLists, What: "more lists than were asked for", KeepsData: true, apply: repeatBlob},
	},
	ReceiptFaults,
)

// ReceiptFaults are the last of SnapFaults.
var ReceiptFaults = []*SnapFault{
	{Reply: Receipts, What: "the gas used of a receipt changed", apply: inReceipt(func(r *types.Receipt) { r.CumulativeGasUsed++ })},
	{Reply: Receipts, What: "the status of a receipt changed", apply: inReceipt(changeStatus)},
	{Reply: Receipts, What: "a log added to a receipt", apply: inReceipt(addLog)},
	{Reply: Receipts, What: "a receipt left out", apply: inReceipts(func(list types.Receipts) types.Receipts { return list[:len(list)-1] })},
	{Reply: Receipts, What: "a receipt added", apply: inReceipts(func(list types.Receipts) types.Receipts { return append(list, list[0]) })},
	{Reply: Receipts, What: "a log added in the last part of a partial list", partial: true, apply: inReceipt(addLog)},
	{Reply: Receipts, What: "no receipts, but marked as incomplete", partial: true, apply: incompleteNothing},
}

// rangeFaults are for ranges that come with a proof.
func rangeFaults(reply SnapReply, noun string, change func([]byte) []byte) []*SnapFault {
	faults := []*SnapFault{
		{What: "the value of one " + noun + " changed", apply: inProvedRange(1, func(_ *snapAnswer, r *leafRange) {
			middle := &r.leaves[(r.wanted()-1)/2]
			middle.value = change(middle.value)
		})},
		{What: "the first " + noun + " left out", apply: inProvedRange(2, func(_ *snapAnswer, r *leafRange) { r.leaves = r.leaves[1:] })},
		{What: "the last " + noun + " but one left out", apply: inProvedRange(2, func(_ *snapAnswer, r *leafRange) {
			r.leaves = slices.Delete(r.leaves, len(r.leaves)-2, len(r.leaves)-1)
		})},
		{What: "one " + noun + " added", apply: inProvedRange(2, func(_ *snapAnswer, r *leafRange) {
			next := new(uint256.Int).AddUint64(new(uint256.Int).SetBytes(r.leaves[0].key[:]), 1)
			r.leaves = slices.Insert(r.leaves, 1, leaf{next.Bytes32(), r.leaves[0].value})
		})},
		{What: "the proof alone, as if no " + noun + " were left", apply: inProvedRange(1, func(_ *snapAnswer, r *leafRange) { r.leaves = nil })},
		{What: "a cut range and no proof, as if it were whole", apply: dropProof},
		{What: "the root missing from the proof", KeepsData: true, apply: inProvedRange(1, func(a *snapAnswer, _ *leafRange) { a.proof = append(a.proof[1:], rlp.EmptyList) })},
		{What: "the first " + noun + " twice", KeepsData: true, apply: inProvedRange(1, func(_ *snapAnswer, r *leafRange) {
			r.leaves = slices.Insert(r.leaves, 0, r.leaves[0])
		})},
	}
	for _, fault := range faults {
		fault.Reply = reply
	}
	return faults
}

// inProvedRange takes only a reply of one range, since a client may keep the good ones of several.
func inProvedRange(leaves int, corrupt func(*snapAnswer, *leafRange)) func(*snapAnswer) *snapItem {
	return func(a *snapAnswer) *snapItem {
		if len(a.ranges) != 1 || a.proof == nil || len(a.ranges[0].leaves) < leaves || a.ranges[0].wanted() == 0 {
			return nil
		}
		first := a.ranges[0].item(a.kind, 0)
		corrupt(a, &a.ranges[0])
		return &first
	}
}

func dropProof(a *snapAnswer) *snapItem {
	if len(a.ranges) == 0 || !a.ranges[0].more {
		return nil
	}
	return inProvedRange(1, func(a *snapAnswer, _ *leafRange) { a.proof = nil })(a)
}

// inWholeStorage ends the reply with the first storage that is whole and has enough slots.
func inWholeStorage(slots int, corrupt func(*leafRange)) func(*snapAnswer) *snapItem {
	return func(a *snapAnswer) *snapItem {
		for i := range a.ranges {
			if whole := &a.ranges[i]; len(whole.leaves) >= slots && (a.proof == nil || i < len(a.ranges)-1) {
				first := whole.item(a.kind, 0)
				corrupt(whole)
				a.ranges, a.proof = a.ranges[:i+1], nil
				return &first
			}
		}
		return nil
	}
}

func changeFirstStorage(a *snapAnswer) *snapItem {
	if len(a.ranges) < 2 {
		return nil
	}
	first := &a.ranges[0]
	first.leaves[0].value = changeSlot(first.leaves[0].value)
	return new(first.item(a.kind, 0))
}

// changeLaterPage is for a storage that the client has begun to download, and keeps track of apart from the rest.
func changeLaterPage(a *snapAnswer) *snapItem {
	if len(a.ranges) == 0 || a.ranges[0].origin == (common.Hash{}) {
		return nil
	}
	return inProvedRange(1, func(_ *snapAnswer, r *leafRange) { r.leaves[0].value = changeSlot(r.leaves[0].value) })(a)
}

// withoutBlob answers as a peer that lacks one of the items.
func withoutBlob(pick position) func(*snapAnswer) *snapItem {
	return func(a *snapAnswer) *snapItem {
		if len(a.blobs) < 2 {
			return nil
		}
		at := pick(len(a.blobs))
		missing := a.items()[at]
		a.blobs = slices.Delete(a.blobs, at, at+1)
		return &missing
	}
}

// surplus is more items than a client asks for in a test's small state.
const surplus = 300

func repeatStorage(a *snapAnswer) *snapItem {
	items := a.items()
	if a.proof != nil || len(items) == 0 {
		return nil
	}
	a.ranges = append(a.ranges, slices.Repeat([]leafRange{{leaves: a.ranges[0].leaves[:1]}}, surplus)...)
	return &items[0]
}

func repeatBlob(a *snapAnswer) *snapItem {
	if len(a.blobs) == 0 {
		return nil
	}
	a.blobs = append(a.blobs, slices.Repeat([]leaf{{value: rlp.EmptyList}}, surplus)...)
	return &a.items()[0]
}

func inBlob(corrupt func([]byte) []byte) func(*snapAnswer) *snapItem {
	return func(a *snapAnswer) *snapItem {
		// No byte code or trie node is empty, and no block that changes the state has an empty access list.
		last := len(a.blobs) - 1
		if last < 0 || len(a.blobs[last].value) < 2 {
			return nil
		}
		a.blobs[last].value = corrupt(bytes.Clone(a.blobs[last].value))
		return &a.items()[last]
	}
}

func flipLastByte(blob []byte) []byte {
	blob[len(blob)-1] ^= 1
	return blob
}

// changeNode leaves a node's RLP well formed: its longest field gets the change.
func changeNode(node []byte) []byte {
	fields, _ := rlp.SplitListValues(node)
	longest := slices.MaxFunc(fields, func(a, b []byte) int { return len(a) - len(b) })
	node[bytes.Index(node, longest)+len(longest)-1] ^= 1
	return node
}

func raiseBalance(encoded []byte) []byte {
	var account types.StateAccount
	_ = rlp.DecodeBytes(encoded, &account) // It is a leaf of our own trie.
	account.Balance.AddUint64(account.Balance, 1)
	encoded, _ = rlp.EncodeToBytes(&account)
	return encoded
}

func changeSlot(encoded []byte) []byte {
	if bytes.Equal(encoded, []byte{1}) {
		return []byte{2}
	}
	return []byte{1}
}

// addAccount appends an account to an access list, with a change of its nonce unless that is zero.
func addAccount(nonce uint64) func([]byte) []byte {
	return func(encoded []byte) []byte {
		var list bal.BlockAccessList
		_ = rlp.DecodeBytes(encoded, &list) // It is the list of a valid block.
		added := bal.NewConstructionBlockAccessList()
		if added.AccountRead(common.MaxAddress); nonce > 0 {
			added.NonceChange(common.MaxAddress, 0, nonce)
		}
		encoded, _ = rlp.EncodeToBytes(append(list, *added.ToEncodingObj()...))
		return encoded
	}
}

// inReceipts ends the reply with the first list that it completes, so the client has all that it
// needs to check the list.
func inReceipts(corrupt func(types.Receipts) types.Receipts) func(*snapAnswer) *snapItem {
	return func(a *snapAnswer) *snapItem {
		for i, list := range a.lists {
			if len(list.receipts) > 0 && (!a.incomplete || i < len(a.lists)-1) {
				a.lists[i].receipts = corrupt(slices.Clone(list.receipts))
				a.lists, a.incomplete = a.lists[:i+1], false
				return &snapItem{kind: Receipts, key: list.block, index: list.first}
			}
		}
		return nil
	}
}

func inReceipt(corrupt func(*types.Receipt)) func(*snapAnswer) *snapItem {
	return inReceipts(func(list types.Receipts) types.Receipts {
		last := *list[len(list)-1]
		corrupt(&last)
		last.Bloom = types.CreateBloom(&last)
		return append(list[:len(list)-1], &last)
	})
}

func changeStatus(receipt *types.Receipt) {
	if receipt.Status ^= 1; len(receipt.PostState) > 0 {
		receipt.PostState = flipLastByte(bytes.Clone(receipt.PostState))
	}
}

func addLog(receipt *types.Receipt) {
	receipt.Logs = append(slices.Clone(receipt.Logs), &types.Log{Address: common.MaxAddress})
}

func incompleteNothing(a *snapAnswer) *snapItem {
	items := a.items()
	if len(items) == 0 {
		return nil
	}
	a.lists, a.incomplete = nil, true
	return &items[0]
}
