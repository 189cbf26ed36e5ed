package sidecar_test

// The reference sidecar is written from ethereum/builder-specs. Of assay it uses
// only the containers and signatures of builderapi. Each call of has is a bug that
// -bug turns on; bugs_test.go lists them.

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/holiman/uint256"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

const (
	// maxReply holds the most blobs beside the largest block, in JSON.
	maxReply = 32 << 20
	maxBid   = 1 << 20
	// maxRequest holds 100,000 registrations in JSON.
	maxRequest = 64 << 20
	lateInSlot = 2 * time.Second
	preferSSZ  = string(builderapi.SSZ) + ";q=1," + string(builderapi.JSON) + ";q=0.9"
)

type relay struct {
	url string
	key phase0.BLSPubKey
}

type reference struct {
	// relays are asked for bids, unless the proposer is in muxes. all has those of both.
	relays, all []relay
	muxes       map[string][]relay

	domain                                         builderapi.Domain
	forkSlots                                      map[builderapi.Fork]uint64
	genesisTime, slotSeconds                       uint64
	minBid                                         uint256.Int
	headerTimeout, payloadTimeout, registerTimeout time.Duration
	skipSigverify, relayCheck                      bool
	client                                         *http.Client

	bug string
	// remembered is for bugs only: a correct sidecar needs no state.
	remembered sync.Map
}

func (s *reference) has(bug string) bool { return s.bug == bug }

func referenceSidecar() {
	s := &reference{muxes: map[string][]relay{}, forkSlots: map[builderapi.Fork]uint64{}}
	listen := s.parseFlags()
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	s.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /eth/v1/builder/status", s.status)
	routes.HandleFunc("POST /eth/v1/builder/validators", s.registerValidator)
	routes.HandleFunc("GET /eth/v1/builder/header/{slot}/{parent}/{proposer}", s.getHeader)
	routes.HandleFunc("POST /eth/v1/builder/blinded_blocks", s.submitBlindedBlock)
	routes.HandleFunc("POST /eth/v2/builder/blinded_blocks", s.submitBlindedBlock)
	log.Fatal(http.ListenAndServe(listen, routes))
}

func (s *reference) parseFlags() (listen string) {
	flags := flag.NewFlagSet("reference", flag.ExitOnError)
	flags.StringVar(&listen, "listen", "", "")
	flags.StringVar(&s.bug, "bug", "", "")
	flags.Uint64Var(&s.genesisTime, "genesis-time", 0, "")
	flags.Uint64Var(&s.slotSeconds, "slot-seconds", 12, "")
	flags.BoolVar(&s.skipSigverify, "skip-sigverify", false, "")
	flags.BoolVar(&s.relayCheck, "relay-check", false, "")
	version, minBid := flags.String("genesis-version", "", ""), flags.String("min-bid", "0", "")
	forks, relays, muxes := flags.String("forks", "", ""), flags.String("relays", "", ""), flags.String("mux", "", "")
	header, payload, register := flags.Int("header-timeout", 950, ""), flags.Int("payload-timeout", 4000, ""), flags.Int("register-timeout", 3000, "")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.

	s.headerTimeout, s.payloadTimeout, s.registerTimeout = time.Duration(*header)*time.Millisecond, time.Duration(*payload)*time.Millisecond, time.Duration(*register)*time.Millisecond
	s.domain = builderapi.BuilderDomain(phase0.Version(hexutil.MustDecode(*version)))
	s.minBid, _ = evidence.ParseEther(*minBid)
	for pair := range strings.FieldsSeq(*forks) {
		name, slot, _ := strings.Cut(pair, "=")
		fork, _ := builderapi.ParseFork(name) // The profile gives only valid ones.
		s.forkSlots[fork], _ = strconv.ParseUint(slot, 10, 64)
	}
	add := func(address string) relay {
		parsed, err := url.Parse(address)
		if err != nil {
			log.Fatal(err)
		}
		added := relay{"http://" + parsed.Host, phase0.BLSPubKey(hexutil.MustDecode(parsed.User.Username()))}
		if !slices.Contains(s.all, added) {
			s.all = append(s.all, added)
		}
		return added
	}
	for address := range strings.FieldsSeq(*relays) {
		s.relays = append(s.relays, add(address))
	}
	for pair := range strings.FieldsSeq(*muxes) {
		proposer, address, _ := strings.Cut(pair, "=")
		s.muxes[proposer] = append(s.muxes[proposer], add(address))
	}
	return listen
}

func (s *reference) forkAt(slot uint64) (active builderapi.Fork) {
	for fork, first := range s.forkSlots {
		if first <= slot {
			active = max(active, fork)
		}
	}
	return active
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// call gives an error for any status but 2xx, and with it the reply.
func (s *reference) call(ctx context.Context, method, address string, header http.Header, body []byte, limit int64) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header = header.Clone()
	response, err := s.client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	if s.has("small-reply-limit") {
		limit = 1 << 20
	}
	answer := reply{status: response.StatusCode, header: response.Header}
	if answer.body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, limit)); err != nil {
		return reply{}, err
	}
	if answer.status/100 != 2 {
		return answer, fmt.Errorf("%s answered %d", address, answer.status)
	}
	return answer, nil
}

// firstSuccess asks all the relays at once. Those that have not answered when one
// succeeds keep the rest of their time, so that each gets the request.
func firstSuccess[T any](relays []relay, timeout time.Duration, ask func(context.Context, relay) (T, error)) (none T, err error) {
	type result struct {
		value T
		err   error
	}
	results := make(chan result, len(relays))
	for _, to := range relays {
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), timeout)
			defer cancel()
			value, err := ask(ctx, to)
			results <- result{value, err}
		}()
	}
	deadline := time.After(timeout)
	for range relays {
		select {
		case got := <-results:
			if got.err == nil {
				return got.value, nil
			}
			err = errors.Join(err, got.err)
		case <-deadline:
			return none, errors.Join(err, context.DeadlineExceeded)
		}
	}
	return none, err
}

func refuse(w http.ResponseWriter, status int, err error) {
	log.Print(err)
	builderapi.Fail(w, status, err.Error())
}

func (s *reference) status(w http.ResponseWriter, _ *http.Request) {
	if !s.relayCheck || s.has("status-always-ok") {
		return
	}
	relays := s.all
	if s.has("status-of-first-relay") {
		relays = relays[:1]
	}
	_, err := firstSuccess(relays, s.headerTimeout, func(ctx context.Context, to relay) (reply, error) {
		return s.call(ctx, http.MethodGet, to.url+"/eth/v1/builder/status", http.Header{}, nil, maxBid)
	})
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
	}
}
