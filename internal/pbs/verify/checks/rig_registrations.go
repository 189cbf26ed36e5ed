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
		return anomaly("%d of %d registrations never reached their relay: %s lacks %d, the first of validator %s",
			dropped, dropped+data.Passed, relay, len(data.Missing[relay]), data.Missing[relay][0]).with(data).absent()
	case data.Passed == 0:
		return skip("no relay answered about registrations")
	default:
		return pass("%d registrations reached their relays, and none is missing", data.Passed).with(data)
	}
}
