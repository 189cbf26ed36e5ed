package checks

import (
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// givenThresholds gates on the thresholds that the user set. CHECKS.md has their
// own checks only warn, and those keep that result.
func givenThresholds(b *facts) *outcome {
	rules, defaults := b.Rules, evidence.DefaultRules()
	var met, exceeded, unmeasured []string
	for _, threshold := range []struct {
		flag string
		// A bundle may not say which were given, but only the user changes one.
		given bool
		judge func(*facts) *outcome
	}{
		{"--mev-threshold", (rules.Given.MEV || rules.MinMEVRate != defaults.MinMEVRate) && !meantToDeliverNothing(b), givenMEVRate},
		{"--missed-threshold", rules.Given.Missed || rules.MaxMissedRate != defaults.MaxMissedRate, missedSlots},
		{"--5xx-threshold", rules.Given.HTTP5xx || rules.Max5xxRate != defaults.Max5xxRate, withMetrics(worst5xxRate)},
		{"--latency-threshold", rules.Given.Latency || rules.MaxLatencyMillis != defaults.MaxLatencyMillis, withMetrics(relayLatency)},
		{"--builder-threshold", rules.Given.Builder && !b.reachesGloas(), func(*facts) *outcome { return skip("none of the checked slots is in the Gloas fork") }},
	} {
		if !threshold.given {
			continue
		}
		switch found := threshold.judge(b); {
		case found == nil:
		case found.result == verdict.Pass:
			met = append(met, threshold.flag+" is met: "+found.detail)
		case found.result == verdict.Skip || found.inconclusive:
			unmeasured = append(unmeasured, threshold.flag+" could not be checked: "+found.detail)
		default:
			exceeded = append(exceeded, threshold.flag+" is not met: "+found.detail)
		}
	}
	switch {
	case len(exceeded) > 0:
		return anomaly("%s", strings.Join(append(exceeded, unmeasured...), "; "))
	case len(unmeasured) > 0:
		return warn("%s", strings.Join(unmeasured, "; ")).unread()
	case len(met) > 0:
		return pass("%s", strings.Join(met, "; "))
	default:
		return nil
	}
}

// meantToDeliverNothing is a control, or a scenario whose min-bid rejected every
// bid. One --mev-threshold serves a whole batch, and cannot be meant for those.
func meantToDeliverNothing(b *facts) bool {
	return b.Expects != nil && (b.Expects.Verdict == verdict.Fail || minBidRejectedEveryBid(b))
}

func givenMEVRate(b *facts) *outcome {
	if b.Operator != nil {
		return ownMEVRate(b)
	}
	return beforeGloas(b, completeMEVRate)
}

// completeMEVRate passes no judgment on a rate that unread evidence could change.
func completeMEVRate(b *facts) *outcome {
	found := mevDeliveryRate(b)
	// A real relay may not have listed the head's payload yet.
	if found.result == verdict.Warn && !b.mockRelays && len(b.Chain.Slots) > 1 && b.Chain.Head == b.Window.End {
		bundle, chain := *b.Bundle, *b.Chain
		bundle.Chain, chain.Slots = &chain, chain.Slots[:len(chain.Slots)-1]
		if settled := mevDeliveryRate(&facts{Bundle: &bundle}); settled.result == verdict.Pass {
			found = settled.noting(true, "the last slot is not counted, because the relay may not have listed its payload yet")
		}
	}
	found.inconclusive = found.inconclusive || len(beaconProblems(b)) > 0 || unreadRelays(b) != "" || (b.Past && len(b.Dead(evidence.RoleRelay)) > 0)
	return found
}

// withMetrics is measured, less its WARN for counts that cover only part of the
// window, which is no broken threshold.
func withMetrics(judge func(*facts) *outcome) func(*facts) *outcome {
	return func(b *facts) *outcome {
		switch {
		case b.Metrics == nil && b.unmeasured != "":
			return skip("%s", b.unmeasured)
		case b.Metrics == nil || b.Metrics.Error != "":
			return measured(judge)(b)
		}
		return judge(b)
	}
}

// worst5xxRate leaves out blinded blocks, which every relay but the winner refuses.
func worst5xxRate(b *facts) *outcome {
	endpoints := []string{"get_header", "register_validator", "status"}
	if b.Config == nil || !b.Config.StreamRefused {
		endpoints = append(endpoints, "get_header_stream")
	}
	found := skip("the metrics count no answer from a relay")
	worst := -1.0
	for _, endpoint := range endpoints {
		counts := matrixOf(b.Metrics, endpoint).Relay.Totals
		answered := counts.total() - counts.unanswered()
		if rate := ratio(counts[broken], answered); answered > 0 && rate > worst {
			worst, found = rate, pass("the relays answered 5xx to %s (%s)", partOf(counts[broken], answered, callNames[endpoint]+" request"), percent(rate))
		}
	}
	if worst > b.Rules.Max5xxRate {
		return warn("%s, which is over the threshold of %s", found.detail, percent(b.Rules.Max5xxRate))
	}
	return found
}
