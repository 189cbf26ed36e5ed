package checks

import (
	"maps"
	"slices"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// injectedCodes are the statuses with which faults answer in a relay's place.
var injectedCodes = map[string]evidence.FaultName{"500": evidence.HTTP5xx, "204": evidence.NoBids, "404": evidence.NoV2}

// despiteFaults lets a check of the metrics gate only if it still would without
// the answers that we had the relays give.
func despiteFaults(judge func(*facts) *outcome) func(*facts) *outcome {
	gates := func(o *outcome) bool { return o.result == verdict.Fail || o.anomaly }
	return func(b *facts) *outcome {
		found := judge(b)
		if !gates(found) || !b.testsSidecar {
			return found
		}
		bundle, rest := *b.Bundle, *b
		var faults string
		bundle.Metrics, faults = withoutInjected(b)
		rest.Bundle = &bundle
		switch unexplained := judge(&rest); {
		case !gates(unexplained):
			return warn("this is the expected effect of the fault %s: %s", faults, found.detail).with(found.data)
		case rigFellBehind(b):
			return lateInstead(unexplained)
		default:
			return unexplained.noting(faults != "", "the answers that the fault %s caused are not counted", faults)
		}
	}
}

// withoutInjected also names the faults whose answers it took out.
func withoutInjected(b *facts) (*evidence.Metrics, string) {
	metrics, faults := *b.Metrics, map[string]bool{}
	metrics.Samples = slices.Clone(metrics.Samples)
	for i := range b.Rig.Relays {
		relay := &b.Rig.Relays[i]
		// A relay has several ids with a mux, and its count is for them all.
		taken := map[evidence.Series]uint64{}
		for j := range metrics.Samples {
			sample := &metrics.Samples[j]
			fault, endpoint := possibleCause(sample.Series)
			if !slices.Contains(relay.IDs, sample.Relay) || !b.relayHasFault(relay.Name, fault) {
				continue
			}
			caused, key := sample.Count, evidence.Series{Metric: sample.Metric, Endpoint: sample.Endpoint, Code: sample.Code}
			if relay.Injected != nil {
				caused = min(caused, injectedCount(relay, fault, endpoint)-taken[key])
			}
			if caused > 0 {
				sample.Count, taken[key], faults[string(fault)] = sample.Count-caused, taken[key]+caused, true
			}
		}
	}
	return &metrics, strings.Join(slices.Sorted(maps.Keys(faults)), " and ")
}

// possibleCause is the fault that adds to a series, if any does, and the relay's endpoint at which it does so.
func possibleCause(series evidence.Series) (fault evidence.FaultName, endpoint string) {
	switch {
	case series.Metric == evidence.V2Unsupported:
		return evidence.NoV2, evidence.SubmitEndpoint
	case series.Metric != evidence.RelayStatus:
		return "", ""
	case series.Endpoint == evidence.StreamEndpoint:
		return injectedCodes[series.Code], evidence.HeaderEndpoint
	default:
		return injectedCodes[series.Code], series.Endpoint
	}
}

func injectedCount(relay *evidence.RigRelay, fault evidence.FaultName, endpoint string) uint64 {
	for _, answers := range relay.Injected {
		if answers.Fault == fault && answers.Endpoint == endpoint {
			return answers.Count
		}
	}
	return 0
}
