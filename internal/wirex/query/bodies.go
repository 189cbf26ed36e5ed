package query

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/each"
)

// Bodies is GetBlockBodies. Its reply yields how many of the hashes it has dealt with.
// A client may end the reply at a block that it lacks, or pass over it.
type Bodies []Wanted

func (q Bodies) String() string { return "GetBlockBodies for " + list(q, Wanted.String) }

// Message implements Query.
func (q Bodies) Message() Message {
	return Message{eth.ProtocolName, eth.GetBlockBodiesMsg, []any{each.Map(q, Wanted.hash)}}
}

// Verify implements Query. Only one encoding of a body gives its header's roots.
func (q Bodies) Verify(reply []rlp.RawValue) (next int, err error) {
	var bodies []rlp.RawValue
	if err := decode(reply, &bodies); err != nil {
		return 0, err
	}
	if len(bodies) == 0 && q[0].required() {
		return 0, fmt.Errorf("%w, but the client has %s", ErrEmpty, q[0])
	}
	for i, body := range bodies {
		matches := func(wanted Wanted) bool { return wanted.Block != nil && bytes.Equal(body, wanted.RawBody) }
		passed := slices.IndexFunc(q[next:], func(wanted Wanted) bool { return wanted.required() || matches(wanted) })
		if passed < 0 {
			return 0, fmt.Errorf("body %d of the reply (%#.16x) matches none of the remaining blocks in the request", i+1, []byte(body))
		}
		if next += passed; !matches(q[next]) {
			return 0, fmt.Errorf("body %d of the reply must be the body of %s, but %s", i+1, q[next], bodyDifference(body, q[next].RawBody))
		}
		next++
	}
	return next, nil
}

func bodyDifference(served, want []byte) string {
	parts, err := rlp.SplitListValues(served)
	if err != nil {
		return fmt.Sprintf("it is not a list: %#.16x", served)
	}
	wantParts, _ := rlp.SplitListValues(want) // It was checked against its header.
	if len(parts) != len(wantParts) {
		return fmt.Sprintf("it has %d lists; expected %d in this fork", len(parts), len(wantParts))
	}
	for i, name := range []string{"transactions", "ommers", "withdrawals"}[:len(parts)] {
		if !bytes.Equal(parts[i], wantParts[i]) {
			got, _ := rlp.SplitListValues(parts[i])
			wanted, _ := rlp.SplitListValues(wantParts[i])
			return fmt.Sprintf("its %s do not match the header: it has %d (%d bytes); expected %d (%d bytes)", name, len(got), len(parts[i]), len(wanted), len(wantParts[i]))
		}
	}
	return "it is encoded differently"
}
