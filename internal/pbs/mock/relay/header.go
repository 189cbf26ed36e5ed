package relay

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/attestantio/go-eth2-client/spec/phase0"
	"github.com/coder/websocket"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

// headerCutoff is how far into its slot a bid is still given.
const headerCutoff = 3 * time.Second

type headerRequest struct {
	auctionKey
	proposer phase0.BLSPubKey
}

func (r *Relay) parseHeaderRequest(request *http.Request) (parsed headerRequest, err error) {
	if parsed.slot, err = strconv.ParseUint(request.PathValue("slot"), 10, 40); err != nil {
		return parsed, badRequest("invalid slot")
	}
	if hexutil.UnmarshalFixedText("", []byte(request.PathValue("pubkey")), parsed.proposer[:]) != nil {
		return parsed, badRequest("invalid pubkey")
	}
	if parsed.parent.UnmarshalText([]byte(request.PathValue("parent"))) != nil {
		return parsed, badRequest("invalid hash")
	}
	r.mu.Lock()
	newest := r.newestSlot
	r.mu.Unlock()
	// The newest announced slot is one past the head.
	if parsed.slot+1 < newest {
		return parsed, badRequest("slot is too old")
	}
	return parsed, r.brokenAt(parsed.slot, evidence.HeaderEndpoint)
}

// offerFor gives nil for no bid.
func (r *Relay) offerFor(ctx context.Context, request headerRequest) (*offer, error) {
	if r.DelayBid != nil {
		r.DelayBid(ctx, request.slot, request.parent)
	}
	if r.has(evidence.Slow, request.slot) {
		wait.For(ctx, max(r.network.SlotTime*9/10, r.MinSlowDelay))
	}
	into := time.Since(r.network.Start(request.slot)).Round(time.Millisecond)
	noBid := func(format string, args ...any) (*offer, error) {
		if r.Verbose && ctx.Err() == nil {
			r.logf("no bid for slot %d: %s", request.slot, fmt.Sprintf(format, args...))
		}
		return nil, ctx.Err()
	}
	switch {
	case r.injects(evidence.NoBids, request.slot, evidence.HeaderEndpoint):
		return noBid("the fault %s is on", evidence.NoBids)
	case into > headerCutoff:
		return noBid("it is %s into the slot, and bids end after %s", into, headerCutoff)
	case into < -2*r.network.SlotTime:
		return noBid("the slot starts only in %s", -into)
	}
	a := r.auctionFor(request.auctionKey)
	if a == nil {
		return noBid("the relay already has %d auctions open, which is its limit", maxAuctions)
	}
	// After a late block, a proposer asks as its beacon node announces the parent.
	select {
	case <-a.announced:
	case <-time.After(min(r.network.SlotTime/4, headerCutoff/10)):
		return noBid("the beacon node has sent no payload_attributes event for this slot with the parent %s", request.parent)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch made, err := r.offerIn(a); {
	case err != nil:
		r.logf("no bid for slot %d: %v", request.slot, err)
		return nil, ctx.Err()
	case made == nil:
		return noBid("the slot's proposer has not registered")
	case made.trace.Proposer != request.proposer:
		return noBid("getHeader names the validator %s, but the slot's proposer is %s", request.proposer, made.trace.Proposer)
	case made.bid.Message.Value.IsZero():
		return noBid("the block has no fees, and there is no subsidy")
	default:
		return made, ctx.Err()
	}
}

func (r *Relay) header(w http.ResponseWriter, request *http.Request) error {
	encoding, err := accepted(request)
	if err != nil {
		return err
	}
	parsed, err := r.parseHeaderRequest(request)
	if err != nil {
		return err
	}
	made, err := r.offerFor(request.Context(), parsed)
	if err != nil {
		return err
	}
	if made == nil {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return made.bid.In(made.fork).Respond(w, encoding)
}

// stream is helix's header stream, as Commit-Boost reads it. With one bid to a
// slot there is one frame, and then a close, on which Commit-Boost answers at once.
func (r *Relay) stream(w http.ResponseWriter, request *http.Request) error {
	began := time.Now()
	if !r.AdmitsStream(request.Header) {
		return &refusal{http.StatusUnauthorized, "this API key may not stream headers"}
	}
	parsed, err := r.parseHeaderRequest(request)
	if err != nil {
		return err
	}
	conn, err := websocket.Accept(w, request, nil)
	if err != nil {
		return nil // Accept has answered.
	}
	defer conn.Close(websocket.StatusNormalClosure, "")
	ctx := conn.CloseRead(r.life)
	made, err := r.offerFor(ctx, parsed)
	if made != nil && err == nil {
		err = writeBid(ctx, conn, made)
	}
	call := evidence.HeaderCall{Call: r.network.Timed(parsed.slot, began, time.Now()), Parent: parsed.parent, Proposer: builderapi.Pubkey(parsed.proposer)}
	if err == nil && made == nil {
		call.Status = http.StatusNoContent
	} else if err == nil {
		call.Status = http.StatusOK
		made.bid.Describe(made.fork, &call)
	}
	r.Streamed(call)
	return nil
}

func writeBid(ctx context.Context, conn *websocket.Conn, made *offer) error {
	const bidFrame = 1
	encoded, err := made.bid.In(made.fork).Encode(builderapi.SSZ)
	if err != nil {
		return err
	}
	return conn.Write(ctx, websocket.MessageBinary, append([]byte{bidFrame, byte(made.fork)}, encoded...))
}
