package checks

import "assay/internal/verdict"

var operatorEntries = []Entry{
	{
		ID: "validators.active", Tier: verdict.TierShould, Source: fromBeacon, judge: forOperator(validatorsActive),
		Title: "each validator of --validators is active",
		Note:  "WARN names those that are pending, exited, slashed or unknown to the beacon node. No verdict if that is all of them. This check and the next six run only with --validators.",
	},
	{
		ID: "validators.registered", Tier: verdict.TierMust, Source: fromRelay, judge: forOperator(ownRegistrations),
		Title: "each active validator is registered with each relay, with the expected fee recipient and gas limit",
		Note:  "FAIL names the others. Inconclusive if a relay does not answer, or lists none of them although it delivered a payload to one.",
	},
	{
		ID: "validators.proposed", Tier: verdict.TierMust, Source: fromBeacon, judge: forOperator(dutiesProposed),
		Title: "each of their proposal duties gave a canonical block",
		Note:  "FAIL for a slot that was missed or reorged out. Inconclusive if the beacon node does not say whose duty an empty slot was. SKIP if they had no duty.",
	},
	{
		ID: "validators.block_source", Tier: verdict.TierShould, Source: fromRelay, judge: forBlocks(blockSource), escalates: true,
		Title: "each of their blocks came from a builder",
		Note:  "WARN gives the reason for each block that was built locally. With --strict that is a FAIL, and moves to tier 1. Inconclusive if a relay could not be read.",
	},
	{
		ID: "validators.fee_recipient", Tier: verdict.TierMust, Source: fromBeacon, judge: forBlocks(feeRecipientRight),
		Title: "each of their blocks has the expected fee recipient",
		Note:  "That is the recipient of the relay's or the builder's bid, or else the coinbase. FAIL otherwise. Inconclusive if a relay that may have delivered the block could not be read.",
	},
	{
		ID: "validators.paid", Tier: verdict.TierMust, Source: fromExecution, judge: forBlocks(promisesKept),
		Title: "each of their blocks from a relay paid what the bid promised",
		Note:  "As proposer_paid. FAIL names the validator, the relay and the amounts.",
	},
	{
		ID: "validators.best_bid", Tier: verdict.TierShould, Source: fromRelay, judge: forBlocks(nearBestBid),
		Title: "each of their blocks is within 10% of the best bid that the relays list on the same parent",
		Note:  "WARN otherwise. It never gates, since relays also list bids that came too late or were cancelled. Either way it gives the total shortfall.",
	},
}

var gloasEntries = []Entry{
	{
		ID: "gloas.builder_share", Tier: verdict.TierMust, Source: fromBeacon, judge: forGloas(builderShare), wholeNetwork: true,
		Title: "a builder won at least half of the Gloas blocks (--builder-threshold)",
		Note:  "FAIL otherwise, or WARN with fewer than 8 blocks and the default threshold. This and the next two are only for a window that reaches Gloas.",
	},
	{
		ID: "gloas.payload_revealed", Tier: verdict.TierMust, Source: fromBeacon, judge: forGloas(payloadsRevealed),
		Title: "each bid's payload was revealed in time, and is on the chain",
		Note: "FAIL if one is not on the chain because it was withheld or late. WARN, or FAIL with --strict, if one is on the chain although most payload attestations call it late, " +
			"or if it came in time and the next proposer passed it over. With --validators, only their blocks count.",
	},
	{
		ID: "gloas.builder_paid", Tier: verdict.TierMust, Source: fromBeacon, judge: forGloas(builderPaid),
		Title: "each builder whose payload is on the chain paid its bid",
		Note: "The bid's value must be a withdrawal from the builder's stake in the next payload that has room for it. Its execution_payment must be paid in its own payload, which needs --execution. " +
			"FAIL otherwise. Inconclusive if a needed envelope or balance cannot be read. With --validators, only their blocks count.",
	},
}
