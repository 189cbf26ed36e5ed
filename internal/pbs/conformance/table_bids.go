package conformance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const (
	losesDifference = "The proposer would lose the difference between the bids."
	losesBid        = "The proposer would lose a valid bid."
	minBidWhy       = "The operator has chosen to build locally below the min-bid, and to take any bid at or above it."
	noBidWhy        = "builder-specs, getHeader: with no valid header, the answer must be 204."
	signatureWhy    = "builder-specs, `verify_bid_signature`. A relay is not accountable for a bid that it did not sign, and a proposer that signs such a header can lose the slot."
	unusableBidWhy  = "The proposer cannot use such a bid, and would also lose the best valid bid."
	muxWhy          = "The operator has chosen these relays for this validator."

	errorPage = "<html><body><h1>Gateway error</h1></body></html>"
)

// higherWins has two auctions, with the higher bid first and last both in time and among the relays.
func higherWins(id, rule string, low, high amount) *Case {
	return row("choice."+id, rule, losesDifference,
		ask(bidOf(high).inTurn(1), bidOf(low).inTurn(2)), ask(bidOf(low).inTurn(1), bidOf(high).inTurn(2)))
}

func exactValues(id, rule, low, high string) *Case {
	return higherWins(id, rule, wei(low), wei(high)).on(noMinBid, needThat(func(in *instance) bool {
		return !uint256.MustFromDecimal(low).Lt(&in.config.MinBid)
	}, "needs a very small bid to win, which the min-bid in your settings rules out"))
}

func arrivalOrders() (cases []*Case) {
	names := []string{"low", "middle", "high"}
	for n, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		relays, words := make([]script, len(order)), make([]string, len(order))
		for turn, rank := range order {
			relays[(rank+n)%len(order)], words[turn] = bids(uint64(rank+1)).inTurn(turn+1), names[rank]
		}
		cases = append(cases, row("choice.order-"+strings.Join(words, "-"), "The highest of three bids must win when they arrive in the order "+strings.Join(words, ", ")+".", losesDifference, ask(relays...), submit()))
	}
	return cases
}

func manyBidders() (cases []*Case) {
	for _, count := range []int{2, 4, 8, 16} {
		relays := several(count, func(i uint64) script { return bids(i + 1) })
		cases = append(cases, row(fmt.Sprintf("choice.%d-bidders", count), fmt.Sprintf("The highest of %d bids must win, and the signed block must reach the relay that made that bid.", count), losesDifference,
			ask(relays...), submit()).on(manyRelays))
	}
	var eachWins []step
	for winner := range manyRelays.relays {
		eachWins = append(eachWins, ask(append(make([]script, winner), bids(1))...), submit())
	}
	return append(cases,
		row("choice.each-of-16-relays", "Each of 16 relays in turn makes the only bid. That bid must win, and the signed block must reach that relay.", losesBid, eachWins...).on(manyRelays).in(oneForm),
		row("choice.15-silent-relays", "If only the last of 16 relays answers getHeader, its bid must win.", losesBid,
			ask(append(slices.Repeat([]script{silent}, 15), bids(1))...)).on(manyRelays).in(oneForm),
		row("choice.only-relay", "If the sidecar has only one relay, that relay's bid must win, and the signed block must reach it.", losesBid, ask(bids(1)), submit()).on(oneRelay, needOneRelay))
}

