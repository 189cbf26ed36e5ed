package proposer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/go-json-experiment/json"

	"assay/internal/engine"
	"assay/internal/pbs/api"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/mock/builder"
)

// link is a block of the chain.
type link struct {
	slot              uint64
	root, payloadHash common.Hash
	// signed is the full block in JSON. The genesis has none.
	signed []byte
}

// signedBlock is a proposal that waits for its contents.
type signedBlock struct {
	*builderapi.BlindedBlock
	imported chan struct{}
}

// event is an element of a list, along which each subscriber moves at its own pace.
type event struct {
	topic, data string
	// next may be read once followed is closed.
	next     *event
	followed chan struct{}
}

// chain has no forks: it takes only the block that its proposer has just signed.
type chain struct {
	// importing is held while geth validates, and guards awaited.
	importing sync.Mutex
	awaited   *signedBlock

	mu     sync.Mutex
	links  []link
	newest *event
}

func newChain(genesis common.Hash) *chain {
	return &chain{links: []link{{root: crypto.Keccak256Hash(genesis[:]), payloadHash: genesis}}, newest: &event{followed: make(chan struct{})}}
}

func (c *chain) head() link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.links[len(c.links)-1]
}

func (c *chain) find(match func(link) bool) (link, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, candidate := range slices.Backward(c.links) {
		if match(candidate) {
			return candidate, true
		}
	}
	return link{}, false
}

func (c *chain) open(block *builderapi.BlindedBlock) *signedBlock {
	c.importing.Lock()
	defer c.importing.Unlock()
	c.awaited = &signedBlock{block, make(chan struct{})}
	return c.awaited
}

// close ends the wait for a block, and says whether it came.
func (c *chain) close(block *signedBlock) bool {
	c.importing.Lock()
	defer c.importing.Unlock()
	c.awaited = nil
	return c.head().root == block.BlockRoot
}

func (c *chain) pending() *signedBlock {
	c.importing.Lock()
	defer c.importing.Unlock()
	return c.awaited
}

var errNotAwaited = errors.New("it is not the block that this slot's proposer signed")

// unblind makes a block the head, if the contents are its own and geth finds them valid.
func (c *chain) unblind(ctx context.Context, geth builder.RPC, block *signedBlock, contents *builderapi.Contents) error {
	c.importing.Lock()
	defer c.importing.Unlock()
	switch {
	case !block.Matches(contents):
		return errors.New("the payload is not the one whose header was signed")
	case c.head().root == block.BlockRoot:
		return nil
	case c.awaited != block:
		return errNotAwaited
	}
	full, _ := block.Unblind(contents)
	signed, err := full.Encode(builderapi.JSON)
	if err == nil {
		// Half an import would leave geth's head ahead of ours.
		err = execute(context.WithoutCancel(ctx), engine.Over(geth), block.BlindedBlock, contents)
	}
	if err != nil {
		return err
	}
	added := link{uint64(block.Block.Slot), block.BlockRoot, block.BlockHash(), signed}
	c.mu.Lock()
	c.links = append(c.links, added)
	c.mu.Unlock()
	close(block.imported)
	data := fmt.Sprintf(`{"slot":"%d","block":%q,"execution_optimistic":false}`, added.slot, added.root)
	c.emit("block", data)
	c.emit("head", data)
	return nil
}

func execute(ctx context.Context, geth *engine.Client, block *builderapi.BlindedBlock, contents *builderapi.Contents) error {
	call, err := block.NewPayload(contents)
	if err != nil {
		return err
	}
	answer, err := geth.NewPayload(ctx, call)
	if err == nil && answer.Status == engine.Valid {
		// forkchoiceUpdated has stayed at V3 since Cancun.
		answer, err = geth.ForkchoiceUpdated(ctx, min(call.Version, 3), engine.Forkchoice{Head: block.BlockHash()})
	}
	if err == nil && answer.Status != engine.Valid {
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("geth says %s: %s", answer.Status, answer.ValidationError), ": "))
	}
	return err
}

func (c *chain) announce(fork builderapi.Fork, proposal *api.Proposal) {
	data, _ := json.Marshal(proposal) // It has only numbers and hashes.
	c.emit("payload_attributes", fmt.Sprintf(`{"version":%q,"data":%s}`, fork, data))
}

func (c *chain) emit(topic, data string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.newest.next = &event{topic: topic, data: data, followed: make(chan struct{})}
	close(c.newest.followed)
	c.newest = c.newest.next
}
