package checks

import (
	"cmp"
	"slices"
	"strings"

	"assay/internal/pbs/evidence"
	"assay/internal/plural"
	"assay/internal/verdict"
)

const needsDebug = `Commit-Boost logs that only with [logs.stdout] level = "debug"`

// feature starts the data of every check that proves a feature.
type feature struct {
	Name      string `json:"feature"`
	ConfigKey string `json:"config_key"`
}

// when leaves a check out unless the config turns its feature on.
func when(on func(*evidence.Config) bool, judge func(*facts) *outcome) func(*facts) *outcome {
	return func(b *facts) *outcome {
		if b.Config == nil || !on(b.Config) {
			return nil
		}
		found := judge(b)
		if found.fromAbsence && b.testsSidecar && rigFellBehind(b) {
			return lateInstead(found)
		}
		return found
	}
}

func seen(log *evidence.Log, markers ...evidence.Marker) int {
	lines := 0
	for _, marker := range markers {
		lines += log.Markers[marker]
	}
	return lines
}

// unseen is the outcome of evidence that lacks a proof. If some of it could not be read, that is the reason.
func unseen(unread, format string, args ...any) *outcome {
	if unread != "" {
		return inconclusive("the feature could not be confirmed: %s", unread)
	}
	return inconclusive(format, args...)
}

// marked judges a feature that leaves lines of its own in the log.
func marked(b *facts, f feature, hint string, markers ...evidence.Marker) *outcome {
	if b.Log == nil {
		return needs("--cb-log")
	}
	data := struct {
		feature
		Markers []evidence.Marker `json:"proof_markers"`
		Lines   int               `json:"proof_lines_seen"`
	}{f, markers, seen(b.Log, markers...)}
	if data.Lines == 0 {
		return unseen(b.Log.Error, "%s is set, but the log has no %q line: %s", f.ConfigKey, markers[0], hint).with(data)
	}
	return pass("the feature %q was used, as shown by %s", f.Name, plural.Of(data.Lines, "log line")).with(data)
}

func timingGames(b *facts) *outcome {
	games := feature{"timing games", "enable_timing_games"}
	polled := map[uint64]bool{}
	for _, a := range b.audits {
		if a.polled() {
			polled[a.request.Slot] = true
		}
	}
	if len(polled) > 0 {
		return pass("in %s, the sidecar sent a relay several getHeader requests, as timing games should", plural.Of(len(polled), "slot")).with(games)
	} else if b.testsSidecar {
		return inconclusive("%s is set, but the sidecar never sent a relay more than one getHeader request in a slot", games.ConfigKey).with(games)
	}
	return marked(b, games, needsDebug+", and only during a getHeader request", evidence.MarkTimingGames)
}

func extraValidation(b *facts) *outcome {
	found := marked(b, feature{"extra validation", "extra_validation_enabled"}, needsDebug+", and only during a getHeader request",
		evidence.MarkFetchedParent, evidence.MarkFetchingParent)
	if found.result != verdict.Pass {
		return found
	}
	// A polled bid is logged before validation, and a streamed one after.
	accepted := seen(b.Log, evidence.MarkHeader, evidence.MarkStreamHeader) - seen(b.Log, evidence.MarkRejected)
	skipped := seen(b.Log, evidence.MarkValidationSkipped)
	// A rig's relays wait for the fetch as long as the sidecar's deadline allows.
	if skipped > 0 && skipped >= accepted && b.mockRelays && seen(b.Log, evidence.MarkFetchedParent) > 0 {
		return tooBusy("the sidecar got the parent block too late, so %s went without extra validation", plural.Of(skipped, "bid")).with(found.data)
	} else if skipped > 0 && skipped >= accepted {
		return inconclusive("the parent block never arrived in time, so %s went without extra validation: check rpc_url", plural.Of(skipped, "bid")).with(found.data)
	}
	return found.noting(skipped > 0, "%d of %s went without extra validation, because the parent block had not arrived", skipped, plural.Of(accepted, "bid"))
}

func relayHeaderFile(b *facts) *outcome {
	return marked(b, feature{"relay header from secret file", "headers"}, "Commit-Boost logs that only when it starts, so the log must include its start", evidence.MarkSecretHeader)
}

