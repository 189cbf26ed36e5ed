package checks

import (
	"slices"
	"strings"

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
		return skip("no relay could be asked for registrations")
	case asked.Error != "":
		return nil
	case asked.Active == 0:
		return skip("there are no %s whose registrations could be checked", noun)
	}
	var data struct {
		registrationCount
		Missing []evidence.Pubkey            `json:"missing"`
		ByRelay map[string]registrationCount `json:"by_relay"`
	}
	data.ByRelay = map[string]registrationCount{}
	order := []verdict.Result{verdict.Skip, verdict.Pass, verdict.Warn, verdict.Fail}
	var worst *outcome
	relaysWith := map[verdict.Result][]string{}
	for i, relay := range b.Relays {
		count := registrationCount{relay.Registered, relay.Registered + len(relay.Unregistered)}
		data.ByRelay[relay.Name] = count
		found := registrationsAt(b, &b.Relays[i], count)
		relaysWith[found.result] = append(relaysWith[found.result], relay.Name)
		if worst == nil || slices.Index(order, found.result) > slices.Index(order, worst.result) {
			worst, data.registrationCount, data.Missing = found, count, relay.Unregistered
		}
	}
	worst.noting(0 < data.Total && data.Total < asked.Active, "that relay was asked about only %d of the %d %s", data.Total, asked.Active, noun)
	others := relaysWith[worst.result][1:]
	return worst.noting(len(others) > 0, "the result is also %s for %s", worst.result, strings.Join(others, ", ")).with(data)
}

func registrationsAt(b *facts, relay *evidence.Relay, count registrationCount) *outcome {
	switch {
	case count.Total == 0, count.Registered == 0 && relay.RegistrationsError != "":
		return skip("%s did not answer a validator_registration request", relay.Name).noting(relay.RegistrationsError != "", "%s", relay.RegistrationsError)
	case count.Registered == count.Total:
		return pass("%s %s registered with %s", allOf(count.Total, "validator"), verb(count.Total, "is", "are"), relay.Name)
	case count.Registered > 0:
		return warn("only %s %s registered with %s", partOf(count.Registered, count.Total, "validator"), verb(count.Registered, "is", "are"), relay.Name)
	case len(relay.Deliveries) > 0 || registryIsBlind(b):
		return skip("%s lists %s as registered, although only registered validators get payloads and some were delivered, so its Data API does not seem to show registrations",
			relay.Name, partOf(0, count.Total, "validator"))
	default:
		return fail("%s are registered with %s", partOf(0, count.Total, "validator"), relay.Name).absent()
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
