package conformance

import (
	"net/http"
	"slices"
	"sync"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// submitBlock is a step in which the proposer signs the last bid that it was given.
type submitBlock struct {
	relays     []script
	operations []operation
	// v1 uses that endpoint on every fork.
	v1 bool
	// earlierBid signs the auction's first bid instead.
	earlierBid bool
	// twice sends two copies at once, as two beacon nodes would.
	twice bool
	// forceSSZ sends SSZ to a sidecar that has not shown that it knows it.
	forceSSZ  bool
	headers   func(http.Header)
	mayRefuse []int
}

func submit(relays ...script) submitBlock { return submitBlock{relays: relays} }

func (s submitBlock) scripts() []script { return s.relays }

func (s submitBlock) play(a *attempt) bool {
	au := a.auction
	if len(au.served) == 0 {
		return false
	}
	won := au.served[len(au.served)-1]
	if s.earlierBid {
		won = au.served[0]
	}
	block := signBlock(won, au.slot, au.proposer, s.operations)
	x, r := s.prepare(a, won, block), s.request(a, block)
	key := boardKey{evidence.SubmitBlockV1, au.tag}
	if a.lastRequest = r; !s.twice {
		a.once(x, key, r)
		return true
	}
	a.run(x, key, func() []evidence.HTTPCall {
		calls := make([]evidence.HTTPCall, 2)
		var calling sync.WaitGroup
		for i := range calls {
			calling.Go(func() { calls[i] = a.call(a.sidecar.URL, r, x.patience()) })
		}
		calling.Wait()
		return calls
	})
	return true
}

func (s submitBlock) usesV2(a *attempt) bool {
	return !s.v1 && !a.v1 && a.auction.fork >= builderapi.Fulu
}

func (s submitBlock) request(a *attempt, block *builderapi.BlindedBlock) request {
	encoding := builderapi.JSON
	if a.auction.servedSSZ || s.forceSSZ {
		encoding = builderapi.SSZ
	}
	r := request{method: http.MethodPost, path: blockPathV2, header: a.accept(), body: must(block.Encode(encoding))}
	if block.Label(r.header, encoding); s.headers != nil {
		s.headers(r.header)
	}
	if s.usesV2(a) {
		return r
	}
	r.path = blockPathV1
	r.read = func(call *evidence.HTTPCall, header http.Header, data []byte) error {
		body, err := readBody(block.Fork, r.header, header, data)
		if err != nil {
			return err
		}
		contents, err := body.Contents()
		if err == nil {
			call.Root, err = contents.In(block.Fork).Root()
		}
		return err
	}
	return r
}

func (s submitBlock) prepare(a *attempt, won *bid, block *builderapi.BlindedBlock) *exchange {
	au, operation := a.auction, evidence.SubmitBlockV1
	if s.usesV2(a) {
		operation = evidence.SubmitBlockV2
	}
	x := a.newExchange(operation, a.sidecar.Config.PayloadTimeout, s.relays)
	x.record.Large, x.record.MayRefuse = au.large, s.mayRefuse
	payloads := make([]*builderapi.Contents, len(a.relays))
	for i, script := range x.scripts {
		side := &x.record.Relays[i]
		if !slices.ContainsFunc(au.offered[i], func(b *bid) bool { return b.Message.Header.BlockHash == won.Message.Header.BlockHash }) {
			if side.Offer != evidence.OfferUnreachable {
				side.Offer = evidence.OfferNone
			}
			continue
		}
		if payloads[i] = won.contents; script.tamper != nil {
			payloads[i] = cloneContents(won.contents)
			script.tamper(payloads[i])
		}
		if script.v1Only && side.Offer == evidence.OfferValid && operation == evidence.SubmitBlockV2 && !a.traits.Has(featureV1Fallback) {
			side.Offer = evidence.OfferOptional
		}
		side.Root = must(payloads[i].In(won.fork).Root())
	}
	check := blockChecker(block)
	x.answer = func(in *incoming) *reply {
		v2 := in.URL.Path == blockPathV2
		if !v2 && in.URL.Path != blockPathV1 {
			return in.reject("its path is %.100s, but should be %s or %s", in.URL.Path, blockPathV1, blockPathV2)
		}
		if v2 && x.scripts[in.relay.index].v1Only {
			return refusal(http.StatusNotFound, "404 page not found")
		}
		switch refused, payload := check(in), payloads[in.relay.index]; {
		case refused != nil:
			return refused
		case payload == nil:
			return refusal(http.StatusBadRequest, "no execution payload for this request")
		case v2:
			return plainReply(http.StatusAccepted)
		default:
			return in.respond(payload.In(won.fork))
		}
	}
	return x
}

func cloneContents(c *builderapi.Contents) *builderapi.Contents {
	payload, bundle := *c.Payload, *c.Bundle
	payload.Transactions, payload.Withdrawals = slices.Clone(payload.Transactions), slices.Clone(payload.Withdrawals)
	bundle.Blobs, bundle.Commitments, bundle.Proofs = slices.Clone(bundle.Blobs), slices.Clone(bundle.Commitments), slices.Clone(bundle.Proofs)
	return &builderapi.Contents{Payload: &payload, Bundle: &bundle}
}

// blockChecker refuses all but the block as it was signed. It decodes the same bytes only once.
func blockChecker(block *builderapi.BlindedBlock) func(*incoming) *reply {
	var mu sync.Mutex
	var known builderapi.Body
	return func(in *incoming) *reply {
		if refused := in.refusesEncoding(); refused != nil {
			return refused
		}
		body, err := builderapi.RequestBody(block.Fork, in.Header, in.body)
		if err != nil {
			return in.reject("%v", err)
		}
		mu.Lock()
		defer mu.Unlock()
		if body.Encoding == known.Encoding && slices.Equal(body.Data, known.Data) {
			return nil
		}
		got, err := body.BlindedBlock()
		if err != nil {
			return in.reject("the block cannot be decoded: %.200v", err)
		}
		if got.BlockRoot != block.BlockRoot || *got.Signature != *block.Signature {
			return in.reject("the block is not the one that the proposer signed")
		}
		known = body
		return nil
	}
}
