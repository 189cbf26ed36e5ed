package pbstest

import (
	"cmp"
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

// Every validator registers FeeRecipient and GasLimit. Builder is the coinbase of a builder's block.
var (
	FeeRecipient = common.HexToAddress("0x00000000000000000000000000000000000000fe")
	Builder      = common.HexToAddress("0x00000000000000000000000000000000000000b1")
)

const GasLimit = 60_000_000

// Proposal is how one slot differs from the usual, in which the last relay alive
// delivers a block that pays its bid in its last transaction.
type Proposal struct {
	// Local is built by the proposer, and earns Fees.
	Local bool
	Fees  uint64
	// Recipient, if set, is paid in place of FeeRecipient.
	Recipient common.Address
	// ByCoinbase makes the recipient the coinbase of a builder's block.
	ByCoinbase bool
	// Short is how many wei the builder keeps back.
	Short uint64
	// NotListed keeps the delivery out of the relay's list, as if that were written late.
	NotListed bool
	// Elsewhere comes through a relay that is not of this network.
	Elsewhere bool

	// These are for Gloas. Trusted makes half of the bid an execution payment, and Short then applies to that half.
	Trusted bool
	Reveal  Reveal
}

// payout is what a payload pays, and how.
type payout struct {
	coinbase, recipient common.Address
	wei                 uint64
}

func (p payout) byTransaction() bool { return p.coinbase != p.recipient && p.wei > 0 }

// Propose gives the next slot a block.
func (n *Network) Propose(proposal Proposal) { n.Change(func() { n.propose(proposal) }) }

func (n *Network) propose(p Proposal) {
	n.slot++
	recipient := cmp.Or(p.Recipient, FeeRecipient)
	if n.isGloas(n.slot) {
		n.proposeBid(p, recipient)
		return
	}
	bidders := slices.DeleteFunc(slices.Clone(n.Relays), func(r *Relay) bool { return r.dead })
	hash, paid := PayloadHash(n.slot, -1), payout{Builder, recipient, BidStep}
	switch {
	case p.Local || len(bidders) == 0 || n.Sidecar.dead:
		paid = payout{recipient, recipient, p.Fees}
	case !p.Elsewhere:
		winner := bidders[len(bidders)-1]
		bid := winner.bid(n.slot).OwedTo(recipient)
		n.Sidecar.auction(n.slot, bidders)
		if hash, paid.wei = bid.BlockHash, bid.Value.Uint64()-p.Short; !p.NotListed {
			winner.Delivered = append(winner.Delivered, bid)
		}
	}
	if p.ByCoinbase {
		paid.coinbase = recipient
	}
	n.Execution.payouts[hash] = paid
	n.Beacon.propose(n.slot, hash)
}
