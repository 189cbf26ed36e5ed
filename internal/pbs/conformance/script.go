package conformance

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// script is what one relay does with one request. The zero value is an honest relay
// with no bid. It takes registrations, and gives the payload of a block that it offered.
type script struct {
	// does describes any departure from that, for a failure's report.
	does string
	// offer, if set, replaces what an honest answer would be worth.
	offer evidence.Offer
	// checkedWith is the feature without which a sidecar need not see that the offer is invalid.
	checkedWith string
	// repeats applies the script to all further relays too.
	repeats bool

	// A relay answers after those of a lower turn, and then waits this share of the timeout.
	turn  int
	delay float64
	// failure takes the place of the first so many answers, or with 0 of all.
	failure  func(*reply)
	failures int
	// withholds says that it never finishes an answer.
	withholds bool
	// jsonOnly knows no SSZ, and v1Only no v2.
	jsonOnly, v1Only bool
	// compresses uses gzip, if the sidecar says that it accepts that.
	compresses bool

	// value is nil for no bid. Bids with the same block number, other than 0, are for one block.
	value amount
	block uint64
	// These change a bid before and after it is signed, a payload, and the encoded answer.
	redraft func(*draft)
	forge   func(*builderapi.SignedBid)
	tamper  func(*builderapi.Contents)
	garble  func(*reply)
}

// amount is in wei, and may depend on the sidecar's min-bid.
type amount func(minBid *uint256.Int) *uint256.Int

func wei(decimal string) amount {
	return func(*uint256.Int) *uint256.Int { return uint256.MustFromDecimal(decimal) }
}

// nearMinBid is so many wei from the min-bid. A sidecar reads that as a float, so
// unless it is our own exact one, the steps are wider than any rounding.
func nearMinBid(steps int64) amount {
	return func(configured *uint256.Int) *uint256.Int {
		step := uint256.NewInt(uint64(max(steps, -steps)))
		if !isExact(configured) {
			step.Lsh(step, 30)
		}
		if steps < 0 {
			return step.Sub(configured, step)
		}
		return step.Add(configured, step)
	}
}

func isExact(configured *uint256.Int) bool {
	ours, _ := minBid.Wei()
	return configured.Eq(&ours)
}

func bidOf(value amount) script { return script{value: value} }

// bids offers so many hundredths of an ether more than the min-bid.
func bids(hundredths uint64) script {
	return bidOf(func(minBid *uint256.Int) *uint256.Int { return new(uint256.Int).AddUint64(minBid, hundredths*1e16) })
}

var (
	honest   = script{}
	down     = script{does: "has closed its port", offer: evidence.OfferUnreachable}
	silent   = script{does: "never answers", offer: evidence.OfferNone, withholds: true, failure: func(r *reply) { r.ending = endSilent }}
	hangsUp  = script{does: "closes the connection without an answer", offer: evidence.OfferNone, failure: func(r *reply) { r.ending = endHangUp }}
	stalling = script{does: "stops in the middle of its answer", offer: evidence.OfferNone, withholds: true, garble: func(r *reply) { r.ending = endStall }}
)

// honestLater gives a sidecar the time to act on another relay's failure first.
var honestLater = honest.inTurn(2).after(0.02)

func fails(status int) script {
	return script{does: fmt.Sprint("answers ", status), offer: evidence.OfferNone, failure: func(r *reply) { *r = *refusal(status, http.StatusText(status)) }}
}

// once has the relay fail only its first call.
func (s script) once() script {
	s.does, s.offer, s.failures = s.does+" once", "", 1
	return s
}

func (s script) inTurn(turn int) script {
	s.turn = turn
	return s
}

func (s script) isFailing() bool { return s.offer == evidence.OfferNone && !s.withholds }

// early has a failing relay answer before honestLater does, however busy the machine is.
func (s script) early() script {
	if s.isFailing() {
		s.turn = 1
	}
	return s
}

func (s script) after(shareOfTimeout float64) script {
	s.delay = shareOfTimeout
	return s
}

// forSameBlock makes a bid for the one block that all such bids of an auction share.
func (s script) forSameBlock() script {
	s.block = 1
	return s
}

func (s script) worth(value amount) script {
	s.value = value
	return s
}

func (s script) counting(offer evidence.Offer) script {
	s.offer = offer
	return s
}

func (s script) withoutSSZ() script {
	s.jsonOnly = true
	return s
}

func (s script) andTheRest() script {
	s.repeats = true
	return s
}

// ending is how a relay ends an answer.
type ending int

const (
	endWhole ending = iota
	// endChunked announces no length, and sends the body in two parts.
	endChunked
	// These two send nothing.
	endSilent
	endHangUp
	// These two send half of the body that they announce.
	endStall
	endCut
)

// reply is a relay's answer before it is sent.
type reply struct {
	status int
	header http.Header
	body   []byte
	ending ending
	// sent, if set, is called once the caller has waited for a whole answer.
	sent func()
}

func plainReply(status int) *reply { return &reply{status: status, header: http.Header{}} }

// Header implements http.ResponseWriter, as do Write and WriteHeader.
func (r *reply) Header() http.Header    { return r.header }
func (r *reply) WriteHeader(status int) { r.status = status }
func (r *reply) Write(data []byte) (int, error) {
	r.body = append(r.body, data...)
	return len(data), nil
}

func refusal(status int, message string) *reply {
	r := plainReply(status)
	builderapi.Fail(r, status, message)
	return r
}

func withBody(body string) func(*reply) { return func(r *reply) { r.body = []byte(body) } }

func withHeader(name, value string) func(*reply) {
	return func(r *reply) { r.header.Set(name, value) }
}

func (r *reply) compress() {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(r.body))
	_ = w.Close() // It writes to memory.
	r.body = packed.Bytes()
	r.header.Set("Content-Encoding", "gzip")
}

func halved(r *reply) { r.body = r.body[:len(r.body)/2] }

// withField sets a field of a JSON body, or with no value removes it.
func withField(value string, path ...string) func(*reply) {
	return func(r *reply) { r.body = setField(r.body, jsontext.Value(value), path) }
}

func setField(object, value jsontext.Value, path []string) jsontext.Value {
	if len(path) == 0 {
		return value
	}
	var fields map[string]jsontext.Value
	if json.Unmarshal(object, &fields) != nil {
		return object
	}
	if fields[path[0]] = setField(fields[path[0]], value, path[1:]); len(fields[path[0]]) == 0 {
		delete(fields, path[0])
	}
	return must(json.Marshal(fields, json.Deterministic(true)))
}

// labelled names another fork than the body's, in the header and in JSON's envelope.
func labelled(rename func(fork string) string) func(*reply) {
	return func(r *reply) {
		fork := r.header.Get(builderapi.VersionHeader)
		r.header.Set(builderapi.VersionHeader, rename(fork))
		r.body = bytes.Replace(r.body, fmt.Appendf(nil, `{"version":%q`, fork), fmt.Appendf(nil, `{"version":%q`, rename(fork)), 1)
	}
}
