package conformance

import (
	"net/http"
	"slices"

	"github.com/attestantio/go-eth2-client/spec/deneb"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const (
	losesSlot  = "The proposer would lose the slot: once it has signed one block, it cannot sign another without being slashed."
	payloadWhy = "The beacon node cannot publish a payload that does not match the signed block, so the proposer loses the slot even if another relay has the correct payload."
	falseOKWhy = "builder-specs, submitBlindedBlock: success means that a relay accepted the block. Reporting success without that hides a missed slot."
	blockWhy   = "If the sidecar refuses or changes a valid block, the proposer loses the slot."
)

// oneBlockTwice has two relays offer the same block.
func oneBlockTwice() getHeader { return ask(bids(1).forSameBlock(), bids(1).forSameBlock()) }

// badPayload first has a true payload follow the bad one. Then the bad one comes
// alone, so that no race within the sidecar can hide that it would pass it on.
func badPayload(id, does string, blobs int, bad script) *Case {
	if bad.does = does; bad.offer == "" {
		bad.offer = evidence.OfferInvalid
	}
	c := row("payload."+id, "If a relay "+does+", submitBlindedBlock must return the correct payload from another relay, or an error if no relay has it.", payloadWhy,
		oneBlockTwice().holding(content{blobs: blobs}), submitBlock{relays: []script{bad.inTurn(1), honest.inTurn(2)}, v1: true},
		ask(bids(1)).holding(content{blobs: blobs}), submitBlock{relays: []script{bad}, v1: true})
	if bad.offer == evidence.OfferOptional {
		c.Rule = "If a relay " + does + ", submitBlindedBlock must return the payload with the correct label, or an error if no other relay has it."
	}
	if blobs > 0 {
		c.since = builderapi.Deneb
	}
	return c
}

// badBundle has only the second half of badPayload, since blobs are slow to decode.
func badBundle(id, does string, blobs int, bad script) *Case {
	c := badPayload(id, does, blobs, bad)
	c.Rule, c.steps = "If the only relay that has the payload "+does+", submitBlindedBlock must return an error.", c.steps[2:]
	return c
}

func alteredPayload(id, does string, alter func(*deneb.ExecutionPayload)) *Case {
	return badPayload(id, does, 0, script{tamper: func(c *builderapi.Contents) { alter(c.Payload) }})
}

func bundleWith(alter func(*builderapi.BlobsBundle)) script {
	return script{tamper: func(c *builderapi.Contents) { alter(c.Bundle) }}
}

func similarFork(name string) string {
	if name == builderapi.Electra.String() {
		return builderapi.Deneb.String()
	}
	return builderapi.Electra.String()
}

func butLast[T any](list []T) []T { return list[:len(list)-1] }

func lastTwice[T any](list []T) []T { return append(list, list[len(list)-1]) }

func payloadCases() []*Case {
	needsKZG := func(s script) script {
		s.checkedWith = featureKZGCheck
		return s
	}
	badJSON := func(id, does string, garble func(*reply)) *Case {
		return badPayload(id, does, 0, script{garble: garble, jsonOnly: true}).in(eachFork)
	}
	return []*Case{
		alteredPayload("wrong-block-hash", "sends a payload with the wrong block hash", func(p *deneb.ExecutionPayload) { p.BlockHash[31]++ }),
		alteredPayload("zero-block-hash", "sends a payload with a block hash of zeros", func(p *deneb.ExecutionPayload) { clear(p.BlockHash[:]) }),
		alteredPayload("wrong-transactions", "leaves a transaction out of the payload", func(p *deneb.ExecutionPayload) { p.Transactions = butLast(p.Transactions) }),
		alteredPayload("wrong-withdrawals", "leaves a withdrawal out of the payload", func(p *deneb.ExecutionPayload) { p.Withdrawals = butLast(p.Withdrawals) }),
		badBundle("no-blobs", "sends an empty blobs bundle", 1, bundleWith(func(b *builderapi.BlobsBundle) {
			b.Blobs, b.Commitments, b.Proofs = b.Blobs[:0], b.Commitments[:0], b.Proofs[:0]
		})),
		badPayload("missing-blob", "leaves out a blob", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Blobs = butLast(b.Blobs) })),
		badBundle("extra-blob", "adds a blob", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Blobs = lastTwice(b.Blobs) })),
		badBundle("altered-blob", "changes a blob", 1, needsKZG(bundleWith(func(b *builderapi.BlobsBundle) { b.Blobs[0][31]++ }))),
		badBundle("missing-commitment", "leaves out a KZG commitment", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments = butLast(b.Commitments) })),
		badBundle("extra-commitment", "adds a KZG commitment", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments = lastTwice(b.Commitments) })),
		badPayload("altered-commitment", "changes a KZG commitment", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments[0] = deneb.KZGCommitment(strangerKey.Public) })),
		badBundle("altered-last-commitment", "changes the last of two KZG commitments", 2, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments[1] = deneb.KZGCommitment(strangerKey.Public) })),
		badBundle("swapped-commitments", "swaps two KZG commitments", 2, bundleWith(func(b *builderapi.BlobsBundle) { slices.Reverse(b.Commitments) })),
		badBundle("missing-proof", "leaves out a KZG proof", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs = butLast(b.Proofs) })),
		badBundle("extra-proof", "adds a KZG proof", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs = lastTwice(b.Proofs) })),
		badBundle("altered-proof", "changes a KZG proof", 1, needsKZG(bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs[0] = deneb.KZGProof(strangerKey.Public) }))),
		badBundle("blob-proofs-for-cell-proofs", "sends one proof for each blob, and not Fulu's cell proofs", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs = b.Proofs[:1] })).from(builderapi.Fulu),
		badBundle("unwanted-blob", "sends a blob for a block that has none", 0,
			bundleWith(func(b *builderapi.BlobsBundle) { *b = *templateOf(builderapi.Deneb, content{blobs: 1}).contents.Bundle })).from(builderapi.Deneb),
		badPayload("empty-reply", "answers 200 with no body", 0, script{garble: withBody("")}),
		badPayload("html-reply", "answers 200 with a web page", 0, script{garble: withBody(errorPage)}),
		badPayload("truncated", "sends half of the payload", 0, script{garble: halved}),
		badPayload("no-content", "answers 204", 0, script{garble: func(r *reply) { *r = *plainReply(http.StatusNoContent) }}),
		badPayload("wrong-fork-name", "labels the payload as bellatrix", 0, script{garble: labelled(func(string) string { return "bellatrix" }), offer: evidence.OfferOptional}),
		badPayload("similar-fork-name", "labels the payload as another fork that has the same payload format", 0, script{garble: labelled(similarFork), offer: evidence.OfferOptional}).from(builderapi.Deneb),
		badJSON("empty-object", "answers with {}", withBody("{}")),
		badJSON("null-data", "sends null for the data field", withField("null", "data")),
		badJSON("null-payload", "sends null for the execution payload", withField("null", "data", "execution_payload")).from(builderapi.Deneb),
		badJSON("null-bundle", "sends null for the blobs bundle", withField("null", "data", "blobs_bundle")).from(builderapi.Deneb),
	}
}

