package conformance

import (
	"net/http"
	"slices"

	"assay/internal/pbs/evidence"
)

// beforeTimeout is a time at which the sidecar cannot have given up yet, even if it keeps a margin for itself.
func beforeTimeout(timeout evidence.Millis) evidence.Millis { return timeout * 9 / 10 }

// judgeRejections sees to it that the sidecar had each bad answer in time to act on it.
// One that runs out of time gives the proposer the same answer as one that rejects it.
func (r review) judgeRejections() finding {
	for i := range r.Relays {
		// Other rules say which relays the sidecar must call.
		if side := &r.Relays[i]; len(side.Calls) > 0 && r.misbehaves(side) && !r.hadTimeFor(side) {
			return graded(spoiled, "%s, but the sidecar may not have had time to check %s's answer: in this case %[2]s %s", r.answered(), side.Name, r.misbehaviour(side))
		}
	}
	return finding{}
}

// misbehaves says whether the case is about what the sidecar makes of this relay's answer.
func (r review) misbehaves(side *evidence.RelaySide) bool {
	switch side.Offer {
	case evidence.OfferValid:
		return r.Operation == evidence.GetHeader && side.Value.Lt(&r.config.MinBid)
	case evidence.OfferOptional:
		return side.Does != "" && side.Delay < r.Timeout && side != r.source()
	case evidence.OfferNone:
		// Older evidence lacks Fails.
		return side.Fails || side.Does != "" && slices.ContainsFunc(side.Calls, isError)
	default:
		return isFlawed(side)
	}
}

func isError(call evidence.HTTPCall) bool {
	return call.Status >= http.StatusBadRequest && call.Status != http.StatusUnsupportedMediaType
}

func (r review) misbehaviour(side *evidence.RelaySide) string {
	if isValid(side) {
		return "bids less than the min-bid"
	}
	return side.Does
}

// hungUp is the text of a call that the relay, and not the sidecar, ended without an answer.
const hungUp = "the relay closed the connection"

// firstAnswer finds the answer that a case is about, or gives -1. A 415 only has the sidecar
// change its encoding, and a 404 that it follows with another request only its endpoint.
func firstAnswer(calls []evidence.HTTPCall) int {
	for i, call := range calls {
		fellBack := call.Status == http.StatusNotFound && i+1 < len(calls) && calls[i+1].Request != call.Request
		if !fellBack && call.Status != http.StatusUnsupportedMediaType && !call.Open && (call.Status != 0 || call.Text == hungUp) {
			return i
		}
	}
	return -1
}

func (r review) hadTimeFor(side *evidence.RelaySide) bool {
	first := firstAnswer(side.Calls)
	if first < 0 {
		return false
	}
	answer, limit := side.Calls[first], beforeTimeout(r.Timeout)
	sent := answer.At + answer.Took
	// With timing games the sidecar calls late, and again, whatever it was sent.
	polls := r.config.TimingGames && r.Operation == evidence.GetHeader
	retried := !polls && slices.ContainsFunc(side.Calls[first+1:], func(call evidence.HTTPCall) bool {
		return call.Request == answer.Request && call.At > sent && call.At < limit
	})
	switch {
	case r.Proposer.Took < limit || retried:
		return true
	case succeeded(r.Proposer) && r.Operation != evidence.GetHeader:
		return true // Another relay ended the wait, and not the timeout.
	case side.SidecarIdleAt > 0:
		return sent < side.SidecarIdleAt && side.SidecarIdleAt < limit
	case side.SidecarBusy || sent >= limit:
		return false
	}
	// The sidecar's threads were not seen. On a busy machine, checking a payload has taken
	// seven times as long as all the delays that assay could see.
	delays := sent + max(0, r.Proposer.Took-r.Timeout) + lostTime(r.Exchange)
	if polls {
		delays -= answer.At
	}
	return delays <= max(calmLoss, r.Timeout/8)
}
