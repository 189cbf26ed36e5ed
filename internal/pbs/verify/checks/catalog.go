package checks

import (
	"slices"

	"assay/internal/verdict"
)

// VerdictRule says how checks become an exit code.
const VerdictRule = "Exit 1 if a tier-1 check is FAIL, inconclusive or an anomaly, unless that is because its source could not be read. With --gate tier1, only a FAIL counts. " +
	"Otherwise exit 2 if setup failed or no tier-1 check proved anything. Under the default gate, also exit 2 if a source could not be read or had no data. Otherwise exit 0. Tiers 2 and 3 never fail a run."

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

	// escalates moves a FAIL, an anomaly or an inconclusive WARN to tier 1.
	escalates bool
	// wholeNetwork leaves the check out with --validators, as it is about other proposers too.
	wholeNetwork bool
	judge        func(*facts) *outcome
}

// Catalog is every check, in the order of a report.
var Catalog = slices.Concat(pipelineEntries, operatorEntries, gloasEntries, rigEntries, faultEntries(), sidecarEntries)

var pipelineEntries = []Entry{
	{
		ID: verdict.SetupID, Tier: verdict.TierMust, Source: fromRun, judge: setup,
		Title: "the window could be observed",
		Note: "It appears only when it fails, with exit code 2. The causes are unusable input, failed discovery, a lost beacon node, a window in a fork after Gloas, a time-out or an interrupt. " +
			"If the chain stops before the window ends, the other checks are judged beside it.",
	},
	{
		ID: "sources", Tier: verdict.TierShould, Source: fromRun, judge: sources,
		Title: "every source could be read, and had something to show for the window",
		Note: "It appears only as a WARN, with exit code 2 under the default gate. The causes are a slot or a relay that could not be read, or a relay that was dead from the start. " +
			"Also a --relay with no payload and no builder's block, a --cb-log or --cb-metrics that could not be read or shows no request, and an --execution that could not be used.",
	},
	{
		ID: "thresholds", Tier: verdict.TierShould, Source: fromRun, judge: givenThresholds, escalates: true,
		Title: "each threshold that was given on the command line is met",
		Note: "It appears only if you give a threshold. One that is not met is an anomaly in tier 1. A WARN, with exit code 2 under the default gate, if its rate could not be measured. " +
			"--mev-threshold does not apply to a control scenario, or to one whose min-bid rejected every bid.",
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
		ID: "finality_lag", Tier: verdict.TierMust, Source: fromBeacon, judge: finalityLag,
		Title: "the finalized epoch is at most 5 behind the present one",
		Note:  "An anomaly otherwise: the chain is in an inactivity leak. SKIP before epoch 6, or with --skip-finalization-check. Left out behind the built-in proposer.",
	},
	{
		ID: "sync_status", Tier: verdict.TierMust, Source: fromBeacon, judge: syncStatus,
		Title: "the beacon node is not syncing",
		Note:  "FAIL if it is, or does not answer.",
	},
	{
		ID: "execution_status", Tier: verdict.TierMust, Source: fromBeacon, judge: executionStatus,
		Title: "the beacon node's head is not optimistic, and its execution client is online",
		Note:  "An anomaly if the node says otherwise for 3 s in a row. SKIP if it does not say. Left out behind the built-in proposer.",
	},
	{
		ID: "cb_running", Tier: verdict.TierMust, Source: fromKurtosis, judge: sidecarRunning,
		Title: "the sidecar is running",
		Note:  "FAIL if none is, or none answers. Without --enclave: FAIL if --cb-metrics stops answering, else SKIP. SKIP in a rig with no sidecar.",
	},
	{
		ID: "missed_slots", Tier: verdict.TierShould, Source: fromBeacon, judge: missedSlots,
		Title: "under 10% of the slots are missed (--missed-threshold)",
		Note: "WARN from 10% up, counted over the window without its last slot, or over the whole window in a local rig. A slot that could not be read is not missed, " +
			"and makes the check inconclusive if it could change the result. SKIP for a window of one slot. FAIL for a window that ends before it starts.",
	},
	{
		ID: "chain_liveness", Tier: verdict.TierMust, Source: fromBeacon, judge: chainLiveness,
		Title: "at least half of the slots that could be read have a block",
		Note: "It appears only as an anomaly, in a window of at least an epoch, unless --missed-threshold allows that rate. " +
			"A slot with an injected fault, or in which a rig was late, does not count as missed. A chain that has stopped fails setup instead.",
	},
	{
		ID: "relay.payloads_delivered_multi", Tier: verdict.TierMust, Source: fromRelay, judge: payloadsDelivered, wholeNetwork: true,
		Title: "some relay delivered a payload",
		Note: "FAIL if none did, or if every relay is dead. Inconclusive if none did, but a live relay could not be read. " +
			"SKIP if feature.min_bid passes and no bid won, if injected faults left a sidecar none to deliver, or with no verdict if a rig was always late.",
	},
	{
		ID: "relay.builder_blocks_received", Tier: verdict.TierShould, Source: fromRelay, judge: builderBlocksReceived, wholeNetwork: true,
		Title: "some relay received a builder's block",
		Note:  "FAIL if none did in ten slots across the window. SKIP if no relay answered.",
	},
	{
		ID: "relay.mev_delivery_rate", Tier: verdict.TierShould, Source: fromRelay, judge: mevDeliveryRate, wholeNetwork: true,
		Title: "at least 30% of the blocks came from a relay (--mev-threshold)",
		Note:  "Counts all relays together. WARN under the threshold. FAIL if the window holds no block. SKIP if no relay answered.",
	},
	{
		ID: "relay.validator_registrations", Tier: verdict.TierInfo, Source: fromRelay, judge: validatorRegistrations, wholeNetwork: true,
		Title: "the window's proposers are registered with every relay",
		Note: "The worst relay decides: WARN if it lacks some, FAIL if it lacks all. SKIP instead of FAIL if a relay that lists none delivers payloads. " +
			"The first 100 proposers are asked about, or all the validators of a local rig. Left out if the beacon node does not give their keys.",
	},
	{
		ID: "payload_hash_match", Tier: verdict.TierMust, Source: fromRelay, judge: payloadHashMatch,
		Title: "each delivered payload is the one on the chain",
		Note: "An anomaly if different blocks were delivered for one slot, or if a delivery contradicts the chain and was never seen as a block. " +
			"A plain WARN if a reorg replaced it. A delivered slot with no block is only counted. " +
			"Inconclusive if a delivered slot or a live relay could not be read, or if no delivery is on the chain. SKIP with no delivery.",
	},
	{
		ID: "relay.payloads_on_chain", Tier: verdict.TierMust, Source: fromRelay, judge: payloadsOnChain, wholeNetwork: true,
		Title: "at least 75% of the delivered payloads are on the canonical chain",
		Note: "An anomaly otherwise, whether their slots were missed or reorged. A plain WARN if only one or two were lost, and no more than were kept. " +
			"SKIP with no delivery. Slots with an injected fault do not count. Left out behind the built-in proposer.",
	},
	{
		ID: "proposer_paid", Tier: verdict.TierMust, Source: fromExecution, judge: proposerPaid, wholeNetwork: true,
		Title: "each delivered block on the chain paid its fee recipient what the bid promised",
		Note: "A payment is a last transaction of that value, priority fees of that value to the coinbase, or a balance that grew by it, apart from withdrawals and the recipient's own transactions. FAIL otherwise. " +
			"Inconclusive if a block, a needed balance or the fee recipient cannot be read. SKIP with no such block, or if an enclave's execution client never answers.",
	},
}
