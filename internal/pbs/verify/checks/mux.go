package checks

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

type misrouting struct {
	Slot          uint64          `json:"slot"`
	Proposer      evidence.Pubkey `json:"proposer_pubkey"`
	Mux           string          `json:"routed_to_mux"`
	Relay         string          `json:"routed_to_relay"`
	ExpectedMux   string          `json:"expected_mux"`
	ExpectedRelay string          `json:"expected_relay"`
}

type muxData struct {
	Entries        int          `json:"total_mux_entries"`
	Events         int          `json:"total_log_events"`
	Pubkeys        int          `json:"pubkeys_verified"`
	Decisions      int          `json:"routing_decisions_verified"`
	ViolationCount int          `json:"violation_count"`
	Seen           []string     `json:"mux_entries_seen"`
	Violations     []misrouting `json:"violations"`
}

func checkRoutes(muxes []evidence.Mux, all *auctions) muxData {
	data := muxData{Entries: len(muxes), Events: all.events}
	owner, relays := map[evidence.Pubkey]string{}, map[string][]string{}
	for _, mux := range muxes {
		relays[mux.ID] = mux.Relays
		for _, validator := range mux.Validators {
			owner[validator] = mux.ID
		}
	}
	verified, used := map[evidence.Pubkey]bool{}, map[string]bool{}
	for _, route := range all.routes {
		expected, known := owner[route.Validator]
		if !known {
			continue
		}
		wrong := len(relays[expected]) > 0 && !slices.Contains(relays[expected], route.Relay)
		if isDecision := route.Relay == ""; isDecision {
			data.Decisions += route.Count
			verified[route.Validator], used[route.Mux] = true, true
			wrong = route.Mux != expected
		}
		if wrong {
			data.ViolationCount += route.Count
			data.Violations = append(data.Violations, misrouting{
				route.FirstSlot, route.Validator, route.Mux, cmp.Or(route.Relay, strings.Join(relays[route.Mux], ", ")),
				expected, strings.Join(relays[expected], ", "),
			})
		}
	}
	delete(used, "")
	data.Pubkeys, data.Seen = len(verified), slices.Sorted(maps.Keys(used))
	return data
}

func muxRouting(b *facts) *outcome {
	switch {
	case b.Config == nil:
		return needs("--config")
	case len(b.Config.Muxes) == 0:
		return skip("the sidecar has no mux configured")
	case b.auctions == nil:
		return needs("--cb-log")
	}
	data := checkRoutes(b.Config.Muxes, b.auctions)
	listed := slices.ContainsFunc(b.Config.Muxes, func(m evidence.Mux) bool { return len(m.Validators) > 0 })
	var found *outcome
	switch {
	case len(data.Violations) > 0:
		first := data.Violations[0]
		found = fail("getHeader was routed wrongly %s. At slot %d, the request of validator %s went to %s, but the config assigns that validator to %s", plural.Of(data.ViolationCount, "time"),
			first.Slot, first.Proposer, describeRoute(first.Mux, first.Relay), describeRoute(first.ExpectedMux, first.ExpectedRelay))
	case !listed:
		found = warn("every mux takes its keys from a loader, so the config does not say which mux a validator belongs to")
	case b.auctions.incomplete():
		found = inconclusive("routing cannot be confirmed: %s", b.auctions.unread)
	case data.Events == 0:
		found = inconclusive("the log shows no getHeader request in the checked slots")
	case data.Decisions == 0:
		found = inconclusive(`the log does not show which mux was chosen for any validator that a mux lists: %s`, needsDebug)
	default:
		found = pass("%s of %s went to the right mux; %d of the config's %d muxes got requests", plural.Of(data.Decisions, "getHeader request"), plural.Of(data.Pubkeys, "validator"), len(data.Seen), data.Entries)
	}
	return found.with(data)
}

func describeRoute(mux, relay string) string {
	switch {
	case mux == "" && relay == "":
		return "the default relays"
	case mux == "":
		return "relay " + relay
	case relay == "":
		return "mux " + mux
	default:
		return "mux " + mux + " (relay " + relay + ")"
	}
}
