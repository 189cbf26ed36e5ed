package sidecar_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	bellatrixlists "github.com/attestantio/go-eth2-client/util/bellatrix"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/go-json-experiment/json"

	"assay/internal/pbs/builderapi"
)

var noTransactions, _ = new(bellatrixlists.ExecutionPayloadTransactions).HashTreeRoot()

type auction struct {
	slot     uint64
	parent   common.Hash
	proposer phase0.BLSPubKey
}

type bid struct {
	*builderapi.SignedBid
	fork builderapi.Fork
	from relay
}

func parseAuction(request *http.Request) (a auction, err error) {
	a.slot, err = strconv.ParseUint(request.PathValue("slot"), 10, 64)
	return a, errors.Join(err, a.parent.UnmarshalText([]byte(request.PathValue("parent"))),
		hexutil.UnmarshalFixedText("pubkey", []byte(request.PathValue("proposer")), a.proposer[:]))
}

func (s *reference) getHeader(w http.ResponseWriter, request *http.Request) {
	a, err := parseAuction(request)
	if err != nil && !s.has("malformed-path-taken") {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	encoding, err := builderapi.Accepted(request.Header)
	if err != nil {
		refuse(w, http.StatusNotAcceptable, err)
		return
	}
	if s.has("accept-ignored") {
		encoding = builderapi.SSZ
	}
	if start := time.Unix(int64(s.genesisTime+a.slot*s.slotSeconds), 0); time.Since(start) > lateInSlot && !s.has("late-in-slot-ignored") {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.waste()
	best := s.bestOf(s.collectBids(request.Context(), a))
	if s.has("bid-cached-by-slot") && best != nil {
		first, _ := s.remembered.LoadOrStore(a.slot, best)
		best = first.(*bid)
	}
	switch {
	case best == nil && s.has("no-bid-is-an-error"):
		refuse(w, http.StatusBadGateway, errors.New("no bid"))
	case best == nil, s.has("only-winner-verified") && !s.isSigned(best):
		w.WriteHeader(http.StatusNoContent)
	default:
		s.serve(w, best, encoding)
	}
}

func (s *reference) serve(w http.ResponseWriter, best *bid, encoding builderapi.Encoding) {
	switch s.bug {
	case "block-to-first-bidder-only", "block-needs-cached-bid":
		s.remembered.Store(best.Message.Header.BlockHash, best.from)
	case "requests-dropped-from-bid":
		if requests := best.Message.Requests; requests != nil {
			requests.Consolidations = requests.Consolidations[:0]
		}
	}
	if err := best.In(best.fork).Respond(w, encoding); err != nil {
		refuse(w, http.StatusInternalServerError, err)
	}
}

// waste holds the bugs that cost resources and change no answer.
func (s *reference) waste() {
	switch s.bug {
	case "memory-leak":
		kept := slices.Repeat([]byte{1}, 128<<10)
		s.remembered.Store(&kept, nil)
	case "connection-leak":
		if conn, err := net.Dial("tcp", strings.TrimPrefix(s.all[0].url, "http://")); err == nil {
			s.remembered.Store(conn, nil)
		}
	}
}

// collectBids gives the valid ones, in the order of their arrival.
func (s *reference) collectBids(ctx context.Context, a auction) (bids []*bid) {
	relays, timeout := s.relays, s.headerTimeout
	if own := s.muxes[a.proposer.String()]; own != nil && !s.has("mux-ignored") {
		relays = own
	}
	switch s.bug {
	case "payload-timeout-for-bids":
		timeout = s.payloadTimeout
	case "bids-cut-short":
		timeout /= 5
	case "eight-relays-at-most":
		relays = relays[:min(len(relays), 8)]
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var asking sync.WaitGroup
	var mu sync.Mutex
	for _, to := range relays {
		asking.Go(func() {
			offered, err := s.askForBid(ctx, to, a)
			if offered != nil {
				err = s.checkBid(offered, a)
			}
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				log.Printf("slot %d: %s: %v", a.slot, to.url, err)
			} else if offered != nil {
				bids = append(bids, offered)
			}
			if (s.has("first-bid-wins") && len(bids) > 0) || (s.has("one-error-ends-auction") && err != nil) {
				cancel()
			}
		})
		if s.has("relays-asked-in-turn") {
			asking.Wait()
		}
	}
	asking.Wait()
	if s.has("bid-held-back") {
		time.Sleep(s.headerTimeout / 6)
	}
	return bids
}

// askForBid gives nil if the relay has none.
func (s *reference) askForBid(ctx context.Context, to relay, a auction) (*bid, error) {
	address := fmt.Sprintf("%s/eth/v1/builder/header/%d/%s/%s", to.url, a.slot, a.parent, a.proposer)
	answer, err := s.call(ctx, http.MethodGet, address, http.Header{"Accept": {preferSSZ}}, nil, maxBid)
	if answer.status == http.StatusNotAcceptable {
		answer, err = s.call(ctx, http.MethodGet, address, http.Header{"Accept": {string(builderapi.JSON)}}, nil, maxBid)
	}
	if err != nil || answer.status == http.StatusNoContent {
		return nil, err
	}
	fork, err := forkOf(answer)
	var body builderapi.Body
	if err == nil {
		body, err = builderapi.ResponseBody(fork, answer.header, answer.body)
	}
	var signed *builderapi.SignedBid
	if err == nil {
		signed, err = body.Bid()
	}
	if err != nil && s.has("malformed-bid-panics") {
		panic(err)
	} else if err != nil {
		return nil, err
	}
	return &bid{signed, fork, to}, nil
}

// forkOf reads the header, which JSON may leave out, since its envelope has the version.
func forkOf(answer reply) (builderapi.Fork, error) {
	envelope := struct {
		Version string `json:"version"`
	}{answer.header.Get(builderapi.VersionHeader)}
	if envelope.Version == "" {
		if err := json.Unmarshal(answer.body, &envelope); err != nil {
			return 0, err
		}
	}
	return builderapi.ParseFork(envelope.Version)
}

func (s *reference) checkBid(b *bid, a auction) error {
	header, value := b.Message.Header, b.Message.Value
	for _, rule := range []struct {
		broken bool
		// ignoredBy is the bug that leaves the rule out.
		ignoredBy, text string
	}{
		{b.fork != s.forkAt(a.slot), "fork-unchecked", "it is for another fork"},
		{common.Hash(header.ParentHash) != a.parent, "parent-unchecked", "it has another parent"},
		{header.Timestamp < s.genesisTime+a.slot*s.slotSeconds, "timestamp-unchecked", "it is for an earlier slot"},
		{header.Timestamp > s.genesisTime+a.slot*s.slotSeconds, "later-timestamp-taken", "it is for a later slot"},
		{header.BlockHash == phase0.Hash32{}, "zero-hash-taken", "it has no block hash"},
		{header.TransactionsRoot == noTransactions, "empty-block-taken", "its block is empty"},
		{value.IsZero(), "zero-value-taken", "it pays nothing"},
		{value.Lt(&s.minBid) || (s.has("min-bid-exclusive") && value.Eq(&s.minBid)), "min-bid-ignored", "it is under the min-bid"},
		{!s.has("only-winner-verified") && !s.isSigned(b), "signature-unchecked", "the relay did not sign it"},
	} {
		if rule.broken && !s.has(rule.ignoredBy) {
			return errors.New("the bid is dropped: " + rule.text)
		}
	}
	return nil
}

func (s *reference) isSigned(b *bid) bool {
	key := b.from.key
	if s.has("key-taken-from-bid") {
		key = b.Message.Pubkey
	}
	if s.skipSigverify {
		return b.Message.Pubkey == key
	}
	root, err := b.Message.In(b.fork).Root()
	if s.has("mainnet-domain-taken") && builderapi.Verify(key, b.Signature, root, builderapi.BuilderDomain(phase0.Version{})) {
		return true
	}
	return err == nil && b.Message.Pubkey == key && builderapi.Verify(key, b.Signature, root, s.domain)
}

func (s *reference) bestOf(bids []*bid) *bid {
	if len(bids) == 0 {
		return nil
	}
	return slices.MaxFunc(bids, func(a, b *bid) int {
		switch x, y := a.Message.Value, b.Message.Value; s.bug {
		case "values-compared-as-uint64":
			return cmp.Compare(x.Uint64(), y.Uint64())
		case "values-compared-as-floats":
			return cmp.Compare(x.Float64(), y.Float64())
		case "values-compared-as-text":
			return cmp.Compare(x.Dec(), y.Dec())
		default:
			return x.Cmp(y)
		}
	})
}
