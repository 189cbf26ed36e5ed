package conformance

import (
	"net/http"
	"slices"

	"github.com/attestantio/go-eth2-client/spec/deneb"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const (
	losesSlot  = "The proposer has signed, and can sign no other block: it would lose the slot."
	payloadWhy = "The beacon node cannot publish such a payload. Passing it on loses the slot, even if another relay has the true one."
	falseOKWhy = "builder-specs, submitBlindedBlock: success means that the block was taken. A false one hides a lost slot."
	blockWhy   = "A block that is refused or changed on its way to the relay loses the slot."
)

// oneBlockTwice has two relays offer the same block.
func oneBlockTwice() getHeader { return ask(bids(1).forSameBlock(), bids(1).forSameBlock()) }

// badPayload first has a true payload follow the bad one. Then the bad one comes
// alone, so that no race within the sidecar can hide that it would pass it on.
func badPayload(id, does string, blobs int, bad script) *Case {
	if bad.does = does; bad.offer == "" {
		bad.offer = evidence.OfferInvalid
	}
	c := row("payload."+id, "If a relay "+does+", the proposer gets another relay's true payload, or else an error.", payloadWhy,
		oneBlockTwice().holding(content{blobs: blobs}), submitBlock{relays: []script{bad.inTurn(1), honest.inTurn(2)}, v1: true},
		ask(bids(1)).holding(content{blobs: blobs}), submitBlock{relays: []script{bad}, v1: true})
	if blobs > 0 {
		c.since = builderapi.Deneb
	}
	return c
}

// badBundle has only the second half of badPayload, since blobs are slow to decode.
func badBundle(id, does string, blobs int, bad script) *Case {
	c := badPayload(id, does, blobs, bad)
	c.Rule, c.steps = "If the only relay with the block "+does+", the proposer gets an error.", c.steps[2:]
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
		alteredPayload("wrong-block-hash", "sends a payload with another block hash", func(p *deneb.ExecutionPayload) { p.BlockHash[31]++ }),
		alteredPayload("zero-block-hash", "sends a payload with a block hash of zeros", func(p *deneb.ExecutionPayload) { clear(p.BlockHash[:]) }),
		alteredPayload("wrong-transactions", "leaves a transaction out of the payload", func(p *deneb.ExecutionPayload) { p.Transactions = butLast(p.Transactions) }),
		alteredPayload("wrong-withdrawals", "leaves a withdrawal out of the payload", func(p *deneb.ExecutionPayload) { p.Withdrawals = butLast(p.Withdrawals) }),
		badBundle("no-blobs", "sends an empty blobs bundle", 1, bundleWith(func(b *builderapi.BlobsBundle) {
			b.Blobs, b.Commitments, b.Proofs = b.Blobs[:0], b.Commitments[:0], b.Proofs[:0]
		})),
		badPayload("missing-blob", "leaves out a blob", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Blobs = butLast(b.Blobs) })),
		badBundle("extra-blob", "adds a blob", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Blobs = lastTwice(b.Blobs) })),
		badBundle("altered-blob", "changes a blob", 1, needsKZG(bundleWith(func(b *builderapi.BlobsBundle) { b.Blobs[0][31]++ }))),
		badBundle("missing-commitment", "leaves out a commitment", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments = butLast(b.Commitments) })),
		badBundle("extra-commitment", "adds a commitment", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments = lastTwice(b.Commitments) })),
		badPayload("altered-commitment", "changes a commitment", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments[0] = deneb.KZGCommitment(strangerKey.Public) })),
		badBundle("altered-last-commitment", "changes the last of two commitments", 2, bundleWith(func(b *builderapi.BlobsBundle) { b.Commitments[1] = deneb.KZGCommitment(strangerKey.Public) })),
		badBundle("swapped-commitments", "swaps two commitments", 2, bundleWith(func(b *builderapi.BlobsBundle) { slices.Reverse(b.Commitments) })),
		badBundle("missing-proof", "leaves out a proof", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs = butLast(b.Proofs) })),
		badBundle("extra-proof", "adds a proof", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs = lastTwice(b.Proofs) })),
		badBundle("altered-proof", "changes a proof", 1, needsKZG(bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs[0] = deneb.KZGProof(strangerKey.Public) }))),
		badBundle("blob-proofs-for-cell-proofs", "sends one proof for each blob, as before Fulu", 1, bundleWith(func(b *builderapi.BlobsBundle) { b.Proofs = b.Proofs[:1] })).from(builderapi.Fulu),
		badBundle("unwanted-blob", "sends a blob for a block that has none", 0,
			bundleWith(func(b *builderapi.BlobsBundle) { *b = *templateOf(builderapi.Deneb, content{blobs: 1}).contents.Bundle })).from(builderapi.Deneb),
		badPayload("empty-reply", "answers 200 with no body", 0, script{garble: withBody("")}),
		badPayload("html-reply", "answers 200 with a web page", 0, script{garble: withBody(errorPage)}),
		badPayload("truncated", "sends half of the payload", 0, script{garble: halved}),
		badPayload("no-content", "answers 204", 0, script{garble: func(r *reply) { *r = *plainReply(http.StatusNoContent) }}),
		badPayload("wrong-fork-name", "labels the payload as bellatrix", 0, script{garble: labelled(func(string) string { return "bellatrix" }), offer: evidence.OfferOptional}),
		badPayload("similar-fork-name", "labels the payload as another fork that has the same form", 0, script{garble: labelled(similarFork), offer: evidence.OfferOptional}).from(builderapi.Deneb),
		badJSON("empty-object", "answers with {}", withBody("{}")),
		badJSON("null-data", "sends null for its data", withField("null", "data")),
		badJSON("null-payload", "sends null for the execution payload", withField("null", "data", "execution_payload")).from(builderapi.Deneb),
		badJSON("null-bundle", "sends null for the blobs bundle", withField("null", "data", "blobs_bundle")).from(builderapi.Deneb),
	}
}

