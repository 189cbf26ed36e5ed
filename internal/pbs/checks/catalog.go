package checks

import (
	"slices"

	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

// VerdictRule says how checks become an exit code.
const VerdictRule = "Exit 1 if a tier-1 check is FAIL, inconclusive or an anomaly; with --gate tier1, only if one is FAIL. " +
	"Exit 2 if setup failed or no tier-1 check proved anything. Otherwise exit 0. Tiers 2 and 3 never gate."

// Source is where a check's evidence mainly comes from.
type Source string

const (
	fromBeacon    Source = "beacon-api"
	fromRelay     Source = "relay-data-api"
	fromRelayLog  Source = "relay-logs"
	fromLog       Source = "cb-logs"
	fromMetrics   Source = "cb-prometheus"
	fromSigner    Source = "cb-signer-api"
	fromConfig    Source = "cb-config"
	fromKurtosis  Source = "kurtosis-inspect"
	fromRun       Source = "run"
	fromRig       Source = "local-rig"
	fromExecution Source = "execution-rpc"
)

// Entry is one check of the catalog.
type Entry struct {
	ID   string `json:"id"`
	Tier int    `json:"tier"`
	// Title is what a PASS asserts.
	Title  string `json:"title"`
	Source Source `json:"data_source"`
	// Feature marks a check that proves a configured feature to have fired.
	Feature bool `json:"feature_asserted"`
	// Note gives the conditions of the other results.
	Note string `json:"severity_note"`

	// escalates moves a FAIL, or an inconclusive WARN, to tier 1.
	escalates bool
	// trippedBy are the faults that cause a FAIL behind a correct sidecar too. If we injected one, that is a WARN.
	trippedBy []evidence.FaultName
	judge     func(*dossier) *outcome
}

const (
	markerNote = "Inconclusive if the log has no such line in the window, or cannot be read."
	matrixNote = " FAIL if over 25% (--5xx-threshold) of the relays' answers are 5xx; fewer are a WARN, or a FAIL with --strict. " +
		"WARN if over 25% of the requests got no answer (codes 555 and 556). SKIP with no request. A FAIL moves to tier 1."
)

// Catalog is every check, in the order of a report.
var Catalog = slices.Concat(pipelineEntries, faultEntries(), sidecarEntries)

var pipelineEntries = []Entry{
	{
		ID: verdict.SetupID, Tier: verdict.TierMust, Source: fromRun, judge: setup,
		Title: "the window could be observed",
		Note: "Reported only as a FAIL, with exit code 2: unusable input, failed discovery, a lost beacon node, a time-out or an interrupt. " +
			"If the chain stops before the window ends, the other checks are judged beside it.",
	},
	{
		ID: "config.keys", Tier: verdict.TierShould, Source: fromConfig, judge: configKeys, escalates: true,
		Title: "Commit-Boost reads every key of its config",
		Note:  "WARN names each unknown key and its line. A misspelt key, or a feature's key in the wrong table, is inconclusive and moves to tier 1.",
	},
	{
		ID: "cb_log_readable", Tier: verdict.TierShould, Source: fromLog, judge: logReadable,
		Title: "Commit-Boost's log can be read, and is in a known format",
		Note:  "Inconclusive otherwise, with the reason, as is every check that needed a line of it.",
	},
	{
		ID: "chain_finality", Tier: verdict.TierMust, Source: fromBeacon, judge: chainFinality,
		Title: "epoch 2 or a later one is final",
		Note:  "FAIL if it is not and the window reaches epoch 5. SKIP before that, with --skip-finalization-check, or behind the built-in proposer.",
	},
	{
		ID: "sync_status", Tier: verdict.TierMust, Source: fromBeacon, judge: syncStatus,
		Title: "the beacon node is not syncing",
		Note:  "FAIL if it is, or will not say.",
	},
	{
		ID: "cb_running", Tier: verdict.TierMust, Source: fromKurtosis, judge: sidecarRunning,
		Title: "the sidecar is running",
		Note:  "FAIL if none is, or none answers. Without --enclave: FAIL if --cb-metrics stops answering, else SKIP. SKIP in a rig with no sidecar.",
	},
	{
		ID: "missed_slots", Tier: verdict.TierShould, Source: fromBeacon, judge: missedSlots,
		Title: "under 10% of the slots are missed (--missed-threshold)",
		Note: "WARN from 10% up, over the window less its last slot, or all of a rig's. A slot that could not be read is not missed, " +
			"and makes the check inconclusive if it could tip the rate. SKIP for a window of one slot. FAIL for an inverted one.",
	},
	{
		ID: "relay.payloads_delivered_multi", Tier: verdict.TierMust, Source: fromRelay, judge: payloadsDelivered,
		Title: "some relay delivered a payload",
		Note: "FAIL if none did, or if every relay is dead. Inconclusive if a live relay that could not be read leaves that open. " +
			"SKIP if feature.min_bid passes and no bid won, if injected faults left a sidecar none to deliver, or with no verdict if a rig was always late.",
	},
	{
		ID: "relay.builder_blocks_received", Tier: verdict.TierShould, Source: fromRelay, judge: builderBlocksReceived,
		Title: "some relay received a builder's block",
		Note:  "FAIL if none did in ten slots across the window. SKIP if no relay answered.",
	},
	{
		ID: "relay.mev_delivery_rate", Tier: verdict.TierShould, Source: fromRelay, judge: mevDeliveryRate,
		Title: "at least 30% of the blocks came from a relay (--mev-threshold)",
		Note:  "Counts all relays together. WARN under the threshold. FAIL if the window holds no block. SKIP if no relay answered.",
	},
	{
		ID: "relay.validator_registrations", Tier: verdict.TierInfo, Source: fromRelay, judge: validatorRegistrations,
		Title: "every active validator is registered with every relay",
		Note: "The worst relay decides: WARN if it lacks some, FAIL if it lacks all. SKIP instead of FAIL if a relay that lists none delivers payloads. " +
			"Over 10,000 validators are sampled. Left out if the validators cannot be listed.",
	},
	{
		ID: "payload_hash_match", Tier: verdict.TierMust, Source: fromRelay, judge: payloadHashMatch,
		Title: "each delivered payload is the one on the chain",
		Note: "An anomaly if different blocks were delivered for one slot, or if a delivery contradicts the chain and was never seen as a block. " +
			"A plain WARN if a reorg replaced it. A delivered slot with no block is only counted. " +
			"Inconclusive if a delivered slot or a live relay could not be read, or if no delivery is on the chain. SKIP with no delivery.",
	},
	{
		ID: "proposer_paid", Tier: verdict.TierMust, Source: fromExecution, judge: proposerPaid,
		Title: "each delivered block on the chain paid its fee recipient what the bid promised",
		Note: "Paid is a last transaction of that value, or a balance that grew by it, withdrawals aside. FAIL otherwise. " +
			"Inconclusive if a block or a needed balance cannot be read. SKIP with no such block, or if an enclave's execution client never answers.",
	},
	{
		ID: "sidecar.auctions", Tier: verdict.TierMust, Source: fromRig, judge: sidecarAuctions,
		Title: "the sidecar asked its relays, served the best bid that it may or else 204, and passed the signed block and its payload on unchanged",
		Note: "Only in a local rig, over the slots with no fault. FAIL otherwise. What it left out only when its time had run out is a WARN, " +
			"or a FAIL in over a third of the slots. A slot in which our side was late does not count, and with only such slots there is no verdict. SKIP with no sidecar.",
	},
}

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
		Note:  "Only with extra_validation_enabled. " + markerNote + " Also if every bid skipped validation for want of that block.",
	},
	{
		ID: "feature.min_bid", Tier: verdict.TierMust, Source: fromLog, Feature: true, judge: when(hasFloor, minBid),
		Title: "bids under the floor were rejected, and none won",
		Note:  "Only with min_bid_eth over 0. FAIL if a winner is under the floor. Inconclusive if nothing was rejected.",
	},
	{
		ID: "feature.skip_sigverify", Tier: verdict.TierMust, Source: fromLog, Feature: true,
		judge: when(func(c *evidence.Config) bool { return c.SkipSigverify }, skipSigverify),
		Title: "a bid won although its signature, or the key in its relay's URL, is wrong",
		Note:  "Only with skip_sigverify. Inconclusive if no such bid won. A plain WARN if none is known to be wrong, which takes a devnet's relay key or --fault bad-signature.",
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
		Title: "the signer takes a module's token and holds every active validator's key",
		Note:  "WARN if it holds some. FAIL if it holds none, or does not answer 200. Left out for an enclave with no signer, or inconclusive if its config has one.",
	},
	{
		ID: "cb_get_header_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck("get_header", headerCodes),
		trippedBy: []evidence.FaultName{evidence.HTTP5xx, evidence.NoBids},
		Title:     "relays answer header requests with bids",
		Note:      "WARN with only 204s, or FAIL with --strict. FAIL with only 4xx." + matrixNote,
	},
	{
		ID: "cb_register_validator_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck("register_validator", registrationCodes),
		trippedBy: []evidence.FaultName{evidence.HTTP5xx},
		Title:     "relays accept every batch of registrations",
		Note:      "WARN with some 4xx. FAIL with only 4xx." + matrixNote,
	},
	{
		ID: "cb_submit_blinded_block_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck(submitEndpoint, submissionCodes),
		Title: "the beacon node is served the blocks that it signed",
		Note: "Judged by what the beacon node got: FAIL on any 5xx, or WARN in a rig, whose own checks judge each; WARN if it was served none, or FAIL with --strict. " +
			"Without such counts, by the relays' answers: FAIL with only 4xx." + matrixNote,
	},
	{
		ID: "cb_status_matrix", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: matrixCheck("status", statusCodes),
		trippedBy: []evidence.FaultName{evidence.HTTP5xx},
		Title:     "relays answer status requests with 200",
		Note:      "SKIP with no 200." + matrixNote,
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
		ID: "cb_relay_v2_unsupported", Tier: verdict.TierShould, Source: fromMetrics, escalates: true, judge: measured(v2Unsupported),
		trippedBy: []evidence.FaultName{evidence.NoV2},
		Title:     "no v2 submission met a relay's 404",
		Note:      "FAIL otherwise, which moves to tier 1. The usual cause is the relay's list of routes.",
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
