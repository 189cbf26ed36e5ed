package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
)

type relayHash struct {
	Relay     string      `json:"relay"`
	BlockHash common.Hash `json:"block_hash"`
}

type conflict struct {
	Slot   uint64      `json:"slot"`
	Relays []relayHash `json:"relays"`
}

type mismatch struct {
	Slot        uint64        `json:"slot"`
	RelayHashes []common.Hash `json:"relay_hashes"`
	ChainHash   common.Hash   `json:"chain_hash"`
	Relays      []string      `json:"relays"`
	// Reorg says that the delivered blocks were seen, and then orphaned.
	Reorg bool `json:"reorg"`
}

type hashData struct {
	Matched    int `json:"matched"`
	Mismatched int `json:"mismatched"`
	// Missed counts delivered slots with no block, and Orphaned those of them
	// whose block a reorg took.
	Missed        int        `json:"missed"`
	Orphaned      int        `json:"orphaned"`
	Unread        int        `json:"unread"`
	ConflictCount int        `json:"cross_relay_conflicts"`
	Conflicts     []conflict `json:"conflicts"`
	Mismatches    []mismatch `json:"mismatches"`
}

func (d *hashData) add(claims []claim, slot evidence.Slot) {
	number := claims[0].Slot
	var claimed []relayHash
	differs := mismatch{Slot: number, ChainHash: slot.BlockHash, Reorg: true}
	for _, claim := range claims {
		claimed, differs.Relays = append(claimed, relayHash{claim.relay, claim.BlockHash}), append(differs.Relays, claim.relay)
		if !slices.Contains(differs.RelayHashes, claim.BlockHash) {
			differs.RelayHashes = append(differs.RelayHashes, claim.BlockHash)
		}
		differs.Reorg = differs.Reorg && slices.Contains(slot.Orphans, claim.BlockHash)
	}
	if len(differs.RelayHashes) > 1 {
		d.ConflictCount++
		d.Conflicts = append(d.Conflicts, conflict{number, claimed})
	}
	switch {
	case slot.State == evidence.Missed:
		d.Missed++
		if differs.Reorg {
			d.Orphaned++
		}
	case slot.BlockHash == (common.Hash{}):
		d.Unread++
	case delivers(claims, slot.BlockHash):
		d.Matched++
	default:
		d.Mismatched++
		d.Mismatches = append(d.Mismatches, differs)
	}
}

func payloadHashMatch(b *dossier) *outcome {
	if len(b.Relays) == 0 {
		return noRelay(b)
	}
	slots := map[uint64]evidence.Slot{}
	if b.Chain != nil {
		for _, slot := range b.Chain.Slots {
			slots[slot.Number] = slot
		}
	}
	var data hashData
	claims := claimsBySlot(b)
	for _, slot := range slices.Sorted(maps.Keys(claims)) {
		data.add(claims[slot], slots[slot])
	}
	var found *outcome
	switch unexplained := slices.IndexFunc(data.Mismatches, func(m mismatch) bool { return !m.Reorg }); {
	case len(data.Conflicts) > 0:
		first := data.Conflicts[0]
		var parts []string
		for _, claim := range first.Relays {
			parts = append(parts, claim.Relay+" "+claim.BlockHash.Hex())
		}
		found = warn("different blocks were delivered for one slot %d time(s), first at slot %d: %s", data.ConflictCount, first.Slot, strings.Join(parts, ", "))
		found.anomaly = true
	case unexplained >= 0:
		first := data.Mismatches[unexplained]
		found = warn("%d delivery report(s) contradict the chain. At slot %d, %s reports %s, the chain has %s, and no reorg was seen",
			data.Mismatched, first.Slot, strings.Join(first.Relays, ", "), first.RelayHashes[0], first.ChainHash)
		found.anomaly = true
	case b.Chain == nil:
		return needs("--beacon")
	case unreadRelays(b) != "":
		found = inconclusive("%d delivered payload(s) match the chain, and there may be others: %s", data.Matched, unreadRelays(b))
	case len(claims) == 0:
		found = skip("no delivered payload to compare")
	case data.Unread > 0:
		found = inconclusive("%d of %d delivered slots could not be compared: %s", data.Unread, len(claims), firstUnread(b.Chain))
	case data.Matched == 0:
		found = inconclusive("none of %d delivered payload(s) is on the chain", len(claims))
	case data.Mismatched > 0:
		found = warn("a reorg replaced %d delivered block(s), first at slot %d; %d match the chain", data.Mismatched, data.Mismatches[0].Slot, data.Matched)
	default:
		found = pass("%d delivered payload(s) match the chain", data.Matched)
	}
	return found.noting(data.Missed > 0, "%d delivered slot(s) have no block, %d of them by a reorg", data.Missed, data.Orphaned).with(data)
}
