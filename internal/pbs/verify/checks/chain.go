package checks

import (
	"slices"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

const (
	finalEpoch = 2
	// finalityDue leaves epoch 2 one spare epoch: a perfect chain finalizes it
	// on entering epoch 4.
	finalityDue = 5
	// maxFinalityLag is the most epochs between the present one and the finalized
	// one before the protocol starts its inactivity leak. A healthy chain has 2.
	maxFinalityLag = 5
)

func chainFinality(b *facts) *outcome {
	chain := b.Chain
	switch {
	case b.Rules.SkipFinality:
		return skip("turned off by --skip-finalization-check")
	case b.noConsensus:
		return skip("assay's built-in proposer does not finalize blocks; to check finality, give --beacon-node prysm or lodestar")
	case chain == nil:
		return needs("--beacon")
	}
	data := struct {
		Epoch uint64 `json:"finalized_epoch"`
	}{chain.FinalizedEpoch}
	switch due := finalityDue * chain.SlotsPerEpoch; {
	case chain.FinalityError == "" && chain.FinalizedEpoch >= finalEpoch:
		return pass("epoch %d is finalized", chain.FinalizedEpoch).with(data)
	case b.Window.End < due:
		return skip("the checked slots end at %d, and a new chain is not expected to finalize before slot %d", b.Window.End, due).with(data)
	case chain.FinalityError != "":
		return fail("the beacon node did not return its finality checkpoints: %s", chain.FinalityError).absent().unread()
	default:
		return fail("the finalized epoch is %d, but epoch %d should have been finalized by slot %d", chain.FinalizedEpoch, finalEpoch, due).with(data).absent()
	}
}

func finalityLag(b *facts) *outcome {
	chain := b.Chain
	switch {
	case b.noConsensus:
		return nil
	case b.Rules.SkipFinality:
		return skip("turned off by --skip-finalization-check")
	case chain == nil:
		return needs("--beacon")
	}
	present := chain.Head
	if b.Ending == evidence.Stalled {
		present = b.Window.End
	}
	data := struct {
		Present   uint64 `json:"present_epoch"`
		Finalized uint64 `json:"finalized_epoch"`
	}{present / chain.SlotsPerEpoch, chain.FinalizedEpoch}
	switch lag := data.Present - min(data.Finalized, data.Present); {
	case data.Present <= maxFinalityLag:
		return skip("the chain is only in epoch %d, so finality cannot yet be over %d epochs behind", data.Present, maxFinalityLag)
	case chain.FinalityError != "":
		return skip("the beacon node did not return its finality checkpoints: %s", chain.FinalityError).unread()
	case lag > maxFinalityLag:
		return anomaly("the chain is in epoch %d and the finalized epoch is %d, so finality is %d epochs behind; on a healthy chain it is 2 behind", data.Present, data.Finalized, lag).with(data)
	default:
		return pass("the chain is in epoch %d and the finalized epoch is %d", data.Present, data.Finalized).with(data)
	}
}

func executionStatus(b *facts) *outcome {
	switch {
	case b.noConsensus:
		return nil
	case b.Chain == nil:
		return needs("--beacon")
	}
	data := struct {
		Optimistic *bool `json:"is_optimistic"`
		Offline    *bool `json:"el_offline"`
	}{b.Chain.Optimistic, b.Chain.ExecutionOffline}
	switch faults := b.Chain.ExecutionFaults(); {
	case len(faults) > 0:
		return anomaly("the beacon node says that %s", strings.Join(faults, ", and that ")).with(data)
	case data.Optimistic == nil:
		return skip("the beacon node did not say whether its head is optimistic")
	default:
		return pass("the execution client has validated the beacon node's head").with(data)
	}
}

func syncStatus(b *facts) *outcome {
	switch {
	case b.Chain == nil:
		return needs("--beacon")
	case b.Chain.SyncError != "":
		return fail("the beacon node did not return its sync status: %s", b.Chain.SyncError).unread()
	case b.Chain.Syncing:
		return fail("the beacon node says that it is syncing, with its head at slot %d", b.Chain.Head)
	default:
		return pass("the beacon node is synced, with its head at slot %d", b.Chain.Head)
	}
}

func missedSlots(b *facts) *outcome {
	if b.Chain == nil {
		return needs("--beacon")
	}
	window, threshold := *b.Window, b.Rules.MaxMissedRate
	switch {
	case window.Start > window.End:
		return fail("the window ends at slot %d, before its start at slot %d", window.End, window.Start)
	case window.Start == window.End && !b.lastSlotCounts:
		return skip("only one slot was checked, which is too few to measure the share of missed slots")
	}
	slots := windowSlots(b)
	missed, unread, total := countSlots(slots, evidence.Missed), countSlots(slots, evidence.Unread), len(slots)
	rate := ratio(missed, total)
	data := struct {
		Missed    int     `json:"missed"`
		Unread    int     `json:"unread"`
		Total     int     `json:"total"`
		Rate      float64 `json:"rate"`
		Threshold float64 `json:"threshold"`
		Start     uint64  `json:"start_slot"`
		End       uint64  `json:"end_slot"`
	}{missed, unread, total, rounded(rate), threshold, window.Start, window.End}
	var found *outcome
	switch {
	case total == 0:
		return skip("none of the slots was read")
	case missed > 0 && rate >= threshold:
		found = warn("%s %s missed (%s), and the share should be under %s", partOf(missed, total, "slot"), verb(missed, "was", "were"), percent(rate), percent(threshold))
	case unread > 0 && ratio(missed+unread, total) >= threshold:
		found = inconclusive("at least %s %s missed", partOf(missed, total, "slot"), verb(missed, "was", "were"))
	default:
		found = pass("%s %s missed", partOf(missed, total, "slot"), verb(missed, "was", "were"))
	}
	found.noting(!b.lastSlotCounts, "slot %d, the last of the range, is not counted", window.End)
	return found.noting(unread > 0, "%s could not be read: %s", plural.Of(unread, "slot"), firstUnread(b.Chain)).with(data)
}

func windowSlots(b *facts) []evidence.Slot {
	return slices.DeleteFunc(slices.Clone(b.Chain.Slots), func(slot evidence.Slot) bool {
		return !b.Window.Holds(slot.Number) || (slot.Number == b.Window.End && !b.lastSlotCounts)
	})
}

// chainLiveness gates where missed_slots, as CHECKS.md defines it, only warns. A
// chain that has stopped is reported by setup.
func chainLiveness(b *facts) *outcome {
	if b.Chain == nil || b.Ending == evidence.Stalled || (b.noConsensus && b.withoutSidecar) {
		return nil
	}
	slots := windowSlots(b)
	readable := len(slots) - countSlots(slots, evidence.Unread)
	if uint64(len(slots)) < b.Chain.SlotsPerEpoch {
		return nil
	}
	missed := countSlots(slices.DeleteFunc(slots, func(slot evidence.Slot) bool { return b.hasFaultAt(slot.Number) || b.lateSlots[slot.Number] }), evidence.Missed)
	if rate := ratio(missed, readable); rate <= 0.5 || rate < b.Rules.MaxMissedRate {
		return nil
	}
	return anomaly("%d of the %d slots that could be read have no block, which is over half", missed, readable).with(struct {
		Missed   int `json:"missed"`
		Readable int `json:"readable"`
	}{missed, readable})
}

func firstUnread(chain *evidence.Chain) string {
	for _, slot := range chain.Slots {
		if slot.State == evidence.Unread {
			return slot.Error
		}
	}
	return "the beacon node returned blocks without an execution payload"
}
