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

// Endpoint is a sidecar or a relay.
type Endpoint struct {
	Name, URL string
	// Key is a relay's. Behind a sidecar a proposer knows none, and verifies no bid.
	Key *phase0.BLSPubKey
}

// BuilderClient is the builder API, as the proposer calls it.
type BuilderClient struct {
	Network                       *builderapi.Network
	Fork                          builderapi.Fork
	Endpoints                     []Endpoint
	HTTP                          *http.Client
	HeaderTimeout, PayloadTimeout time.Duration

	registrations []*apiv1.SignedValidatorRegistration
}

type reply struct {
	status int
	header http.Header
	data   []byte
}

func (c *BuilderClient) call(ctx context.Context, endpoint Endpoint, method, path string, header http.Header, body []byte) (*reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, endpoint.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header.Clone()
	request.Header.Set("User-Agent", "assay")
	response, err := c.HTTP.Do(request)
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

// askAll calls every endpoint at once, and gives the errors with their names.
func (c *BuilderClient) askAll(ctx context.Context, timeout time.Duration, what string, ask func(context.Context, int, Endpoint) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	failures := make([]string, len(c.Endpoints))
	var asking sync.WaitGroup
	for i, endpoint := range c.Endpoints {
		asking.Go(func() {
			if err := ask(ctx, i, endpoint); errors.Is(err, context.DeadlineExceeded) {
				failures[i] = fmt.Sprintf("; %s gave no answer in %s", endpoint.Name, timeout)
			} else if err != nil {
				failures[i] = fmt.Sprintf("; %s: %v", endpoint.Name, err)
			}
		})
	}
	asking.Wait()
	if text := strings.Join(failures, ""); text != "" {
		return errors.New(what + " failed: " + text[len("; "):])
	}
	return nil
}

func (c *BuilderClient) register(ctx context.Context) error {
	body, err := json.Marshal(c.registrations)
	if err != nil {
		return err
	}
	return c.askAll(ctx, upkeepTimeout, "registerValidator", func(ctx context.Context, _ int, endpoint Endpoint) error {
		_, err := c.call(ctx, endpoint, http.MethodPost, "/eth/v1/builder/validators", http.Header{"Content-Type": {string(builderapi.JSON)}}, body)
		return err
	})
}

func (c *BuilderClient) status(ctx context.Context) error {
	return c.askAll(ctx, upkeepTimeout, "the status call", func(ctx context.Context, _ int, endpoint Endpoint) error {
		_, err := c.call(ctx, endpoint, http.MethodGet, "/eth/v1/builder/status", http.Header{}, nil)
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

// offered is a bid, and the encoding that its endpoint has shown that it knows.
type offered struct {
	*builderapi.SignedBid
	encoding builderapi.Encoding
}

// bestBid may give a bid beside the errors of other endpoints.
func (c *BuilderClient) bestBid(ctx context.Context, proposal *api.Proposal, proposer evidence.Pubkey) (best *offered, err error) {
	header := accept(proposal.Slot)
	header.Set("Date-Milliseconds", strconv.FormatInt(time.Now().UnixMilli(), 10))
	header.Set("X-Timeout-Ms", strconv.FormatInt(c.HeaderTimeout.Milliseconds(), 10))
	bids := make([]*offered, len(c.Endpoints))
	err = c.askAll(ctx, c.HeaderTimeout, "getHeader", func(ctx context.Context, i int, endpoint Endpoint) error {
		answer, err := c.call(ctx, endpoint, http.MethodGet, fmt.Sprintf("/eth/v1/builder/header/%d/%s/%s", proposal.Slot, proposal.ParentHash, proposer), header, nil)
		if err == nil && answer.status != http.StatusNoContent {
			bids[i], err = c.readBid(answer, endpoint, proposal)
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

func (c *BuilderClient) readBid(answer *reply, endpoint Endpoint, proposal *api.Proposal) (*offered, error) {
	body, err := builderapi.ResponseBody(c.Fork, answer.header, answer.data)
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
	root, err := bid.Message.In(c.Fork).Root()
	if err != nil || (endpoint.Key != nil && !builderapi.Verify(*endpoint.Key, bid.Signature, root, c.Network.BuilderDomain())) {
		return nil, cmp.Or(err, errors.New("the bid's signature is not the relay's"))
	}
	return &offered{bid, body.Encoding}, nil
}

// submit sends the block to every endpoint, as a sidecar would, and succeeds if one
// takes it. From Fulu on that is by v2, which gives nothing back.
func (c *BuilderClient) submit(ctx context.Context, block *builderapi.BlindedBlock, encoding builderapi.Encoding) (*builderapi.Contents, error) {
	encoded, err := block.Encode(encoding)
	if err != nil {
		return nil, err
	}
	path, header := "/eth/v1/builder/blinded_blocks", accept(uint64(block.Block.Slot))
	if c.Fork >= builderapi.Fulu {
		path = "/eth/v2/builder/blinded_blocks"
	}
	block.Label(header, encoding)
	contents, taken := make([]*builderapi.Contents, len(c.Endpoints)), make([]bool, len(c.Endpoints))
	err = c.askAll(ctx, c.PayloadTimeout, "submitBlindedBlock", func(ctx context.Context, i int, endpoint Endpoint) error {
		answer, err := c.call(ctx, endpoint, http.MethodPost, path, header, encoded)
		if err == nil && c.Fork < builderapi.Fulu {
			var body builderapi.Body
			if body, err = builderapi.ResponseBody(c.Fork, answer.header, answer.data); err == nil {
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
