package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/go-json-experiment/json"
	"github.com/tmaxmax/go-sse"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
)

// maxValidatorsBody holds the active set of mainnet twice over.
const maxValidatorsBody = bounded.GiB

// Beacon is a beacon node's standard API.
type Beacon struct{ *Endpoint }

// getData unwraps the envelope that every answer has.
func getData[T any](ctx context.Context, b Beacon, r request) (*T, error) {
	envelope, err := getJSON[struct {
		Data *T `json:"data"`
	}](ctx, b.Endpoint, r)
	if err == nil && envelope.Data == nil {
		err = errors.New(`unreadable answer: it has no "data"`)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.path, err)
	}
	return envelope.Data, nil
}

type header struct {
	Root   common.Hash `json:"root"`
	Header struct {
		Message struct {
			Slot uint64 `json:"slot,string"`
		} `json:"message"`
	} `json:"header"`
}

// SlotOf is the slot of the block with this id: a root, or "head".
func (b Beacon) SlotOf(ctx context.Context, id string) (uint64, error) {
	found, err := getData[header](ctx, b, request{path: "/eth/v1/beacon/headers/" + id})
	if err != nil {
		return 0, err
	}
	return found.Header.Message.Slot, nil
}

// RootsAt lists a slot's blocks. Some nodes include those that lost a reorg.
func (b Beacon) RootsAt(ctx context.Context, slot uint64) ([]common.Hash, error) {
	headers, err := getData[[]header](ctx, b, request{path: "/eth/v1/beacon/headers", query: url.Values{"slot": {decimal(slot)}}})
	if err != nil {
		return nil, err
	}
	var roots []common.Hash
	for _, header := range *headers {
		roots = append(roots, header.Root)
	}
	return roots, nil
}

// Block is the part of a beacon block that places it and its payload.
type Block struct {
	Slot       uint64      `json:"slot,string"`
	ParentRoot common.Hash `json:"parent_root"`
	Body       struct {
		Payload Payload `json:"execution_payload"`
	} `json:"body"`
}

// Payload is zero in a block that has none.
type Payload struct {
	ParentHash common.Hash `json:"parent_hash"`
	BlockHash  common.Hash `json:"block_hash"`
}

// Block reads a block by its root or slot. It is nil, with no error, only if
// the node says that it has none.
func (b Beacon) Block(ctx context.Context, id string) (*Block, error) {
	signed, err := getData[struct {
		Message *Block `json:"message"`
	}](ctx, b, request{path: "/eth/v2/beacon/blocks/" + id})
	switch {
	case hasStatus(err, http.StatusNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case signed.Message == nil:
		return nil, errors.New(`unreadable block: it has no "message"`)
	}
	return signed.Message, nil
}

// BlockAt reads a slot's canonical block, as Block does.
func (b Beacon) BlockAt(ctx context.Context, slot uint64) (*Block, error) {
	block, err := b.Block(ctx, decimal(slot))
	// Asked for an empty slot, some nodes give the block before it.
	if block != nil && block.Slot != slot {
		return nil, nil
	}
	return block, err
}

// FinalizedEpoch is the head's finalized checkpoint.
func (b Beacon) FinalizedEpoch(ctx context.Context) (uint64, error) {
	checkpoints, err := getData[struct {
		Finalized struct {
			Epoch uint64 `json:"epoch,string"`
		} `json:"finalized"`
	}](ctx, b, request{path: "/eth/v1/beacon/states/head/finality_checkpoints"})
	if err != nil {
		return 0, err
	}
	return checkpoints.Finalized.Epoch, nil
}

// Syncing says whether the node is still catching up.
func (b Beacon) Syncing(ctx context.Context) (bool, error) {
	status, err := getData[struct {
		Syncing *bool `json:"is_syncing"`
	}](ctx, b, request{path: "/eth/v1/node/syncing"})
	if err != nil {
		return false, err
	}
	if status.Syncing == nil {
		return false, errors.New(`unreadable answer: it has no "is_syncing"`)
	}
	return *status.Syncing, nil
}

// ActiveValidators lists the keys of the active set.
func (b Beacon) ActiveValidators(ctx context.Context) ([]evidence.Pubkey, error) {
	return b.Validators(ctx, "active_ongoing")
}

// Validators lists the keys of those that have one of these statuses.
func (b Beacon) Validators(ctx context.Context, statuses ...string) ([]evidence.Pubkey, error) {
	validators, err := getData[[]struct {
		Validator struct {
			Pubkey string `json:"pubkey"`
		} `json:"validator"`
	}](ctx, b, request{path: "/eth/v1/beacon/states/head/validators", query: url.Values{"status": statuses}, maxBody: maxValidatorsBody})
	if err != nil {
		return nil, err
	}
	keys := make([]evidence.Pubkey, len(*validators))
	for i, entry := range *validators {
		keys[i] = evidence.Pubkey(strings.ToLower(entry.Validator.Pubkey))
	}
	return keys, nil
}

// Event is a block that the node imported, or made its head.
type Event struct {
	Slot   uint64      `json:"slot,string"`
	Root   common.Hash `json:"block"`
	IsHead bool        `json:"-"`
}

// Follow reports events until the stream ends.
func (b Beacon) Follow(ctx context.Context, report func(Event)) error {
	return follow(ctx, b, []string{"head", "block"}, func(topic string, event Event) {
		event.IsHead = topic == "head"
		report(event)
	})
}

func follow[T any](ctx context.Context, b Beacon, topics []string, report func(topic string, event T)) error {
	stream, err := b.open(ctx, request{path: "/eth/v1/events", query: url.Values{"topics": topics}, accept: eventStream})
	if err != nil {
		return err
	}
	defer stream.Close()
	for message, err := range sse.Read(stream, nil) {
		if err != nil {
			return err
		}
		if event := new(T); json.Unmarshal([]byte(message.Data), event) == nil {
			report(message.Type, *event)
		}
	}
	return errors.New("the event stream ended")
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }
