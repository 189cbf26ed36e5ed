package checks

import (
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const (
	markerNote = "Inconclusive if the log cannot be read, or has no such line for the checked slots."
	streamNote = `Runs only if the config sets get_header = "stream".`
)

var matrixNote = lines(
	"FAIL if over 25% of the relays' answers are 5xx (--5xx-threshold). A smaller share is a WARN, or a FAIL with --strict.",
	"WARN if over 25% of the requests got no answer, which Commit-Boost counts as status 555 or 556.",
	"SKIP if there was no request.",
	"A FAIL is in tier 1. In a local rig, it is only a WARN if a fault alone explains it.",
)

var sidecarEntries = []Entry{
	{
		ID: "relay.best_bid", Tier: verdict.TierShould, Source: fromLog, Feature: true, judge: bestBid,
		Title: "the highest bid that the sidecar received was the one delivered",
		Note: lines(
			"From each relay, assay takes the last bid that the sidecar did not reject.",
			"WARN if a lower bid was delivered.",
			"WARN if the sidecar's choice was never tested: no slot had both two bids and a delivery, or the bids were always equal.",
			"SKIP if there is only one relay.",
		),
	},
	{
		ID: "mux.routing", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: muxRouting,
		Title: "each getHeader request went to the relays of its validator's mux",
		Note: lines(
			"FAIL if a request went to another mux or to the default relays, or got a bid from a relay outside its mux.",
			"Inconclusive if the log does not show which mux was chosen. Commit-Boost logs that only at level debug.",
			"WARN if every mux takes its keys from a loader, because assay then cannot tell where a validator belongs.",
			"SKIP if the config has no mux.",
		),
	},
	{
		ID: "feature.timing_games", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.TimingGames }, timingGames),
		Title: `timing games ran: the log has a "TG:" line, or a local rig's relay got several getHeader requests in one slot`,
		Note: lines(
			"Runs only if the config sets enable_timing_games.",
			markerNote,
		),
	},
	{
		ID: "feature.extra_validation", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.ExtraValidation }, extraValidation),
		Title: "extra validation ran: the log shows that a parent block was fetched",
		Note: lines(
			"Runs only if the config sets extra_validation_enabled.",
			markerNote,
			"Inconclusive if every bid went without validation because the parent block was missing. In a local rig, if that block only came too late, the run exits 2 instead.",
		),
	},
	{
		ID: "feature.min_bid", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(hasMinBid, minBid),
		Title: "bids under the min-bid were rejected, and none of them won",
		Note: lines(
			"Runs only if the config sets min_bid_eth above 0.",
			"FAIL if a winning bid is under the min-bid.",
			"Inconclusive if no bid was rejected.",
		),
	},
	{
		ID: "feature.skip_sigverify", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.SkipSigverify }, skipSigverify),
		Title: "a bid won although its signature, or the key in its relay's URL, is wrong",
		Note: lines(
			"Runs only if the config sets skip_sigverify.",
			"Inconclusive if no such bid won.",
			"WARN if assay knows of no such bid. To get one, put a wrong key in the URL of a devnet's relay, or give --fault bad-signature.",
		),
	},
	{
		ID: "feature.ws_header_stream", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(streams, headerStream),
		Title: "the log shows a bid that came over the header stream",
		Note: lines(
			streamNote,
			markerNote,
			"SKIP if helix is configured to refuse streams, with header_stream.admit_all set to false.",
		),
	},
	{
		ID: "feature.ws_stream_served", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(streams, streamServed),
		Title: "bids came over the header stream if the relay accepts streams, and none came if it refuses them",
		Note: lines(
			streamNote,
			"FAIL otherwise. Either the log or the metrics can show the bids.",
			"Inconclusive if neither shows whether the stream was used, or if the relay refuses streams and the sidecar never tried one.",
		),
	},
	{
		ID: "feature.ws_stream_fallback", Tier: verdict.TierShould, Source: fromLog, judge: when(streams, streamFallback),
		Title: "getHeader fell back from the stream to HTTP at most once",
		Note: lines(
			streamNote,
			"WARN if it fell back more often, or if no bid came over the stream.",
			"SKIP if there was neither a streamed bid nor a fallback.",
		),
	},
	{
		ID: "feature.relay_header_file", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.SecretHeader }, relayHeaderFile),
		Title: "the log shows that an HTTP header for a relay was loaded from a file or an environment variable",
		Note: lines(
			"Runs only if the config has such a header.",
			"Inconclusive if the log has no such line.",
		),
	},
	{
		ID: "feature.relay_saw_api_key", Tier: verdict.TierShould, Source: fromRelayLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.APIKeyFile }, relaySawAPIKey),
		Title: "the relay accepted a header stream with the API key from the file",
		Note: lines(
			"Runs only with a Kurtosis args-file whose X-Api-Key header comes from a file.",
			"FAIL if the relay's log shows only other keys.",
			"Inconclusive if the relay's log shows no key.",
		),
	},
	{
		ID: "signer.pubkeys", Tier: verdict.TierMust, Source: fromSigner, Feature: true, judge: signerPubkeys,
		Title: "Commit-Boost's signer accepts a module's JWT, and holds the key of every active validator",
		Note: lines(
			"WARN if it holds only some of the keys.",
			"FAIL if it holds no key, or does not answer with 200.",
			"Inconclusive if the config has a signer but the enclave has none. Not shown if neither has one.",
		),
	},
	{
		ID: "cb_get_header_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.HeaderEndpoint, headerCodes),
		Title: "the relays answer getHeader with bids",
		Note: lines(
			"WARN if they answer only 204, or FAIL with --strict.",
			"FAIL if they answer only 4xx.",
			matrixNote,
		),
	},
	{
		ID: "cb_register_validator_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.RegisterEndpoint, registrationCodes),
		Title: "the relays accept every registerValidator request",
		Note: lines(
			"WARN if they answer some with 4xx, and FAIL if they answer only 4xx.",
			matrixNote,
		),
	},
	{
		ID: "cb_submit_blinded_block_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.SubmitEndpoint, submissionCodes),
		Title: "submitBlindedBlock succeeds for the blocks that the proposer signed",
		Note: lines(
			"FAIL if the sidecar answered the beacon node with 5xx. In a local rig that is only a WARN, because other checks cover each block.",
			"WARN if submitBlindedBlock never succeeded, or FAIL with --strict.",
			"If the metrics do not count the answers to the beacon node, assay uses the relays' answers instead. It is then a FAIL if they answer only 4xx, and the next rules apply.",
			matrixNote,
		),
	},
	{
		ID: "cb_status_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(evidence.StatusEndpoint, statusCodes),
		Title: "the relays answer status requests with 200",
		Note: lines(
			"SKIP if no request got a 200.",
			matrixNote,
		),
	},
	{
		ID: "cb_get_header_stream_matrix", Tier: verdict.TierShould, Source: fromMetrics, judge: when(streams, streamMatrix),
		Title: "the relays answer header streams with bids",
		Note: lines(
			streamNote,
			"The rules are those of cb_get_header_matrix, except that a FAIL stays in tier 2.",
			"SKIP if helix is configured to refuse streams.",
		),
	},
	{
		ID: "cb_stream_window", Tier: verdict.TierShould, Source: fromMetrics, judge: when(streams, measured(streamWindow)),
		Title: "at least one header stream carried several bids, and no frame was invalid",
		Note: lines(
			streamNote,
			"WARN otherwise.",
			"SKIP if the metrics count no stream.",
		),
	},
	{
		ID: "cb_relay_v2_unsupported", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: measured(despiteFaults(v2Unsupported)),
		Title: "no relay answered submitBlindedBlock v2 with 404",
		Note: lines(
			"FAIL, in tier 1, if one did. The usual cause is that the route is not enabled in the relay's config.",
			"Commit-Boost v0.10 does not count v2 requests separately. With that version, a relay's 404 to submitBlindedBlock is an anomaly, also in tier 1.",
		),
	},
	{
		ID: "cb_v2_fallback", Tier: verdict.TierShould, Source: fromMetrics, judge: measured(v2Fallback),
		Title: "no submitBlindedBlock request fell back from v2 to v1",
		Note: lines(
			"WARN if one did.",
			"SKIP if the sidecar has no metric for this.",
		),
	},
	{
		ID: "cb_relay_latency", Tier: verdict.TierShould, Source: fromMetrics, judge: measured(relayLatency),
		Title: "the relays' p95 latency is under 500 ms (--latency-threshold)",
		Note: lines(
			"WARN at 500 ms or more.",
			"SKIP if the metrics have no measurement, or if the histogram's buckets end below the threshold and p95 is beyond them.",
		),
	},
}
