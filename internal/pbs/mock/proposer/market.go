package proposer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apiv1 "github.com/attestantio/go-eth2-client/api/v1"
	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/ethereum/go-ethereum/common"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/bounded"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// upkeepTimeout is for registrations and the status.
const upkeepTimeout = 15 * time.Second

// Seller is a sidecar or a relay.
type Seller struct {
	Name, URL string
	// Key is a relay's. Behind a sidecar a proposer knows none, and verifies no bid.
	Key *phase0.BLSPubKey
}

// Market is the builder API, as the proposer calls it.
type Market struct {
	Network                       *builderapi.Network
	Fork                          builderapi.Fork
	Sellers                       []Seller
	Client                        *http.Client
	HeaderTimeout, PayloadTimeout time.Duration

	registrations []*apiv1.SignedValidatorRegistration
}

type reply struct {
	status int
	header http.Header
	data   []byte
}

func (m *Market) call(ctx context.Context, seller Seller, method, path string, header http.Header, body []byte) (*reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, seller.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header.Clone()
	request.Header.Set("User-Agent", "assay")
	response, err := m.Client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The wrapper only adds the URL.
	}
	defer response.Body.Close()
	data, err := io.ReadAll(bounded.Reply.Reader(response.Body))
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("HTTP %d: %.200s", response.StatusCode, bytes.TrimSpace(data))
	}
	return &reply{response.StatusCode, response.Header, data}, err
}

// askAll calls every seller at once, and gives the errors with their names.
func (m *Market) askAll(ctx context.Context, timeout time.Duration, what string, ask func(context.Context, int, Seller) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	failures := make([]string, len(m.Sellers))
	var asking sync.WaitGroup
	for i, seller := range m.Sellers {
		asking.Go(func() {
			if err := ask(ctx, i, seller); errors.Is(err, context.DeadlineExceeded) {
				failures[i] = fmt.Sprintf("; %s gave no answer in %s", seller.Name, timeout)
			} else if err != nil {
				failures[i] = fmt.Sprintf("; %s: %v", seller.Name, err)
			}
		})
	}
	asking.Wait()
	if text := strings.Join(failures, ""); text != "" {
		return errors.New(what + ": " + text[len("; "):])
	}
	return nil
}

func (m *Market) register(ctx context.Context) error {
	body, err := json.Marshal(m.registrations)
	if err != nil {
		return err
	}
	return m.askAll(ctx, upkeepTimeout, "registering", func(ctx context.Context, _ int, seller Seller) error {
		_, err := m.call(ctx, seller, http.MethodPost, "/eth/v1/builder/validators", http.Header{"Content-Type": {string(builderapi.JSON)}}, body)
		return err
	})
}

func (m *Market) status(ctx context.Context) error {
	return m.askAll(ctx, upkeepTimeout, "asking for the status", func(ctx context.Context, _ int, seller Seller) error {
		_, err := m.call(ctx, seller, http.MethodGet, "/eth/v1/builder/status", http.Header{}, nil)
		return err
	})
}

// accept prefers each encoding in every other slot, so that a run meets both.
func accept(slot uint64) http.Header {
	if slot%2 == 0 {
		return http.Header{"Accept": {string(builderapi.SSZ) + ";q=1.0," + string(builderapi.JSON) + ";q=0.9"}}
	}
	return http.Header{"Accept": {string(builderapi.JSON)}}
}

// offered is a bid, and the encoding that its seller has shown that it knows.
type offered struct {
	*builderapi.SignedBid
	encoding builderapi.Encoding
}

// bestBid may give a bid beside the errors of other sellers.
func (m *Market) bestBid(ctx context.Context, proposal *api.Proposal, proposer evidence.Pubkey) (best *offered, err error) {
	header := accept(proposal.Slot)
	header.Set("Date-Milliseconds", strconv.FormatInt(time.Now().UnixMilli(), 10))
	header.Set("X-Timeout-Ms", strconv.FormatInt(m.HeaderTimeout.Milliseconds(), 10))
	bids := make([]*offered, len(m.Sellers))
	err = m.askAll(ctx, m.HeaderTimeout, "asking for a bid", func(ctx context.Context, i int, seller Seller) error {
		answer, err := m.call(ctx, seller, http.MethodGet, fmt.Sprintf("/eth/v1/builder/header/%d/%s/%s", proposal.Slot, proposal.ParentHash, proposer), header, nil)
		if err == nil && answer.status != http.StatusNoContent {
			bids[i], err = m.readBid(answer, seller, proposal)
		}
		return err
	})
	for _, bid := range bids {
		if bid != nil && (best == nil || bid.Message.Value.Gt(best.Message.Value)) {
			best = bid
		}
	}
	return best, err
}

func (m *Market) readBid(answer *reply, seller Seller, proposal *api.Proposal) (*offered, error) {
	body, err := builderapi.ResponseBody(m.Fork, answer.header, answer.data)
	if err != nil {
		return nil, err
	}
	bid, err := body.Bid()
	if err != nil {
		return nil, err
	}
	if header := bid.Message.Header; common.Hash(header.ParentHash) != proposal.ParentHash || header.Timestamp != proposal.Attributes.Timestamp {
		return nil, errors.New("the bid is for another parent or slot")
	}
	root, err := bid.Message.In(m.Fork).Root()
	if err != nil || (seller.Key != nil && !builderapi.Verify(*seller.Key, bid.Signature, root, m.Network.BuilderDomain())) {
		return nil, cmp.Or(err, errors.New("the bid's signature is not the relay's"))
	}
	return &offered{bid, body.Encoding}, nil
}

// submit sends the block to every seller, as a sidecar would, and succeeds if one
// takes it. From Fulu on that is by v2, which gives nothing back.
func (m *Market) submit(ctx context.Context, block *builderapi.BlindedBlock, encoding builderapi.Encoding) (*builderapi.Contents, error) {
	encoded, err := block.Encode(encoding)
	if err != nil {
		return nil, err
	}
	path, header := "/eth/v1/builder/blinded_blocks", accept(uint64(block.Block.Slot))
	if m.Fork >= builderapi.Fulu {
		path = "/eth/v2/builder/blinded_blocks"
	}
	block.Label(header, encoding)
	contents, taken := make([]*builderapi.Contents, len(m.Sellers)), make([]bool, len(m.Sellers))
	err = m.askAll(ctx, m.PayloadTimeout, "submitting", func(ctx context.Context, i int, seller Seller) error {
		answer, err := m.call(ctx, seller, http.MethodPost, path, header, encoded)
		if err == nil && m.Fork < builderapi.Fulu {
			var body builderapi.Body
			if body, err = builderapi.ResponseBody(m.Fork, answer.header, answer.data); err == nil {
				contents[i], err = body.Contents()
			}
		}
		taken[i] = err == nil
		return err
	})
	if i := slices.Index(taken, true); i >= 0 {
		return contents[i], nil
	}
	return nil, err
}
