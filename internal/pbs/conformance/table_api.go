package conformance

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/plural"
)

const (
	negotiationWhy  = "builder-specs, on content types: JSON is the default, SSZ is chosen by the headers, and a response names its type."
	registrationWhy = "builder-specs, registerValidator. A relay makes no bid for a validator that it does not know, and pays the fee recipient of the last registration that it received."
	statusWhy       = "builder-specs, status. A beacon node uses the builder only while the status call answers 200."
	timeoutWhy      = "builder-specs, `BUILDER_PROPOSAL_DELAY_TOLERANCE`: a beacon node waits one second for a bid, and then builds locally."
	leakWhy         = "A sidecar with a leak eventually runs out of file descriptors or memory."
	jsonWithCharset = "application/json; charset=utf-8"
)

func setting(name, value string) func(http.Header) {
	return func(h http.Header) {
		if h.Del(name); value != "" {
			h.Set(name, value)
		}
	}
}

func encodingCases() []*Case {
	one := []script{bids(1)}
	accepting := func(id, rule, accept string, mayRefuse ...int) *Case {
		return row("encoding."+id, rule, negotiationWhy, getHeader{relays: one, headers: setting("Accept", accept), mayRefuse: mayRefuse},
			submitBlock{v1: true, headers: setting("Accept", accept), mayRefuse: mayRefuse}).in(eachFork)
	}
	validAnswer := func(id string, relay script) *Case {
		return row("encoding.relay-"+id, "If a relay "+relay.does+", the sidecar must still accept its bid and its payload.", "builder-specs and HTTP allow it. "+losesBid,
			ask(relay.worth(bids(1).value)), submitBlock{relays: []script{relay}, v1: true}).in(eachFork)
	}
	validJSON := func(id, does string, garble func(*reply)) *Case {
		return validAnswer(id, script{does: does, garble: garble, jsonOnly: true})
	}
	blockWith := func(id, rule string, headers func(http.Header)) *Case {
		return row("encoding."+id, rule, "builder-specs allows it. "+losesSlot, ask(one...), submitBlock{headers: headers}, ask(one...), submitBlock{headers: headers, v1: true}).in(eachFork)
	}
	return []*Case{
		row("encoding.each-side", "getHeader and submitBlindedBlock must work whether the proposer prefers JSON or SSZ, and whether or not the relay supports SSZ.", negotiationWhy, ask(one...), submit()).in(eachEncoding),
		row("encoding.mixed-relays", "If one relay supports SSZ and another does not, each must be able to win and to deliver its payload.", negotiationWhy,
			ask(bids(2).withoutSSZ(), bids(1)), submit(honest.withoutSSZ()), ask(bids(1).withoutSSZ(), bids(2)), submit(honest.withoutSSZ())).in(eachEndpoint),
		accepting("no-accept-header", "If the proposer sends no Accept header, the sidecar must answer in JSON.", ""),
		accepting("accepts-anything", "If the proposer sends Accept: */*, the sidecar must answer in either JSON or SSZ.", "*/*"),
		accepting("prefers-json", "If the proposer prefers JSON but also accepts SSZ, the sidecar must answer in one of the two.", "application/json;q=1.0,application/octet-stream;q=0.9"),
		accepting("accepts-only-ssz", "If the proposer accepts only SSZ, the sidecar must send an answer whose Content-Type matches its body, or 406.", string(builderapi.SSZ), http.StatusNotAcceptable),
		blockWith("json-block-without-version", "submitBlindedBlock must accept a block in JSON that has no Eth-Consensus-Version header.", setting(builderapi.VersionHeader, "")),
		blockWith("json-block-with-charset", "submitBlindedBlock must accept a Content-Type that includes a charset.", setting("Content-Type", jsonWithCharset)),
		row("encoding.ssz-block", "submitBlindedBlock must either accept a block in SSZ, or refuse it with 415 or 400. Refusing is allowed because a beacon node sends SSZ only after it got a bid in SSZ.", negotiationWhy,
			ask(one...), submitBlock{forceSSZ: true, mayRefuse: []int{http.StatusUnsupportedMediaType, http.StatusBadRequest}}).in(eachFork),
		validAnswer("compresses", script{does: "uses gzip when the sidecar accepts it", compresses: true}).in(oneForm),
		validAnswer("sends-chunks", script{does: "answers in chunks with no Content-Length", garble: func(r *reply) { r.ending = endChunked }}).in(oneForm),
		validJSON("with-charset", "adds a charset to its Content-Type", withHeader("Content-Type", jsonWithCharset)),
		validJSON("without-version", "sends JSON without Eth-Consensus-Version", withoutVersion),
		validJSON("with-a-new-field", "adds an unknown field next to version and data", withField("false", "execution_optimistic")),
	}
}

