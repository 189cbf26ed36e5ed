package checks

import (
	"cmp"
	"fmt"
	"slices"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

// registrationFault is something wrong at one relay, and the validators that it is wrong for.
type registrationFault struct {
	Relay string `json:"relay"`
	// Fault completes "3 validators …".
	Fault      string         `json:"fault"`
	Validators []ownValidator `json:"validators"`

	// holds completes "the relay has …".
	holds string
}

type ownValidator struct {
	Index  *uint64         `json:"index"`
	Pubkey evidence.Pubkey `json:"pubkey"`
}

func (f *registrationFault) String() string {
	return fmt.Sprintf("the relay %s has %s for %s", f.Relay, f.holds, listOf(f.Validators, ", ", func(v ownValidator) string { return nameOf(v.Index, v.Pubkey) }))
}

// registrationAudit compares the relays' registrations with the operator's validators.
type registrationAudit struct {
	faults []*registrationFault
	byText map[[2]string]*registrationFault
	faulty map[evidence.Pubkey]bool
	// unread is why some registration could not be judged.
	unread  string
	unasked int
}

const noRegistration = "no registration"

func (a *registrationAudit) add(relay string, validator evidence.Validator, holds string) {
	key := [2]string{relay, holds}
	if a.byText[key] == nil {
		fault := "with " + holds
		if holds == noRegistration {
			fault = "not registered"
		}
		a.byText[key] = &registrationFault{Relay: relay, Fault: fault, holds: holds}
		a.faults = append(a.faults, a.byText[key])
	}
	a.byText[key].Validators, a.faulty[validator.Pubkey] = append(a.byText[key].Validators, ownValidator{validator.Index, validator.Pubkey}), true
}

func (a *registrationAudit) addRelay(b *facts, relay *evidence.Relay, active []evidence.Validator) {
	if relay.RegistrationsError != "" {
		a.unread = cmp.Or(a.unread, relay.Name+" did not answer a validator_registration request: "+relay.RegistrationsError)
	}
	// A delivery takes a registration, and some builds of helix list none.
	if relay.Registered == 0 && slices.ContainsFunc(relay.Deliveries, func(d evidence.Delivery) bool { return b.ownSlots[d.Slot] }) {
		a.unread = cmp.Or(a.unread, relay.Name+" lists none of your validators as registered, although it delivered a payload to one, so its Data API does not seem to show registrations")
		return
	}
	held := map[evidence.Pubkey]*evidence.Registration{}
	for _, key := range relay.Unregistered {
		held[key] = nil
	}
	for i, registration := range relay.Registrations {
		held[registration.Pubkey] = &relay.Registrations[i]
	}
	for _, validator := range active {
		switch registration, asked := held[validator.Pubkey]; {
		case !asked:
			a.unasked++
		case registration == nil:
			a.add(relay.Name, validator, noRegistration)
		default:
			a.compare(relay.Name, validator, registration)
		}
	}
}

func (a *registrationAudit) compare(relay string, want evidence.Validator, got *evidence.Registration) {
	if (want.FeeRecipient != nil && got.FeeRecipient == nil) || (want.GasLimit != 0 && got.GasLimit == 0) {
		a.unread = cmp.Or(a.unread, relay+" lists a registration without its fee_recipient or gas_limit")
		return
	}
	if want.FeeRecipient != nil && *got.FeeRecipient != *want.FeeRecipient {
		a.add(relay, want, fmt.Sprintf("fee recipient %s instead of %s", got.FeeRecipient, want.FeeRecipient))
	}
	if want.GasLimit != 0 && got.GasLimit != want.GasLimit {
		a.add(relay, want, fmt.Sprintf("gas limit %d instead of %d", got.GasLimit, want.GasLimit))
	}
}

func ownRegistrations(b *facts) *outcome {
	active := where(b.Operator.Validators, func(v evidence.Validator) bool { return v.CanPropose() })
	switch {
	case len(b.Relays) == 0:
		return noRelay(b)
	case len(active) == 0:
		return skip("none of your validators is active")
	}
	audit := &registrationAudit{byText: map[[2]string]*registrationFault{}, faulty: map[evidence.Pubkey]bool{}}
	for i := range b.Relays {
		audit.addRelay(b, &b.Relays[i], active)
	}
	data := struct {
		Active int                  `json:"active"`
		Faults []*registrationFault `json:"faults"`
	}{len(active), audit.faults}
	var found *outcome
	switch {
	case len(audit.faults) > 0:
		found = fail("%s %s a missing or wrong registration: %s", partOf(len(audit.faulty), len(active), "validator"), verb(len(audit.faulty), "has", "have"),
			listOf(audit.faults, "; ", (*registrationFault).String)).
			noting(audit.unread != "", "%s", audit.unread)
	case audit.unread != "":
		return inconclusive("%s", audit.unread).unread().with(data)
	case audit.unasked > 0:
		found = pass("%s checked so far, and none is missing or wrong; the other %d will be checked in later epochs",
			partOf(len(active)*len(b.Relays)-audit.unasked, len(active)*len(b.Relays), "registration"), audit.unasked)
	default:
		relays := verb(len(b.Relays), "your relay", fmt.Sprintf("each of your %d relays", len(b.Relays)))
		found = pass("%s %s registered with %s", allOf(len(active), "validator"), verb(len(active), "is", "are"), relays)
	}
	noRecipient := len(where(active, func(v evidence.Validator) bool { return v.FeeRecipient == nil }))
	noGasLimit := len(where(active, func(v evidence.Validator) bool { return v.GasLimit == 0 }))
	return found.noting(noRecipient > 0, "the fee recipient was not checked for %s (give --fee-recipient)", plural.Of(noRecipient, "validator")).
		noting(noGasLimit > 0, "the gas limit was not checked for %s (give --gas-limit)", plural.Of(noGasLimit, "validator")).with(data)
}
