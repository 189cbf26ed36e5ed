package query

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/devp2p"
)

// leastHeaderLimit is below every client's own limit on a reply. A syncing
// client drops a peer that ends a reply earlier for no reason.
const leastHeaderLimit = 128

// Headers is GetBlockHeaders. Its reply yields the number of headers.
type Headers struct {
	// Chain is the canonical chain, from genesis to the head.
	Chain []*devp2p.Block
	// From is the first block if it is named by its hash, and nil if Number names it.
	// The parent of a block that is not canonical must be.
	From        *Wanted
	Number      uint64
	Limit, Skip uint64
	Reverse     bool
}

func (q Headers) String() string {
	from := fmt.Sprintf("number %d", q.Number)
	if q.From != nil {
		from = fmt.Sprintf("the hash of %s", q.From)
		if q.From.Block == nil {
			from = q.From.String()
		}
	}
	return fmt.Sprintf("GetBlockHeaders from %s, limit %d, skip %d, reverse %t (the head is #%d)", from, q.Limit, q.Skip, q.Reverse, len(q.Chain)-1)
}

// Message implements Query.
func (q Headers) Message() Message {
	origin := eth.HashOrNumber{Number: q.Number}
	if q.From != nil {
		origin = eth.HashOrNumber{Hash: q.From.hash()}
	}
	return Message{eth.ProtocolName, eth.GetBlockHeadersMsg, []any{&eth.GetBlockHeadersRequest{Origin: origin, Amount: q.Limit, Skip: q.Skip, Reverse: q.Reverse}}}
}

// matching gives the blocks that the request selects, and whether the client must serve them.
func (q Headers) matching() (blocks []*devp2p.Block, required bool) {
	chain, number := q.Chain, q.Number
	if q.From != nil {
		if q.From.Block == nil {
			return nil, false
		}
		if number = q.From.Number(); q.From.Optional {
			chain = append(slices.Clone(chain[:number]), q.From.Block)
		}
	}
	// A request that starts above the head may be answered with nothing, or with what it reaches.
	required = number < uint64(len(chain)) && (q.From == nil || q.From.required())
	for at := range uint64(len(chain)) {
		distance := at - number
		if q.Reverse {
			distance = number - at
		}
		onTheWay := at == number || (at < number) == q.Reverse
		if onTheWay && (distance == 0 && q.Limit > 0 || q.Skip < distance && distance%(q.Skip+1) == 0 && distance/(q.Skip+1) < q.Limit) {
			blocks = append(blocks, chain[at])
		}
	}
	if q.Reverse {
		slices.Reverse(blocks)
	}
	return blocks, required
}

// Verify implements Query.
func (q Headers) Verify(reply []rlp.RawValue) (int, error) {
	var headers []rlp.RawValue
	if err := decode(reply, &headers); err != nil {
		return 0, err
	}
	want, required := q.matching()
	for i, header := range headers {
		if i == len(want) {
			return 0, fmt.Errorf("the reply has %d headers, but only %d match the request: the first extra one is %s", len(headers), len(want), describeHeader(header))
		} else if !bytes.Equal(header, want[i].RawHeader) {
			return 0, fmt.Errorf("header %d of the reply is %s; expected %s", i+1, describeHeader(header), want[i])
		}
	}
	switch served := len(headers); {
	case !required || served >= min(len(want), leastHeaderLimit):
		return served, nil
	case served == 0:
		return 0, fmt.Errorf("%w, but the client has %s", ErrEmpty, want[0])
	default:
		return 0, fmt.Errorf("the reply has only %d of the %d headers that match the request: the first missing one is %s", served, len(want), want[served])
	}
}

func describeHeader(encoded []byte) string {
	var header types.Header
	if err := rlp.DecodeBytes(encoded, &header); err != nil {
		return fmt.Sprintf("not a valid header (%v)", err)
	}
	return fmt.Sprintf("#%d %s", header.Number, crypto.Keccak256Hash(encoded).TerminalString())
}