func deliveryCases() []*Case {
	one := ask(bids(1))
	retry := func(id string, failing script) *Case {
		return row("delivery.retry-after-"+id, "If the relay "+failing.once().does+", the sidecar sends it the block again.", losesSlot, one, submit(failing.once())).in(eachEndpoint)
	}
	withheld := func(id string, withholding script) *Case {
		return row("delivery.one-of-two-"+id, "If two relays offered the block and either "+withholding.does+", the other delivers it.", losesSlot,
			oneBlockTwice(), submit(withholding, honest.after(0.02)), oneBlockTwice(), submit(honest.after(0.02), withholding)).in(eachEndpoint)
	}
	lost := func(id string, failing script) *Case {
		return row("delivery."+id, "If the only relay with the block "+failing.does+", the proposer gets an error within the timeout, and the retries end.", falseOKWhy,
			one, submit(failing)).in(eachEndpoint).watching()
	}
	noV2 := script{does: "answers v2 with 404", v1Only: true}
	return []*Case{
		row("delivery.losers-refuse-first", "The winner delivers, though the other relays refuse the block before it answers.", losesSlot,
			ask(bids(1), bids(2)), submit(honest.inTurn(1), honest.inTurn(2))).in(eachEndpoint),
		row("delivery.slow-winner", "A relay that takes three quarters of the timeout still delivers.", losesSlot, one, submit(honest.after(0.75))).in(eachEndpoint),
		row("delivery.slow-loser", "A losing relay that never answers does not hold the payload back.", "A block that is published late is orphaned.",
			ask(bids(1), bids(2)), submit(silent), ask(bids(2), bids(1)), submit(honest, silent)).in(eachEndpoint),
		retry("500", fails(http.StatusInternalServerError)),
		retry("502", fails(http.StatusBadGateway)),
		retry("503", fails(http.StatusServiceUnavailable)),
		retry("hang-up", hangsUp),
		withheld("withholds", silent),
		withheld("refuses", fails(http.StatusBadRequest)),
		withheld("fails", fails(http.StatusInternalServerError)),
		row("delivery.one-of-two-stalls", "If two relays offered the block and one "+stalling.does+", the other delivers it.", losesSlot,
			oneBlockTwice(), submitBlock{relays: []script{stalling, honest.after(0.02)}, v1: true}),
		row("delivery.both-relays-deliver", "If two relays deliver at once, the proposer gets one whole answer.", losesSlot, oneBlockTwice(), submit()).in(eachEndpoint),
		row("delivery.same-block-again", "The same block is delivered again when it is submitted a second time.", "A beacon node retries, or a second one submits too. An error makes it give the block up.",
			one, submit(), submit()).in(eachEndpoint),
		row("delivery.same-block-at-once", "Two submissions of one block at the same time are both answered.", "Redundant beacon nodes share a sidecar, and either may be the one to publish.",
			one, submitBlock{relays: []script{honest.after(0.03)}, twice: true}).in(eachEndpoint),
		row("delivery.again-after-an-error", "A block that the relay refused is delivered when the proposer submits it again.", losesSlot,
			one, submit(fails(http.StatusBadRequest)), submit()).in(eachEndpoint),
		row("delivery.earlier-bid", "The block of an earlier bid is delivered, after a later getHeader had another winner.", losesSlot,
			one, ask(honest, bids(2)).at(sameAuction), submitBlock{earlierBid: true}).in(eachEndpoint),
		row("delivery.without-get-header", "A block is delivered though its bid did not pass through this sidecar, as after a restart.", losesSlot,
			getHeader{relays: one.relays, elsewhere: true}, submit()).in(eachEndpoint),
		row("delivery.v1-fallback", "If the relay answers v2 with 404, the sidecar sends the block to v1 with its headers intact. One whose profile lacks `v1-fallback` may report an error instead.", losesSlot,
			one, submit(noV2)).from(builderapi.Fulu),
		row("delivery.v1-fallback-fails", "If the relay answers v2 with 404 and v1 with 400, the proposer gets an error.", falseOKWhy,
			one, submit(script{does: "answers v2 with 404 and v1 with 400", offer: evidence.OfferNone, v1Only: true, garble: fails(http.StatusBadRequest).failure})).from(builderapi.Fulu),
		lost("404-on-both", fails(http.StatusNotFound)),
		lost("always-400", fails(http.StatusBadRequest)),
		lost("always-500", fails(http.StatusInternalServerError)),
		lost("withheld", silent),
	}
}