func choiceCases() []*Case {
	unrouted := bids(9).counting(evidence.OfferUnrouted)
	unrouted.does = "is not one of this validator's relays"
	return slices.Concat(arrivalOrders(), manyBidders(), []*Case{
		higherWins("one-wei-apart", "Of two bids one wei apart, the higher must win.", bids(100).value, func(minBid *uint256.Int) *uint256.Int {
			return new(uint256.Int).AddUint64(bids(100).value(minBid), 1)
		}),
		exactValues("one-and-two-wei", "A bid of 2 wei must beat one of 1 wei.", "1", "2"),
		exactValues("more-digits", "A bid of 1 ETH must beat one of 0.999… ETH, although the lower one sorts higher as text.", "999999999999999999", "1000000000000000000"),
		exactValues("more-hex-digits", "A bid of 2^60 wei must beat one of 2^60 - 1, although the lower one sorts higher as hex and as little-endian bytes.", "1152921504606846975", "1152921504606846976"),
		exactValues("across-2-to-63", "A bid of 2^63 wei must beat one of 2^63 - 1.", "9223372036854775807", "9223372036854775808"),
		exactValues("across-2-to-64", "A bid of 2^64 wei must beat one of 2^64 - 1.", "18446744073709551615", "18446744073709551616"),
		exactValues("above-2-to-64", "A bid of 20 ETH must beat one of 10 ETH, although it is lower when cut to 64 bits.", "10000000000000000000", "20000000000000000000"),
		exactValues("one-wei-above-2-to-64", "Of two bids of 700 ETH that are one wei apart, the higher must win.", "700000000000000000000", "700000000000000000001"),
		exactValues("across-2-to-128", "A bid of 2^128 wei must beat one of 2^128 - 1.", "340282366920938463463374607431768211455", "340282366920938463463374607431768211456"),
		row("choice.tie", "If two bids are equal, either may win. The signed block must reach the winning relay.", losesBid,
			ask(bids(2).inTurn(1), bids(2).inTurn(2)), submit(), ask(bids(2).inTurn(2), bids(2).inTurn(1)), submit()),
		row("choice.tie-below-the-best", "A higher bid must beat two lower bids that are equal.", losesDifference,
			ask(bids(2).inTurn(1), bids(1).inTurn(2), bids(1).inTurn(3)), ask(bids(1).inTurn(1), bids(1).inTurn(2), bids(2).inTurn(3))),
		row("choice.one-block-two-values", "Of two bids for the same block, the higher must win.", losesDifference,
			ask(bids(1).forSameBlock().inTurn(1), bids(2).forSameBlock().inTurn(2)), ask(bids(2).forSameBlock().inTurn(1), bids(1).forSameBlock().inTurn(2))),
		row("choice.no-bids", "If every relay answers getHeader with 204, the sidecar must answer 204.", noBidWhy, ask()),
		row("choice.one-bid-among-204s", "The only bid must win, whether it arrives before or after another relay's 204.", losesBid,
			ask(honest.inTurn(1), bids(1).inTurn(2)), ask(bids(1).inTurn(1), honest.inTurn(2))),
		row("choice.under-min-bid", "A bid one wei under the min-bid must be dropped.", minBidWhy, ask(bidOf(nearMinBid(-1))), ask(bidOf(nearMinBid(-1)).andTheRest())).needing(needMinBid),
		row("choice.at-min-bid", "A bid of exactly the min-bid must win.", minBidWhy, ask(bidOf(nearMinBid(0)))).needing(needExactMinBid),
		row("choice.over-min-bid", "A bid one wei over the min-bid must win.", minBidWhy, ask(bidOf(nearMinBid(1)))).needing(needMinBid),
		higherWins("around-min-bid", "If one bid is just under the min-bid and another just over it, the higher must win.", nearMinBid(-1), nearMinBid(1)).needing(needMinBid),
		row("choice.min-bid-and-2-to-64", "A bid of 2^64 + 1 wei must win, although it is under the min-bid when cut to 64 bits.", losesBid, ask(bidOf(wei("18446744073709551617")))).needing(needMinBid),
		row("choice.asked-again", "A repeated getHeader for the same slot must return the relay's latest bid, whether that is higher or lower than before.", "A relay may have a better block by then, or have withdrawn one.",
			ask(bids(2)), ask(bids(3)).at(sameAuction), ask(bids(1)).at(sameAuction), submit()),
		row("choice.new-parent", "After a reorg within the slot, getHeader must return a bid on the new parent.", "builder-specs, `process_bid`: a bid on another parent is invalid.",
			ask(bids(5)), ask(bids(1)).at(newParent), submit()),
		row("choice.no-bid-after-a-bid", "getHeader must not return a bid that was made for an earlier slot or parent.", noBidWhy, ask(bids(5)), ask().at(newParent), ask(), ask(bids(1))),
		row("choice.two-validators", "When two validators call getHeader, the sidecar must send the relays each one's own public key.", "builder-specs, `is_eligible_for_bid`: a relay bids only for the slot's proposer.",
			ask(bids(1)), getHeader{relays: []script{bids(1)}, proposer: muxedProposer}, submit()).in(oneForm),
		row("choice.mux", "A validator in a mux must get bids only from the mux's relays, and its signed block must reach the winning relay.", muxWhy,
			getHeader{relays: []script{unrouted, unrouted, bids(1)}, proposer: muxedProposer}, submit()).on(muxed),
		row("choice.outside-the-mux", "A validator that is in no mux must get bids only from the default relays.", muxWhy, ask(bids(1), bids(2), unrouted), submit()).on(muxed),
	})
}

