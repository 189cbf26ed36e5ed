package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"assay/internal/each"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

const noSidecar = "no sidecar is under test"

type violation struct {
	Slot uint64 `json:"slot"`
	What string `json:"what"`
	// ByDeadline marks what the sidecar left out only when its time had run out.
	ByDeadline bool `json:"by_deadline"`
}

type violationData struct {
	// Tested counts the slots that could show a violation.
	Tested     int         `json:"tested_slots"`
	Undecided  int         `json:"undecided_slots"`
	Violations []violation `json:"lapses"`
}

// tally counts slots, in each of which a proposer may ask more than once. The
// worst request stands for its slot.
func tally(audits []*audit, tests func(*audit) bool) (data violationData) {
	bySlot := map[uint64][]*audit{}
	for _, a := range audits {
		bySlot[a.request.Slot] = append(bySlot[a.request.Slot], a)
	}
	for _, slot := range slices.Sorted(maps.Keys(bySlot)) {
		var worst *audit
		tested, undecided := false, false
		for _, a := range bySlot[slot] {
			if a.wrong != "" && (worst == nil || worst.byDeadline && !a.byDeadline) {
				worst = a
			}
			tested, undecided = tested || !a.undecided && tests(a), undecided || a.undecided
		}
		switch {
		case worst != nil:
			data.Tested++
			data.Violations = append(data.Violations, violation{slot, worst.wrong, worst.byDeadline})
		case tested:
			data.Tested++
		case undecided:
			data.Undecided++
		}
	}
	return data
}

// judgeAudits judges some requests, of which those that a test accepts can prove the
// sidecar right. It is nil if there was nothing to test.
func judgeAudits(audits []*audit, tests func(*audit) bool, right string) *outcome {
	data := tally(audits, tests)
	firm := slices.IndexFunc(data.Violations, func(l violation) bool { return !l.ByDeadline })
	violations := len(data.Violations)
	// Half would be too many: the proposer asks for each encoding in every other slot.
	often := violations == data.Tested || (violations > 1 && 3*violations > data.Tested)
	var found *outcome
	switch {
	case data.Tested == 0 && data.Undecided == 0:
		return nil
	case data.Tested == 0:
		return tooBusy("no slot could be checked, because assay's own proposer or relays were late in %s", plural.Of(data.Undecided, "slot")).with(data)
	case violations == 0:
		found = pass("in %s, %s", plural.Of(data.Tested, "slot"), right)
	case firm < 0 && often && violations <= data.Undecided:
		return tooBusy("the sidecar ran out of time in %s, but assay's own proposer or relays were also late, in %d", plural.Of(violations, "slot"), data.Undecided).with(data)
	case firm >= 0 || often:
		first := data.Violations[max(firm, 0)]
		found = fail("the sidecar was wrong in %d of %s. At slot %d, %s", violations, plural.Of(data.Tested, "slot"), first.Slot, first.What)
	default:
		found = warn("in %d of %d slots the sidecar ran out of time, as it may on a busy machine. At slot %d, %s", violations, data.Tested, data.Violations[0].Slot, data.Violations[0].What)
	}
	return found.noting(data.Undecided > 0, "%s could not be checked, because assay's own proposer or relays were late", plural.Of(data.Undecided, "other slot")).with(data)
}

// tooBusy leaves the run with no verdict.
func tooBusy(format string, args ...any) *outcome {
	found := skip(format+"; this machine is too busy for such short slots (see --slot-time)", args...)
	found.ourFault = true
	return found
}

// lateInstead withdraws a finding that a rig which fell behind may have caused.
func lateInstead(found *outcome) *outcome {
	return tooBusy("%s, but assay's own proposer or relays were late", found.detail).with(found.data)
}

