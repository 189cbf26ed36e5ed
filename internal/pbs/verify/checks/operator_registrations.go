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
}

type ownValidator struct {
	Index  *uint64         `json:"index"`
	Pubkey evidence.Pubkey `json:"pubkey"`
}

func (f *registrationFault) String() string {
	return fmt.Sprintf("at %s, %d %s: %s", f.Relay, len(f.Validators), f.Fault, listOf(f.Validators, ", ", func(v ownValidator) string { return nameOf(v.Index, v.Pubkey) }))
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

func (a *registrationAudit) add(relay string, validator evidence.Validator, format string, args ...any) {
	key := [2]string{relay, fmt.Sprintf(format, args...)}
	if a.byText[key] == nil {
		a.byText[key] = &registrationFault{Relay: relay, Fault: key[1]}
		a.faults = append(a.faults, a.byText[key])
	}
	a.byText[key].Validators, a.faulty[validator.Pubkey] = append(a.byText[key].Validators, ownValidator{validator.Index, validator.Pubkey}), true
}

func (a *registrationAudit) addRelay(b *facts, relay *evidence.Relay, active []evidence.Validator) {
	if relay.RegistrationsError != "" {
		a.unread = cmp.Or(a.unread, relay.Name+" did not answer about registrations: "+relay.RegistrationsError)
	}
	// A delivery takes a registration, and some builds of helix list none.
	if relay.Registered == 0 && slices.ContainsFunc(relay.Deliveries, func(d evidence.Delivery) bool { return b.ownSlots[d.Slot] }) {
		a.unread = cmp.Or(a.unread, relay.Name+" delivered a payload to one of the validators, yet lists none of them: its Data API does not show registrations")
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
			a.add(relay.Name, validator, "not registered")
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
		a.add(relay, want, "with fee recipient %s instead of %s", got.FeeRecipient, want.FeeRecipient)
	}
	if want.GasLimit != 0 && got.GasLimit != want.GasLimit {
		a.add(relay, want, "with gas limit %d instead of %d", got.GasLimit, want.GasLimit)
	}
}

func ownRegistrations(b *facts) *outcome {
	active := where(b.Operator.Validators, func(v evidence.Validator) bool { return v.CanPropose() })
	switch {
	case len(b.Relays) == 0:
		return noRelay(b)
	case len(active) == 0:
		return skip("none of the validators is active")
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
		found = fail("%d of %d validators are not registered as expected: %s", len(audit.faulty), len(active), listOf(audit.faults, "; ", (*registrationFault).String)).
			noting(audit.unread != "", "%s", audit.unread)
	case audit.unread != "":
		return inconclusive("%s", audit.unread).unread().with(data)
	case audit.unasked > 0:
		found = pass("the %d registrations asked about so far are as expected, and %d are yet to be asked about", len(active)*len(b.Relays)-audit.unasked, audit.unasked)
	default:
		found = pass("all %d validators are registered with %s", len(active), plural.Of(len(b.Relays), "relay"))
	}
	noRecipient := len(where(active, func(v evidence.Validator) bool { return v.FeeRecipient == nil }))
	noGasLimit := len(where(active, func(v evidence.Validator) bool { return v.GasLimit == 0 }))
	return found.noting(noRecipient > 0, "give --fee-recipient to compare the fee recipient of %d", noRecipient).
		noting(noGasLimit > 0, "give --gas-limit to compare the gas limit of %d", noGasLimit).with(data)
}