// badBid has the bad bid come before and after a valid one, which it outbids.
func badBid(id, does, why string, bad script) *Case {
	if bad.does = does; bad.offer == "" {
		bad.offer = evidence.OfferInvalid
	}
	if bad.value == nil {
		bad = bad.worth(bids(9).value)
	}
	withBlobs := content{blobs: 2}
	return row("bid."+id, "If the relay with the highest bid "+does+", getHeader must return the best valid bid instead.", why,
		ask(bad.inTurn(1), bids(1).inTurn(2)).holding(withBlobs), ask(bids(1).inTurn(1), bad.inTurn(2)).holding(withBlobs))
}

func badSignature(id, does string, bad script) *Case {
	return badBid(id, does, signatureWhy, bad).needing(needSigverify)
}

func inDomain(domain func(*draft) builderapi.Domain) script {
	return script{redraft: func(d *draft) { d.domain = domain(d) }}
}

func withSignature(signature phase0.BLSSignature) script {
	return script{forge: func(b *builderapi.SignedBid) { b.Signature = signature }}
}

func garbledBid(id, does string, garble func(*reply)) *Case {
	return badBid(id, does, unusableBidWhy, script{garble: garble})
}

func badJSONBid(id, does string, garble func(*reply)) *Case {
	c := badBid(id, does, unusableBidWhy, script{garble: garble, jsonOnly: true}).in(eachFork)
	c.steps = c.steps[:1] // The garbled bids show that the order does not matter.
	return c
}

// oddBid is a valid bid in an answer that a sidecar may read or drop.
func oddBid(id, does string, garble func(*reply)) *Case {
	c := badBid(id, does, unusableBidWhy, script{garble: garble, offer: evidence.OfferOptional})
	c.Rule = "If the relay with the highest bid " + does + ", getHeader must return either that bid, correctly labelled, or the next best bid."
	return c
}

func failedBid(id string, failing script) *Case {
	c := badBid(id, failing.does, losesBid, failing)
	c.Rule = "If one relay " + failing.does + ", getHeader must return another relay's bid."
	return c
}

var (
	otherParent   = script{does: "builds on the wrong parent hash", offer: evidence.OfferInvalid, redraft: func(d *draft) { d.parent[common.HashLength-1]++ }}
	strangerSigns = script{does: "signs its bid with the wrong key", offer: evidence.OfferInvalid, redraft: func(d *draft) { d.signer = strangerKey }}
	raisedValue   = script{does: "raises its bid's value after signing", offer: evidence.OfferInvalid, forge: func(b *builderapi.SignedBid) {
		b.Message.Value = new(uint256.Int).Lsh(b.Message.Value, 1)
	}}
)