func deliveryCases() []*Case {
	one := ask(bids(1))
	retry := func(id string, failing script) *Case {
		return row("delivery.retry-after-"+id, "If the relay "+failing.does+" the first time, the sidecar must send it the signed block again.", losesSlot, one, submit(failing.once())).in(eachEndpoint)
	}
	withheld := func(id string, withholding script) *Case {
		return row("delivery.one-of-two-"+id, "If two relays bid for the same block and one of them "+withholding.does+", submitBlindedBlock must succeed through the other.", losesSlot,
			oneBlockTwice(), submit(withholding.early(), honestLater), oneBlockTwice(), submit(honestLater, withholding.early())).in(eachEndpoint)
	}
	lost := func(id string, failing script) *Case {
		return row("delivery."+id, "If the only relay that has the payload "+failing.does+", submitBlindedBlock must return an error within the timeout, and the sidecar must stop retrying.",
			falseOKWhy+" A sidecar that keeps retrying leaves the beacon node waiting, and loads the relay.",
			one, submit(failing)).in(eachEndpoint).watching()
	}
	noV2 := script{does: "answers v2 with 404", v1Only: true}
	return []*Case{
		row("delivery.losers-refuse-first", "submitBlindedBlock must succeed even if the losing relays refuse the block before the winning relay answers.", losesSlot,
			ask(bids(1), bids(2)), submit(honest.inTurn(1), honest.inTurn(2))).in(eachEndpoint),
		row("delivery.slow-winner", "submitBlindedBlock must succeed if the winning relay takes three quarters of the timeout.", losesSlot, one, submit(honest.after(0.75))).in(eachEndpoint),
		row("delivery.slow-loser", "submitBlindedBlock must not wait for a losing relay that never answers.", "A block that is published late is orphaned.",
			ask(bids(1), bids(2)), submit(silent), ask(bids(2), bids(1)), submit(honest, silent)).in(eachEndpoint),
		retry("500", fails(http.StatusInternalServerError)),
		retry("502", fails(http.StatusBadGateway)),
		retry("503", fails(http.StatusServiceUnavailable)),
		retry("hang-up", hangsUp),
		withheld("withholds", silent),
		withheld("refuses", fails(http.StatusBadRequest)),
		withheld("fails", fails(http.StatusInternalServerError)),
		row("delivery.one-of-two-stalls", "If two relays bid for the same block and one of them "+stalling.does+", submitBlindedBlock must succeed through the other.", losesSlot,
			oneBlockTwice(), submitBlock{relays: []script{stalling, honest.after(0.02)}, v1: true}),
		row("delivery.both-relays-deliver", "If two relays deliver the payload at the same time, the proposer must get one complete answer.", losesSlot, oneBlockTwice(), submit()).in(eachEndpoint),
		row("delivery.same-block-again", "submitBlindedBlock must succeed again when the same block is submitted a second time.", "A beacon node may retry, or a second beacon node may submit the same block. After an error, the node gives up on the block.",
			one, submit(), submit()).in(eachEndpoint),
		row("delivery.same-block-at-once", "Two submissions of one block at the same time must both succeed.", "Redundant beacon nodes share a sidecar, and either may be the one to publish.",
			one, submitBlock{relays: []script{honest.after(0.03)}, twice: true}).in(eachEndpoint),
		row("delivery.again-after-an-error", "If the relay refuses a block once and the proposer submits it again, the second submission must succeed.", losesSlot,
			one, submit(fails(http.StatusBadRequest)), submit()).in(eachEndpoint),
		row("delivery.earlier-bid", "If the proposer calls getHeader twice and signs the first bid, submitBlindedBlock must succeed, even if another relay won the second call.", losesSlot,
			one, ask(honest, bids(2)).at(sameAuction), submitBlock{earlierBid: true}).in(eachEndpoint),
		row("delivery.without-get-header", "submitBlindedBlock must succeed for a bid that this sidecar has never seen, as after a restart.", losesSlot,
			getHeader{relays: one.relays, elsewhere: true}, submit()).in(eachEndpoint),
		row("delivery.v1-fallback", "If the relay answers v2 with 404, the sidecar must send the block to v1 with the same HTTP headers. A sidecar whose profile does not list `v1-fallback` may return an error instead.", losesSlot,
			one, submit(noV2)).from(builderapi.Fulu),
		row("delivery.v1-fallback-fails", "If the relay answers v2 with 404 and v1 with 400, the proposer must get an error.", falseOKWhy,
			one, submit(script{does: "answers v2 with 404 and v1 with 400", offer: evidence.OfferNone, v1Only: true, garble: fails(http.StatusBadRequest).failure})).from(builderapi.Fulu),
		lost("404-on-both", fails(http.StatusNotFound)),
		lost("always-400", fails(http.StatusBadRequest)),
		lost("always-500", fails(http.StatusInternalServerError)),
		lost("withheld", silent),
	}
}