func skipSigverify(b *facts) *outcome {
	poisoned, all := b.Config.PoisonedRelays, cmp.Or(b.auctions, &auctions{})
	data := struct {
		feature
		Verifiable bool `json:"verifiable_at_runtime"`
		Poisoned   bool `json:"poisoned_relay"`
		Winners    *int `json:"auction_winners,omitzero"`
	}{feature{"skip sigverify", "skip_sigverify"}, len(poisoned)+all.unverifiableBest > 0, len(poisoned) > 0, &all.unverifiableWins}
	// A win of any other bid passes the signature check, and proves nothing.
	switch {
	case all.unverifiableWins > 0:
		return pass("a bid with a wrong signature or key won %s, which the signature check would have prevented", plural.Of(all.unverifiableWins, "auction")).with(data)
	case !data.Verifiable:
		data.Winners = nil
		return warn("skip_sigverify cannot be confirmed, because no bid had a wrong signature. To confirm it, put a wrong key in a relay's URL, or give assay run --fault bad-signature").with(data)
	case b.auctions == nil:
		return needs("--cb-log")
	case all.unverifiableBest > 0:
		return inconclusive("skip_sigverify is set, but getHeader never returned the highest bid in the %s in which that bid had a wrong signature or key", plural.Of(all.unverifiableBest, "slot")).with(data)
	default:
		return unseen(all.unread, "the URL of %s has a wrong key, so skip_sigverify would show if its bid won, but none did", strings.Join(poisoned, ", ")).with(data)
	}
}

func minBid(b *facts) *outcome {
	all := b.auctions
	if all == nil {
		return needs("--cb-log")
	}
	data := struct {
		feature
		MinBid     float64 `json:"floor_eth"`
		Rejections int     `json:"rejections"`
		Winners    int     `json:"auction_winners"`
		Below      int     `json:"winners_below_floor"`
	}{feature{"min bid", "min_bid_eth"}, b.Config.MinBid.Float64() / 1e18, all.rejectedUnderMinBid, all.wins, all.winsUnderMinBid}
	amount := evidence.FormatEther(&b.Config.MinBid)
	switch {
	case data.Below > 0:
		return fail("%s %s under the min-bid of %s, so the sidecar did not apply it", partOf(data.Below, data.Winners, "winning bid"), verb(data.Below, "was", "were"), amount).with(data)
	case data.Rejections == 0 && b.testsSidecar && b.Expects != nil && !slices.Contains(b.Expects.Features, "feature.min_bid"):
		return skip("no bid was under your min-bid of %s on the live chain, so there was none to reject; the choice.* cases of assay run test the min-bid", amount).with(data)
	case data.Rejections == 0 || all.incomplete():
		return unseen(all.unread, "no bid was rejected: either no bid was under the min-bid of %s, or the sidecar ignored the min-bid", amount).with(data)
	default:
		return pass("the sidecar rejected %s under the min-bid of %s, and no such bid won", plural.Of(data.Rejections, "bid"), amount).with(data)
	}
}

func hasMinBid(config *evidence.Config) bool { return !config.MinBid.IsZero() }

// minBidRejectedEveryBid explains a window with no payload. One winner would not be explained.
func minBidRejectedEveryBid(b *facts) bool {
	return b.Config != nil && hasMinBid(b.Config) && minBid(b).result == verdict.Pass && b.auctions.wins == 0
}

func relaySawAPIKey(b *facts) *outcome {
	switch keys := b.APIKeys; {
	case keys == nil:
		return needs("--enclave")
	case keys.KeyBytes == 0:
		return inconclusive("the file with the API key is not in the args-file's commit_boost_extra_files").with(keys)
	case keys.WithThisKey > 0:
		return pass("the relay accepted %s with the API key from the file", plural.Of(keys.WithThisKey, "stream")).with(keys)
	case keys.WithAnyKey > 0:
		return fail("the relay accepted %s with an API key, but never with the key from the file", plural.Of(keys.WithAnyKey, "stream")).with(keys)
	default:
		return inconclusive("the relay's log shows %s but no API key; an unmodified helix does not log keys", plural.Of(keys.Admitted, "accepted stream")).with(keys)
	}
}
