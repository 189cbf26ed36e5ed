package checks

import (
	"fmt"
	"net/http"
	"slices"
	"sort"

	"assay/internal/pbs/evidence"
)

// audit compares what a sidecar did with one getHeader with what our relays gave
// it. It rests on no log, so it works for any sidecar.
type audit struct {
	rig     *evidence.Rig
	request evidence.HeaderCall
	// routed are the relays that the config has it ask.
	routed []*evidence.RigRelay
	offers []offer
	// served is nil unless it passed one of the offers on.
	served *offer
	// submission is nil unless the proposer signed the bid.
	submission *evidence.BlockCall

	// wrong says what it should not have done, if anything.
	wrong string
	// byDeadline marks a wrong that a starved process would show too: it left
	// something out only when its time had run out.
	byDeadline bool
	// undecided marks a slot in which our own side was too late to ask anything of it.
	undecided bool
}

// offer is a bid that a relay gave.
type offer struct {
	relay *evidence.RigRelay
	evidence.HeaderCall
	// unverifiable marks a wrong signature, or a wrong key in the relay's URL.
	unverifiable, underMinBid bool
	// ineligible says why the sidecar must not serve it, if it must not.
	ineligible string
}

// silencing are the faults under which a relay gives no bid in time.
var silencing = []evidence.FaultName{evidence.NoBids, evidence.Slow, evidence.HTTP5xx, evidence.Die}

func auditRequests(rig *evidence.Rig, config *evidence.Config) []*audit {
	var all []*audit
	for _, request := range rig.Sidecar.Headers {
		a := &audit{rig: rig, request: request}
		a.gather(config)
		if a.judgeBid(); a.wrong == "" && a.submission != nil {
			a.judgePayload()
		}
		all = append(all, a)
	}
	return all
}

func isAmong(relay *evidence.RigRelay, ids []string) bool {
	return slices.ContainsFunc(relay.IDs, func(id string) bool { return slices.Contains(ids, id) })
}

func routes(config *evidence.Config, validator evidence.Pubkey, relay *evidence.RigRelay) bool {
	i := slices.IndexFunc(config.Muxes, func(mux evidence.Mux) bool { return slices.Contains(mux.Validators, validator) })
	return i < 0 || isAmong(relay, config.Muxes[i].Relays)
}

// inSlot takes calls that are in order.
func inSlot[T interface{ CallSlot() uint64 }](calls []T, slot uint64) []T {
	from := func(slot uint64) int {
		return sort.Search(len(calls), func(i int) bool { return calls[i].CallSlot() >= slot })
	}
	return calls[from(slot):from(slot+1)]
}

// askedOf gives the requests for the same slot and parent.
func (a *audit) askedOf(traffic *evidence.Traffic) []evidence.HeaderCall {
	return slices.DeleteFunc(slices.Clone(inSlot(traffic.Headers, a.request.Slot)), func(call evidence.HeaderCall) bool { return call.Parent != a.request.Parent })
}

func (a *audit) gather(config *evidence.Config) {
	rig, slot := a.rig, a.request.Slot
	for i := range rig.Relays {
		relay := &rig.Relays[i]
		routed := routes(config, a.request.Proposer, relay)
		if routed {
			a.routed = append(a.routed, relay)
		}
		// A relay has one bid for a slot and parent, however often it is asked.
		calls := a.askedOf(&relay.Traffic)
		first := slices.IndexFunc(calls, func(call evidence.HeaderCall) bool { return call.Status == http.StatusOK })
		if first < 0 {
			continue
		}
		o := offer{relay: relay, HeaderCall: calls[first], underMinBid: calls[first].Value.Lt(&config.MinBid)}
		o.unverifiable = rig.Has(relay.Name, slot, evidence.BadSignature) || isAmong(relay, config.PoisonedRelays)
		switch {
		case !routed:
			o.ineligible = "that relay is not in the proposer's mux"
		case o.underMinBid:
			o.ineligible = "that bid is under the min-bid"
		case o.unverifiable && !config.SkipSigverify:
			o.ineligible = "that bid is not signed with the key in the relay's URL"
		case rig.Has(relay.Name, slot, evidence.Slow):
			o.ineligible = "that bid came after the timeout"
		}
		a.offers = append(a.offers, o)
	}
	if i := slices.IndexFunc(a.offers, func(o offer) bool { return o.Root == a.request.Root }); i >= 0 {
		a.served = &a.offers[i]
	}
	blocks := inSlot(rig.Sidecar.Blocks, slot)
	if i := slices.IndexFunc(blocks, func(call evidence.BlockCall) bool { return a.served != nil && call.BlockHash == a.served.BlockHash }); i >= 0 {
		a.submission = &blocks[i]
	}
}

