// Package proposer stands in for a beacon node and its validators, as far as a
// sidecar and a relay can tell. It runs no consensus.
package proposer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/altair"
	"github.com/attestantio/go-eth2-client/spec/bellatrix"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/mock/builder"
)

// askDelay keeps a request from coming before the slot by a sidecar's clock,
// which the newest mev-boost answers with no bid.
const askDelay = 10 * time.Millisecond

// Config is what a proposer is made of.
type Config struct {
	Network    *builderapi.Network
	Fork       builderapi.Fork
	Validators []*builderapi.Key
	GasLimit   uint64
	// Genesis is the hash of the execution client's first block.
	Genesis common.Hash
	// Local builds the proposer's own blocks, and its geth validates every block.
	Local *builder.Builder
	// Log takes a line for each slot that does not go as planned.
	Log func(line string)
}

// Proposer makes a block for every slot.
type Proposer struct {
	Config
	chain       *chain
	client      *BuilderClient
	domain      builderapi.Domain
	registering sync.WaitGroup
}

// New makes a proposer whose chain holds its genesis.
func New(config Config) (*Proposer, error) {
	_, domain, err := config.Network.ForkAt(0)
	return &Proposer{Config: config, domain: domain, chain: newChain(config.Genesis)}, err
}

// dutyAt strides through the validators, so that a few slots reach both halves of a mux.
func (p *Proposer) dutyAt(slot uint64) api.Duty {
	const stride = 37
	index := slot * stride % uint64(len(p.Validators))
	return api.Duty{Slot: slot, Index: index, Pubkey: builderapi.Pubkey(p.Validators[index].Public)}
}

func recipientOf(validator uint64) common.Address {
	return common.Address{0xfe, 18: byte(validator >> 8), 19: byte(validator)}
}

// Register sends the validators' registrations through the client, which then gets their bids.
func (p *Proposer) Register(ctx context.Context, client *BuilderClient) error {
	p.client = client
	var batch []*apiv1.SignedValidatorRegistration
	for i, key := range p.Validators {
		message := &apiv1.ValidatorRegistration{FeeRecipient: bellatrix.ExecutionAddress(recipientOf(uint64(i))), GasLimit: p.GasLimit, Timestamp: p.Network.Genesis, Pubkey: key.Public}
		root, err := message.HashTreeRoot()
		if err != nil {
			return err
		}
		batch = append(batch, &apiv1.SignedValidatorRegistration{Message: message, Signature: key.Sign(root, p.Network.BuilderDomain())})
	}
	client.registrations = batch
	return client.register(ctx)
}

// Run proposes from the first slot on. Once stop is closed it ends with the
// slot that is under way. An error is a failure of our own.
func (p *Proposer) Run(ctx context.Context, first uint64, stop <-chan struct{}) error {
	defer p.registering.Wait()
	upkeep, cancel := context.WithCancel(ctx)
	defer cancel()
	// A slot that comes late is still proposed: a busy machine is no missed slot.
	for slot := first; ; slot++ {
		proposal := p.announce(slot)
		select {
		case <-stop:
			return nil
		case <-time.After(time.Until(p.Network.Start(slot)) + askDelay):
		}
		if err := p.propose(ctx, proposal); err != nil {
			return fmt.Errorf("slot %d: %w", slot, err)
		}
		// Validators register again each epoch, and beacon nodes ask for the status.
		if slot == first || slot%p.Network.SlotsPerEpoch == 0 {
			p.registering.Go(func() {
				if err := errors.Join(p.client.register(upkeep), p.client.status(upkeep)); err != nil && upkeep.Err() == nil {
					p.Log(fmt.Sprintf("slot %d: %v", slot, err))
				}
			})
		}
	}
}

// announce gives every block a withdrawal to its own fee recipient, which no
// check may take for a payment.
func (p *Proposer) announce(slot uint64) *api.Proposal {
	head, duty := p.chain.head(), p.dutyAt(slot)
	proposal := &api.Proposal{Slot: slot, ParentHash: head.payloadHash}
	proposal.Attributes.Timestamp = uint64(p.Network.Start(slot).Unix())
	proposal.Attributes.PrevRandao = crypto.Keccak256Hash(head.root[:])
	proposal.Attributes.Withdrawals = []api.Withdrawal{{Index: slot, Validator: duty.Index, Address: recipientOf(duty.Index), Amount: 1e9}}
	if p.Fork >= builderapi.Deneb {
		proposal.Attributes.ParentRoot = &head.root
	}
	p.chain.announce(p.Fork, proposal)
	return proposal
}

func (p *Proposer) propose(ctx context.Context, proposal *api.Proposal) error {
	slot, duty := proposal.Slot, p.dutyAt(proposal.Slot)
	bid, err := p.client.bestBid(ctx, proposal, duty.Pubkey)
	if err != nil {
		p.Log(fmt.Sprintf("slot %d: %v", slot, err))
	}
	if bid != nil {
		return p.proposeBlinded(ctx, proposal, bid)
	}
	local, err := p.Local.Local(ctx, &builder.Order{Proposal: proposal, Fork: p.Fork, Recipient: recipientOf(duty.Index), Tag: "local"})
	if err != nil {
		return err
	}
	signed, err := p.sign(proposal, &local.Bid)
	if err != nil {
		return err
	}
	return p.chain.unblind(ctx, p.Local.Geth, signed, local.Contents)
}

// proposeBlinded signs a bid's header. That leaves no way back: a second block for the slot would be slashable.
func (p *Proposer) proposeBlinded(ctx context.Context, proposal *api.Proposal, bid *offered) error {
	signed, err := p.sign(proposal, bid.Message)
	if err != nil {
		return err
	}
	contents, err := p.client.submit(ctx, signed.BlindedBlock, bid.encoding)
	if contents != nil {
		err = p.chain.unblind(ctx, p.Local.Geth, signed, contents)
	}
	// The relay publishes too, whatever came back to us. With no error it is sure to.
	patience := time.Until(p.Network.Start(proposal.Slot+1)) - p.Network.SlotTime/5
	if err == nil {
		patience, err = max(patience, p.Network.SlotTime), errors.New("the relay accepted the signed block, but never published it")
	}
	select {
	case <-signed.imported:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	if !p.chain.close(signed) {
		p.Log(fmt.Sprintf("slot %d is missed: %v", proposal.Slot, err))
	}
	return nil
}

func (p *Proposer) sign(proposal *api.Proposal, bid *builderapi.Bid) (*signedBlock, error) {
	index, infinity := p.dutyAt(proposal.Slot).Index, phase0.BLSSignature{0xc0}
	block, err := builderapi.NewBlindedBlock(p.Fork, &electraapi.BlindedBeaconBlock{
		Slot: phase0.Slot(proposal.Slot), ProposerIndex: phase0.ValidatorIndex(index), ParentRoot: phase0.Root(p.chain.head().root),
		Body: &electraapi.BlindedBeaconBlockBody{
			RANDAOReveal:           infinity,
			ETH1Data:               &phase0.ETH1Data{BlockHash: p.Genesis[:]},
			SyncAggregate:          &altair.SyncAggregate{SyncCommitteeBits: make([]byte, 64), SyncCommitteeSignature: infinity},
			ExecutionPayloadHeader: bid.Header, BlobKZGCommitments: bid.Commitments, ExecutionRequests: bid.Requests,
		},
	}, p.Validators[index], p.domain)
	if err != nil {
		return nil, err
	}
	return p.chain.open(block), nil
}