func blockCases() []*Case {
	withOperations := func(id, what string, operations ...operation) *Case {
		return row("block."+id, "A signed block with "+what+" must reach the relay unchanged, and submitBlindedBlock must succeed.", blockWhy,
			ask(bids(1)), submitBlock{operations: operations})
	}
	withContent := func(id, what string, c content) *Case {
		return row("block."+id, "For a block with "+what+", the bid, the signed block and the payload must pass through the sidecar unchanged.", blockWhy, ask(bids(1)).holding(c), submit()).in(eachEndpoint)
	}
	return []*Case{
		withOperations("attestations", "the maximum number of attestations", attestations),
		withOperations("deposits", "16 deposits", deposits),
		withOperations("proposer-slashings", "16 proposer slashings", proposerSlashings),
		withOperations("attester-slashings", "the maximum number of attester slashings", attesterSlashings),
		withOperations("exits", "16 voluntary exits", exits),
		withOperations("bls-changes", "16 BLS-to-execution changes", blsChanges),
		withOperations("all-operations", "the maximum number of every operation", attestations, deposits, proposerSlashings, attesterSlashings, exits, blsChanges).in(eachPairing),
		withContent("empty-lists", "no withdrawals, blobs or execution requests", content{bare: true}),
		withContent("most-requests", "256 deposit requests and the maximum number of withdrawal and consolidation requests", content{deposits: 256}).from(builderapi.Electra),
		withContent("one-blob", "one blob", content{blobs: 1}).from(builderapi.Deneb).in(eachPairing),
		withContent("most-blobs", "the maximum number of blobs (6 on Deneb, 9 on Electra, 21 on Fulu)", content{blobs: mostBlobs}).from(builderapi.Deneb),
		row("block.large-payload", "A payload with 1 MiB of calldata must pass through the sidecar unchanged.", blockWhy, ask(bids(1)).holding(content{calldata: mebibyte}), submitBlock{v1: true}).in(oneForm),
		row("block.fork-boundary", "getHeader and submitBlindedBlock must work in the last slot of one fork and the first of the next.", blockWhy,
			ask(bids(1)).holding(content{blobs: 1}).at(lastSlotBeforeFork), submit(), ask(bids(1)).holding(content{blobs: 1}).at(firstSlotOfFork), submit()).in(eachEndpoint),
	}
}