func registrationCases() []*Case {
	registering := func(id, rule string, steps ...step) *Case {
		return row("register."+id, rule, registrationWhy, steps...).in(oneForm)
	}
	batchOf := func(size int) *Case {
		return registering(fmt.Sprint("batch-of-", size), fmt.Sprintf("A batch of %s must reach every relay complete and unchanged.", plural.Of(size, "registration")), register{size: size})
	}
	despite := func(id string, relay script) *Case {
		return registering("one-relay-"+id, "If one relay "+relay.does+", registerValidator must answer 200, and the other relays must get the registrations.",
			register{size: 2, relays: []script{relay.early(), honestLater}}, register{size: 2, relays: []script{honestLater, relay.early()}})
	}
	broken, notItsOwn := fails(http.StatusInternalServerError), honest.counting(evidence.OfferOptional)
	return []*Case{
		batchOf(1), batchOf(maxSigned), batchOf(1001), batchOf(10_000).on(oneRelay, needLongRegistration), batchOf(100_000).on(oneRelay, needLongRegistration),
		registering("16-relays", "Each of 16 relays must get the registrations.", register{size: 3, relays: make([]script, 16)}).on(manyRelays),
		registering("mux", "A validator in a mux must be registered with the mux's relays, and any other validator with the default relays.",
			register{size: 1, validator: muxedProposer, relays: []script{notItsOwn, notItsOwn, honest}}, register{size: 2, relays: []script{honest, honest, notItsOwn}}).on(muxed),
		row("register.ssz", "The sidecar must either pass registrations in SSZ on to every relay, even one that supports only JSON, or answer 415. The same registrations in JSON must then succeed.",
			"builder-specs, registerValidator: 415 tells a beacon node to use JSON. After any other error its validators stay unregistered.",
			register{size: 3, ssz: true}, register{}, register{size: 3, ssz: true, relays: []script{honest.withoutSSZ()}}).in(oneForm),
		registering("with-charset", "registerValidator must accept a Content-Type that includes a charset.", register{size: 1, headers: setting("Content-Type", jsonWithCharset)}),
		registering("changed", "A validator's new fee recipient and gas limit must reach every relay.", register{size: 2}, register{revise: true}),
		registering("again-after-a-failure", "If a relay refused a batch, it must get the batch when the validators send it again.",
			register{size: 2, relays: []script{fails(http.StatusBadRequest).early(), honestLater}}, register{}),
		registering("slow-relay", "A slow relay must get the registrations, even if another relay has already answered.", register{size: 2, relays: []script{honest, honest.after(0.25)}}),
		despite("down", down).on(noMinBid), despite("refuses", fails(http.StatusBadRequest)), despite("hangs-up", hangsUp),
		registering("one-relay-fails", "If one relay answers 500, registerValidator must answer 200, and the other relays must get the registrations.", register{size: 2, relays: []script{broken.early(), honestLater}}),
		registering("one-relay-silent", "If one relay never answers, the other relays must get the registrations, and registerValidator must answer 200 within the timeout.", register{size: 2, relays: []script{silent, honest}}),
		registering("all-relays-refuse", "If every relay answers 400, registerValidator must return an error.", register{size: 1, relays: []script{fails(http.StatusBadRequest).andTheRest()}}),
		registering("all-relays-fail", "If every relay answers 500, registerValidator must return an error.", register{size: 1, relays: []script{broken.andTheRest()}}),
		registering("all-relays-silent", "If no relay answers, registerValidator must return an error within the timeout.", register{size: 1, relays: []script{silent.andTheRest()}}),
	}
}