func signatureCases() []*Case {
	// The first auction shows the sidecar this block and this signature in a valid bid.
	replayed := raisedValue.worth(bids(2).value).forSameBlock()
	return []*Case{
		badSignature("wrong-signature", strangerSigns.does, strangerSigns),
		badSignature("wrong-key", "puts an unknown public key in its bid and signs with that key", script{redraft: func(d *draft) { d.signer, d.pubkey = strangerKey, strangerKey.Public }}),
		badSignature("wrong-key-named", "puts an unknown public key in its bid but signs with its own key", script{redraft: func(d *draft) { d.pubkey = strangerKey.Public }}),
		badSignature("key-of-another-relay", "puts another relay's public key in its bid and signs with that key", script{redraft: func(d *draft) {
			d.signer = builderapi.DevKey([]byte("relay-2"))
			d.pubkey = d.signer.Public
		}}),
		badSignature("zero-signature", "sends a signature of zeros", withSignature(phase0.BLSSignature{})),
		badSignature("infinity-signature", "sends the point at infinity as its signature", withSignature(phase0.BLSSignature{0xc0})),
		badSignature("signature-off-the-curve", "sends a signature that is not a point on the curve", withSignature(phase0.BLSSignature(slices.Repeat([]byte{0xbf}, 96)))),
		badSignature("domain-of-mainnet", "signs with mainnet's genesis fork version", inDomain(func(*draft) builderapi.Domain { return builderapi.BuilderDomain(phase0.Version{}) })),
		badSignature("domain-of-the-fork", "signs with the current fork version in place of the genesis one", inDomain(func(d *draft) builderapi.Domain { return builderapi.BuilderDomain(forkVersion(d.fork)) })),
		badSignature("domain-of-proposers", "signs with DOMAIN_BEACON_PROPOSER in place of the builder domain", inDomain(func(*draft) builderapi.Domain { return builderapi.ProposerDomain(genesisVersion, common.Hash{}) })),
		badSignature("value-altered", raisedValue.does, raisedValue),
		badSignature("header-altered", "changes the header after signing", script{forge: func(b *builderapi.SignedBid) { b.Message.Header.StateRoot[0]++ }}),
		badSignature("commitments-altered", "drops a blob commitment after signing", script{forge: func(b *builderapi.SignedBid) { b.Message.Commitments = b.Message.Commitments[1:] }}).from(builderapi.Deneb),
		badSignature("requests-altered", "drops the execution requests after signing", script{forge: func(b *builderapi.SignedBid) { b.Message.Requests = must(builderapi.RequestsOf(nil)) }}).from(builderapi.Electra),
		row("bid.signature-replayed", "If a relay reuses the signature of an earlier bid on a higher bid for the same block, the higher bid must be dropped.", signatureWhy,
			ask(bids(2).forSameBlock()), ask(replayed, bids(1)).at(sameAuction)).needing(needSigverify),
		row("bid.forged-copy", "If two relays bid for the same block and the higher bid has a wrong signature, the lower bid must win.", signatureWhy,
			ask(replayed.inTurn(1), bids(2).forSameBlock().inTurn(2)), ask(bids(2).forSameBlock().inTurn(1), replayed.inTurn(2)), submit()).needing(needSigverify),
		row("bid.only-bid-forged", "If the only bid has a wrong signature, getHeader must answer 204.", signatureWhy, ask(strangerSigns.worth(bids(1).value))).needing(needSigverify),
		row("bid.only-relay-forges", "A sidecar that has only one relay must still drop a bid with a wrong signature.", signatureWhy, ask(strangerSigns.worth(bids(1).value))).on(oneRelay, needOneRelay, needSigverify),
		row("bid.two-best-forged", "If the two highest bids have wrong signatures, the third must win.", signatureWhy,
			ask(bids(1), strangerSigns.worth(bids(2).value), strangerSigns.worth(bids(3).value)), submit()).needing(needSigverify),
		row("bid.skip-sigverify", "With signature checks off, a bid with a wrong signature must win, but a bid on the wrong parent must still be dropped.",
			"The operator has turned off only the signature check.",
			ask(strangerSigns.worth(bids(2).value).counting(evidence.OfferValid), otherParent.worth(bids(3).value))).on(unverified, needNoSigverify),
	}
}

