package conformance

import (
	"fmt"
	"net/http"
	"slices"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

// grade orders findings from best to worst.
type grade int

const (
	right grade = iota
	// tolerated passes on something invalid that the sidecar does not claim to detect.
	tolerated
	// spoiled went wrong while assay or the machine was late, and shows nothing.
	spoiled
	// late went wrong in a way that a busy machine could explain, and must be seen again.
	late
	wrong
)

type finding struct {
	grade grade
	text  string
	// exchange is nil for a finding about no single one.
	exchange *evidence.Exchange
}

// maxCalls is far more than any sidecar makes to one relay for one block, unless it retries without a pause.
const maxCalls = 100

// slack is how long after its timeout a sidecar may answer.
func slack(timeout evidence.Millis) evidence.Millis { return max(400, timeout/3) }

// lostTime is how long the machine kept assay or the sidecar from running.
func lostTime(x *evidence.Exchange) evidence.Millis { return x.Paused + x.Queued }

// review applies the rules to one exchange.
type review struct {
	*evidence.Exchange
	config *evidence.SidecarConfig
}

func judgeExchange(x *evidence.Exchange, config *evidence.SidecarConfig) finding {
	r := review{x, config}
	found := r.judge()
	if found.grade <= tolerated {
		found = worse(found, worse(r.judgeTime(), r.judgeAftermath()))
	}
	if found.grade == right {
		found = r.judgeRejections()
	}
	found.exchange = x
	return found
}

// worse prefers the first of two that are as bad.
func worse(a, b finding) finding {
	if b.grade > a.grade {
		return b
	}
	return a
}

func graded(g grade, format string, args ...any) finding {
	return finding{grade: g, text: fmt.Sprintf(format, args...)}
}

// omitted is for something that the sidecar did not do. If it had used much of its
// time by then, it may have been kept from running.
func (r review) omitted(format string, args ...any) finding {
	if max(r.Proposer.Took, r.Watched) < r.Timeout/2 {
		return graded(wrong, format, args...)
	}
	var delay, ours evidence.Millis
	for _, side := range r.Relays {
		if side.Delay < r.Timeout {
			delay = max(delay, side.Delay)
		}
		for _, call := range side.Calls {
			ours = max(ours, call.Took-call.Held)
		}
	}
	if lostTime(r.Exchange)+ours > (r.Timeout-delay)/2 {
		return graded(spoiled, format, args...)
	}
	return graded(late, format, args...)
}

// overdue is for something that came after its limit.
func (r review) overdue(at, limit evidence.Millis, format string, args ...any) finding {
	switch {
	case at <= limit:
		return finding{}
	case at-lostTime(r.Exchange) <= limit:
		return graded(spoiled, format, args...)
	default:
		return graded(late, format, args...)
	}
}

func (r review) judge() finding {
	for _, side := range r.Relays {
		for _, call := range side.Calls {
			if call.Flaw != "" {
				return graded(wrong, "%s refused the sidecar's %s call: %s", side.Name, r.Operation, call.Flaw)
			}
		}
	}
	switch answer := &r.Proposer; {
	case slices.Contains(r.MayRefuse, answer.Status):
		return finding{}
	case answer.Status == 0 && answer.Text != "":
		return r.omitted("%s got no answer: %s", r.Operation, answer.Text)
	case answer.Status == 0:
		return worse(graded(spoiled, "%s got no answer in %.0f ms", r.Operation, answer.Took),
			r.overdue(answer.Took, r.Timeout+slack(r.Timeout), "%s got no answer in %.0f ms, but the sidecar's timeout is %.0f ms", r.Operation, answer.Took, r.Timeout))
	case answer.Flaw != "":
		return graded(wrong, "the proposer cannot decode the sidecar's answer to %s: %s", r.Operation, answer.Flaw)
	}
	switch r.Operation {
	case evidence.GetHeader:
		return r.judgeBid()
	case evidence.SubmitBlockV1, evidence.SubmitBlockV2:
		return r.judgeBlock()
	case evidence.RegisterValidator:
		return r.judgeRegistrations()
	case evidence.GetStatus:
		return r.judgeStatus()
	case evidence.BadRequest:
		return r.judgeRefusal()
	default:
		return graded(spoiled, "this version of assay does not know the call %q", r.Operation)
	}
}

func (r review) answered() string {
	if r.Proposer.Text != "" {
		return fmt.Sprintf("%s answered %d (%s)", r.Operation, r.Proposer.Status, r.Proposer.Text)
	}
	return fmt.Sprintf("%s answered %d", r.Operation, r.Proposer.Status)
}

func (r review) find(match func(*evidence.RelaySide) bool) *evidence.RelaySide {
	for i := range r.Relays {
		if match(&r.Relays[i]) {
			return &r.Relays[i]
		}
	}
	return nil
}

func isValid(side *evidence.RelaySide) bool { return side.Offer == evidence.OfferValid }

func isFlawed(side *evidence.RelaySide) bool {
	return side.Offer == evidence.OfferInvalid || side.Offer == evidence.OfferUnchecked
}

func succeeded(call evidence.HTTPCall) bool { return call.Status/100 == 2 }

func hasAnswered(side *evidence.RelaySide) bool { return slices.ContainsFunc(side.Calls, succeeded) }

// source is the relay whose bid or payload the proposer was given. Of several with the same, it is one that was entitled to.
func (r review) source() (found *evidence.RelaySide) {
	for i := range r.Relays {
		if side := &r.Relays[i]; side.Root == r.Proposer.Root && hasAnswered(side) && (found == nil || isValid(side)) {
			found = side
		}
	}
	return found
}

func (r review) judgeSource(side *evidence.RelaySide, what string) finding {
	switch {
	case side == nil:
		return graded(wrong, "%s should have returned a relay's %s unchanged, but returned one that no relay sent for this request", r.Operation, what)
	case side.Offer == evidence.OfferUnchecked:
		return graded(tolerated, "%s returned %s's invalid %s: in this case %[2]s %[4]s. This is only a warning, because checking for that is optional", r.Operation, side.Name, what, side.Does)
	case side.Offer != evidence.OfferValid && side.Offer != evidence.OfferOptional:
		return graded(wrong, "%s returned %s's %s, but should have rejected it: in this case %[2]s %[4]s", r.Operation, side.Name, what, side.Does)
	}
	return finding{}
}

func (r review) judgeBid() (found finding) {
	var served *evidence.RelaySide
	switch r.Proposer.Status {
	case http.StatusNoContent:
	case http.StatusOK:
		served = r.source()
		if found = r.judgeSource(served, "bid"); found.grade == wrong {
			return found
		}
		if served.Value.Lt(&r.config.MinBid) {
			return graded(wrong, "getHeader returned a bid of %s, but should have dropped it: the min-bid is %s", evidence.FormatEther(&served.Value), evidence.FormatEther(&r.config.MinBid))
		}
	default:
		return r.omitted("%s, but should have returned a bid or 204", r.answered())
	}
	for i := range r.Relays {
		found = worse(found, r.judgeBidder(&r.Relays[i], served))
	}
	return found
}

// judgeBidder also sees to it that a bad bid was fetched: else dropping it would prove nothing.
func (r review) judgeBidder(side, served *evidence.RelaySide) finding {
	eligible := isValid(side) && !side.Value.Lt(&r.config.MinBid)
	switch {
	case side.Offer == evidence.OfferUnrouted && len(side.Calls) > 0:
		return graded(wrong, "the sidecar sent getHeader to %s, but should not have: %[1]s %s", side.Name, side.Does)
	case side.Offer == evidence.OfferUnrouted || side.Offer == evidence.OfferUnreachable:
	case len(side.Calls) == 0:
		return r.omitted("the sidecar should have sent getHeader to %s, but did not", side.Name)
	case eligible && served == nil:
		return r.omitted("getHeader returned no bid, but %s had a valid bid of %s", side.Name, evidence.FormatEther(&side.Value))
	case eligible && side.Value.Gt(&served.Value):
		return r.omitted("getHeader returned a bid of %s from %s, but %s had a valid bid of %s",
			evidence.FormatEther(&served.Value), served.Name, side.Name, evidence.FormatEther(&side.Value))
	case (isFlawed(side) || isValid(side)) && !hasAnswered(side):
		return r.omitted("the sidecar answered getHeader without waiting for %s's bid", side.Name)
	}
	return finding{}
}

func (r review) judgeBlock() finding {
	holder, success := r.find(isValid), http.StatusOK
	if r.Operation == evidence.SubmitBlockV2 {
		success = http.StatusAccepted
	}
	switch status := r.Proposer.Status; {
	case status >= http.StatusBadRequest && holder != nil:
		return r.omitted("%s, but should have succeeded: %s would have delivered the payload", r.answered(), holder.Name)
	case status >= http.StatusBadRequest:
		if r.find(func(side *evidence.RelaySide) bool { return side.Does != "" && len(side.Calls) > 0 }) == nil {
			return r.omitted("%s without sending the block to the relay that made the bid", r.answered())
		}
		if unheard := r.find(func(side *evidence.RelaySide) bool { return isFlawed(side) && !hasAnswered(side) }); unheard != nil {
			return r.omitted("%s without waiting for %s's payload", r.answered(), unheard.Name)
		}
		return finding{}
	case status != success:
		return graded(wrong, "%s, but should have answered %d or an error", r.answered(), success)
	case status == http.StatusOK:
		return r.judgeSource(r.source(), "payload")
	case r.find(hasAnswered) == nil:
		return graded(wrong, "%s, but should have answered with an error: no relay had accepted the block", r.answered())
	}
	return finding{}
}

func (r review) judgeRegistrations() finding {
	taker := r.find(isValid)
	switch status := r.Proposer.Status; {
	case taker == nil && status < http.StatusBadRequest:
		return graded(wrong, "%s, but should have answered with an error: no relay had accepted the registrations", r.answered())
	case taker == nil && r.find(func(side *evidence.RelaySide) bool { return len(side.Calls) > 0 }) == nil:
		return r.omitted("%s without sending the registrations to any relay", r.answered())
	case taker == nil:
		return finding{}
	case status != http.StatusOK && len(r.MayRefuse) > 0:
		return r.omitted("%s, but should have answered 200 or %d", r.answered(), r.MayRefuse[0])
	case status != http.StatusOK:
		return r.omitted("%s to %s, but should have answered 200", r.answered(), plural.Of(r.Registrations, "valid registration"))
	}
	if short := r.find(func(side *evidence.RelaySide) bool { return isValid(side) && side.Registered < r.Registrations }); short != nil {
		return r.omitted("registerValidator answered 200, but only %d of %s reached %s", short.Registered, plural.Of(r.Registrations, "registration"), short.Name)
	}
	return finding{}
}

func (r review) judgeStatus() finding {
	switch up, status := r.find(isValid), r.Proposer.Status; {
	case up != nil && status != http.StatusOK:
		return r.omitted("%s, but should have answered 200: %s is up", r.answered(), up.Name)
	case up == nil && status < http.StatusInternalServerError:
		return graded(wrong, "%s, but should have answered with a 5xx: no relay is up", r.answered())
	}
	return finding{}
}

// judgeRefusal lets a sidecar leave it to its relays to find a request malformed.
func (r review) judgeRefusal() finding {
	forwarded := r.find(func(side *evidence.RelaySide) bool { return len(side.Calls) > 0 }) != nil
	if status := r.Proposer.Status; status/100 != 4 && (status/100 != 5 || !forwarded) {
		return graded(wrong, "the sidecar answered %d to a malformed request, but should have answered with a 4xx", status)
	}
	return finding{}
}

func (r review) judgeTime() finding {
	took := r.Proposer.Took
	if r.Large {
		return finding{}
	}
	found := r.overdue(took, r.Timeout+slack(r.Timeout), "%s took %.0f ms, but the sidecar's timeout is %.0f ms", r.Operation, took, r.Timeout)
	if !r.isBlock() || !succeeded(r.Proposer) {
		return found
	}
	// The time before a relay's first call is the sidecar's own.
	delivered := took
	for _, side := range r.Relays {
		for _, call := range side.Calls {
			if isValid(&side) && succeeded(call) {
				delivered = min(delivered, call.At+call.Took-side.Calls[0].At)
			}
		}
	}
	return worse(found, r.overdue(took, delivered+max(r.Timeout/2, slack(0)), "%s took %.0f ms, although a relay needed only %.0f ms to deliver the payload", r.Operation, took, delivered))
}

func (r review) isBlock() bool {
	return r.Operation == evidence.SubmitBlockV1 || r.Operation == evidence.SubmitBlockV2
}

// judgeAftermath sees that the sidecar leaves its relays alone once its time is up.
func (r review) judgeAftermath() (found finding) {
	limit := r.Timeout + slack(r.Timeout)
	for _, side := range r.Relays {
		if r.isBlock() && len(side.Calls) > maxCalls {
			return graded(wrong, "the sidecar sent the same block to %s more than %d times, and should pause between retries", side.Name, maxCalls)
		}
		for _, call := range side.Calls {
			if r.Watched == 0 || r.Operation == evidence.RegisterValidator {
				break
			}
			found = worse(found, r.overdue(call.At, limit, "the sidecar sent %s to %s after %.0f ms, but should have stopped at its timeout of %.0f ms", r.Operation, side.Name, call.At, r.Timeout))
			if call.Open {
				found = worse(found, r.overdue(r.Watched, limit, "the sidecar's %s call to %s was still open after %.0f ms, but should have ended at its timeout of %.0f ms", r.Operation, side.Name, r.Watched, r.Timeout))
			}
		}
	}
	return found
}
