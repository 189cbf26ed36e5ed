package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// sources is left out of a report unless some source gave too little to judge.
func sources(b *facts) *outcome {
	problems := slices.Concat(beaconProblems(b), relayProblems(b))
	// An enclave or a rig need not have the other sources. If a tier-1 check
	// needs one, that check says so itself.
	if b.sourcesGiven {
		problems = slices.Concat(problems, executionProblems(b), sidecarProblems(b))
	} else if scenarioNeedsAuctions(b) && b.auctions.incomplete() {
		problems = append(problems, "Commit-Boost's log could not be read: "+b.auctions.unread)
	}
	if len(problems) == 0 {
		return nil
	}
	return warn("%s", strings.Join(problems, "; ")).unread().with(struct {
		Problems []string `json:"problems"`
	}{problems})
}

// scenarioNeedsAuctions is true of a scenario whose expectation is about the auctions.
func scenarioNeedsAuctions(b *facts) bool {
	return b.Expects != nil && (b.Expects.Verdict == verdict.Fail || slices.Contains(b.Expects.Features, "relay.best_bid"))
}

func beaconProblems(b *facts) []string {
	if b.Chain == nil {
		return nil
	}
	if unread := countSlots(b.Chain.Slots, evidence.Unread); unread > 0 {
		return []string{fmt.Sprintf("%d of %d slots could not be read: %s", unread, len(b.Chain.Slots), firstUnread(b.Chain))}
	}
	if len(b.Relays) > 0 && lacksPayloads(b.Chain) {
		return []string{"none of the blocks has an execution payload, so the checked slots are before the merge"}
	}
	return nil
}

func countSlots(slots []evidence.Slot, state evidence.SlotState) (count int) {
	for _, slot := range slots {
		count += oneIf(slot.State == state)
	}
	return count
}

func lacksPayloads(chain *evidence.Chain) bool {
	return chain != nil && countSlots(chain.Slots, evidence.Proposed) > 0 &&
		!slices.ContainsFunc(chain.Slots, func(slot evidence.Slot) bool { return slot.BlockHash != common.Hash{} })
}

func relayProblems(b *facts) (problems []string) {
	if b.allGloas() {
		return nil
	}
	for _, relay := range b.Relays {
		dead := isDead(b, evidence.RoleRelay, relay.Name)
		switch {
		case b.relayHasFault(relay.Name, evidence.Die):
		case dead && len(relay.Deliveries) == 0 && relay.SampledSlots == 0 && (b.Operator == nil || relay.DeliveriesError != ""):
			problems = append(problems, relay.Name+" was dead before assay could read anything from it")
		// One that dies while it is polled each slot has served all that it delivered.
		case relay.DeliveriesError != "" && (!dead || b.Past || b.Watched || b.Operator != nil):
			problems = append(problems, relay.Name+" could not be read: "+relay.DeliveriesError)
		// An operator's relay is judged by its registrations.
		case b.Operator != nil:
		// One that loses every auction still has its builders' blocks to show.
		case len(relay.Deliveries) == 0 && relay.BuilderBlocks == 0 && b.sourcesGiven && b.Ending == evidence.Complete:
			problems = append(problems, relay.Name+" lists no delivered payload and no builder's block in the checked slots: the relay is idle, or serves another network")
		}
	}
	return problems
}

func executionProblems(b *facts) []string {
	switch {
	case b.Payments == nil:
		return nil
	case b.Payments.Error != "":
		return []string{"--execution could not be read: " + b.Payments.Error}
	case needsRelayAndChain(b) != nil && !b.reachesGloas() && b.Operator == nil:
		return []string{"--execution was not used: payments are checked only with --beacon and --relay"}
	default:
		return nil
	}
}

func sidecarProblems(b *facts) (problems []string) {
	if b.Log != nil && b.Log.Error != "" {
		problems = append(problems, "--cb-log could not be read: "+b.Log.Error)
	}
	switch metrics := b.Metrics; {
	case metrics == nil:
	case metrics.Error != "":
		problems = append(problems, "--cb-metrics could not be read: "+metrics.Error)
	case metrics.Partial:
		problems = append(problems, "one of the --cb-metrics URLs gave no metrics")
	case metrics.Stale:
		problems = append(problems, "--cb-metrics could not be read after the last checked slot")
	}
	// An epoch that a watch catches up on is over before its counters are read.
	if len(problems) > 0 || b.Ending != evidence.Complete || b.hadNoDuty() || b.allGloas() || (b.Watched && b.Past) {
		return problems
	}
	for _, name := range idleSidecars(b) {
		problems = append(problems, name+" shows no request in the checked slots")
	}
	return problems
}

// idleSidecars falls back on the sums for a bundle that names none.
func idleSidecars(b *facts) []string {
	switch {
	case len(b.IdleSidecars) > 0:
		return b.IdleSidecars
	case b.Log != nil && b.Log.Activity() == 0:
		return []string{"--cb-log"}
	case b.Metrics != nil && b.Metrics.Activity() == 0:
		return []string{"--cb-metrics"}
	default:
		return nil
	}
}

// failedToRead says whether a log or the metrics could not be read. That is then
// why a check of them is inconclusive.
func (s Source) failedToRead(b *facts) bool {
	return (s == fromLog && b.Log != nil && b.Log.Error != "") || (s == fromMetrics && b.Metrics != nil && b.Metrics.Error != "")
}
