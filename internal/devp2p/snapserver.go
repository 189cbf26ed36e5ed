package devp2p

import (
	"bytes"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/trie"
)

// SnapServer serves an Archive for one sync, through any number of peers, and keeps
// a record of it. Each peer delivers one of the faults, and has no state or receipts
// after that. Once no fault is left, the next peer is honest.
type SnapServer struct {
	archive *Archive
	pages   Pages
	events  chan struct{}

	mu     sync.Mutex
	faults []*SnapFault
	record SnapRecord
	// lastPeerSpent says that the newest peer has delivered its fault.
	lastPeerSpent bool
	pivot         pivotHold
}

// SnapRecord is what was written to a client during a snap sync.
type SnapRecord struct {
	// Served counts the items in honest replies.
	Served map[SnapReply]int
	// Roots are the states that the client asked for, in order.
	Roots      []common.Hash
	Deliveries []SnapDelivery
	// Undelivered faults suited none of the client's requests.
	Undelivered []*SnapFault
}

// SnapDelivery is a fault that was written to the client, and what came of it.
type SnapDelivery struct {
	Fault *SnapFault
	// Request describes the request, and the honest answer to it.
	Request string
	// HungUp says that the client dropped the peer. AskedAgain says that it later asked
	// any peer for what was spoilt.
	HungUp, AskedAgain bool
	// Overtaken says that the pivot moved first, so the client may have had no more use for the reply.
	Overtaken bool

	peer   *Peer
	spoilt snapItem
}

// pivotHold keeps a client from completing the state of its first pivot.
type pivotHold struct {
	// active is set until the head moves on.
	active bool
	// missing are the accounts and slots that the client cannot have yet.
	missing map[snapItem]bool
	// abandoned is the root that is no longer served.
	abandoned common.Hash
}

func (h *pivotHold) noteServed(items []snapItem) {
	for _, served := range items {
		delete(h.missing, served)
	}
}

// NewSnapServer makes a server that has no peer yet.
func NewSnapServer(archive *Archive, pages Pages, faults []*SnapFault) *SnapServer {
	return &SnapServer{
		archive: archive, pages: pages, faults: slices.Clone(faults),
		events: make(chan struct{}, 1), record: SnapRecord{Served: map[SnapReply]int{}},
	}
}

// Events signals after each reply with state or receipts.
func (s *SnapServer) Events() <-chan struct{} { return s.events }

// HoldPivot has the server abandon the first state that the client asks for, just
// before the client has all of it.
func (s *SnapServer) HoldPivot() { s.pivot.active = true }

// PivotAbandoned reports whether the client now needs a newer head to go on.
func (s *SnapServer) PivotAbandoned() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pivot.abandoned != common.Hash{}
}

// ReleasePivot serves every state from now on but the abandoned one, unless that is also the new head's.
func (s *SnapServer) ReleasePivot(headRoot common.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pivot.active = false; s.pivot.abandoned == headRoot {
		s.pivot.abandoned = common.Hash{}
	}
}

// NeedsPeer reports whether the newest peer has delivered its fault.
func (s *SnapServer) NeedsPeer() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastPeerSpent
}

// Record gives what has happened so far. Call it before closing any peer.
func (s *SnapServer) Record() SnapRecord {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.record.Deliveries {
		delivery := &s.record.Deliveries[i]
		hangup := delivery.peer.Hangup()
		delivery.HungUp = hangup != nil && !errors.Is(hangup, net.ErrClosed)
	}
	return SnapRecord{maps.Clone(s.record.Served), slices.Clone(s.record.Roots), slices.Clone(s.record.Deliveries), slices.Clone(s.faults)}
}

// AddPeer gives the middleware with which a new peer serves.
func (s *SnapServer) AddPeer(peer *Peer) Middleware {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastPeerSpent = false
	return func(next Handler) Handler {
		return func(request Message) (*Reply, error) {
			if reply, err := s.serve(peer, request); reply != nil || err != nil {
				return reply, err
			}
			return next(request)
		}
	}
}

