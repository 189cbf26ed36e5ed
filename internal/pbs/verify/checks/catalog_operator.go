package checks

import "assay/internal/verdict"

var operatorEntries = []Entry{
	{
		ID: "validators.active", Tier: verdict.TierShould, Source: fromBeacon, judge: forOperator(validatorsActive),
		Title: "each validator in --validators is active",
		Note: lines(
			"WARN if some are pending, exited, slashed or unknown to the beacon node. The message names them.",
			"If none is active, and none had a proposal duty, the run exits 2.",
		),
	},
	{
		ID: "validators.registered", Tier: verdict.TierMust, Source: fromRelay, judge: forOperator(ownRegistrations),
		Title: "each active validator is registered with each relay, with the expected fee recipient and gas limit",
		Note: lines(
			"FAIL if a registration is missing or has another value. The message names the relay and the validators.",
			"Inconclusive if a relay does not answer.",
			"Inconclusive if a relay lists none of your validators although it delivered a payload to one, because some relays do not show registrations in their Data API.",
		),
	},
	{
		ID: "validators.proposed", Tier: verdict.TierMust, Source: fromBeacon, judge: forOperator(dutiesProposed),
		Title: "your validators proposed a canonical block in each slot that was theirs",
		Note: lines(
			"FAIL if one of their slots is empty, or a reorg removed its block.",
			"Inconclusive if a slot is empty and the beacon node does not say who was to propose in it.",
			"SKIP if your validators had no proposal duty.",
		),
	},
	{
		ID: "validators.block_source", Tier: verdict.TierShould, Source: fromRelay, judge: forBlocks(blockSource), escalates: true,
		Title: "each of your validators' blocks came from a builder",
		Note: lines(
			"WARN if a block was built locally. The message gives the reason for each one.",
			"With --strict, that WARN becomes a FAIL in tier 1.",
			"Inconclusive, in tier 1, if assay cannot tell who built a block, for example because a relay could not be read.",
		),
	},
	{
		ID: "validators.fee_recipient", Tier: verdict.TierMust, Source: fromBeacon, judge: forBlocks(feeRecipientRight),
		Title: "each of your validators' blocks has the expected fee recipient",
		Note: lines(
			"For a builder's block, assay compares the recipient that the bid names. For a local block, it compares the coinbase.",
			"FAIL if that is another address than you expect.",
			"Inconclusive if a relay that may have delivered the block could not be read.",
		),
	},
	{
		ID: "validators.paid", Tier: verdict.TierMust, Source: fromExecution, judge: forBlocks(promisesKept),
		Title: "each of your validators' blocks that came from a relay paid the full bid",
		Note: lines(
			"The same kinds of payment count as in proposer_paid.",
			"FAIL if a block paid less. The message names the validator, the relay and the amounts.",
			"Inconclusive if a payment could not be read.",
		),
	},
	{
		ID: "validators.best_bid", Tier: verdict.TierShould, Source: fromRelay, judge: forBlocks(nearBestBid),
		Title: "each of your validators' blocks earned at least 90% of the highest bid that your relays received for the same slot and parent",
		Note: lines(
			"WARN if a block earned less. This never fails a run, because relays also list bids that came too late or were cancelled.",
			"If the highest bids offered more than your blocks earned, the message gives the total difference.",
		),
	},
}

var gloasEntries = []Entry{
	{
		ID: "gloas.builder_share", Tier: verdict.TierMust, Source: fromBeacon, judge: forGloas(builderShare), wholeNetwork: true,
		Title: "at least half of the Gloas blocks came from a builder (--builder-threshold)",
		Note: lines(
			"FAIL if the share is lower.",
			"Only a WARN if there are fewer than 8 blocks and you did not give --builder-threshold.",
		),
	},
	{
		ID: "gloas.payload_revealed", Tier: verdict.TierMust, Source: fromBeacon, judge: forGloas(payloadsRevealed),
		Title: "the payload of each winning bid was revealed in time, and is on the chain",
		Note: lines(
			"FAIL if a payload is not on the chain because it was withheld or late.",
			"WARN if a payload is on the chain although most payload attestations say that it was late.",
			"WARN if a payload came in time, but the next proposer did not build on it.",
			"With --strict, each of those WARNs becomes a FAIL. With --validators, only your validators' blocks are checked.",
		),
	},
	{
		ID: "gloas.builder_paid", Tier: verdict.TierMust, Source: fromBeacon, judge: forGloas(builderPaid),
		Title: "each builder whose payload is on the chain paid its bid",
		Note: lines(
			"FAIL if the bid's value was not withdrawn from the builder's stake in the next payload that had room for the withdrawal.",
			"FAIL if the bid's execution_payment was not paid in the bid's own payload. assay needs --execution to check that.",
			"Inconclusive if assay cannot read a payload envelope or a balance that it needs.",
			"With --validators, only your validators' blocks are checked.",
		),
	},
}
