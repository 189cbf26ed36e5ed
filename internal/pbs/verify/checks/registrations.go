package checks

import (
	"slices"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

type registrationCount struct {
	Registered int `json:"registered"`
	Total      int `json:"total"`
}

// validatorRegistrations gives the outcome of the worst relay.
func validatorRegistrations(b *facts) *outcome {
	if missing := needsRelayAndChain(b); missing != nil {
		return missing
	}
	// The first release asked about every active validator.
	asked, noun := b.Validators, "active validators"
	if b.Proposers != nil {
		asked, noun = b.Proposers, "proposers"
	}
	switch {
	case asked == nil:
		return skip("no relay could be asked")
	case asked.Error != "":
		return nil
	case asked.Active == 0:
		return skip("there are no %s to ask about", noun)
	}
	var data struct {
		registrationCount
		Missing []evidence.Pubkey            `json:"missing"`
		ByRelay map[string]registrationCount `json:"by_relay"`
	}
	data.ByRelay = map[string]registrationCount{}
	order := []verdict.Result{verdict.Skip, verdict.Pass, verdict.Warn, verdict.Fail}
	var worst *outcome
	for i, relay := range b.Relays {
		count := registrationCount{relay.Registered, relay.Registered + len(relay.Unregistered)}
		data.ByRelay[relay.Name] = count
		if found := registrationsAt(b, &b.Relays[i], count); worst == nil || slices.Index(order, found.result) > slices.Index(order, worst.result) {
			worst, data.registrationCount, data.Missing = found, count, relay.Unregistered
		}
	}
	return worst.noting(0 < data.Total && data.Total < asked.Active, "it was asked about %d of %d %s", data.Total, asked.Active, noun).with(data)
}

func registrationsAt(b *facts, relay *evidence.Relay, count registrationCount) *outcome {
	switch {
	case count.Total == 0, count.Registered == 0 && relay.RegistrationsError != "":
		return skip("%s did not answer about registrations", relay.Name).noting(relay.RegistrationsError != "", "%s", relay.RegistrationsError)
	case count.Registered == count.Total:
		return pass("all %d validators are registered with %s", count.Total, relay.Name)
	case count.Registered > 0:
		return warn("%d of %d validators are registered with %s", count.Registered, count.Total, relay.Name)
	case len(relay.Deliveries) > 0 || registryIsBlind(b):
		return skip("%s lists none of %d validators, yet payloads are delivered, which takes a registration: its Data API does not show them", relay.Name, count.Total)
	default:
		return fail("none of %d validators is registered with %s", count.Total, relay.Name).absent()
	}
}

// registryIsBlind says whether some relay delivers while it lists no
// registration. Then another's empty list, as of one that loses every auction,
// proves nothing either.
func registryIsBlind(b *facts) bool {
	return slices.ContainsFunc(b.Relays, func(r evidence.Relay) bool {
		return len(r.Deliveries) > 0 && r.Registered == 0 && len(r.Unregistered) > 0
	})
}
