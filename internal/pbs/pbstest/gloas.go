package pbstest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/attestantio/go-eth2-client/spec/altair"
	"github.com/attestantio/go-eth2-client/spec/bellatrix"
	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/gloas"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// Reveal is what becomes of a Gloas payload. The zero value comes in time, and is built on.
type Reveal string

const (
	Withheld Reveal = "withheld"
	Late     Reveal = "late"
	// LateButBuiltOn and PassedOver go against the payload attestations.
	LateButBuiltOn Reveal = "late-but-built-on"
	PassedOver     Reveal = "passed-over"
)

const (
	// BuilderIndex is the one builder's.
	BuilderIndex     = 7
	builderIndexFlag = 1 << 40
	// committeeBytes has a bit for each of the 512 members of the payload timeliness committee.
	committeeBytes = 64
)

// gloasBlock is what a block has from Gloas on.
type gloasBlock struct {
	bid    gloas.ExecutionPayloadBid
	reveal Reveal
	// withdrawals are those of its payload. settles is the one that pays its own bid.
	withdrawals, settles []*capella.Withdrawal
	coinbase             common.Address
}

func (g *gloasBlock) isBuiltOn() bool { return g.reveal == "" || g.reveal == LateButBuiltOn }

func (n *Network) isGloas(slot uint64) bool {
	return n.GloasEpoch > 0 && slot >= n.GloasEpoch*n.EpochLength
}

func (n *Network) proposeBid(p Proposal, recipient common.Address) {
	parent, hash := n.Beacon.head, PayloadHash(n.slot, -3)
	g := &gloasBlock{reveal: p.Reveal, coinbase: Builder, withdrawals: []*capella.Withdrawal{}, bid: gloas.ExecutionPayloadBid{
		ParentBlockHash: phase0.Hash32(parent.payload), ParentBlockRoot: phase0.Root(parent.root), BlockHash: phase0.Hash32(hash), GasLimit: GasLimit, Slot: phase0.Slot(n.slot),
		BuilderIndex: BuilderIndex, FeeRecipient: bellatrix.ExecutionAddress(recipient), Value: BidStep / params.GWei,
	}}
	// After a payload that is not built on, the next one has the same parent and the same withdrawals.
	if before := parent.gloas; before != nil && before.isBuiltOn() {
		g.withdrawals = append(g.withdrawals, before.settles...)
	} else if before != nil {
		g.bid.ParentBlockHash, g.withdrawals = before.bid.ParentBlockHash, before.withdrawals
	}
	short := phase0.Gwei(p.Short / params.GWei)
	switch {
	case p.Local:
		g.bid.BuilderIndex, g.bid.FeeRecipient, g.bid.Value, g.coinbase = evidence.SelfBuild, bellatrix.ExecutionAddress{}, 0, recipient
	case p.Trusted:
		g.bid.Value, g.bid.ExecutionPayment, short = g.bid.Value/2, g.bid.Value/2, 0
		n.Execution.payouts[hash] = payout{Builder, recipient, BidStep/2 - p.Short}
	}
	if g.bid.Value > short {
		g.settles = []*capella.Withdrawal{{ValidatorIndex: builderIndexFlag | BuilderIndex, Address: g.bid.FeeRecipient, Amount: g.bid.Value - short}}
	}
	n.Beacon.propose(n.slot, hash)
	n.Beacon.head.gloas = g
}

func noRequests() *gloas.ExecutionRequests {
	return &gloas.ExecutionRequests{
		Deposits: []*electra.DepositRequest{}, Withdrawals: []*electra.WithdrawalRequest{}, Consolidations: []*electra.ConsolidationRequest{},
		BuilderDeposits: []*gloas.BuilderDepositRequest{}, BuilderExits: []*gloas.BuilderExitRequest{},
	}
}

// signedGloasBlock is whole, and in go-eth2-client's encoding.
func (b *Beacon) signedGloasBlock(found *block) *gloas.SignedBeaconBlock {
	body := &gloas.BeaconBlockBody{
		ETH1Data: &phase0.ETH1Data{BlockHash: make([]byte, common.HashLength)}, SyncAggregate: &altair.SyncAggregate{SyncCommitteeBits: make([]byte, committeeBytes)},
		ProposerSlashings: []*phase0.ProposerSlashing{}, AttesterSlashings: []*gloas.AttesterSlashing{}, Attestations: []*gloas.Attestation{},
		Deposits: []*phase0.Deposit{}, VoluntaryExits: []*phase0.SignedVoluntaryExit{}, BLSToExecutionChanges: []*capella.SignedBLSToExecutionChange{},
		SignedExecutionPayloadBid: &gloas.SignedExecutionPayloadBid{Message: &found.gloas.bid}, PayloadAttestations: []*gloas.PayloadAttestation{}, ParentExecutionRequests: noRequests(),
	}
	// Seven eighths of the committee saw what happened, and the others saw the opposite.
	if parent := found.parent; parent.gloas != nil && parent.slot+1 == found.slot {
		timely := parent.gloas.reveal == "" || parent.gloas.reveal == PassedOver
		for _, votes := range []struct {
			bits    byte
			present bool
		}{{0xfe, timely}, {0x01, !timely}} {
			body.PayloadAttestations = append(body.PayloadAttestations, &gloas.PayloadAttestation{
				AggregationBits: bytes.Repeat([]byte{votes.bits}, committeeBytes),
				Data:            &gloas.PayloadAttestationData{BeaconBlockRoot: phase0.Root(parent.root), Slot: phase0.Slot(parent.slot), PayloadPresent: votes.present, BlobDataAvailable: true},
			})
		}
	}
	return &gloas.SignedBeaconBlock{Message: &gloas.BeaconBlock{
		Slot: phase0.Slot(found.slot), ProposerIndex: phase0.ValidatorIndex(b.network.proposer(found.slot)), ParentRoot: phase0.Root(found.parent.root), Body: body,
	}}
}

func serveGloas[T json.Marshaler](w http.ResponseWriter, message T) {
	encoded, err := message.MarshalJSON()
	if err != nil {
		builderapi.Fail(w, http.StatusInternalServerError, err.Error())
		return
	}
	fmt.Fprintf(w, `{"version":"gloas","execution_optimistic":false,"finalized":false,"data":%s}`, encoded)
}

func (*Beacon) serveEnvelope(w http.ResponseWriter, found *block) {
	g := cmp.Or(found.gloas, &gloasBlock{reveal: Withheld})
	if g.reveal == Withheld {
		builderapi.Fail(w, http.StatusNotFound, "execution payload envelope not found")
		return
	}
	serveGloas(w, &gloas.SignedExecutionPayloadEnvelope{Message: &gloas.ExecutionPayloadEnvelope{
		Payload: &gloas.ExecutionPayload{
			ParentHash: g.bid.ParentBlockHash, BlockHash: g.bid.BlockHash, FeeRecipient: bellatrix.ExecutionAddress(g.coinbase), GasLimit: GasLimit,
			BaseFeePerGas: uint256.NewInt(7), Withdrawals: g.withdrawals, SlotNumber: found.slot,
		},
		ExecutionRequests: noRequests(), BuilderIndex: g.bid.BuilderIndex, BeaconBlockRoot: phase0.Root(found.root), ParentBeaconBlockRoot: phase0.Root(found.parent.root),
	}})
}
