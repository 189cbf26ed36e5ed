package checks

import "assay/internal/verdict"

var rigEntries = []Entry{
	{
		ID: "sidecar.auctions", Tier: verdict.TierMust, Source: fromRig, judge: sidecarAuctions,
		Title: "the sidecar sent getHeader to its relays, returned the highest valid bid or else 204, and passed the signed block and its payload on unchanged",
		Note: lines(
			"Covers the slots that have no fault.",
			"FAIL if the sidecar did anything else.",
			"Only a WARN if the sidecar left a step out because its time had run out, as can happen on a busy machine. If that happens in over a third of the slots, it is a FAIL.",
			"A slot is not counted if assay's own proposer or relays were too late in it. If that leaves no slot, the run exits 2.",
			"SKIP with no sidecar.",
		),
	},
	{
		ID: "sidecar.registrations", Tier: verdict.TierMust, Source: fromRig, judge: sidecarRegistrations,
		Title: "the sidecar passed each validator's registration on to all of that validator's relays",
		Note: lines(
			"An anomaly if a registration did not arrive.",
			"SKIP if no relay could be asked. Not shown with no sidecar.",
		),
	},
}
