package relay

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/wait"
)

// payloadCutoff is how far into its slot a block is still unblinded.
const payloadCutoff = 4 * time.Second

var errNoPayload = badRequest("no execution payload for this request")

func (r *Relay) submitV1(w http.ResponseWriter, request *http.Request) error {
	encoding, err := accepted(request)
	if err != nil {
		return err
	}
	made, err := r.submit(request, false)
	if err != nil {
		return err
	}
	return made.contents.In(made.fork).Respond(w, encoding)
}

func (r *Relay) submitV2(w http.ResponseWriter, request *http.Request) error {
	_, err := r.submit(request, true)
	if err == nil {
		w.WriteHeader(http.StatusAccepted)
	}
	return err
}

// submit delivers a block, and starts to publish it.
func (r *Relay) submit(request *http.Request, v2 bool) (*offer, error) {
	_, data, err := readBody(request)
	if err != nil {
		return nil, err
	}
	block, err := r.network.BlindedBlock(request.Header, data)
	if err != nil {
		return nil, badRequest("failed to decode payload: %v", err)
	}
	slot, ctx := uint64(block.Block.Slot), request.Context()
	if v2 && r.injects(evidence.NoV2, slot, evidence.SubmitEndpoint) {
		return nil, &refusal{http.StatusNotFound, "404 page not found"}
	}
	if err := cmp.Or(r.brokenAt(slot, evidence.SubmitEndpoint), r.verifyProposer(ctx, block)); err != nil {
		return nil, err
	}
	made, err := r.offerBehind(block)
	if err != nil {
		return nil, err
	}
	wait.For(ctx, time.Until(r.network.Start(slot)))
	if r.has(evidence.Withhold, slot) {
		wait.For(ctx, 2*r.network.SlotTime)
		return nil, cmp.Or(ctx.Err(), errNoPayload)
	}
	if into := time.Since(r.network.Start(slot)); into > payloadCutoff {
		return nil, badRequest("sent too late - %d ms into slot", into.Milliseconds())
	}
	if !block.Matches(made.contents) {
		return nil, badRequest("invalid execution payload header")
	}
	first, err := r.deliver(made)
	if first && r.Verbose {
		r.logf("slot %d: delivered %s for %s", slot, made.trace.BlockHash, evidence.FormatEther(made.trace.Value))
	}
	if first {
		r.background.Go(func() { r.publish(block, made, v2) })
	}
	return made, err
}

func (r *Relay) verifyProposer(ctx context.Context, block *builderapi.BlindedBlock) error {
	slot := uint64(block.Block.Slot)
	if slot > r.network.SlotAt(time.Now())+1 {
		return errNoPayload
	}
	index, key, err := r.proposerOf(ctx, slot)
	if err != nil {
		return err
	}
	if index != block.Block.ProposerIndex {
		return badRequest("not the expected proposer index")
	}
	if _, domain, err := r.network.ForkAt(slot); err != nil || !builderapi.Verify(key, *block.Signature, block.BlockRoot, domain) {
		return badRequest("could not verify payload signature")
	}
	return nil
}

// offerBehind finds the offer that a block took. Sidecars send a block to every
// relay, so most often there is none.
func (r *Relay) offerBehind(block *builderapi.BlindedBlock) (*offer, error) {
	a := r.auctionFor(auctionKey{uint64(block.Block.Slot), common.Hash(block.Block.Header.ParentHash)})
	if a == nil {
		return nil, errNoPayload
	}
	a.building.Lock()
	defer a.building.Unlock()
	if a.offer != nil && a.offer.twin != nil {
		r.list(&r.delivered, *a.offer.twin)
		a.offer.twin = nil
	}
	if a.offer == nil || a.offer.trace.BlockHash != block.BlockHash() {
		return nil, errNoPayload
	}
	return a.offer, nil
}

// deliver gives out one block for a slot, as often as it is asked for.
func (r *Relay) deliver(made *offer) (first bool, err error) {
	r.mu.Lock()
	last, listed := r.lastDelivered, made.trace
	if first = listed.Slot > last.Slot; first {
		r.lastDelivered = listed
	}
	r.mu.Unlock()
	switch {
	case first && r.has(evidence.WrongHash, listed.Slot):
		listed.BlockHash[0] ^= 0xff
		r.list(&r.delivered, listed)
	case first:
		r.list(&r.delivered, listed)
	case listed.Slot < last.Slot:
		err = badRequest("payload for this slot was already delivered")
	case listed.BlockHash != last.BlockHash:
		err = badRequest("another payload for this slot was already delivered")
	}
	return first, err
}

// publish reports a failure only where the relay is the one to publish. After
// v1 the proposer does so too, and an old beacon node lacks the endpoint.
func (r *Relay) publish(block *builderapi.BlindedBlock, made *offer, onlyPublisher bool) {
	ctx, cancel := context.WithTimeout(r.life, beaconTimeout)
	defer cancel()
	_, publication := block.Unblind(made.contents)
	encoded, err := publication.Encode(builderapi.SSZ)
	if err == nil {
		header := http.Header{}
		publication.Label(header, builderapi.SSZ)
		err = r.Beacon.Publish(ctx, header, encoded)
	}
	if err != nil && onlyPublisher {
		r.logf("slot %d: the beacon node did not take the block: %v", block.Block.Slot, err)
	}
}
