package judge

import (
	"cmp"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"

	"assay/internal/devp2p"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

// Notices are what a client told a peer about itself, and what is known of the
// blocks that it named.
type Notices struct {
	devp2p.Notices
	// Headers has each named block that we gave the client.
	Headers map[common.Hash]*types.Header
	// Ours says that we started the client, so that it has no blocks but ours, and prunes none.
	Ours bool
	// Idle says that the client was importing nothing when it sent its first Status.
	Idle bool
}

// Status judges a client's Status and BlockRangeUpdate messages, and the form of its Disconnects.
func Status(genesis *fixture.Genesis, seen *Notices) (found Verdict) {
	for i, greeting := range seen.Greetings {
		if agreed := greeting.Agreed[0]; uint(greeting.Version) != agreed.Version {
			return WrongStatus.Because("the client's Status has the version %d; expected the version that was negotiated, %s", greeting.Version, agreed)
		}
		if greeting.HasRange() {
			found = cmp.Or(found, seen.blockRange("Status", eth.BlockRangeUpdatePacket{EarliestBlock: greeting.Earliest, LatestBlock: greeting.Latest, LatestBlockHash: greeting.Head}))
		}
		// A client that is importing may read its head and its fork id at different moments.
		if head := seen.Headers[greeting.Head]; head != nil && i == 0 && seen.Idle {
			found = cmp.Or(found, forkID(genesis, head, greeting.ForkID))
		}
	}
	for _, update := range seen.Ranges {
		if seen.Ours && seen.Headers[update.LatestBlockHash] == nil {
			found = cmp.Or(found, WrongStatus.Because("the client's BlockRangeUpdate names block #%d %s, but the client was never given that block", update.LatestBlock, update.LatestBlockHash))
		}
		found = cmp.Or(found, seen.blockRange("BlockRangeUpdate", update))
	}
	for _, disconnect := range seen.Disconnects {
		found = cmp.Or(found, DisconnectForm(disconnect))
	}
	return found
}

func (n *Notices) blockRange(message string, blocks eth.BlockRangeUpdatePacket) Verdict {
	var problem string
	switch latest := n.Headers[blocks.LatestBlockHash]; {
	case blocks.EarliestBlock > blocks.LatestBlock:
		problem = "peers must drop a node whose earliest block is above its latest"
	case latest != nil && latest.Number.Uint64() != blocks.LatestBlock:
		problem = fmt.Sprintf("that hash belongs to block #%d", latest.Number)
	case latest == nil && (blocks.LatestBlock == 0 || blocks.LatestBlockHash == common.Hash{}):
		problem = "that hash does not belong to a block with that number"
	case n.Ours && blocks.EarliestBlock > 1:
		problem = "the client has every block, so the range must start at #0 or #1, or peers will not request the earlier blocks"
	default:
		return Verdict{}
	}
	return WrongStatus.Because("the client's %s gives the block range #%d to #%d with the latest hash %s, but %s",
		message, blocks.EarliestBlock, blocks.LatestBlock, blocks.LatestBlockHash.TerminalString(), problem)
}

func forkID(genesis *fixture.Genesis, head *types.Header, announced forkid.ID) Verdict {
	want := forkid.NewID(genesis.Rules.ChainConfig(), types.NewBlockWithHeader(genesis.Header), head.Number.Uint64(), head.Time)
	// Some clients have to be given a block for a fork that never comes.
	never := func(next uint64) bool { return next == 0 || next == network.NeverBlock }
	if announced.Hash == want.Hash && (announced.Next == want.Next || never(announced.Next) && never(want.Next)) {
		return Verdict{}
	}
	return WrongStatus.Because("the client's Status has the fork id %#x with next %d; expected %#x with next %d, which EIP-2124 gives for its head #%d (timestamp %d)",
		announced.Hash, announced.Next, want.Hash, want.Next, head.Number, head.Time)
}

// DisconnectForm fails a Disconnect from which no peer can learn the reason.
func DisconnectForm(disconnect *devp2p.Disconnect) Verdict {
	switch reason := disconnect.Reason; {
	case disconnect.Malformed != nil:
		return WrongDisconnect.Because("%v", disconnect)
	case reason != nil && *reason > p2p.DiscReadTimeout && *reason != p2p.DiscSubprotocolError:
		return WrongDisconnect.Because("the client sent Disconnect with the reason %#x, which RLPx does not define", uint8(*reason))
	}
	return Verdict{}
}

// BreachOfProtocol fails a client that charged an honest peer, which served only valid
// blocks, with a breach of protocol. Clients ban a peer for that.
func BreachOfProtocol(seen *Notices) Verdict {
	for _, disconnect := range seen.Disconnects {
		if reason := disconnect.Reason; reason != nil && *reason == p2p.DiscProtocolError {
			return WrongDisconnect.Because("the client sent Disconnect with the reason %q to a peer that had served only valid blocks", reason)
		}
	}
	return Verdict{}
}

// DroppedHonestPeer is for a client that finished its sync only because the peer came back. Real peers do not.
func DroppedHonestPeer(seen *Evidence) Verdict {
	return WrongDisconnect.Because("in two syncs out of two, the client dropped its only peer, which had sent only correct replies (%s); expected it to keep that peer, as a reply may hold fewer items than were asked for", seen.Hangup)
}
