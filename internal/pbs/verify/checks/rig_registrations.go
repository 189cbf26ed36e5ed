package checks

import (
	"maps"
	"slices"

	"assay/internal/pbs/evidence"
)

// sidecarRegistrations can blame the sidecar where relay.validator_registrations
// cannot: a rig's relays list all that they were sent, and its validators
// register before any fault begins.
func sidecarRegistrations(b *facts) *outcome {
	if !b.testsSidecar {
		return nil
	}
	data := struct {
		Passed  int                          `json:"passed_on"`
		Missing map[string][]evidence.Pubkey `json:"missing_by_relay"`
	}{Missing: map[string][]evidence.Pubkey{}}
	dropped := 0
	for _, listed := range b.Relays {
		i := slices.IndexFunc(b.Rig.Relays, func(r evidence.RigRelay) bool { return r.Name == listed.Name })
		if i < 0 {
			continue
		}
		data.Passed += listed.Registered
		for _, validator := range listed.Unregistered {
			if routes(b.Config, validator, &b.Rig.Relays[i]) {
				data.Missing[listed.Name] = append(data.Missing[listed.Name], validator)
				dropped++
			}
		}
	}
	switch {
	case dropped > 0:
		relay := slices.Min(slices.Collect(maps.Keys(data.Missing)))
		return anomaly("the sidecar did not pass on %d of %d registrations: %s lacks %d, including that of validator %s",
			dropped, dropped+data.Passed, relay, len(data.Missing[relay]), data.Missing[relay][0]).with(data).absent()
	case data.Passed == 0:
		return skip("no relay answered a validator_registration request")
	default:
		return pass("the sidecar passed %s on to the relays", allOf(data.Passed, "registration")).with(data)
	}
}
