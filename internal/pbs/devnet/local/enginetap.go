package local

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/beacon/engine"
	json "github.com/go-json-experiment/json/v1"

	"assay/internal/pbs/api"
)

// tapEngine tells the relays what the node asks geth to build. Lodestar 1.5
// has no payload_attributes event, and every node makes this call.
func (n *realNode) tapEngine(geth http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body bytes.Buffer
		request.Body = io.NopCloser(io.TeeReader(request.Body, &body))
		seen := &exchange{ResponseWriter: w, caller: request.Context()}
		geth.ServeHTTP(seen, request)
		if proposal := n.proposalIn(body.Bytes()); proposal != nil && seen.status == http.StatusOK {
			for _, started := range n.relays {
				started.Prepare(proposal)
			}
		}
	})
}

func (n *realNode) proposalIn(request []byte) *api.Proposal {
	var call struct {
		Method string
		Params [2]json.RawMessage
	}
	var state engine.ForkchoiceStateV1
	var attributes *engine.PayloadAttributes
	if json.Unmarshal(request, &call) != nil || !strings.HasPrefix(call.Method, "engine_forkchoiceUpdated") ||
		errors.Join(json.Unmarshal(call.Params[0], &state), json.Unmarshal(call.Params[1], &attributes)) != nil || attributes == nil {
		return nil
	}
	proposal := &api.Proposal{Slot: n.network.SlotAt(time.Unix(int64(attributes.Timestamp), 0)), ParentHash: state.HeadBlockHash}
	proposal.Attributes.Timestamp, proposal.Attributes.PrevRandao, proposal.Attributes.ParentRoot = attributes.Timestamp, attributes.Random, attributes.BeaconRoot
	for _, withdrawal := range attributes.Withdrawals {
		proposal.Attributes.Withdrawals = append(proposal.Attributes.Withdrawals, api.Withdrawal(*withdrawal))
	}
	return proposal
}
