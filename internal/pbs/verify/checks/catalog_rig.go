package checks

import "assay/internal/verdict"

var rigEntries = []Entry{
	{
		ID: "sidecar.auctions", Tier: verdict.TierMust, Source: fromRig, judge: sidecarAuctions,
		Title: "the sidecar asked its relays, served the highest valid bid or else 204, and passed the signed block and its payload on unchanged",
		Note: "Only in a local rig, over the slots with no fault. FAIL otherwise. What it left out only when its time had run out is a WARN, " +
			"or a FAIL in over a third of the slots. A slot does not count if assay's own lateness may have decided it, " +
			"and with only such slots there is no verdict. SKIP with no sidecar.",
	},
	{
		ID: "sidecar.registrations", Tier: verdict.TierMust, Source: fromRig, judge: sidecarRegistrations,
		Title: "the sidecar passed each validator's registration on to all of that validator's relays",
		Note:  "Only in a local rig with a sidecar. An anomaly otherwise. SKIP if no relay could be asked.",
	},
}
