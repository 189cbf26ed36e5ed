// Package relay is a relay with a builder of its own, which misbehaves on request.
// Its checks, limits and error texts follow mev-boost-relay's.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/cenkalti/backoff/v5"
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"assay/internal/bounded"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/mock/builder"
)

// maxRequest holds 70,000 registrations in JSON.
const maxRequest = 32 * bounded.MiB

// Config is what a relay is made of.
type Config struct {
	Name    string
	Key     *builderapi.Key
	Subsidy uint256.Int
	Builder *builder.Builder
	Beacon  api.Beacon
	// DelayBid, if it is set, is waited for before each bid is given.
	DelayBid func(ctx context.Context, slot uint64, parent common.Hash)
	// MinSlowDelay makes a slow bid miss a timeout that is longer than most of a slot.
	MinSlowDelay time.Duration
	// AdmitsStream says whether a request with these headers may stream bids.
	AdmitsStream func(http.Header) bool
	// Streamed hears of each stream, which no HTTP handler around ours can read.
	Streamed func(evidence.HeaderCall)
	// Log takes a line for each failure of the relay's own, and if Verbose for each
	// delivery and each request that gets no bid.
	Log     func(line string)
	Verbose bool
}

// Relay serves the builder API and the Data API.
type Relay struct {
	Config
	// life ends the work that outlasts a request.
	life       context.Context
	background sync.WaitGroup
	// network may be read once connected is closed.
	network   builderapi.Network
	connected chan struct{}
	faults    atomic.Pointer[[]evidence.Fault]
	known     knownValidators

	mu                  sync.Mutex
	registrations       map[phase0.BLSPubKey]*apiv1.SignedValidatorRegistration
	auctions            map[auctionKey]*auction
	newestSlot          uint64
	lastDelivered       trace
	received, delivered []trace
	injected            []evidence.InjectedAnswers
}

// New makes a relay that works until the context ends. It holds all requests but
// status back until Connect has succeeded.
func New(ctx context.Context, config Config) *Relay {
	r := &Relay{
		Config: config, life: ctx, connected: make(chan struct{}),
		registrations: map[phase0.BLSPubKey]*apiv1.SignedValidatorRegistration{}, auctions: map[auctionKey]*auction{},
	}
	r.Inject(nil)
	return r
}

// Connect learns the chain from the beacon node.
func (r *Relay) Connect(ctx context.Context) (*builderapi.Network, error) {
	network, err := r.Beacon.Network(ctx)
	if err != nil {
		return nil, err
	}
	if network.Preset != "mainnet" {
		return nil, fmt.Errorf("the chain's preset is %q: the relay supports only the mainnet preset", network.Preset)
	}
	r.network.Network = network
	close(r.connected)
	return &r.network, nil
}

func (r *Relay) isConnected() bool {
	select {
	case <-r.connected:
		return true
	default:
		return false
	}
}

// FollowProposals builds for each slot that the beacon node announces.
func (r *Relay) FollowProposals() {
	r.background.Go(func() {
		_, _ = backoff.Retry(r.life, func() (struct{}, error) { // It ends only with the relay.
			err := r.Beacon.FollowProposals(r.life, r.prepareAnnounced)
			r.logf("no payload attributes from the beacon node: %v", err)
			return struct{}{}, err
		}, backoff.WithBackOff(backoff.NewConstantBackOff(r.network.SlotTime)), backoff.WithMaxElapsedTime(0))
	})
}

// prepareAnnounced goes by the event's timestamp. When Prysm gives up on reorging a
// late block, it sends this slot's attributes under the next slot's number.
func (r *Relay) prepareAnnounced(proposal *api.Proposal) {
	if slot := r.network.SlotAt(time.Unix(int64(proposal.Attributes.Timestamp), 0)); slot != proposal.Slot {
		r.logf("the payload_attributes event for slot %d has the timestamp of slot %d, and is taken for that slot", proposal.Slot, slot)
		proposal.Slot = slot
	}
	r.Prepare(proposal)
}

// URL is what a sidecar is given for the relay at an address.
func (r *Relay) URL(address string) string { return "http://" + r.Key.Public.String() + "@" + address }

// Wait returns once the context has ended, and all work with it.
func (r *Relay) Wait() { r.background.Wait() }

func (r *Relay) logf(format string, args ...any) {
	if r.life.Err() == nil {
		r.Log(r.Name + ": " + fmt.Sprintf(format, args...))
	}
}

// refusal is an error with the status to answer it with.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func badRequest(format string, args ...any) error {
	return &refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

type handler func(http.ResponseWriter, *http.Request) error

// Handler serves both APIs.
func (r *Relay) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]handler{
		builderapi.StatusRoute:   r.status,
		builderapi.RegisterRoute: r.register,
		builderapi.HeaderRoute:   r.header,
		"GET /eth/v1/builder/header_stream/{slot}/{parent}/{pubkey}": r.stream,
		builderapi.BlockRouteV1:                                   r.submitV1,
		builderapi.BlockRouteV2:                                   r.submitV2,
		"GET /relay/v1/data/bidtraces/proposer_payload_delivered": r.listDelivered,
		"GET /relay/v1/data/bidtraces/builder_blocks_received":    r.listReceived,
		"GET /relay/v1/data/validator_registration":               r.showRegistration,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			// Prysm opens its API, which Connect needs, only once it has its builder's status.
			if pattern == builderapi.StatusRoute && !r.isConnected() {
				return
			}
			select {
			case <-r.connected:
			case <-request.Context().Done():
				return
			}
			err := handle(w, request)
			if refused, ok := errors.AsType[*refusal](err); ok {
				builderapi.Fail(w, refused.status, refused.text)
			} else if err != nil && request.Context().Err() == nil {
				r.logf("%s: %v", pattern, err)
				builderapi.Fail(w, http.StatusInternalServerError, err.Error())
			}
		})
	}
	return mux
}

func (r *Relay) status(http.ResponseWriter, *http.Request) error {
	return r.brokenAt(r.network.SlotAt(time.Now()), evidence.StatusEndpoint)
}

func readBody(request *http.Request) (builderapi.Encoding, []byte, error) {
	encoding, err := builderapi.EncodingOf(request.Header)
	if err != nil {
		return "", nil, &refusal{http.StatusUnsupportedMediaType, err.Error()}
	}
	data, err := io.ReadAll(maxRequest.Reader(request.Body))
	switch {
	case errors.Is(err, maxRequest):
		return "", nil, &refusal{http.StatusRequestEntityTooLarge, "the request is " + err.Error()}
	case err != nil:
		return "", nil, badRequest("failed to read the request: %v", err)
	case len(data) == 0:
		return "", nil, badRequest("empty request")
	}
	return encoding, data, nil
}

func accepted(request *http.Request) (builderapi.Encoding, error) {
	encoding, err := builderapi.Accepted(request.Header)
	if err != nil {
		return "", &refusal{http.StatusNotAcceptable, err.Error()}
	}
	return encoding, nil
}
