package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holiman/uint256"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

// Relays also list the bids that came after the proposer had asked, so a small shortfall is usual.
const usualShortfallPercent = 10

func where[T any](items []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !holds(item) })
}

// forOperator leaves a check out without --validators.
func forOperator(judge func(*facts) *outcome) func(*facts) *outcome {
	return func(b *facts) *outcome {
		if b.Operator == nil {
			return nil
		}
		return judge(b)
	}
}

// forBlocks is forOperator for a check of the blocks that the validators proposed.
func forBlocks(judge func(*facts, []*Proposal) *outcome) func(*facts) *outcome {
	return forOperator(func(b *facts) *outcome {
		blocks := where(b.proposals, func(p *Proposal) bool { return p.state == evidence.Proposed })
		if len(blocks) == 0 {
			return skip("none of your validators proposed a block in the checked slots")
		}
		return judge(b, blocks)
	})
}

// bySlot says something of each of the first few proposals.
func bySlot(proposals []*Proposal, say func(*Proposal) string) string {
	return listOf(proposals, "; ", func(p *Proposal) string { return p.String() + ", " + say(p) })
}

func reasonOf(p *Proposal) string { return p.Reason }

// proposalsData is a check's data: the proposals that it names.
type proposalsData struct {
	Proposals []*Proposal `json:"proposals"`
}

func validatorsActive(b *facts) *outcome {
	all := b.Operator.Validators
	data := struct {
		Listed   int                  `json:"listed"`
		Inactive []evidence.Validator `json:"inactive"`
	}{len(all), where(all, func(v evidence.Validator) bool { return !v.CanPropose() })}
	if len(data.Inactive) == 0 {
		return pass("%s %s active", allOf(len(all), "validator"), verb(len(all), "is", "are")).with(data)
	}
	found := warn("%s cannot propose, and %s left out of the registration check: %s", partOf(len(data.Inactive), len(all), "validator"), verb(len(data.Inactive), "is", "are"),
		listOf(data.Inactive, ", ", func(v evidence.Validator) string {
			return nameOf(v.Index, v.Pubkey) + " is " + cmp.Or(v.Status, "unknown to the beacon node")
		}))
	found.ourFault = len(data.Inactive) == len(all) && len(b.proposals) == 0
	return found.with(data)
}

func dutiesProposed(b *facts) *outcome {
	unknown := b.Operator.UnknownSlots
	missed := where(b.proposals, func(p *Proposal) bool { return p.state == evidence.Missed })
	unread := where(b.proposals, func(p *Proposal) bool { return p.state != evidence.Missed && p.state != evidence.Proposed })
	var found *outcome
	switch span := b.Span(); {
	case len(missed) > 0:
		found = fail("your validators missed %s: %s", partOf(len(missed), len(b.proposals), "proposal"), bySlot(missed, reasonOf))
	case len(unread) > 0:
		found = inconclusive("%s could not be checked: %s", partOf(len(unread), len(b.proposals), "proposal"), bySlot(unread, reasonOf)).unread()
	case len(unknown) > 0:
		found = inconclusive("your validators proposed %s, but may have missed others", plural.Of(len(b.proposals), "block")).unread()
	case len(b.proposals) == 0:
		found = skip("none of your validators had a proposal duty in slots %d to %d", span.Start, span.End)
	default:
		found = pass("your validators proposed %s and missed none", plural.Of(len(b.proposals), "block"))
	}
	return found.noting(len(unknown) > 0, "the beacon node did not say who was to propose in %s %s: %s", verb(len(unknown), "slot", "slots"),
		listOf(unknown, ", ", func(slot uint64) string { return fmt.Sprint(slot) }), b.Operator.DutiesError).with(proposalsData{b.proposals})
}

func blockSource(b *facts, blocks []*Proposal) *outcome {
	local := where(blocks, func(p *Proposal) bool { return p.Origin == BuiltLocally })
	unknown := where(blocks, func(p *Proposal) bool { return p.Origin == UnknownOrigin })
	switch {
	case len(local) > 0:
		return strictly(b, "%s %s built locally: %s", partOf(len(local), len(blocks), "block"), verb(len(local), "was", "were"), bySlot(local, reasonOf)).with(proposalsData{local})
	case len(unknown) > 0 && len(b.Relays) == 0:
		return noRelay(b)
	case len(unknown) > 0:
		return inconclusive("assay cannot tell who built %s: %s", partOf(len(unknown), len(blocks), "block"), bySlot(unknown, reasonOf)).unread().with(proposalsData{unknown})
	default:
		return pass("%s came from a builder", allOf(len(blocks), "block"))
	}
}

// ownMEVRate holds the operator's blocks to --mev-threshold. It is nil if there is none.
func ownMEVRate(b *facts) *outcome {
	count := func(origins ...Origin) int {
		return len(where(b.proposals, func(p *Proposal) bool { return p.state == evidence.Proposed && slices.Contains(origins, p.Origin) }))
	}
	built, total := count(FromRelay, FromBuilder), count(Origins...)
	share := fmt.Sprintf("%d of your validators' %s came from a builder", built, plural.Of(total, "block"))
	switch {
	case total == 0:
		return nil
	case ratio(built, total) >= b.Rules.MinMEVRate:
		return pass("%s", share)
	case ratio(built+count(UnknownOrigin), total) >= b.Rules.MinMEVRate:
		return inconclusive("%s, and assay cannot tell who built some of the others", share)
	default:
		return warn("%s, which is under the threshold of %s", share, percent(b.Rules.MinMEVRate))
	}
}

