package relay

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	json "github.com/go-json-experiment/json/v1"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/mock/builder"
)

const (
	maxDelivered, maxReceived = 200, 500
	// maxTraces is two weeks of twelve-second slots. Older ones are forgotten.
	maxTraces = 100_000
)

// trace is a row of the Data API.
type trace struct {
	Slot         uint64           `json:"slot,string"`
	ParentHash   common.Hash      `json:"parent_hash"`
	BlockHash    common.Hash      `json:"block_hash"`
	Builder      phase0.BLSPubKey `json:"builder_pubkey"`
	Proposer     phase0.BLSPubKey `json:"proposer_pubkey"`
	FeeRecipient common.Address   `json:"proposer_fee_recipient"`
	GasLimit     uint64           `json:"gas_limit,string"`
	GasUsed      uint64           `json:"gas_used,string"`
	Value        *uint256.Int     `json:"value"`
	Transactions int              `json:"num_tx,string"`
	BlockNumber  uint64           `json:"block_number,string"`
	// Only a received block has these.
	Seconds int64 `json:"timestamp,string,omitzero"`
	Millis  int64 `json:"timestamp_ms,string,omitzero"`
}

// receive lists a block as one that the builder submitted.
func (r *Relay) receive(order *builder.Order, block *builder.Block, proposer phase0.BLSPubKey) trace {
	payload := block.Contents.Payload
	made := trace{
		Slot: order.Slot, ParentHash: order.ParentHash, BlockHash: common.Hash(payload.BlockHash), Builder: r.Key.Public, Proposer: proposer,
		FeeRecipient: order.Recipient, GasLimit: payload.GasLimit, GasUsed: payload.GasUsed, Value: block.Bid.Value,
		Transactions: len(payload.Transactions), BlockNumber: payload.BlockNumber,
	}
	received, now := made, time.Now()
	received.Seconds, received.Millis = now.Unix(), now.UnixMilli()
	r.list(&r.received, received)
	return made
}

func (r *Relay) list(traces *[]trace, added trace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*traces = append((*traces)[max(len(*traces)+1-maxTraces, 0):], added)
}

// query is the arguments of a request. A zero one was not given.
type query struct {
	slot, cursor, blockNumber, limit uint64
	blockHash                        common.Hash
	proposer, builder                phase0.BLSPubKey
}

func parseQuery(values url.Values, maxLimit uint64) (query, error) {
	q := query{limit: maxLimit}
	number := func(target *uint64) func(string) error {
		return func(text string) (err error) {
			*target, err = strconv.ParseUint(text, 10, 63)
			return err
		}
	}
	hex := func(target []byte) func(string) error {
		return func(text string) error { return hexutil.UnmarshalFixedText("", []byte(text), target) }
	}
	for _, argument := range []struct {
		name  string
		parse func(string) error
	}{
		{"slot", number(&q.slot)}, {"cursor", number(&q.cursor)}, {"block_hash", hex(q.blockHash[:])}, {"block_number", number(&q.blockNumber)},
		{"proposer_pubkey", hex(q.proposer[:])}, {"builder_pubkey", hex(q.builder[:])}, {"limit", number(&q.limit)},
	} {
		if text := values.Get(argument.name); text != "" && argument.parse(text) != nil {
			return q, badRequest("invalid %s argument", argument.name)
		}
	}
	if q.limit > maxLimit {
		return q, badRequest("maximum limit is %d", maxLimit)
	}
	return q, nil
}

func matches[T comparable](wanted, value T) bool { return cmp.Or(wanted, value) == value }

// find gives the matching traces, newest first.
func (r *Relay) find(traces *[]trace, q *query) []trace {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := []trace{}
	for _, t := range slices.Backward(*traces) {
		if matches(q.slot, t.Slot) && matches(q.blockHash, t.BlockHash) && matches(q.blockNumber, t.BlockNumber) &&
			matches(q.proposer, t.Proposer) && matches(q.builder, t.Builder) && t.Slot <= cmp.Or(q.cursor, t.Slot) {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b trace) int { return cmp.Compare(b.Slot, a.Slot) })
	return found
}

func (r *Relay) listDelivered(w http.ResponseWriter, request *http.Request) error {
	values := request.URL.Query()
	if values.Get("slot") != "" && values.Get("cursor") != "" {
		return badRequest("cannot specify both slot and cursor")
	}
	q, err := parseQuery(values, maxDelivered)
	if err != nil {
		return err
	}
	found := r.find(&r.delivered, &q)
	switch values.Get("order_by") {
	case "value":
		slices.SortStableFunc(found, func(a, b trace) int { return a.Value.Cmp(b.Value) })
	case "-value":
		slices.SortStableFunc(found, func(a, b trace) int { return b.Value.Cmp(a.Value) })
	}
	return respond(w, found[:min(uint64(len(found)), q.limit)])
}

func (r *Relay) listReceived(w http.ResponseWriter, request *http.Request) error {
	values := request.URL.Query()
	if values.Get("cursor") != "" {
		return badRequest("cursor argument not supported")
	}
	values.Del("proposer_pubkey")
	q, err := parseQuery(values, maxReceived)
	if err != nil {
		return err
	}
	if q == (query{limit: q.limit}) {
		return badRequest("need to query for specific slot or block_hash or block_number or builder_pubkey")
	}
	found := r.find(&r.received, &q)
	// The limit applies only to a query by builder alone.
	if q == (query{limit: q.limit, builder: q.builder}) {
		found = found[:min(uint64(len(found)), q.limit)]
	}
	return respond(w, found)
}

func (r *Relay) showRegistration(w http.ResponseWriter, request *http.Request) error {
	var key phase0.BLSPubKey
	text := request.URL.Query().Get("pubkey")
	if text == "" {
		return badRequest("missing pubkey argument")
	}
	if hexutil.UnmarshalFixedText("", []byte(text), key[:]) != nil {
		return badRequest("invalid pubkey")
	}
	registration := r.registrationOf(key)
	if registration == nil {
		return badRequest("no registration found for validator %s", key)
	}
	return respond(w, registration)
}

func respond[T any](w http.ResponseWriter, value T) error {
	w.Header().Set("Content-Type", string(builderapi.JSON))
	return json.NewEncoder(w).Encode(value)
}
