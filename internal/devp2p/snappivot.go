package devp2p

import (
	"bytes"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/trie"
)

// pivotHold keeps a client from completing the state of a pivot, so that it has to heal.
type pivotHold struct {
	stage holdStage
	// missing are the accounts and slots that the client cannot have yet.
	missing map[snapItem]bool
	// nodesLeft is how many trie nodes it may still get.
	nodesLeft int
	// abandoned are the roots that are no longer served.
	abandoned []common.Hash
}

type holdStage int

const (
	released holdStage = iota
	holdingRanges
	holdingHealing
	// awaitingHead serves no state at all.
	awaitingHead
)

// HoldRanges has the server abandon the first state that the client asks for, just
// before the client has all of its ranges.
func (s *SnapServer) HoldRanges() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pivot.stage = holdingRanges
}

// HoldHealing has the server abandon the next state after so many of its trie nodes.
func (s *SnapServer) HoldHealing(nodes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pivot.stage, s.pivot.nodesLeft = holdingHealing, nodes
}

// ReleasePivot serves every state from now on but the abandoned ones. The last head's is served in any case.
func (s *SnapServer) ReleasePivot(headRoot common.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pivot.stage = released
	s.pivot.abandoned = slices.DeleteFunc(s.pivot.abandoned, func(root common.Hash) bool { return root == headRoot })
}

// AwaitsHead reports whether the client now needs a newer head to go on.
func (s *SnapServer) AwaitsHead() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pivot.stage == awaitingHead
}

func (h *pivotHold) noteServed(items []snapItem) {
	for _, served := range items {
		delete(h.missing, served)
	}
}

// mayGoUnread reports whether a pivot move could hide what the client made of the answer: it may
// have no more use for a trie node, and may download receipts again whether or not it took them.
func (h *pivotHold) mayGoUnread(found *snapAnswer) bool {
	return h.stage == awaitingHead || slices.Contains(h.abandoned, found.root) ||
		h.stage != released && (found.kind == TrieNodes || found.kind == Receipts)
}

func (s *SnapServer) withholds(found *snapAnswer, items []snapItem) bool {
	hold := &s.pivot
	switch {
	case found.kind == Receipts:
		// The client must still need them when their faults are due.
		return hold.stage != released && s.awaitsReceiptFaults()
	case found.root == (common.Hash{}):
		return false
	case hold.stage == awaitingHead, slices.Contains(hold.abandoned, found.root):
		return true
	case !hold.endsWith(found.kind, items):
		return false
	}
	hold.stage, hold.abandoned = awaitingHead, append(hold.abandoned, found.root)
	for i := range s.record.Deliveries {
		delivery := &s.record.Deliveries[i]
		delivery.Overtaken = !hold.missing[delivery.corrupted]
	}
	return true
}

// endsWith reports whether a reply is the first that the client must not get.
func (h *pivotHold) endsWith(kind SnapReply, items []snapItem) bool {
	switch {
	case h.stage == holdingRanges:
		h.noteServed(items)
		return kind == TrieNodes || len(h.missing) == 0
	case h.stage == holdingHealing && kind == TrieNodes:
		h.nodesLeft -= len(items)
		return h.nodesLeft < 0
	}
	return false
}

// newSinceGenesis lists every account of a state, and the slots that genesis lacks or
// has another value for. A client need not download a storage that it already has.
func (a *Archive) newSinceGenesis(root common.Hash) map[snapItem]bool {
	items := map[snapItem]bool{}
	var before *trie.Trie
	// A root that we lack has no items, and so is abandoned at once.
	_ = a.Walk(root, func(owner, key common.Hash, value []byte) {
		if owner == (common.Hash{}) {
			items[snapItem{kind: AccountRange, key: key}], before = true, a.storageTrie(a.GenesisRoot, key)
		} else if before == nil || !bytes.Equal(before.MustGet(key[:]), value) {
			items[snapItem{kind: StorageRanges, owner: owner, key: key}] = true
		}
	})
	return items
}
