package checks

import (
	"slices"
	"strings"

	"assay/internal/verdict"
)

// VerdictRule says how checks become an exit code.
const VerdictRule = "Only checks of tier 1 can fail a run. assay exits 1 if one of them is a FAIL, or is a WARN that is marked as an anomaly or as inconclusive. " +
	"It exits 2 if it could not read what it needed, or if no check of tier 1 passed. Otherwise it exits 0. " +
	"With --gate tier1, assay exits 1 only for a FAIL, and 2 only if the check setup failed or every check of tier 1 was skipped."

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
	// Note gives the conditions of the other results, one to a line.
	Note string `json:"severity_note"`

	// escalates moves a FAIL, an anomaly or an inconclusive WARN to tier 1.
	escalates bool
	// wholeNetwork leaves the check out with --validators, as it is about other proposers too.
	wholeNetwork bool
	judge        func(*facts) *outcome
}

func lines(texts ...string) string { return strings.Join(texts, "\n") }

// Catalog is every check, in the order of a report.
var Catalog = slices.Concat(pipelineEntries, operatorEntries, gloasEntries, rigEntries, faultEntries(), sidecarEntries)

var pipelineEntries = []Entry{
	{
		ID: verdict.SetupID, Tier: verdict.TierMust, Source: fromRun, judge: setup,
		Title: "assay could read the slots that it was asked to check",
		Note: lines(
			"Shown only when it fails. The run then exits 2.",
			"FAIL if an input is unusable, an enclave's services cannot be found, the beacon node stops answering, the slots are in a fork after Gloas, --timeout passes, or the run is interrupted.",
			"FAIL if the chain stops before the last slot. In that case the other checks still run.",
		),
	},
	{
		ID: "sources", Tier: verdict.TierShould, Source: fromRun, judge: sources,
		Title: "every service and file could be read, and had data for the checked slots",
		Note: lines(
			"Shown only as a WARN. The run then exits 2, unless you give --gate tier1.",
			"WARN if a slot or a relay could not be read, or a relay was dead from the start.",
			"WARN if a --relay lists no delivered payload and no builder's block.",
			"WARN if --cb-log or --cb-metrics could not be read or shows no request, or if --execution could not be used.",
		),
	},
	{
		ID: "thresholds", Tier: verdict.TierShould, Source: fromRun, judge: givenThresholds, escalates: true,
		Title: "each threshold that you gave on the command line is met",
		Note: lines(
			"Runs only if you give a threshold flag, such as --mev-threshold.",
			"An anomaly, in tier 1, if a threshold is not met.",
			"WARN if the value could not be measured. The run then exits 2, unless you give --gate tier1.",
			"--mev-threshold does not apply to a scenario that is meant to fail, or to one whose min-bid rejected every bid.",
		),
	},
	{
		ID: "config.keys", Tier: verdict.TierShould, Source: fromConfig, judge: configKeys, escalates: true,
		Title: "every key in Commit-Boost's config is one that it knows",
		Note: lines(
			"WARN if a key is unknown. The message names the key and its line.",
			"Inconclusive, in tier 1, if the key looks misspelt or is in the wrong table, because the feature that you meant to turn on is then off.",
		),
	},
	{
		ID: "cb_log_readable", Tier: verdict.TierShould, Source: fromLog, judge: logReadable,
		Title: "Commit-Boost's log can be read, and is in a known format",
		Note:  "Inconclusive otherwise. Every check that needs the log is then inconclusive too.",
	},
	{
		ID: "chain_finality", Tier: verdict.TierMust, Source: fromBeacon, judge: chainFinality,
		Title: "the chain has finalized epoch 2 or a later one",
		Note: lines(
			"FAIL if it has not, and the checked slots reach epoch 5.",
			"SKIP if it has not, and the checked slots end before epoch 5.",
			"SKIP with --skip-finalization-check, or with assay's built-in proposer, which finalizes nothing.",
		),
	},
	{
		ID: "finality_lag", Tier: verdict.TierMust, Source: fromBeacon, judge: finalityLag,
		Title: "the finalized epoch is at most 5 epochs behind the current one",
		Note: lines(
			"An anomaly otherwise, because the chain is then in an inactivity leak.",
			"SKIP before epoch 6, or with --skip-finalization-check.",
			"Not shown with assay's built-in proposer.",
		),
	},
	{
		ID: "sync_status", Tier: verdict.TierMust, Source: fromBeacon, judge: syncStatus,
		Title: "the beacon node is not syncing",
		Note:  "FAIL if it is syncing, or does not return its sync status.",
	},
	{
		ID: "execution_status", Tier: verdict.TierMust, Source: fromBeacon, judge: executionStatus,
		Title: "the beacon node's head is not optimistic, and its execution client is online",
		Note: lines(
			"An anomaly if the node reports an optimistic head or an offline execution client for 3 s in a row.",
			"SKIP if the node does not report whether its head is optimistic.",
			"Not shown with assay's built-in proposer.",
		),
	},
	{
		ID: "cb_running", Tier: verdict.TierMust, Source: fromKurtosis, judge: sidecarRunning,
		Title: "the sidecar is running",
		Note: lines(
			"With --enclave: FAIL if no sidecar is running, or none answers.",
			"Without --enclave: FAIL if the --cb-metrics URL stops answering, and SKIP otherwise.",
			"SKIP in a local rig with no sidecar.",
		),
	},
	{
		ID: "missed_slots", Tier: verdict.TierShould, Source: fromBeacon, judge: missedSlots,
		Title: "under 10% of the slots have no block (--missed-threshold)",
		Note: lines(
			"WARN at 10% or more. The last of the checked slots is not counted, except in a local rig or with --watch.",
			"Inconclusive if the slots that could not be read are enough to change the result. Such slots do not count as missed.",
			"SKIP if only one slot is checked.",
			"FAIL if the range of slots ends before it starts.",
		),
	},
	{
		ID: "chain_liveness", Tier: verdict.TierMust, Source: fromBeacon, judge: chainLiveness,
		Title: "at least half of the slots that could be read have a block",
		Note: lines(
			"Shown only as an anomaly, and only if at least an epoch of slots is checked.",
			"Not shown if the share of missed slots is under your --missed-threshold.",
			"In a local rig, a slot does not count as missed if it had a fault or if assay itself was late.",
			"If the chain has stopped altogether, the check setup fails instead.",
		),
	},
	{
		ID: "relay.payloads_delivered_multi", Tier: verdict.TierMust, Source: fromRelay, judge: payloadsDelivered, wholeNetwork: true,
		Title: "at least one relay delivered a payload",
		Note: lines(
			"FAIL if no relay did, or if every relay is dead.",
			"Inconclusive if no payload was found, but a relay that is up could not be read.",
			"SKIP if no payload was to be expected: the min-bid rejected every bid, or faults kept every payload from the proposer.",
			"SKIP, and the run exits 2, if a local rig's own proposer or relays were late in every slot.",
		),
	},
	{
		ID: "relay.builder_blocks_received", Tier: verdict.TierShould, Source: fromRelay, judge: builderBlocksReceived, wholeNetwork: true,
		Title: "at least one relay received a block from a builder",
		Note: lines(
			"FAIL if no relay did. assay asks about ten slots, spread over the checked ones.",
			"SKIP if no relay answered.",
		),
	},
	{
		ID: "relay.mev_delivery_rate", Tier: verdict.TierShould, Source: fromRelay, judge: mevDeliveryRate, wholeNetwork: true,
		Title: "at least 30% of the blocks came from a relay (--mev-threshold)",
		Note: lines(
			"WARN if the share is lower. The blocks of all relays are added up.",
			"FAIL if none of the checked slots has a block.",
			"SKIP if no relay answered.",
		),
	},
	{
		ID: "relay.validator_registrations", Tier: verdict.TierInfo, Source: fromRelay, judge: validatorRegistrations, wholeNetwork: true,
		Title: "the proposers of the checked slots are registered with every relay",
		Note: lines(
			"assay asks about the first 100 proposers, or about all the validators of a local rig.",
			"WARN if a relay lacks some of their registrations, and FAIL if it lacks all of them.",
			"SKIP instead of FAIL if payloads are delivered all the same, because some relays do not show registrations in their Data API.",
			"Not shown if the beacon node does not return the proposers' public keys.",
		),
	},
	{
		ID: "payload_hash_match", Tier: verdict.TierMust, Source: fromRelay, judge: payloadHashMatch,
		Title: "each payload that a relay delivered is the one on the chain",
		Note: lines(
			"An anomaly if the relays report different blocks for one slot.",
			"An anomaly if a relay reports another block than the chain has, and no reorg explains that.",
			"WARN if a reorg replaced a delivered block.",
			"Inconclusive if a slot with a delivery could not be read, if a relay that is up could not be read, or if none of the delivered payloads is on the chain.",
			"SKIP if no payload was delivered.",
			"A delivery for a slot that has no block is counted in the message, and does not change the result.",
		),
	},
	{
		ID: "relay.payloads_on_chain", Tier: verdict.TierMust, Source: fromRelay, judge: payloadsOnChain, wholeNetwork: true,
		Title: "at least 75% of the delivered payloads are on the canonical chain",
		Note: lines(
			"An anomaly otherwise. A payload is lost if its slot was missed, or if a reorg removed its block.",
			"Only a WARN if just one or two payloads were lost, and at least as many reached the chain.",
			"SKIP if no payload was delivered.",
			"Slots with a fault are not counted. Not shown with assay's built-in proposer.",
		),
	},
	{
		ID: "proposer_paid", Tier: verdict.TierMust, Source: fromExecution, judge: proposerPaid, wholeNetwork: true,
		Title: "each block that came from a relay paid the full bid to its fee recipient",
		Note: lines(
			"A block can pay with its last transaction, with priority fees if the fee recipient is the coinbase, or with any other increase of the recipient's balance. Withdrawals and the recipient's own transactions are not counted.",
			"FAIL if a block paid less than its bid.",
			"Inconclusive if assay cannot read a block, its fee recipient, or a balance that it needs.",
			"SKIP if no block on the chain came from a relay, or if an enclave's execution client never answers.",
		),
	},
}
