package conformance

import (
	"io"
	"net/http"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// getStatus is a step in which the proposer asks whether the sidecar is healthy.
type getStatus []script

func (g getStatus) scripts() []script { return g }

func (g getStatus) play(a *attempt) bool {
	x := a.newExchange(evidence.GetStatus, a.sidecar.Config.HeaderTimeout, g)
	x.answer = func(in *incoming) *reply {
		if in.URL.Path != statusPath {
			return in.reject("its path is %.100s, but should be %s", in.URL.Path, statusPath)
		}
		return plainReply(http.StatusOK)
	}
	a.once(x, boardKey{kind: evidence.GetStatus}, request{method: http.MethodGet, path: statusPath})
	return true
}

// badRequest is a step in which the proposer spoils a valid request. The relays refuse it, if it reaches them.
type badRequest struct {
	of    evidence.Operation
	spoil func(*request)
}

func (badRequest) scripts() []script { return nil }

func (b badRequest) play(a *attempt) bool {
	getHeader{relays: []script{bids(1)}, elsewhere: true}.play(a)
	au, timeout := a.auction, a.sidecar.Config.HeaderTimeout
	r := request{method: http.MethodGet, path: au.path(), header: a.accept()}
	switch b.of {
	case evidence.SubmitBlockV1:
		r, timeout = submit().request(a, signBlock(au.served[0], au.slot, au.proposer, nil)), a.sidecar.Config.PayloadTimeout
	case evidence.RegisterValidator:
		r, timeout = newBatch(au.tag, 1).request(builderapi.JSON), a.sidecar.Config.RegisterTimeout
		r.body, r.stream = must(io.ReadAll(r.stream)), nil
	}
	b.spoil(&r)
	x := a.newExchange(evidence.BadRequest, timeout, []script{fails(http.StatusBadRequest).andTheRest()})
	x.answer = func(*incoming) *reply { return plainReply(http.StatusBadRequest) }
	r.read = nil
	a.once(x, boardKey{evidence.BadRequest, au.tag}, r)
	return true
}