// usable are the offers that it may serve.
func (a *audit) usable() []offer {
	return slices.DeleteFunc(slices.Clone(a.offers), func(o offer) bool { return o.ineligible != "" })
}

// outbids says whether an offer is above every other usable one.
func (a *audit) outbids(o *offer) bool {
	return !slices.ContainsFunc(a.usable(), func(other offer) bool { return other.relay != o.relay && !other.Value.Lt(&o.Value) })
}

// blame records an omission in a call that the sidecar had so long for. If that
// time ran out while assay itself was kept from running, so was the sidecar, and
// the slot shows nothing.
func (a *audit) blame(call *evidence.Call, timeout evidence.Millis, format string, args ...any) {
	ranOut := call.Took >= timeout*0.9
	if ranOut && a.rig.Paused(call.Slot, call.At, call.At+call.Took) > call.Took/4 {
		a.undecided = true
		return
	}
	a.wrong, a.byDeadline = fmt.Sprintf(format, args...), ranOut
}

// onTime says whether our side used at most half of the time that the sidecar
// had for a call to a relay. The time before the call reached the relay is the
// sidecar's, as far as assay is known to have been running.
func (a *audit) onTime(call, asked *evidence.Call, timeout evidence.Millis) bool {
	paused := call.At - asked.At
	if a.rig.Pauses != nil {
		paused = a.rig.Paused(call.Slot, asked.At, call.At)
	}
	return paused+call.Took <= timeout/2
}

// added is the time of the request in which the sidecar was waiting for no relay.
func (a *audit) added() evidence.Millis {
	start, end := a.request.At, a.request.At+a.request.Took
	firstAsked, lastAnswered := end, start
	for _, relay := range a.routed {
		for _, call := range a.askedOf(&relay.Traffic) {
			firstAsked, lastAnswered = min(firstAsked, call.At), max(lastAnswered, call.At+call.Took)
		}
	}
	return max(0, a.request.Took-max(0, lastAnswered-firstAsked)-a.rig.Paused(a.request.Slot, start, end))
}

// polled says whether some relay was asked more often than the sidecar.
func (a *audit) polled() bool {
	requests := len(a.askedOf(&a.rig.Sidecar.Traffic))
	return slices.ContainsFunc(a.routed, func(relay *evidence.RigRelay) bool { return len(a.askedOf(&relay.Traffic)) > requests })
}

func describeAnswer(call *evidence.Call) string {
	switch {
	case call.Status == 0:
		return fmt.Sprintf("gave no answer in %.0f ms", call.Took)
	case call.Error != "":
		return fmt.Sprintf("answered %d (%s)", call.Status, call.Error)
	default:
		return fmt.Sprintf("answered %d", call.Status)
	}
}

func (a *audit) judgeBid() {
	request, timeout := &a.request.Call, a.rig.Sidecar.HeaderTimeout
	gaveBid := request.Status == http.StatusOK && request.Error == ""
	switch {
	case gaveBid && a.served == nil:
		a.wrong = fmt.Sprintf("getHeader returned a bid for block %s that differs from every relay's bid", request.BlockHash)
	case gaveBid && a.served.ineligible != "":
		a.wrong = fmt.Sprintf("getHeader returned the bid of %s, although %s", a.served.relay.Name, a.served.ineligible)
	// So far into the slot it may cut its wait short, or not ask at all.
	case request.At > max(timeout/2, a.rig.Sidecar.LateInSlot-timeout*5/4):
		a.undecided = true
	case !gaveBid && request.Status != http.StatusNoContent:
		a.blame(request, timeout, "getHeader %s, but should have returned a bid or 204", describeAnswer(request))
	default:
		a.judgeChoice()
	}
}