func (s *SnapServer) serve(peer *Peer, request Message) (*Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pages := s.pages
	if slices.ContainsFunc(s.faults, func(fault *SnapFault) bool { return fault.Reply == Receipts && !fault.partial }) {
		pages.Receipts = 0 // Whole lists get their faults first.
	}
	found, err := s.archive.answer(request, pages)
	if found == nil || err != nil {
		return nil, err
	}
	items := found.items()
	s.noteRequest(found.root, items)

	summary, sent := found.String(), func() {}
	if slices.ContainsFunc(s.record.Deliveries, func(delivery SnapDelivery) bool { return delivery.peer == peer }) {
		found = found.empty()
		summary = found.String() + ", as this peer has delivered its fault"
	} else if fault, spoilt := s.spoil(found); fault != nil {
		delivery := SnapDelivery{Fault: fault, Request: summary, peer: peer, spoilt: *spoilt}
		summary, sent = summary+"; fault: "+fault.What, func() { s.noteDelivery(delivery) }
		if fault.KeepsData {
			s.pivot.noteServed(items)
		}
	} else if s.withholds(found, items) {
		found = found.empty()
		summary = found.String() + ", to make the pivot move"
	} else {
		sent = func() { s.record.Served[found.kind] += len(items) }
	}
	data, err := found.encode()
	return &Reply{Data: data, Summary: summary, Sent: func() {
		s.mu.Lock()
		sent()
		s.mu.Unlock()
		select {
		case s.events <- struct{}{}:
		default:
		}
	}}, err
}

func (s *SnapServer) noteRequest(root common.Hash, items []snapItem) {
	if root != (common.Hash{}) && !slices.Contains(s.record.Roots, root) {
		s.record.Roots = append(s.record.Roots, root)
		if s.pivot.active && s.pivot.missing == nil {
			s.pivot.missing = s.archive.newSinceGenesis(root)
		}
	}
	for i := range s.record.Deliveries {
		delivery := &s.record.Deliveries[i]
		delivery.AskedAgain = delivery.AskedAgain || slices.Contains(items, delivery.spoilt)
	}
}

func (s *SnapServer) noteDelivery(delivery SnapDelivery) {
	s.faults = slices.DeleteFunc(s.faults, func(fault *SnapFault) bool { return fault == delivery.Fault })
	s.record.Deliveries, s.lastPeerSpent = append(s.record.Deliveries, delivery), true
}

// spoil applies the first fault that suits the answer. It spoils none that a client
// may ignore because its pivot is about to move.
func (s *SnapServer) spoil(found *snapAnswer) (*SnapFault, *snapItem) {
	abandoned := s.pivot.abandoned != common.Hash{}
	if s.pivot.active && (abandoned || found.kind == TrieNodes) || abandoned && found.root == s.pivot.abandoned {
		return nil, nil
	}
	continues := len(found.lists) > 0 && found.lists[0].first > 0
	for _, fault := range s.faults {
		if fault.Reply != found.kind || fault.healing && s.record.Served[TrieNodes] == 0 || fault.partial && !continues {
			continue
		}
		if spoilt := fault.apply(found); spoilt != nil {
			return fault, spoilt
		}
	}
	return nil, nil
}

// withholds abandons a held pivot at the reply that would complete its ranges, or
// when the client begins to heal it.
func (s *SnapServer) withholds(found *snapAnswer, items []snapItem) bool {
	hold := &s.pivot
	switch {
	case found.root == (common.Hash{}):
		return false
	case !hold.active:
		return found.root == hold.abandoned
	case hold.abandoned != (common.Hash{}):
		return true
	}
	if hold.noteServed(items); found.kind != TrieNodes && len(hold.missing) > 0 {
		return false
	}
	hold.abandoned = found.root
	for i := range s.record.Deliveries {
		delivery := &s.record.Deliveries[i]
		delivery.Overtaken = !hold.missing[delivery.spoilt] && delivery.Fault.Reply != Receipts
	}
	return true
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
