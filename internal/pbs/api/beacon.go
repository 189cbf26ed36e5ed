package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/go-json-experiment/json"
	"github.com/tmaxmax/go-sse"

	"assay/internal/bounded"
	"assay/internal/pbs/evidence"
)

// maxValidatorsBody holds the active set of mainnet twice over.
const maxValidatorsBody = bounded.GiB

// Beacon is a beacon node's standard API.
type Beacon struct{ *Endpoint }

// getData unwraps the envelope that every answer has. With an error it gives the zero value.
func getData[T any](ctx context.Context, b Beacon, r request) (data T, _ error) {
	envelope, err := getJSON[struct {
		Data T `json:"data"`
	}](ctx, b.Endpoint, r)
	if err != nil {
		return data, fmt.Errorf("%s: %w", r.path, err)
	}
	return envelope.Data, nil
}

// SlotOf is the slot of the block with this id: a root, or "head".
func (b Beacon) SlotOf(ctx context.Context, id string) (uint64, error) {
	found, err := getData[struct {
		Header struct {
			Message struct {
				Slot uint64 `json:"slot,string"`
			} `json:"message"`
		} `json:"header"`
	}](ctx, b, request{path: "/eth/v1/beacon/headers/" + id})
	return found.Header.Message.Slot, err
}

// RootsAt lists a slot's blocks. Some nodes include those that lost a reorg.
func (b Beacon) RootsAt(ctx context.Context, slot uint64) ([]common.Hash, error) {
	headers, err := getData[[]struct {
		Root common.Hash `json:"root"`
	}](ctx, b, request{path: "/eth/v1/beacon/headers", query: url.Values{"slot": {decimal(slot)}}})
	var roots []common.Hash
	for _, header := range headers {
		roots = append(roots, header.Root)
	}
	return roots, err
}

// Block is the part of a beacon block that places it and its payload. Without
// its parents' hashes, it only cannot prove that the slots before it are empty.
type Block struct {
	Slot       uint64      `json:"slot,string"`
	Proposer   *uint64     `json:"proposer_index,string,omitzero"`
	ParentRoot common.Hash `json:"parent_root,omitzero"`
	Body       struct {
		// Payload is there from Bellatrix to Fulu, and the others from Gloas on.
		Payload             *Payload             `json:"execution_payload,omitzero"`
		Bid                 *signedBid           `json:"signed_execution_payload_bid,omitzero"`
		PayloadAttestations []payloadAttestation `json:"payload_attestations,omitzero"`
	} `json:"body"`
}

// Payload is the part of an execution payload that places it, and says whom it pays.
type Payload struct {
	ParentHash common.Hash     `json:"parent_hash,omitzero"`
	BlockHash  common.Hash     `json:"block_hash"`
	Coinbase   *common.Address `json:"fee_recipient,omitzero"`
	Last       LastTransaction `json:"transactions,omitzero"`
}

// LastTransaction decodes from a payload's transactions, and keeps none of them.
type LastTransaction struct {
	// Payee is who it sends ether to, or nil.
	Payee *common.Address
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *LastTransaction) UnmarshalJSON(text []byte) error {
	var all []string
	if err := json.Unmarshal(text, &all); err != nil || len(all) == 0 {
		return err
	}
	// A transaction of a type that we do not know is no plain payment.
	if last := new(types.Transaction); last.UnmarshalBinary(common.FromHex(all[len(all)-1])) == nil && last.Value().Sign() > 0 {
		l.Payee = last.To()
	}
	return nil
}

// Payload is zero before the merge. From Gloas on, it has the hashes that the bid promises.
func (b *Block) Payload() Payload {
	if bid := b.Body.Bid; bid != nil {
		return Payload{ParentHash: bid.Message.ParentHash, BlockHash: bid.Message.BlockHash}
	}
	return *cmp.Or(b.Body.Payload, &Payload{})
}

func isNotFound(err error) bool {
	status, answered := errors.AsType[*StatusError](err)
	return answered && status.Code == http.StatusNotFound
}

// Block reads a block by its root or slot. It is nil, with no error, only if
// the node says that it has none.
func (b Beacon) Block(ctx context.Context, id string) (*Block, error) {
	path := "/eth/v2/beacon/blocks/" + id
	answer, err := getJSON[struct {
		Fork string `json:"version,omitzero"`
		Data struct {
			Message Block `json:"message"`
		} `json:"data"`
	}](ctx, b.Endpoint, request{path: path})
	switch block, fork := &answer.Data.Message, strings.ToLower(answer.Fork); {
	case isNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case fork != "" && !slices.Contains(knownForks, fork):
		return nil, &UnknownForkError{b.quote(fork), block.Slot}
	case fork == gloas && block.Body.Bid == nil:
		return nil, fmt.Errorf(`%s: %w: it has no "signed_execution_payload_bid"`, path, errUnreadable)
	case block.Body.Payload == nil && block.Body.Bid == nil && !slices.Contains(forksBeforeMerge, fork):
		return nil, fmt.Errorf(`%s: %w: it has no "execution_payload"`, path, errUnreadable)
	default:
		return block, nil
	}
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
	return checkpoints.Finalized.Epoch, err
}

// SyncStatus is a node's own word on whether its head can be trusted.
type SyncStatus struct {
	Syncing bool `json:"is_syncing"`
	// Older nodes leave these out.
	Optimistic       *bool `json:"is_optimistic,omitzero"`
	ExecutionOffline *bool `json:"el_offline,omitzero"`
}

// Syncing reads the node's sync status.
func (b Beacon) Syncing(ctx context.Context) (SyncStatus, error) {
	return getData[SyncStatus](ctx, b, request{path: "/eth/v1/node/syncing"})
}

// Validators lists the keys of those that have one of these statuses.
func (b Beacon) Validators(ctx context.Context, statuses ...string) ([]evidence.Pubkey, error) {
	var keys []evidence.Pubkey
	err := b.get(ctx, request{path: validatorsPath, query: url.Values{"status": statuses}, maxBody: maxValidatorsBody}, func(body io.Reader) (err error) {
		keys, err = readValidators(body)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", validatorsPath, err)
	}
	return keys, nil
}

// readValidators does without decode, which would hold all of mainnet's list in memory.
func readValidators(body io.Reader) ([]evidence.Pubkey, error) {
	var answer struct {
		Data []struct {
			Validator struct {
				Pubkey string `json:"pubkey"`
			} `json:"validator"`
		} `json:"data"`
	}
	if err := json.UnmarshalRead(body, &answer); err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreadable, err)
	} else if answer.Data == nil {
		return nil, fmt.Errorf(`%w: it has no "data"`, errUnreadable)
	}
	keys := make([]evidence.Pubkey, len(answer.Data))
	for i, entry := range answer.Data {
		if keys[i] = evidence.Pubkey(strings.ToLower(entry.Validator.Pubkey)); keys[i] == "" {
			return nil, fmt.Errorf(`%w: it has no "pubkey"`, errUnreadable)
		}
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
			return b.secrets.Error(err)
		}
		if event := new(T); decode([]byte(message.Data), event) == nil {
			report(message.Type, *event)
		}
	}
	return errors.New("the event stream ended")
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }
