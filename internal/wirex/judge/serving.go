package judge

import (
	"cmp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/p2p"

	"assay/internal/devp2p"
	"assay/internal/wirex/chain"
)

// Serving is what was seen of a client that other peers asked for its chain.
type Serving struct {
	// Head is the block that the client has synced to.
	Head *chain.Block
	// Request is the last that was sent, with the versions of its connection.
	Request string
	// At most one is set: why Request got no reply, or the rule that its reply broke.
	NoReply, WrongReply error
	// Peers has what the client told each honest peer about itself.
	Peers []Notices
	// Incompatible are the peers that the client had to refuse.
	Incompatible []IncompatiblePeer
}

// IncompatiblePeer is a peer whose Status or BlockRangeUpdate shows that it is of no use.
type IncompatiblePeer struct {
	// Flaw completes "a peer with".
	Flaw string
	// Served says that the client kept the connection, and went on answering.
	Served bool
	// Disconnect is nil if the client sent none.
	Disconnect *devp2p.Disconnect
}

// Replies judges the last request, which is the first that went wrong if any did.
func (s *Serving) Replies() Verdict {
	switch {
	case s.WrongReply != nil:
		return WrongReply.Because("%s: %v", s.Request, s.WrongReply)
	case s.NoReply != nil:
		return NoReply.Because("%s: %v", s.Request, s.NoReply)
	}
	return Verdict{}
}

// NamesHead fails a client whose Status, on the first connection, does not name its head.
func (s *Serving) NamesHead() Verdict {
	if len(s.Peers) == 0 || len(s.Peers[0].Greetings) == 0 {
		return Verdict{}
	}
	named := s.Peers[0].Greetings[0].Head
	if named == s.Head.Hash {
		return Verdict{}
	}
	return WrongStatus.Because("the client's Status to a new peer has %s as the latest block; expected %s, to which the client has synced", nameBlock(named, &s.Peers[0]), s.Head)
}

func nameBlock(hash common.Hash, seen *Notices) string {
	if header := seen.Headers[hash]; header != nil {
		return "#" + header.Number.String() + " " + hash.TerminalString()
	}
	return "the unknown hash " + hash.TerminalString()
}

// unrelatedReasons tell an operator to look in the wrong place, and a peer to come back.
var unrelatedReasons = []p2p.DiscReason{
	p2p.DiscTooManyPeers, p2p.DiscAlreadyConnected, p2p.DiscInvalidIdentity, p2p.DiscQuitting, p2p.DiscUnexpectedIdentity, p2p.DiscSelf, p2p.DiscReadTimeout,
}

// Refusals judges how the client dealt with the incompatible peers. It need give no reason.
func (s *Serving) Refusals() (found Verdict) {
	for _, other := range s.Incompatible {
		switch sent := other.Disconnect; {
		case other.Served:
			found = cmp.Or(found, WrongDisconnect.Because("the client must drop a peer with %s, but kept it and answered its requests", other.Flaw))
		case sent == nil:
		case sent.Reason != nil && slices.Contains(unrelatedReasons, *sent.Reason):
			found = cmp.Or(found, WrongDisconnect.Because("the client dropped a peer with %s, but its Disconnect gave the unrelated reason %q", other.Flaw, sent.Reason))
		default:
			found = cmp.Or(found, DisconnectForm(sent))
		}
	}
	return found
}