func sidecarAuctions(b *facts) *outcome {
	if !b.testsSidecar {
		return skip(noSidecar)
	}
	healthy := slices.DeleteFunc(slices.Clone(b.audits), func(a *audit) bool { return b.hasFaultAt(a.request.Slot) })
	if found := judgeAudits(healthy, func(a *audit) bool { return len(a.offers) > 0 }, servedWell); found != nil {
		added := medianAdded(healthy)
		return found.noting(added > b.Rig.Sidecar.HeaderTimeout/2, "the sidecar itself added a median of %.0f ms to getHeader", added)
	}
	if len(b.audits) > 0 && len(healthy) == 0 {
		return skip("every slot had a fault, so the fault checks cover them all")
	}
	return inconclusive("no relay returned a bid in time for any of %s", plural.Of(len(healthy), "getHeader request"))
}

// medianAdded takes at least one request.
func medianAdded(audits []*audit) evidence.Millis {
	added := each.Map(audits, (*audit).added)
	slices.Sort(added)
	return added[len(added)/2]
}

// faultRule is what a fault does, and what a correct sidecar does about it.
type faultRule struct {
	name          evidence.FaultName
	does, correct string
	// tests says whether the fault of a relay made a difference in a slot.
	tests func(a *audit, relay string) bool
}

func asked(a *audit, relay string) bool {
	return slices.ContainsFunc(a.routed, func(r *evidence.RigRelay) bool { return r.Name == relay })
}

func wouldWin(a *audit, relay string) bool {
	i := slices.IndexFunc(a.offers, func(o offer) bool { return o.relay.Name == relay && !o.underMinBid })
	return i >= 0 && asked(a, relay) && a.outbids(&a.offers[i])
}

func won(a *audit, relay string) bool { return a.submission != nil && a.served.relay.Name == relay }

func sawBlock(a *audit, relay string) bool { return a.submission != nil && asked(a, relay) }

const (
	servedWell   = "getHeader returned the highest valid bid, or 204 if there was none, and each signed block reached its relay unchanged"
	servesOthers = "getHeader returned the highest bid of the other relays in time, or 204 if they had none"
	cannotSee    = "getHeader and submitBlindedBlock worked as usual, since a sidecar cannot see this fault"
)

var faultRules = []faultRule{
	{evidence.NoBids, "answers getHeader with 204", servesOthers, asked},
	{evidence.Slow, "delays its bid by nine tenths of a slot", servesOthers, asked},
	{evidence.BadSignature, "signs its bid with the wrong key", "the sidecar ignored the wrongly signed bid, or accepted it if skip_sigverify was set", wouldWin},
	{evidence.Withhold, "bids but never answers submitBlindedBlock", "the sidecar answered submitBlindedBlock with an error in time", won},
	{evidence.HTTP5xx, "answers every builder API call with 500", servesOthers, asked},
	{evidence.NoV2, "answers submitBlindedBlock v2 with 404", "the sidecar fell back to submitBlindedBlock v1 or returned an error, and never reported a success that did not happen", won},
	{evidence.WrongHash, "lists the block that it delivered under a wrong hash", cannotSee, won},
	{evidence.Equivocate, "lists a second block as delivered for the slot", cannotSee, sawBlock},
	{evidence.Underpay, "pays half of what its bid promised", cannotSee, won},
	{evidence.Die, "closes its port", servesOthers, asked},
}

func faultEntries() []Entry {
	var entries []Entry
	for _, rule := range faultRules {
		entries = append(entries, Entry{
			ID: "fault." + strings.ReplaceAll(string(rule.name), "-", "_"), Tier: verdict.TierMust, Source: fromRig, judge: rule.judge,
			Title: "the sidecar copes with a relay that " + rule.does + ": " + rule.correct,
			Note:  "Runs only with --fault " + string(rule.name) + ".\nFAIL, WARN and SKIP follow the rules of sidecar.auctions, applied to the slots that have the fault.\nInconclusive if the fault had no effect in any slot.",
		})
	}
	return entries
}