func statusCases() []*Case {
	status := func(id, rule string, steps ...step) *Case {
		return row("status."+id, rule, statusWhy, steps...).on(noMinBid).in(oneForm)
	}
	broken := fails(http.StatusInternalServerError)
	return []*Case{
		status("all-up", "If every relay is up, the status call must answer 200.", getStatus{}),
		status("one-up", "If only the first relay is up, or only the last, the status call must answer 200.",
			getStatus{honestLater, broken.early().andTheRest()}, getStatus{broken.early(), down, honestLater}),
		status("one-silent", "If one relay never answers, the status call must answer 200 within the sidecar's timeout for getHeader.", getStatus{silent, honest}),
		status("all-fail", "If every relay answers 500, the status call must answer with a 5xx, and with 200 again once the relays recover.", getStatus{broken.andTheRest()}, getStatus{}).needing(needRelayCheck),
		status("all-down", "If every relay's port is closed, the status call must answer with a 5xx.", getStatus{down.andTheRest()}).needing(needRelayCheck),
	}
}

func requestCases() []*Case {
	bad := func(id, what string, of evidence.Operation, spoil func(*request)) *Case {
		return row("request."+id, what+" must get a 4xx, and the next getHeader must work.", "builder-specs: an invalid request must be answered with an error.",
			badRequest{of, spoil}, ask(bids(1))).in(oneForm)
	}
	// The path is /eth/v1/builder/header/SLOT/PARENT/PUBKEY.
	const slot, parent, pubkey = 5, 6, 7
	path := func(id, what string, index int, change func(string) string) *Case {
		return bad(id, "A getHeader with "+what, evidence.GetHeader, func(r *request) {
			parts := strings.Split(r.path, "/")
			parts[index] = change(parts[index])
			r.path = strings.Join(parts, "/")
		})
	}
	to := func(text string) func(string) string { return func(string) string { return text } }
	shorter := func(hex string) string { return hex[:len(hex)-2] }
	body := func(garble func(*reply)) func(*request) {
		return func(r *request) {
			wrapped := reply{body: r.body}
			garble(&wrapped)
			r.body = wrapped.body
		}
	}
	block := func(id, what string, spoil func(*request)) *Case {
		return bad("block-"+id, "A signed block "+what, evidence.SubmitBlockV1, spoil)
	}
	registrations := func(id, what string, spoil func(*request)) *Case {
		return bad("registrations-"+id, "A batch of registrations "+what, evidence.RegisterValidator, spoil)
	}
	return []*Case{
		path("slot-not-a-number", "a slot that is not a number", slot, to("head")),
		path("slot-negative", "a negative slot", slot, to("-1")),
		path("slot-over-64-bits", "a slot of 2^64", slot, to("18446744073709551616")),
		path("parent-short", "a parent hash of 31 bytes", parent, shorter),
		path("parent-long", "a parent hash of 33 bytes", parent, func(hex string) string { return hex + "00" }),
		path("parent-not-hex", "a parent hash that is not hex", parent, func(hex string) string { return shorter(hex) + "zz" }),
		path("pubkey-short", "a public key of 47 bytes", pubkey, shorter),
		path("pubkey-not-hex", "a public key that is not hex", pubkey, func(hex string) string { return shorter(hex) + "zz" }),
		bad("unknown-path", "A request for an unknown path", evidence.GetHeader, func(r *request) { r.path = "/eth/v1/builder/nonesuch" }),
		bad("wrong-method", "A GET request to blinded_blocks", evidence.GetHeader, func(r *request) { r.path = blockPathV1 }),
		block("empty", "with no body", body(withBody(""))),
		block("truncated", "that is cut in half", body(halved)),
		block("empty-object", "that is {}", body(withBody("{}"))),
		block("null", "that is null", body(withBody("null"))),
		block("null-message", "whose message is null", body(withField("null", "message"))),
		block("null-body", "whose body is null", body(withField("null", "message", "body"))),
		block("no-header", "with no payload header", body(withField("", "message", "body", "execution_payload_header"))),
		block("bad-ssz", "in SSZ that cannot be decoded", func(r *request) {
			r.header.Set("Content-Type", string(builderapi.SSZ))
			r.body = bytes.Repeat([]byte{0xff}, 300)
		}),
		registrations("empty", "with no body", body(withBody(""))),
		registrations("truncated", "that is cut in half", body(halved)),
		registrations("not-a-list", "that is not a list", func(r *request) { r.body = r.body[1 : len(r.body)-1] }),
		registrations("short-signature", "with a signature of two bytes", func(r *request) {
			r.body = fmt.Appendf(nil, "[%s]", setField(r.body[1:len(r.body)-1], []byte(`"0xabcd"`), []string{"signature"}))
		}),
	}
}

