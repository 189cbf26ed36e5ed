package relay

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/builder"
)

const (
	// keptSlots outlasts payloadCutoff on a chain of one-second slots.
	keptSlots = 6
	// maxAuctions is far above the parents that those slots can have.
	maxAuctions = 1000
	// beaconTimeout bounds a build or a publication.
	beaconTimeout = 10 * time.Second
)

type auctionKey struct {
	slot   uint64
	parent common.Hash
}

// auction is one slot on one parent.
type auction struct {
	// announced is closed once proposal is set.
	announced chan struct{}
	proposal  *api.Proposal

	building sync.Mutex
	offer    *offer
}

// offer is the relay's one bid in an auction.
type offer struct {
	fork     builderapi.Fork
	bid      builderapi.SignedBid
	contents *builderapi.Contents
	trace    trace
	// twin is a second block, which an equivocating relay claims to have delivered.
	twin *trace
}

// auctionFor gives nil when there are too many.
func (r *Relay) auctionFor(key auctionKey) *auction {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.network.SlotAt(time.Now())
	maps.DeleteFunc(r.auctions, func(other auctionKey, _ *auction) bool { return other.slot+keptSlots < now })
	if r.auctions[key] == nil && len(r.auctions) < maxAuctions {
		r.auctions[key] = &auction{announced: make(chan struct{})}
	}
	return r.auctions[key]
}

// Prepare builds a bid ahead of the request for it.
func (r *Relay) Prepare(proposal *api.Proposal) {
	if !r.isConnected() {
		return
	}
	a := r.auctionFor(auctionKey{proposal.Slot, proposal.ParentHash})
	r.mu.Lock()
	defer r.mu.Unlock()
	if a == nil || a.proposal != nil {
		return
	}
	a.proposal, r.newestSlot = proposal, max(r.newestSlot, proposal.Slot)
	close(a.announced)
	// The request for the bid tries again, and reports what still fails.
	r.background.Go(func() { _, _ = r.offerIn(a) })
}

// offerIn gives nil for a proposer that has not registered.
func (r *Relay) offerIn(a *auction) (_ *offer, err error) {
	a.building.Lock()
	defer a.building.Unlock()
	if a.offer == nil {
		ctx, cancel := context.WithTimeout(r.life, beaconTimeout)
		defer cancel()
		a.offer, err = r.build(ctx, a.proposal)
	}
	return a.offer, err
}

func (r *Relay) build(ctx context.Context, proposal *api.Proposal) (*offer, error) {
	slot := proposal.Slot
	fork, _, err := r.network.ForkAt(slot)
	if err != nil {
		return nil, err
	}
	_, proposer, err := r.proposerOf(ctx, slot)
	registration := r.registrationOf(proposer)
	if err != nil || registration == nil {
		return nil, err
	}
	order := builder.Order{
		Proposal: proposal, Fork: fork, Recipient: common.Address(registration.Message.FeeRecipient),
		Tag: r.Name, Subsidy: r.Subsidy, Underpay: r.has(evidence.Underpay, slot),
	}
	block, err := r.Builder.Paying(ctx, &order)
	if err != nil {
		return nil, err
	}
	made := &offer{fork: fork, contents: block.Contents, trace: r.receive(&order, block, proposer)}
	if r.has(evidence.Equivocate, slot) {
		order.Tag += " twin"
		twin, err := r.Builder.Paying(ctx, &order)
		if err != nil {
			return nil, err
		}
		made.twin = new(r.receive(&order, twin, proposer))
	}
	block.Bid.Pubkey = r.Key.Public
	root, err := block.Bid.In(fork).Root()
	signer := r.Key
	if r.has(evidence.BadSignature, slot) {
		signer = impostor()
	}
	made.bid = builderapi.SignedBid{Message: &block.Bid, Signature: signer.Sign(root, r.network.BuilderDomain())}
	return made, err
}

func (r *Relay) proposerOf(ctx context.Context, slot uint64) (index phase0.ValidatorIndex, key phase0.BLSPubKey, err error) {
	duty, err := r.Beacon.Proposer(ctx, r.network.Clock, slot)
	if err == nil {
		err = hexutil.UnmarshalFixedText("proposer key", []byte(duty.Pubkey), key[:])
	}
	return phase0.ValidatorIndex(duty.Index), key, err
}