func (a *audit) judgeChoice() {
	request, timeout := &a.request.Call, a.rig.Sidecar.HeaderTimeout
	for _, relay := range a.routed {
		calls := a.askedOf(&relay.Traffic)
		switch {
		case a.rig.Has(relay.Name, request.Slot, silencing...):
		case len(calls) == 0:
			a.blame(request, timeout, "the sidecar did not send getHeader to %s", relay.Name)
			return
		// However late a bid came, the sidecar was right to serve it or a better one.
		case calls[0].Status == http.StatusOK && a.served != nil && !calls[0].Value.Gt(&a.served.Value):
		case !a.onTime(&calls[0].Call, request, timeout):
			a.undecided = true
		case calls[0].Status == 0:
			a.blame(request, timeout, "the sidecar cancelled its getHeader request to %s after %.0f ms", relay.Name, calls[0].Took)
			return
		}
	}
	for _, o := range a.usable() {
		switch {
		case !a.onTime(&o.Call, request, timeout):
		case a.served == nil:
			a.blame(request, timeout, "getHeader returned no bid, although %s had offered %s", o.relay.Name, evidence.FormatEther(&o.Value))
		case o.Value.Gt(&a.served.Value):
			a.blame(request, timeout, "getHeader returned a bid of %s from %s, although %s had offered %s", evidence.FormatEther(&a.served.Value), a.served.relay.Name, o.relay.Name, evidence.FormatEther(&o.Value))
		}
	}
}

func succeeded(call evidence.BlockCall) bool {
	return call.Status == http.StatusOK || call.Status == http.StatusAccepted
}

func (a *audit) judgePayload() {
	submission, relay, timeout := &a.submission.Call, a.served.relay, a.rig.Sidecar.PayloadTimeout
	calls := inSlot(relay.Blocks, submission.Slot)
	taken := slices.IndexFunc(calls, succeeded)
	switch {
	case taken < 0 && succeeded(*a.submission):
		a.wrong = fmt.Sprintf("submitBlindedBlock %s, although %s had not accepted the signed block", describeAnswer(submission), relay.Name)
	case len(calls) == 0:
		a.blame(submission, timeout, "the sidecar did not pass the signed block on to %s, and submitBlindedBlock %s", relay.Name, describeAnswer(submission))
	case taken < 0 && submission.Status == 0:
		a.blame(submission, timeout, "submitBlindedBlock %s, but should have returned an error, because %s did not accept the signed block", describeAnswer(submission), relay.Name)
	case taken < 0 && !a.rig.Has(relay.Name, submission.Slot, evidence.Withhold, evidence.NoV2):
		// A relay that is sent the block as it was signed, and in time, takes it.
		if a.undecided = calls[0].Status != http.StatusBadRequest || !a.onTime(&calls[0].Call, submission, timeout) || submission.At > timeout*2; !a.undecided {
			a.wrong = fmt.Sprintf("the sidecar passed the signed block on in a form that %s rejected: the relay %s", relay.Name, describeAnswer(&calls[0].Call))
		}
	case taken < 0:
	case !succeeded(*a.submission) || submission.Error != "":
		if a.undecided = !a.onTime(&calls[taken].Call, submission, timeout); !a.undecided {
			a.blame(submission, timeout, "submitBlindedBlock %s, although %s had accepted the signed block", describeAnswer(submission), relay.Name)
		}
	case a.submission.Version == 1 && submission.Root != calls[taken].Root:
		a.wrong = fmt.Sprintf("submitBlindedBlock returned a payload that differs from the one that %s sent", relay.Name)
	}
}
