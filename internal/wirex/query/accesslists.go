package query

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/each"
)

// AccessLists is GetBlockAccessLists, of eth/71 or snap/2. Its reply yields the entries.
type AccessLists struct {
	Blocks []Wanted
	// Bytes is snap's soft limit. It is zero in eth's request, which has none.
	Bytes uint64
	// MayLack is for a client that has not executed all the blocks since it started.
	MayLack bool
}

func (q AccessLists) String() string {
	if q.Bytes > 0 {
		return fmt.Sprintf("snap's GetBlockAccessLists for %s, at most %d bytes", list(q.Blocks, Wanted.String), q.Bytes)
	}
	return "GetBlockAccessLists for " + list(q.Blocks, Wanted.String)
}

// Message implements Query.
func (q AccessLists) Message() Message {
	if q.Bytes > 0 {
		return Message{snap.ProtocolName, snap.GetAccessListsMsg, []any{each.Map(q.Blocks, Wanted.hash), q.Bytes}}
	}
	return Message{eth.ProtocolName, eth.GetBlockAccessListsMsg, []any{each.Map(q.Blocks, Wanted.hash)}}
}

// Verify implements Query.
func (q AccessLists) Verify(reply []rlp.RawValue) (entries []rlp.RawValue, err error) {
	switch err := decode(reply, &entries); {
	case err != nil:
		return nil, err
	case len(entries) > len(q.Blocks):
		return nil, fmt.Errorf("the reply has %d entries for %d hashes", len(entries), len(q.Blocks))
	case len(entries) == 0:
		return nil, fmt.Errorf("%w, but must have an entry for each hash, with 0x80 where there is no access list", ErrEmpty)
	}
	for i, entry := range entries {
		if err := q.checkEntry(q.Blocks[i], entry); err != nil {
			return nil, fmt.Errorf("entry %d of the reply, for %s, %w", i+1, q.Blocks[i], err)
		}
	}
	if q.Bytes > 0 {
		err = checkSoftLimit(each.Map(entries, size), q.Bytes)
	}
	return entries, err
}

func (q AccessLists) checkEntry(wanted Wanted, entry []byte) error {
	hasList := wanted.Block != nil && wanted.Header.BlockAccessListHash != nil
	switch unavailable := bytes.Equal(entry, rlp.EmptyString); {
	case unavailable && hasList && !q.MayLack && wanted.required() && wanted.Number() > 0:
		return errors.New("says that the access list is unavailable, but the client has just executed the block")
	case unavailable:
		return nil
	case !hasList:
		return fmt.Errorf("is %#.16x; expected 0x80, because there is no access list for that hash", entry)
	}
	// snap's specification can be read as wrapping the list in a string.
	if content, _, err := rlp.SplitString(entry); err == nil && q.Bytes > 0 {
		entry = content
	}
	if hash := crypto.Keccak256Hash(entry); hash != *wanted.Header.BlockAccessListHash {
		return fmt.Errorf("hashes to %s; expected the header's access list hash %s", hash, wanted.Header.BlockAccessListHash)
	}
	return nil
}
