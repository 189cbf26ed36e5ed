// Package query has the requests that a peer can send to a client, each with the
// rules for its reply. A reply is held against the roots in block headers, and never
// against another client's. Nothing here does I/O or reads a clock.
package query

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/devp2p"
	"assay/internal/each"
)

// Query is a request whose reply yields a T.
type Query[T any] interface {
	fmt.Stringer
	Message() Message
	// Verify takes the fields that follow the reply's request id. Its error says
	// what the reply has, and what it must have.
	Verify(reply []rlp.RawValue) (T, error)
}

// Message is a request without its id.
type Message struct {
	Protocol string
	Code     uint64
	Fields   []any
}

// ErrEmpty is a reply with nothing in it, to a request for what the client must have.
var ErrEmpty = errors.New("the reply is empty")

// Unknown is the hash of no block, state, account or code.
var Unknown = common.HexToHash("0x" + strings.Repeat("a5", common.HashLength))

// Wanted is a block that is asked for by its hash.
type Wanted struct {
	// Block is nil for the Unknown hash.
	*devp2p.Block
	// Optional marks a block that is not canonical, and that the client need not have kept.
	Optional bool
}

func (w Wanted) required() bool { return w.Block != nil && !w.Optional }

func (w Wanted) String() string {
	switch {
	case w.Block == nil:
		return "an unknown hash"
	case w.Optional:
		return "non-canonical " + w.Block.String()
	default:
		return w.Block.String()
	}
}

func (w Wanted) hash() common.Hash {
	if w.Block == nil {
		return Unknown
	}
	return w.Hash
}

// list names the first few items.
func list[T any](items []T, name func(T) string) string {
	const most = 3
	text := each.Join(items[:min(len(items), most)], ", ", name)
	if len(items) > most {
		text += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return text
}

// decode reads a reply's fields, one into each target.
func decode(reply []rlp.RawValue, targets ...any) error {
	if len(reply) != len(targets) {
		return fmt.Errorf("the reply has %d fields after its request id; expected %d", len(reply), len(targets))
	}
	for i, target := range targets {
		if err := rlp.DecodeBytes(reply[i], target); err != nil {
			return fmt.Errorf("field %d after the reply's request id does not decode: %w", i+1, err)
		}
	}
	return nil
}

// checkSoftLimit allows twice the bytes that were asked for, and then one more item.
// go-ethereum drops a peer that sends much more than that.
func checkSoftLimit(sizes []int, limit uint64) error {
	total := 0
	for _, size := range sizes[:max(len(sizes), 1)-1] {
		total += size
	}
	if uint64(total)/2 > limit {
		return fmt.Errorf("the reply has %d items, which take %d bytes without the last one; expected at most twice the requested limit of %d bytes", len(sizes), total, limit)
	}
	return nil
}

func size[T ~[]byte](item T) int { return len(item) }
