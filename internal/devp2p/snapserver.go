package devp2p

import (
	"errors"
	"maps"
	"net"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"

	"assay/internal/wait"
)

// maxRepeats is far more often than faults and pivot moves make a client ask for one thing.
const maxRepeats = 200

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
	// times counts the honest replies that began with an item.
	times map[snapItem]int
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
	// Repeated describes a request that the client made again and again, in spite of the right answer.
	Repeated string
}

// SnapDelivery is a fault that was written to the client, and what came of it.
type SnapDelivery struct {
	Fault *SnapFault
	// Request describes the request, and the honest answer to it.
	Request string
	// HungUp says that the client dropped the peer. AskedAgain says that it later asked
	// any peer for what was corrupted.
	HungUp, AskedAgain bool
	// Overtaken says that the pivot moved first, so the client may have had no more use for the reply.
	Overtaken bool

	peer      *Peer
	corrupted snapItem
}

// stillServes lets a peer that has corrupted one access list serve those that no peer has. A
// client that lacks one list of a batch may drop them all, and would then ask again for the corrupted one.
// Access lists alone are safe to serve so: other replies may have to be withheld until the pivot has moved.
func (s *SnapServer) stillServes(spent *SnapDelivery, found *snapAnswer, items []snapItem) bool {
	return found.kind == AccessLists && spent.Fault.Reply == AccessLists &&
		!slices.ContainsFunc(s.record.Deliveries, func(delivery SnapDelivery) bool { return slices.Contains(items, delivery.corrupted) })
}

// NewSnapServer makes a server that has no peer yet.
func NewSnapServer(archive *Archive, pages Pages, faults []*SnapFault) *SnapServer {
	return &SnapServer{
		archive: archive, pages: pages, faults: slices.Clone(faults),
		events: make(chan struct{}, 1), times: map[snapItem]int{}, record: SnapRecord{Served: map[SnapReply]int{}},
	}
}

// Events signals after each reply with state or receipts.
func (s *SnapServer) Events() <-chan struct{} { return s.events }

// NeedsPeer reports whether the newest peer has delivered its fault.
func (s *SnapServer) NeedsPeer() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastPeerSpent
}

// Looping reports whether the client keeps asking for what it has been given.
func (s *SnapServer) Looping() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Repeated != ""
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
	return SnapRecord{maps.Clone(s.record.Served), slices.Clone(s.record.Roots), slices.Clone(s.record.Deliveries), slices.Clone(s.faults), s.record.Repeated}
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

// SilentAfter leaves snap requests unanswered once so many accounts and slots have been served, and signals each.
func (s *SnapServer) SilentAfter(leaves int, asked chan<- struct{}) Middleware {
	return func(next Handler) Handler {
		return func(request Message) (*Reply, error) {
			s.mu.Lock()
			served := s.record.Served[AccountRange] + s.record.Served[StorageRanges]
			s.mu.Unlock()
			if request.Protocol.Name != snap.ProtocolName || served < leaves {
				return next(request)
			}
			wait.Signal(asked)
			return nil, nil
		}
	}
}

func (s *SnapServer) serve(peer *Peer, request Message) (*Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pages := s.pages
	if s.awaitsReceiptFaults() {
		pages.Receipts = 0 // Whole lists get their faults first.
	}
	found, err := s.archive.answer(request, pages)
	if found == nil || err != nil {
		return nil, err
	}
	items := found.items()
	s.noteRequest(found.root, items)

	summary, sent := found.String(), func() {}
	spent := slices.IndexFunc(s.record.Deliveries, func(delivery SnapDelivery) bool { return delivery.peer == peer })
	if spent >= 0 && s.stillServes(&s.record.Deliveries[spent], found, items) {
		sent = func() { s.noteServed(found, items) }
	} else if spent >= 0 {
		found = found.empty()
		summary = found.String() + ", because this peer has sent its corrupted reply and serves no more"
	} else if fault, corrupted := s.corrupt(found); fault != nil {
		delivery := SnapDelivery{Fault: fault, Request: summary, peer: peer, corrupted: *corrupted}
		summary, sent = summary+"; fault: "+fault.What, func() { s.noteDelivery(delivery) }
		if fault.KeepsData {
			s.pivot.noteServed(items)
		}
	} else if s.withholds(found, items) {
		found = found.empty()
		summary = found.String() + ", because assay withholds this until the pivot has moved"
	} else {
		sent = func() { s.noteServed(found, items) }
	}
	data, err := found.encode()
	return &Reply{Data: data, Summary: summary, Sent: func() {
		s.mu.Lock()
		sent()
		s.mu.Unlock()
		wait.Signal(s.events)
	}}, err
}

func (s *SnapServer) awaitsReceiptFaults() bool {
	return slices.ContainsFunc(s.faults, func(fault *SnapFault) bool { return fault.Reply == Receipts && !fault.partial })
}

func (s *SnapServer) noteRequest(root common.Hash, items []snapItem) {
	if root != (common.Hash{}) && !slices.Contains(s.record.Roots, root) {
		s.record.Roots = append(s.record.Roots, root)
		if s.pivot.stage == holdingRanges && s.pivot.missing == nil {
			s.pivot.missing = s.archive.newSinceGenesis(root)
		}
	}
	for i := range s.record.Deliveries {
		delivery := &s.record.Deliveries[i]
		delivery.AskedAgain = delivery.AskedAgain || slices.Contains(items, delivery.corrupted)
	}
}

func (s *SnapServer) noteServed(found *snapAnswer, items []snapItem) {
	s.record.Served[found.kind] += len(items)
	// Any number of accounts can have the same code, or the same trie node.
	if len(items) > 0 && found.blobs == nil {
		if s.times[items[0]]++; s.times[items[0]] == maxRepeats {
			s.record.Repeated = found.String()
		}
	}
}

func (s *SnapServer) noteDelivery(delivery SnapDelivery) {
	s.faults = slices.DeleteFunc(s.faults, func(fault *SnapFault) bool { return fault == delivery.Fault })
	s.record.Deliveries, s.lastPeerSpent = append(s.record.Deliveries, delivery), true
}

// corrupt applies the first fault that suits the answer. It corrupts none that a client
// may ignore because its pivot is about to move.
func (s *SnapServer) corrupt(found *snapAnswer) (*SnapFault, *snapItem) {
	if s.pivot.mayGoUnread(found) {
		return nil, nil
	}
	continues := len(found.lists) > 0 && found.lists[0].first > 0
	for _, fault := range s.faults {
		if fault.Reply != found.kind || fault.healing && (s.pivot.stage != released || s.record.Served[TrieNodes] == 0) || fault.partial && !continues {
			continue
		}
		if corrupted := fault.apply(found); corrupted != nil {
			return fault, corrupted
		}
	}
	return nil, nil
}
