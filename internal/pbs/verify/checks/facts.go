package checks

import (
	"cmp"
	"slices"

	"assay/internal/pbs/evidence"
)

// facts is a bundle, with what several checks derive from it. A check asks it
// what the network is like, and never which backend set the network up.
type facts struct {
	*evidence.Bundle
	// auctions is nil if nothing shows what the sidecar did.
	auctions *auctions
	// testsSidecar says that the calls on both sides of a sidecar were recorded.
	// There is then an audit for each getHeader.
	testsSidecar bool
	audits       []*audit
	faults       []evidence.Fault
	// lateSlots are those in which assay's own process was late.
	lateSlots map[uint64]bool

	// With sourcesGiven the user named each source, so each must work. An enclave
	// need not publish the port of each.
	sourcesGiven, inEnclave bool
	// unmeasured, if set, is why a missing source is missing. It replaces the advice to give a flag.
	unmeasured string
	// withoutSidecar and otherSidecar say that Commit-Boost is known not to be there.
	withoutSidecar, otherSidecar bool
	// noConsensus is true of the built-in proposer.
	noConsensus bool
	// mockRelays have one bid for a slot, list a payload at once, and may answer late on a busy machine.
	mockRelays bool
	// lastSlotCounts is false for a window of epochs, which ends on the first slot of the next epoch.
	lastSlotCounts bool

	payments map[paymentKey]*evidence.Payment
	// ownSlots and proposals are the duties of an operator's validators.
	ownSlots  map[uint64]bool
	proposals []*Proposal
	// payloads are the Gloas blocks to judge: all of them, or an operator's.
	payloads []*payload
}

func newFacts(bundle *evidence.Bundle) *facts {
	b, rig := &facts{Bundle: bundle, auctions: loggedAuctions(bundle)}, bundle.Rig
	b.payments = paymentsByKey(bundle.Payments)
	if rig == nil {
		b.sourcesGiven, b.inEnclave, b.lastSlotCounts = b.Inventory == nil, b.Inventory != nil, b.Watched
		b.addProposals()
		return b
	}
	b.faults, b.noConsensus, b.mockRelays, b.lastSlotCounts = rig.Faults, rig.BeaconNode == evidence.BuiltInProposer, true, true
	switch {
	case rig.Sidecar == nil:
		b.withoutSidecar, b.unmeasured = true, noSidecar
	case rig.Sidecar.Attached:
		b.otherSidecar, b.unmeasured = true, "not checked, because assay does not read the log, metrics or config of an attached sidecar"
	case cmp.Or(rig.Sidecar.Extends, rig.Sidecar.Name) != evidence.CommitBoost:
		b.otherSidecar, b.unmeasured = true, "only checked for Commit-Boost, and this sidecar is "+rig.Sidecar.Name
	default:
		b.unmeasured = "not checked, because Commit-Boost's metrics are off: give --sidecar-metrics"
	}
	if b.testsSidecar = rig.Sidecar != nil && b.Config != nil; b.testsSidecar {
		b.audits = auditRequests(rig, b.Config)
		b.auctions = recordedAuctions(b)
	}
	b.lateSlots = map[uint64]bool{}
	for _, pause := range rig.Pauses {
		b.lateSlots[pause.Slot] = true
	}
	for _, a := range b.audits {
		b.lateSlots[a.request.Slot] = b.lateSlots[a.request.Slot] || a.undecided
	}
	return b
}

func (b *facts) addProposals() {
	hasDuties := b.Operator != nil && b.Chain != nil && b.Window != nil
	if hasDuties {
		b.ownSlots = map[uint64]bool{}
		for _, duty := range b.Operator.Duties {
			b.ownSlots[duty.Slot] = true
		}
	}
	if b.reachesGloas() {
		b.payloads = payloadsOf(b)
	}
	if hasDuties {
		b.proposals = proposalsOf(b)
	}
}

// hadNoDuty is true of an operator whose sidecar had no reason to ask for a bid.
func (b *facts) hadNoDuty() bool { return b.Operator != nil && len(b.proposals) == 0 }

func (b *facts) hasFaultAt(slot uint64) bool {
	return slices.ContainsFunc(b.faults, func(f evidence.Fault) bool { return f.Slots.Holds(slot) })
}

func (b *facts) relayHasFault(relay string, name evidence.FaultName) bool {
	return slices.ContainsFunc(b.faults, func(f evidence.Fault) bool { return f.Name == name && f.Relay == relay })
}