func blockCases() []*Case {
	withOperations := func(id, what string, operations ...operation) *Case {
		return row("block."+id, "A block with "+what+" reaches the relay unchanged, and is delivered.", blockWhy,
			ask(bids(1)), submitBlock{operations: operations})
	}
	withContent := func(id, what string, c content) *Case {
		return row("block."+id, "The bid, the block and the payload pass unchanged with "+what+".", blockWhy, ask(bids(1)).holding(c), submit()).in(eachEndpoint)
	}
	return []*Case{
		withOperations("attestations", "the most attestations", attestations),
		withOperations("deposits", "16 deposits", deposits),
		withOperations("proposer-slashings", "16 proposer slashings", proposerSlashings),
		withOperations("attester-slashings", "the most attester slashings", attesterSlashings),
		withOperations("exits", "16 voluntary exits", exits),
		withOperations("bls-changes", "16 BLS changes", blsChanges),
		withOperations("all-operations", "every list full", attestations, deposits, proposerSlashings, attesterSlashings, exits, blsChanges).in(eachPairing),
		withContent("empty-lists", "no withdrawals, blobs or execution requests", content{bare: true}),
		withContent("most-requests", "256 deposit requests, and the most withdrawal and consolidation requests", content{deposits: 256}).from(builderapi.Electra),
		withContent("one-blob", "one blob", content{blobs: 1}).from(builderapi.Deneb).in(eachPairing),
		withContent("most-blobs", "the most blobs: 6 on Deneb, 9 on Electra and 21 on Fulu", content{blobs: mostBlobs}).from(builderapi.Deneb),
		row("block.large-payload", "A payload with 1 MiB of calldata passes unchanged.", blockWhy, ask(bids(1)).holding(content{calldata: mebibyte}), submitBlock{v1: true}).in(oneForm),
		row("block.fork-boundary", "Auctions work in the last slot of one fork and the first of the next.", blockWhy,
			ask(bids(1)).holding(content{blobs: 1}).at(lastSlotBeforeFork), submit(), ask(bids(1)).holding(content{blobs: 1}).at(firstSlotOfFork), submit()).in(eachEndpoint),
	}
}
