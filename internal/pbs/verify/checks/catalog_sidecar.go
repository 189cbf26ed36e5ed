package checks

import (
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	markerNote = "Inconclusive if the log has no such line in the window, or cannot be read."
	matrixNote = " FAIL if over 25% (--5xx-threshold) of the relays' answers are 5xx; fewer are a WARN, or a FAIL with --strict. " +
		"WARN if over 25% of the requests got no answer (codes 555 and 556). SKIP with no request. A FAIL moves to tier 1. " +
		"In a rig, a FAIL that is due only to an injected fault is a WARN."
)

var sidecarEntries = []Entry{
	{
		ID: "relay.best_bid", Tier: verdict.TierShould, Source: fromLog, Feature: true, judge: bestBid,
		Title: "the best bid on offer was delivered",
		Note: "Counts each relay's last bid that the sidecar did not reject. WARN if less was delivered, if no slot had two bids and a delivery, " +
			"or if the bids always tied. SKIP with one relay.",
	},
	{
		ID: "mux.routing", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: muxRouting,
		Title: "each header request went to its validator's mux",
		Note: "FAIL if one went to another mux, to the default relays, or got a bid from a relay outside its mux. " +
			"Inconclusive if no decision is in the log, which needs level debug. WARN if all keys come from loaders. SKIP with no [[mux]].",
	},
	{
		ID: "feature.timing_games", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.TimingGames }, timingGames),
		Title: "timing games ran: the log has a TG: line, or a rig's relay was polled",
		Note:  "Only with enable_timing_games. " + markerNote,
	},
	{
		ID: "feature.extra_validation", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.ExtraValidation }, extraValidation),
		Title: "extra validation ran: the log shows a parent block fetched",
		Note:  "Only with extra_validation_enabled. " + markerNote + " Also if every bid skipped validation because that block was missing, or in a rig no verdict if the block came too late.",
	},
	{
		ID: "feature.min_bid", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(hasMinBid, minBid),
		Title: "bids under the min-bid were rejected, and none won",
		Note:  "Only with min_bid_eth over 0. FAIL if a winner is under the min-bid. Inconclusive if nothing was rejected.",
	},
	{
		ID: "feature.skip_sigverify", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.SkipSigverify }, skipSigverify),
		Title: "a bid won although its signature, or the key in its relay's URL, is wrong",
		Note:  "Only with skip_sigverify. Inconclusive if no such bid won. A plain WARN if none is known to be wrong, which needs a devnet's relay key or --fault bad-signature.",
	},
	{
		ID: "feature.ws_header_stream", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(streams, headerStream),
		Title: "the log shows a bid from the header stream",
		Note:  `Only with get_header = "stream". ` + markerNote + " SKIP if helix has header_stream.admit_all: false.",
	},
	{
		ID: "feature.ws_stream_served", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(streams, streamServed),
		Title: "an admitted stream served bids, or a refused one served none",
		Note:  `Only with get_header = "stream". Reads the log and the metrics. FAIL otherwise. Inconclusive if neither can tell, or if a refused stream was never tried.`,
	},
	{
		ID: "feature.ws_stream_fallback", Tier: verdict.TierShould, Source: fromLog, judge: when(streams, streamFallback),
		Title: "the stream fell back to HTTP at most once",
		Note:  `Only with get_header = "stream". WARN if it did so more often, or never served. SKIP if it did neither.`,
	},
	{
		ID: "feature.relay_header_file", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.SecretHeader }, relayHeaderFile),
		Title: "a relay header was loaded from its secret source",
		Note:  "Only with a header from a file or a variable. Inconclusive if the log has no such line.",
	},
	{
		ID: "feature.relay_saw_api_key", Tier: verdict.TierShould, Source: fromRelayLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.APIKeyFile }, relaySawAPIKey),
		Title: "the relay admitted a stream with the key from the file",
		Note:  "Only with an args-file whose X-Api-Key comes from a file. FAIL if the relay logs only other keys. Inconclusive if it logs none.",
	},
	{
		ID: "signer.pubkeys", Tier: verdict.TierMust, Source: fromSigner, Feature: true, judge: signerPubkeys,
		Title: "the signer accepts a module's token and holds every active validator's key",
		Note:  "WARN if it holds some. FAIL if it holds none, or does not answer 200. Left out for an enclave with no signer, or inconclusive if its config has one.",
	},
	{
		ID: "cb_get_header_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.HeaderEndpoint, headerCodes),
		Title: "relays answer header requests with bids",
		Note:  "WARN with only 204s, or FAIL with --strict. FAIL with only 4xx." + matrixNote,
	},
	{
		ID: "cb_register_validator_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.RegisterEndpoint, registrationCodes),
		Title: "relays accept every batch of registrations",
		Note:  "WARN with some 4xx. FAIL with only 4xx." + matrixNote,
	},
	{
		ID: "cb_submit_blinded_block_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.SubmitEndpoint, submissionCodes),
		Title: "the beacon node is served the blocks that it signed",
		Note: "Judged by what the beacon node got: FAIL on any 5xx, or WARN in a rig, where other checks judge each block; WARN if it was served none, or FAIL with --strict. " +
			"Without such counts, by the relays' answers: FAIL with only 4xx." + matrixNote,
	},
	{
		ID: "cb_status_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.StatusEndpoint, statusCodes),
		Title: "relays answer status requests with 200",
		Note:  "SKIP with no 200." + matrixNote,
	},
	{
		ID: "cb_get_header_stream_matrix", Tier: verdict.TierShould, Source: fromMetrics, judge: when(streams, streamMatrix),
		Title: "relays answer header streams with bids",
		Note:  `Only with get_header = "stream". As cb_get_header_matrix, but it stays in tier 2. SKIP if helix admits no stream.`,
	},
	{
		ID: "cb_stream_window", Tier: verdict.TierShould, Source: fromMetrics, judge: when(streams, measured(streamWindow)),
		Title: "streams carry several bids, and no invalid frame",
		Note:  `Only with get_header = "stream". WARN otherwise. SKIP if no stream was counted.`,
	},
	{
		ID: "cb_relay_v2_unsupported", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: measured(despiteFaults(v2Unsupported)),
		Title: "no relay answered 404 to a v2 submission",
		Note: "FAIL otherwise, which moves to tier 1. Commit-Boost v0.10 has no counter for this: there a relay's 404 to a signed block is an anomaly, in tier 1 too. " +
			"The usual cause is the relay's list of routes.",
	},
	{
		ID: "cb_v2_fallback", Tier: verdict.TierShould, Source: fromMetrics, judge: measured(v2Fallback),
		Title: "no submission fell back from v2 to v1",
		Note:  "WARN otherwise. SKIP where the sidecar has no such counter.",
	},
	{
		ID: "cb_relay_latency", Tier: verdict.TierShould, Source: fromMetrics, judge: measured(relayLatency),
		Title: "p95 of the relays' latency is under 500 ms (--latency-threshold)",
		Note:  "WARN from the threshold up. SKIP with no observation, or if the buckets cannot tell.",
	},
}