func (r faultRule) judge(b *facts) *outcome {
	faults := slices.DeleteFunc(slices.Clone(b.faults), func(f evidence.Fault) bool { return f.Name != r.name })
	const idle = "the fault had no effect in any slot. Put it on the relay with the highest bid, as in --fault NAME@1"
	switch {
	case len(faults) == 0:
		return nil
	case !b.testsSidecar && !slices.ContainsFunc(faults, func(f evidence.Fault) bool { return fired(b.Rig, f) }):
		if slices.ContainsFunc(faults, func(f evidence.Fault) bool { return missedByLateness(b, f) }) {
			return tooBusy("the fault had no effect, because assay's own proposer or relays were late in its slots")
		}
		return inconclusive(idle)
	case !b.testsSidecar:
		return skip("%s; the other checks show the fault's effect", noSidecar)
	}
	inForce := func(a *audit, test func(*audit, string) bool) bool {
		return slices.ContainsFunc(faults, func(f evidence.Fault) bool { return f.Slots.Holds(a.request.Slot) && test(a, f.Relay) })
	}
	slots := slices.DeleteFunc(slices.Clone(b.audits), func(a *audit) bool { return !inForce(a, func(*audit, string) bool { return true }) })
	return cmp.Or(judgeAudits(slots, func(a *audit) bool { return inForce(a, r.tests) }, r.correct), inconclusive(idle))
}

// fired says whether a fault met a call, by the relay's own record.
func fired(rig *evidence.Rig, fault evidence.Fault) bool {
	i := slices.IndexFunc(rig.Relays, func(r evidence.RigRelay) bool { return r.Name == fault.Relay })
	if i < 0 || fault.Name == evidence.Die {
		return i >= 0
	}
	relay := &rig.Relays[i]
	return slices.ContainsFunc(relay.Headers, func(bid evidence.HeaderCall) bool {
		blocks := inSlot(relay.Blocks, bid.Slot)
		switch {
		case !fault.Slots.Holds(bid.Slot):
			return false
		case fault.Name == evidence.Equivocate:
			return len(blocks) > 0
		case fault.Name == evidence.BadSignature || slices.Contains(silencing, fault.Name):
			return true
		default:
			return slices.ContainsFunc(blocks, func(block evidence.BlockCall) bool { return block.BlockHash == bid.BlockHash })
		}
	})
}

// blocking are the faults that can keep a relay's payload off the chain.
var blocking = append([]evidence.FaultName{evidence.BadSignature, evidence.Withhold, evidence.NoV2}, silencing...)

// blockedByFault says that a fault kept the winner's payload from the proposer,
// or that each relay that was to be asked had one that may.
func (a *audit) blockedByFault() bool {
	withheld := a.served != nil && a.rig.Has(a.served.relay.Name, a.request.Slot, evidence.Withhold, evidence.NoV2)
	return withheld || !slices.ContainsFunc(a.routed, func(r *evidence.RigRelay) bool { return !a.rig.Has(r.Name, a.request.Slot, blocking...) })
}

func faultsLeftNoPayload(b *facts) bool {
	return len(b.audits) > 0 && !slices.ContainsFunc(b.audits, func(a *audit) bool { return !a.blockedByFault() })
}

// rigFellBehind says that our side was late, and that no slot was left in which a
// payload or a feature had to show. A sidecar's own lateness is judged by judgeAudits.
func rigFellBehind(b *facts) bool {
	if len(b.audits) > 0 {
		late := func(a *audit) bool { return a.undecided && !a.blockedByFault() }
		fair := func(a *audit) bool { return !a.undecided && !a.byDeadline && !a.blockedByFault() }
		return slices.ContainsFunc(b.audits, late) && !slices.ContainsFunc(b.audits, fair)
	}
	return b.withoutSidecar && b.noConsensus && !slices.ContainsFunc(b.faults, func(f evidence.Fault) bool { return slices.Contains(blocking, f.Name) })
}