func bidCases() []*Case {
	const parentWhy, emptyWhy = "builder-specs, `process_bid`. A proposer that signs a block on the wrong parent loses the slot.", "Such a block pays the proposer nothing, whereas a locally built block would earn fees."
	zero := script{does: "puts a value of zero in its bid", offer: evidence.OfferInvalid, value: wei("0")}
	otherFork := script{checkedWith: featureForkCheck, redraft: func(d *draft) {
		if d.fork--; d.fork < builderapi.Capella {
			d.fork = builderapi.Deneb
		}
	}}
	message := func(field string) []string { return []string{"data", "message", field} }
	huge := script{does: "answers with 8 MiB of garbage", offer: evidence.OfferInvalid, garble: func(r *reply) { r.body = slices.Repeat([]byte("x"), 8*mebibyte) }}
	return slices.Concat(signatureCases(), []*Case{
		badBid("wrong-parent", otherParent.does, parentWhy, otherParent),
		badBid("zero-parent", "builds on a parent hash of zeros", parentWhy, script{redraft: func(d *draft) { d.parent = common.Hash{} }}),
		badBid("wrong-timestamp", "gives its block the previous slot's timestamp", unusableBidWhy, script{checkedWith: featureSlotCheck, redraft: func(d *draft) { d.slot-- }}),
		badBid("later-timestamp", "gives its block the next slot's timestamp", unusableBidWhy, script{checkedWith: featureSlotCheck, redraft: func(d *draft) { d.slot++ }}),
		badBid("wrong-fork", "offers a block in the format of another fork", unusableBidWhy, otherFork),
		badBid("zero-block-hash", "gives its block a hash of zeros", "No payload has that hash, so a proposer that signs the header loses the slot.", script{redraft: func(d *draft) { d.zeroHash = true }}),
		badBid("empty-block", "offers a block with no transactions", emptyWhy, script{redraft: func(d *draft) { d.content = content{empty: true} }}),
		row("bid.zero-value", "If the only bid is for 0 wei, getHeader must answer 204, even with no min-bid.", emptyWhy, ask(zero)).on(noMinBid, needNoMinBid),
		row("bid.all-invalid", "If every bid is invalid, getHeader must answer 204.", noBidWhy, ask(otherParent.worth(bids(1).value).andTheRest())),
		row("bid.all-relays-fail", "If every relay answers 500, getHeader must answer 204.", noBidWhy, ask(fails(http.StatusInternalServerError).andTheRest())),
		row("bid.relay-recovers", "A relay that failed in earlier slots must still be able to win a later one.", losesBid,
			ask(fails(http.StatusInternalServerError)), ask(hangsUp), ask(otherParent.worth(bids(1).value)), ask(bids(1)), submit()),
		row("bid.relay-down", "If one relay's port is closed, another relay's bid must win and its payload must be delivered. Once the first relay is back, it must be able to win again.", losesBid,
			ask(down, bids(1)), submit(down), ask(bids(2), bids(1))).on(noMinBid).in(oneForm),
		row("bid.all-relays-down", "If every relay's port is closed, getHeader must answer 204.", noBidWhy, ask(down.andTheRest())).on(noMinBid).in(oneForm),
		row("bid.huge-reply", "If one relay "+huge.does+", getHeader must return another relay's bid.", losesBid, ask(huge.worth(bids(9).value), bids(1))).on(unverified).in(oneForm),
		garbledBid("empty-reply", "answers 200 with no body", withBody("")),
		garbledBid("html-reply", "answers 200 with a web page", withBody(errorPage)),
		garbledBid("truncated", "sends only half of its bid", halved),
		garbledBid("connection-cut", "closes the connection in the middle of its bid", func(r *reply) { r.ending = endCut }),
		badBid("under-an-error-status", "sends its bid with status 500", "A relay that reports an error has promised nothing.", script{offer: evidence.OfferNone, garble: func(r *reply) { r.status = http.StatusInternalServerError }}),
		badJSONBid("null", "answers with null", withBody("null")),
		badJSONBid("empty-object", "answers with {}", withBody("{}")),
		badJSONBid("null-data", "sends null for the data field", withField("null", "data")),
		badJSONBid("null-message", "sends null for the message field", withField("null", "data", "message")),
		badJSONBid("null-header", "sends null for the header field", withField("null", message("header")...)),
		badJSONBid("no-value", "leaves out the bid's value", withField("", message("value")...)),
		badJSONBid("negative-value", "sends a negative value", withField(`"-1"`, message("value")...)),
		badJSONBid("value-over-256-bits", "sends a value of 80 digits", withField(`"`+strings.Repeat("9", 80)+`"`, message("value")...)),
		badJSONBid("no-signature", "leaves out the bid's signature", withField("", "data", "signature")),
		badJSONBid("short-key", "sends a public key of two bytes", withField(`"0xabcd"`, message("pubkey")...)),
		badJSONBid("no-commitments", "leaves out the bid's blob commitments", withField("", message("blob_kzg_commitments")...)).from(builderapi.Deneb),
		badJSONBid("no-requests", "leaves out the bid's execution requests", withField("", message("execution_requests")...)).from(builderapi.Electra),
		oddBid("unknown-fork-name", "labels its bid with a fork that does not exist", labelled(func(string) string { return "nonesuch" })),
		oddBid("wrong-fork-name", "labels its bid as bellatrix", labelled(func(string) string { return "bellatrix" })),
		oddBid("wrong-content-type", "labels its bid as text/html", withHeader("Content-Type", "text/html")),
		oddBid("swapped-content-type", "labels JSON as SSZ or SSZ as JSON", swappedType),
		oddBid("no-version-header", "sends no Eth-Consensus-Version header", withoutVersion),
		failedBid("relay-answers-400", fails(http.StatusBadRequest)),
		failedBid("relay-answers-429", fails(http.StatusTooManyRequests)),
		failedBid("relay-answers-500", fails(http.StatusInternalServerError)),
		failedBid("relay-hangs-up", hangsUp),
	})
}

func withoutVersion(r *reply) { r.header.Del(builderapi.VersionHeader) }

func swappedType(r *reply) {
	other := builderapi.SSZ
	if r.header.Get("Content-Type") == string(builderapi.SSZ) {
		other = builderapi.JSON
	}
	r.header.Set("Content-Type", string(other))
}
