package checks

import (
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/each"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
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
		d.Orphaned += oneIf(differs.Reorg)
	case slot.BlockHash == (common.Hash{}):
		d.Unread++
	case delivers(claims, slot.BlockHash):
		d.Matched++
	default:
		d.Mismatched++
		d.Mismatches = append(d.Mismatches, differs)
	}
}

// compareHashes compares each delivered slot with the chain.
func compareHashes(b *facts, claims map[uint64][]claim) (data hashData) {
	slots := slotsByNumber(b.Chain)
	for _, slot := range slices.Sorted(maps.Keys(claims)) {
		data.add(claims[slot], slots[slot])
	}
	return data
}

func payloadHashMatch(b *facts) *outcome {
	if len(b.Relays) == 0 {
		return noRelay(b)
	}
	claims := claimsBySlot(b)
	data := compareHashes(b, claims)
	var found *outcome
	switch unexplained := slices.IndexFunc(data.Mismatches, func(m mismatch) bool { return !m.Reorg }); {
	case len(data.Conflicts) > 0:
		first := data.Conflicts[0]
		claimed := each.Join(first.Relays, ", ", func(claim relayHash) string { return claim.Relay + " reports " + claim.BlockHash.Hex() })
		found = anomaly("in %s, the relays report delivering more than one block. At slot %d, %s", plural.Of(data.ConflictCount, "slot"), first.Slot, claimed)
	case unexplained >= 0:
		first := data.Mismatches[unexplained]
		found = anomaly("in %s, the block that a relay reports delivering is not the one on the chain. At slot %d, %s reports %s, the chain has %s, and no reorg was seen",
			plural.Of(data.Mismatched, "slot"), first.Slot, strings.Join(first.Relays, ", "), first.RelayHashes[0], first.ChainHash)
	case b.Chain == nil:
		return needs("--beacon")
	case unreadRelays(b) != "":
		found = inconclusive("%s matched the chain, but others may be missing from the comparison: %s", plural.Of(data.Matched, "delivered payload"), unreadRelays(b)).unread()
	case len(claims) == 0:
		found = skip("there is no delivered payload to compare with the chain")
	case data.Unread > 0:
		found = inconclusive("%s could not be compared with the chain: %s", partOf(data.Unread, len(claims), "delivered payload"), firstUnread(b.Chain)).unread()
	case data.Matched == 0:
		found = inconclusive("the relays delivered %s, and the chain has none of them", plural.Of(len(claims), "payload"))
		if rigFellBehind(b) {
			found = lateInstead(found)
		}
	case data.Mismatched > 0:
		found = warn("a reorg replaced %s, starting at slot %d; the other %d matched the chain", plural.Of(data.Mismatched, "delivered block"), data.Mismatches[0].Slot, data.Matched)
	default:
		found = pass("%s matched the chain", plural.Of(data.Matched, "delivered payload"))
	}
	return found.noting(data.Missed > 0, "%s had a delivered payload but no block, %d of them because of a reorg", plural.Of(data.Missed, "slot"), data.Orphaned).with(data)
}

// A healthy network loses the odd delivered block, to a late proposer or a reorg,
// and in a short window one or two of those are a large share.
const (
	maxLostShare = 0.25
	maxOddLosses = 2
)

func payloadsOnChain(b *facts) *outcome {
	if b.noConsensus {
		return nil
	} else if missing := needsRelayAndChain(b); missing != nil {
		return missing
	}
	claims := claimsBySlot(b)
	maps.DeleteFunc(claims, func(slot uint64, _ []claim) bool { return b.hasFaultAt(slot) })
	compared := compareHashes(b, claims)
	data := struct {
		OnChain  int `json:"on_chain"`
		NoBlock  int `json:"no_block"`
		Replaced int `json:"replaced"`
	}{compared.Matched, compared.Missed, compared.Mismatched}
	lost := data.NoBlock + data.Replaced
	total := lost + data.OnChain
	const losses = "%d of %d delivered payloads did not reach the chain: for %d the slot is empty, and for %d it has another block"
	switch {
	case total == 0:
		return skip("there is no delivered payload to compare with the chain")
	case ratio(lost, total) <= maxLostShare:
		return pass("%s reached the chain", partOf(data.OnChain, total, "delivered payload")).with(data)
	case lost <= maxOddLosses && lost <= data.OnChain:
		return warn(losses+". So few losses may be chance", lost, total, data.NoBlock, data.Replaced).with(data)
	default:
		return anomaly(losses, lost, total, data.NoBlock, data.Replaced).with(data)
	}
}
