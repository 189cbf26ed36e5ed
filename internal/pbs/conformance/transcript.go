package conformance

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

// describeExchange gives each request and answer, in the order of their times.
func describeExchange(x *evidence.Exchange) (events []verdict.Event) {
	if x == nil {
		return nil
	}
	// maxShown is enough to show a pattern of retries.
	const maxShown = 5
	add := func(at evidence.Millis, from, to, text string) {
		events = append(events, verdict.Event{Millis: math.Round(float64(at)*1000) / 1000, Channel: "http", Text: from + " -> " + to + ": " + text})
	}
	add(0, "proposer", "sidecar", x.Proposer.Request)
	for i := range x.Relays {
		side := &x.Relays[i]
		if len(side.Calls) == 0 {
			add(x.Proposer.Took, "sidecar", side.Name, "no request arrived; "+describeOffer(x, side))
		}
		for _, call := range side.Calls[:min(len(side.Calls), maxShown)] {
			add(call.At, "sidecar", side.Name, call.Request)
			if call.Open {
				call.Took = max(x.Proposer.Took, x.Watched) - call.At
			}
			add(call.At+call.Took, side.Name, "sidecar", describeAnswer(&call)+"; "+cmp.Or(call.Flaw, describeOffer(x, side)))
		}
	}
	answer := describeAnswer(&x.Proposer)
	if source := (review{Exchange: x}).source(); source != nil && x.Proposer.Root != (common.Hash{}) {
		answer += "; the body came from " + source.Name
	}
	add(x.Proposer.Took, "sidecar", "proposer", answer)
	slices.SortStableFunc(events, func(a, b verdict.Event) int { return cmp.Compare(a.Millis, b.Millis) })
	return events
}

func describeAnswer(call *evidence.HTTPCall) string {
	status := "no answer"
	switch {
	case call.Status != 0:
		status = fmt.Sprint(call.Status)
	case call.Open:
		status = "no answer before the case ended"
	case call.Text == "":
		status = "no answer before the sidecar cancelled the call"
	}
	return strings.Join(strings.Fields(status+" "+call.ContentType+" "+call.Text), " ")
}

func describeOffer(x *evidence.Exchange, side *evidence.RelaySide) string {
	var parts []string
	switch hasMessage := side.Root != (common.Hash{}); {
	case x.Operation == evidence.GetHeader && hasMessage:
		parts = append(parts, "bids "+evidence.FormatEther(&side.Value))
	case x.Operation == evidence.GetHeader:
		parts = append(parts, "has no bid")
	case x.Operation == evidence.RegisterValidator:
		parts = append(parts, fmt.Sprintf("has received %d of %s", side.Registered, plural.Of(x.Registrations, "registration")))
	case hasMessage && side.Offer == evidence.OfferValid:
		parts = append(parts, "has the payload")
	case hasMessage:
		parts = append(parts, "made the bid")
	case (review{Exchange: x}).isBlock():
		parts = append(parts, "does not have the payload")
	}
	if side.Does != "" {
		parts = append(parts, side.Does)
	}
	return "this relay " + cmp.Or(strings.Join(parts, " and "), "is up")
}