func timeCases() []*Case {
	tooLate := bids(9).after(1.1).counting(evidence.OfferOptional)
	tooLate.does = "answers after the timeout"
	unasked := script{does: "can no longer deliver a block in time, so late in the slot", offer: evidence.OfferUnrouted}
	return []*Case{
		row("time.slow-best-bid", "The highest bid must win even if its relay takes two thirds of the timeout.", losesDifference, ask(bids(1), bids(2).after(2.0/3))).needing(needPromptness),
		row("time.all-relays-slow", "The sidecar must call its relays in parallel: if three relays each take half of the timeout, the highest bid must still win.", losesDifference,
			ask(bids(1).after(0.5), bids(3).after(0.5), bids(2).after(0.5))).in(oneForm).needing(needPromptness),
		row("time.silent-relay", "If one relay never answers, getHeader must return another relay's bid within the timeout, and the sidecar must close its call to the silent relay.", timeoutWhy, ask(silent, bids(1))).watching(),
		row("time.stalled-reply", "If one relay stops in the middle of its bid, getHeader must return another relay's bid within the timeout.", timeoutWhy, ask(stalling.worth(bids(9).value), bids(1))).watching(),
		row("time.all-relays-silent", "If no relay answers, getHeader must answer 204 within the timeout.", timeoutWhy, ask(silent.andTheRest())).in(oneForm).watching(),
		row("time.late-bid", "A bid that arrives after the timeout must not be returned in the next slot, and its relay must be able to win that slot with a new bid.", losesBid,
			ask(tooLate, bids(1)), ask(bids(2).after(0.2), bids(1))).in(oneForm).needing(needPromptness),
		row("time.proposer-hangs-up", "If the proposer closes the connection during getHeader, its next getHeader must work.", losesBid,
			getHeader{relays: []script{bids(1).after(0.3)}, abandon: true}, ask(bids(2).after(0.3)).at(newParent), submit()).in(oneForm).needing(needPromptness),
		row("time.proposer-timeout", "If the proposer's X-Timeout-Ms is longer than the sidecar's timeout, the sidecar must keep to its own timeout, and must not send relays a longer X-Timeout-Ms than that.",
			"builder-specs, getHeader: a relay may hold its bid back for X-Timeout-Ms.",
			getHeader{relays: []script{silent, bids(1)}, headers: setting("X-Timeout-Ms", "60000")}).in(oneForm),
		row("time.late-in-slot", "A getHeader that comes after `late_in_slot_time_ms` must get 204, and must not reach any relay. The next getHeader, which is on time, must get a bid.",
			"So late in the slot, the round trips to a relay would get the block orphaned. A local block may still be in time.",
			ask(unasked.andTheRest()).at(pastSlot), ask(bids(1))).in(oneForm).needing(needLateInSlot),
		row("time.connections-after-errors", fmt.Sprintf("Relay errors must not leak connections: over 50 auctions in which every relay answers 500, the sidecar may gain at most %d open connections.", maxMoreOpen), leakWhy,
			soak{auctions: 50, atOnce: 1, steps: func(int) []step { return []step{ask(fails(http.StatusInternalServerError).andTheRest())} }}).on(measured, needPromptness).in(oneForm),
		row("time.resources", fmt.Sprintf("Over up to %d auctions every answer must be correct, and the sidecar may gain at most %d file descriptors, %[2]d connections and %d MiB of memory.", soakAuctions, soakWorkers*maxMoreOpen, maxMoreMemory/mebibyte),
			leakWhy, soak{warmUp: 100, auctions: soakAuctions, atOnce: soakWorkers, steps: mixedAuctions}).on(measured, needPromptness).in(oneForm),
		row("time.added-latency", fmt.Sprintf("The sidecar's fastest getHeader and its fastest submitBlindedBlock may each take at most %.0f ms longer than a direct call to the relay. The median and the 99th percentile are only reported.", maxAdded),
			timeoutWhy, measureLatency{}).on(measured, needPromptness).in(oneForm),
	}
}
