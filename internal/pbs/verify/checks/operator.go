package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holiman/uint256"

	"assay/internal/each"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

const (
	// maxNamed is how many validators or slots a detail names. The check's data has them all.
	maxNamed = 4
	// Relays also list the bids that came after the proposer had asked, so a small shortfall is usual.
	usualShortfallPercent = 10
)

// listOf joins the first few items.
func listOf[T any](items []T, separator string, describe func(T) string) string {
	texts := each.Map(items[:min(len(items), maxNamed)], describe)
	if more := len(items) - len(texts); more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, separator)
}

func nameOf(index *uint64, key evidence.Pubkey) string {
	const shown = len("0x12345678")
	short := string(key)
	if len(key) > 2*shown {
		short = string(key[:shown] + "…" + key[len(key)-4:])
	}
	switch {
	case index == nil:
		return short
	case key == "":
		return fmt.Sprintf("validator %d", *index)
	default:
		return fmt.Sprintf("validator %d (%s)", *index, short)
	}
}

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
			return skip("none of the validators proposed a block in the window")
		}
		return judge(b, blocks)
	})
}

func withReason(p *Proposal) string { return p.String() + ": " + p.Reason }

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
		return pass("all %d validators are active", len(all)).with(data)
	}
	found := warn("%d of %d validators cannot propose, so their registrations are not judged: %s", len(data.Inactive), len(all),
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
		found = fail("%d of %d proposal duties gave no block: %s", len(missed), len(b.proposals), listOf(missed, "; ", withReason))
	case len(unread) > 0:
		found = inconclusive("%d of %d proposal duties could not be judged: %s", len(unread), len(b.proposals), listOf(unread, "; ", withReason)).unread()
	case len(unknown) > 0:
		found = inconclusive("%d proposal duties are known to have given a block", len(b.proposals)).unread()
	case len(b.proposals) == 0:
		found = skip("none of the %d validators had a proposal duty in slots %d to %d", len(b.Operator.Validators), span.Start, span.End)
	default:
		found = pass("all %d proposal duties gave a block", len(b.proposals))
	}
	return found.noting(len(unknown) > 0, "the beacon node did not say who was to propose in slot %s: %s",
		listOf(unknown, ", ", func(slot uint64) string { return fmt.Sprint(slot) }), b.Operator.DutiesError).with(proposalsData{b.proposals})
}

func blockSource(b *facts, blocks []*Proposal) *outcome {
	local := where(blocks, func(p *Proposal) bool { return p.Origin == BuiltLocally })
	unknown := where(blocks, func(p *Proposal) bool { return p.Origin == UnknownOrigin })
	switch {
	case len(local) > 0:
		return strictly(b, "%d of %d blocks were built locally: %s", len(local), len(blocks), listOf(local, "; ", withReason)).with(proposalsData{local})
	case len(unknown) > 0 && len(b.Relays) == 0:
		return noRelay(b)
	case len(unknown) > 0:
		return inconclusive("the source of %d of %d blocks is not known: %s", len(unknown), len(blocks), listOf(unknown, "; ", withReason)).unread().with(proposalsData{unknown})
	default:
		return pass("all %d blocks came from a builder", len(blocks))
	}
}

// ownMEVRate holds the operator's blocks to --mev-threshold. It is nil if there is none.
func ownMEVRate(b *facts) *outcome {
	count := func(origins ...Origin) int {
		return len(where(b.proposals, func(p *Proposal) bool { return p.state == evidence.Proposed && slices.Contains(origins, p.Origin) }))
	}
	built, total := count(FromRelay, FromBuilder), count(Origins...)
	const share = "%d of the validators' %d blocks came from a builder"
	switch {
	case total == 0:
		return nil
	case ratio(built, total) >= b.Rules.MinMEVRate:
		return pass(share, built, total)
	case ratio(built+count(UnknownOrigin), total) >= b.Rules.MinMEVRate:
		return inconclusive(share+", and the source of others is not known", built, total)
	default:
		return warn(share+", under the threshold of %s", built, total, percent(b.Rules.MinMEVRate))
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
		found = fail("%d of %d blocks have the wrong fee recipient: %s", len(wrong), len(expecting), listOf(wrong, "; ", func(p *Proposal) string {
			return fmt.Sprintf("%s: %s instead of %s", p, p.FeeRecipient, p.Expected)
		})).with(proposalsData{wrong})
	case len(unread) > 0:
		found = inconclusive("the fee recipient of %d of %d blocks is not known: %s", len(unread), len(expecting),
			listOf(unread, "; ", func(p *Proposal) string { return p.String() + ": " + p.recipientError })).unread().with(proposalsData{unread})
	case len(known) == 0:
		found = skip("none of the blocks has a payload on the chain yet")
	default:
		found = pass("all %d blocks have the expected fee recipient", len(known))
	}
	return found.noting(len(expecting) < len(blocks), "no fee recipient was given for %s", plural.Of(len(blocks)-len(expecting), "other block"))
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
		return fail("%d of %d blocks paid less than their bid: %s", len(short), len(promised), listOf(short, "; ", func(p *Proposal) string {
			return fmt.Sprintf("%s: %s %s", p, strings.Join(p.Relays, " and "), bidAndPaid(p.Promised, p.Paid))
		})).with(proposalsData{short})
	case len(unread) > 0:
		return inconclusive("%d of %d payments could not be read: %s", len(unread), len(promised),
			listOf(unread, "; ", func(p *Proposal) string { return p.String() + ": " + p.paymentError })).unread().with(proposalsData{unread})
	case len(promised) == 0:
		return skip("no relay lists any of the validators' blocks")
	default:
		return pass("all %d blocks from a relay paid what their bid promised", len(promised))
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
		found = warn("%d of %d blocks fell over %d%% short of the best listed bid: %s", len(far), len(compared), usualShortfallPercent, listOf(far, "; ", func(p *Proposal) string {
			return fmt.Sprintf("%s: %s short of %s at %s", p, evidence.FormatEther(p.Shortfall), evidence.FormatEther(p.BestBid), p.BestRelay)
		}))
	case len(unread) > 0:
		found = inconclusive("the bids for %d of %d blocks could not be read: %s", len(unread), len(blocks), unread[0].bidsError).unread()
	case len(compared) == 0:
		found = skip("no block could be compared with a listed bid")
	default:
		found = pass("all %d blocks were within %d%% of the best listed bid", len(compared), usualShortfallPercent)
	}
	return found.noting(len(compared) > 0, "the shortfall is %s in all", evidence.FormatEther(total)).
		noting(unvalued > 0, "the value of %s that no relay lists is not known, which takes --execution", plural.Of(unvalued, "block")).
		with(struct {
			Shortfall *uint256.Int `json:"shortfall"`
			Far       []*Proposal  `json:"proposals"`
		}{total, far})
}
