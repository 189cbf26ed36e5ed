package conformance

import (
	"slices"

	electraapi "github.com/attestantio/go-eth2-client/api/v1/electra"
	"github.com/attestantio/go-eth2-client/spec/altair"
	"github.com/attestantio/go-eth2-client/spec/capella"
	"github.com/attestantio/go-eth2-client/spec/electra"
	"github.com/attestantio/go-eth2-client/spec/phase0"

	"assay/internal/pbs/builderapi"
)

type blockBody = electraapi.BlindedBeaconBlockBody

// operation fills one list of a beacon block to the limit of its fork.
type operation func(body *blockBody, fork builderapi.Fork, slot uint64)

// listLimit is that of proposer slashings, deposits, exits and BLS changes.
const listLimit = 16

func signBlock(b *bid, slot uint64, proposer *builderapi.Key, operations []operation) *builderapi.BlindedBlock {
	body := &blockBody{
		RANDAOReveal: someSignature(), Graffiti: labelHash("graffiti"),
		ETH1Data:               &phase0.ETH1Data{DepositRoot: phase0.Root(labelHash("deposits")), DepositCount: 2_000_000, BlockHash: labelHash("eth1").Bytes()},
		SyncAggregate:          &altair.SyncAggregate{SyncCommitteeBits: slices.Repeat([]byte{0xfd}, 64), SyncCommitteeSignature: someSignature()},
		ExecutionPayloadHeader: b.Message.Header, BlobKZGCommitments: b.Message.Commitments, ExecutionRequests: b.Message.Requests,
	}
	for _, add := range operations {
		add(body, b.fork, slot)
	}
	return must(builderapi.NewBlindedBlock(b.fork, &electraapi.BlindedBeaconBlock{
		Slot: phase0.Slot(slot), ProposerIndex: 1_234_567, ParentRoot: phase0.Root(beaconParent), StateRoot: phase0.Root(labelHash("beacon state")), Body: body,
	}, proposer, builderapi.ProposerDomain(forkVersion(b.fork), validatorsRoot)))
}

func vote(slot, head uint64) *phase0.AttestationData {
	epoch := phase0.Epoch(slot / clock.SlotsPerEpoch)
	return &phase0.AttestationData{
		Slot: phase0.Slot(slot - 1), BeaconBlockRoot: phase0.Root{1, byte(head)},
		Source: &phase0.Checkpoint{Epoch: epoch - 1, Root: phase0.Root{2}}, Target: &phase0.Checkpoint{Epoch: epoch, Root: phase0.Root{3}},
	}
}

// attestations are as wide as on mainnet: one committee before Electra, and all 64 from then on.
func attestations(body *blockBody, fork builderapi.Fork, slot uint64) {
	count, bytesOfBits := 128, 64
	if fork >= builderapi.Electra {
		count, bytesOfBits = 8, 64*64
	}
	body.Attestations = several(count, func(i uint64) *electra.Attestation {
		return &electra.Attestation{
			AggregationBits: append(slices.Repeat([]byte{0xf7}, bytesOfBits), 1), CommitteeBits: slices.Repeat([]byte{0xff}, 8),
			Data: vote(slot, i), Signature: someSignature(),
		}
	})
}

func attesterSlashings(body *blockBody, fork builderapi.Fork, slot uint64) {
	count, attesters := 2, 512
	if fork >= builderapi.Electra {
		count, attesters = 1, 4096
	}
	signed := func(head uint64) *electra.IndexedAttestation {
		return &electra.IndexedAttestation{AttestingIndices: several(attesters, func(i uint64) uint64 { return 31 * i }), Data: vote(slot, head), Signature: someSignature()}
	}
	body.AttesterSlashings = several(count, func(i uint64) *electra.AttesterSlashing {
		return &electra.AttesterSlashing{Attestation1: signed(2 * i), Attestation2: signed(2*i + 1)}
	})
}

func proposerSlashings(body *blockBody, _ builderapi.Fork, slot uint64) {
	body.ProposerSlashings = several(listLimit, func(i uint64) *phase0.ProposerSlashing {
		signed := func(root byte) *phase0.SignedBeaconBlockHeader {
			return &phase0.SignedBeaconBlockHeader{Signature: someSignature(), Message: &phase0.BeaconBlockHeader{
				Slot: phase0.Slot(slot - 1 - i), ProposerIndex: phase0.ValidatorIndex(i), ParentRoot: phase0.Root{1}, StateRoot: phase0.Root{2}, BodyRoot: phase0.Root{root},
			}}
		}
		return &phase0.ProposerSlashing{SignedHeader1: signed(3), SignedHeader2: signed(4)}
	})
}

func deposits(body *blockBody, _ builderapi.Fork, _ uint64) {
	const proofLength = 33
	body.Deposits = several(listLimit, func(i uint64) *phase0.Deposit {
		return &phase0.Deposit{
			Proof: several(proofLength, func(level uint64) []byte { return slices.Repeat([]byte{byte(i + level)}, 32) }),
			Data:  &phase0.DepositData{PublicKey: strangerKey.Public, WithdrawalCredentials: labelHash("credentials").Bytes(), Amount: 32e9, Signature: someSignature()},
		}
	})
}

func exits(body *blockBody, _ builderapi.Fork, _ uint64) {
	body.VoluntaryExits = several(listLimit, func(i uint64) *phase0.SignedVoluntaryExit {
		return &phase0.SignedVoluntaryExit{Message: &phase0.VoluntaryExit{Epoch: 256, ValidatorIndex: phase0.ValidatorIndex(i)}, Signature: someSignature()}
	})
}

func blsChanges(body *blockBody, _ builderapi.Fork, _ uint64) {
	body.BLSToExecutionChanges = several(listLimit, func(i uint64) *capella.SignedBLSToExecutionChange {
		return &capella.SignedBLSToExecutionChange{Signature: someSignature(), Message: &capella.BLSToExecutionChange{
			ValidatorIndex: phase0.ValidatorIndex(i), FromBLSPubkey: strangerKey.Public, ToExecutionAddress: [20]byte{0xcc, byte(i)},
		}}
	})
}