func feeRecipientRight(_ *facts, blocks []*Proposal) *outcome {
	expecting := where(blocks, func(p *Proposal) bool { return p.Expected != nil })
	known := where(expecting, func(p *Proposal) bool { return p.FeeRecipient != nil })
	wrong := where(known, func(p *Proposal) bool { return *p.FeeRecipient != *p.Expected })
	unread := where(expecting, func(p *Proposal) bool { return p.recipientError != "" })
	var found *outcome
	switch {
	case len(expecting) == 0:
		return needs("--fee-recipient")
	case len(wrong) > 0:
		found = fail("%s had the wrong fee recipient: %s", partOf(len(wrong), len(expecting), "block"), bySlot(wrong, func(p *Proposal) string {
			return fmt.Sprintf("the fee recipient was %s instead of %s", p.FeeRecipient, p.Expected)
		})).with(proposalsData{wrong})
	case len(unread) > 0:
		found = inconclusive("the fee recipient of %s is not known: %s", partOf(len(unread), len(expecting), "block"),
			bySlot(unread, func(p *Proposal) string { return p.recipientError })).unread().with(proposalsData{unread})
	case len(known) == 0:
		found = skip("none of your validators' blocks has its payload on the chain yet")
	default:
		found = pass("%s had the expected fee recipient", allOf(len(known), "block"))
	}
	return found.noting(len(expecting) < len(blocks), "%s could not be checked, because you gave no fee recipient for the validator", plural.Of(len(blocks)-len(expecting), "other block"))
}

func promisesKept(b *facts, blocks []*Proposal) *outcome {
	promised := where(blocks, func(p *Proposal) bool { return p.Origin == FromRelay })
	if len(b.Relays) == 0 {
		return noRelay(b)
	} else if missing := needsExecution(b); missing != nil {
		return missing
	}
	short := where(promised, func(p *Proposal) bool { return p.Paid != nil && p.Paid.Lt(p.Promised) })
	unread := where(promised, func(p *Proposal) bool { return p.Paid == nil })
	switch {
	case len(short) > 0:
		return fail("%s paid less than the bid: %s", partOf(len(short), len(promised), "block"), bySlot(short, func(p *Proposal) string {
			return strings.Join(p.Relays, " and ") + " " + bidAndPaid(p.Promised, p.Paid)
		})).with(proposalsData{short})
	case len(unread) > 0:
		return inconclusive("%s could not be read: %s", partOf(len(unread), len(promised), "payment"),
			bySlot(unread, func(p *Proposal) string { return p.paymentError })).unread().with(proposalsData{unread})
	case len(promised) == 0:
		return skip("your relays list none of your validators' blocks, so there is no bid to compare a payment with")
	default:
		return pass("%s from a relay paid the full bid", allOf(len(promised), "block"))
	}
}

func bidAndPaid(promised, paid *uint256.Int) string {
	return fmt.Sprintf("bid %s and paid %s, %s short", evidence.FormatEther(promised), evidence.FormatEther(paid), evidence.FormatEther(new(uint256.Int).Sub(promised, paid)))
}

func nearBestBid(b *facts, blocks []*Proposal) *outcome {
	if len(b.Relays) == 0 {
		return noRelay(b)
	}
	compared, total := where(blocks, func(p *Proposal) bool { return p.Shortfall != nil }), new(uint256.Int)
	for _, p := range compared {
		total.Add(total, p.Shortfall)
	}
	far := where(compared, func(p *Proposal) bool {
		return p.Shortfall.Gt(new(uint256.Int).Div(p.BestBid, uint256.NewInt(100/usualShortfallPercent)))
	})
	unread := where(blocks, func(p *Proposal) bool { return p.bidsError != "" })
	unvalued := len(where(blocks, func(p *Proposal) bool { return p.BestBid != nil && p.Shortfall == nil }))
	var found *outcome
	switch {
	case len(far) > 0:
		found = warn("%s earned over %d%% less than the highest bid at your relays: %s", partOf(len(far), len(compared), "block"), usualShortfallPercent, bySlot(far, func(p *Proposal) string {
			return fmt.Sprintf("the block earned %s, but %s had a bid of %s", evidence.FormatEther(new(uint256.Int).Sub(p.BestBid, p.Shortfall)), p.BestRelay, evidence.FormatEther(p.BestBid))
		}))
	case len(unread) > 0:
		found = inconclusive("the bids for %s could not be read: %s", partOf(len(unread), len(blocks), "block"), unread[0].bidsError).unread()
	case len(compared) == 0:
		found = skip("no block could be compared with a bid at your relays")
	default:
		found = pass("%s earned at least %d%% of the highest bid at your relays", allOf(len(compared), "block"), 100-usualShortfallPercent)
	}
	return found.noting(!total.IsZero(), "in total, the highest bids offered %s more than your blocks earned", evidence.FormatEther(total)).
		noting(unvalued > 0, "%s could not be compared, because assay needs --execution to find the value of a block that no relay lists", plural.Of(unvalued, "block")).
		with(struct {
			Shortfall *uint256.Int `json:"shortfall"`
			Far       []*Proposal  `json:"proposals"`
		}{total, far})
}
