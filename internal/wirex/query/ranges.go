package query

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/ethdb"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"

	"assay/internal/devp2p"
	"assay/internal/each"
	"assay/internal/plural"
)

// maxProofNodes is the most that two paths through a trie can have. go-ethereum drops a peer that sends more.
const maxProofNodes = 128

// State is the state after a block. If that is nil, it is one with the Unknown root.
type State struct{ Block *devp2p.Block }

func (s State) root() common.Hash {
	if s.Block == nil {
		return Unknown
	}
	return s.Block.Header.Root
}

func (s State) String() string {
	if s.Block == nil {
		return "an unknown state root"
	}
	return fmt.Sprintf("the state of #%d", s.Block.Number())
}

// Span is the part of a trie that a request asks for, and its soft limit.
type Span struct {
	Origin, Limit common.Hash
	Bytes         uint64
}

func (s Span) String() string {
	return fmt.Sprintf("from %s to %s, at most %d bytes", s.Origin.TerminalString(), s.Limit.TerminalString(), s.Bytes)
}

// Range is consecutive leaves of a trie, which have been proven.
type Range struct {
	Keys []common.Hash
	// Values are as the trie holds them.
	Values [][]byte
	// More says that the trie has leaves after these.
	More bool
}

// prove sets More. Without a proof, the range must be the whole trie.
func (r *Range) prove(root common.Hash, span Span, proof [][]byte) (err error) {
	var nodes ethdb.KeyValueReader
	switch {
	case len(proof) > maxProofNodes:
		return fmt.Errorf("the proof has %d nodes; expected at most %d, which is enough for both ends of a range", len(proof), maxProofNodes)
	case len(proof) > 0:
		nodes = trienode.ProofList(each.Map(proof, func(node []byte) rlp.RawValue { return node })).Set()
	case root == types.EmptyRootHash:
	case len(r.Keys) == 0:
		return fmt.Errorf("%w and has no proof, which means that the client lacks this state; expected it to have the state", ErrEmpty)
	case span.Origin != common.Hash{}:
		return errors.New("the reply has no proof; expected one, because the range does not start at the zero hash")
	}
	if r.More, err = verifyRange(root, span.Origin, r, nodes); err != nil {
		return fmt.Errorf("the reply's %s and %s do not verify against the root %s: %w", plural.Of(len(r.Keys), "key"), plural.Of(len(proof), "proof node"), root.TerminalString(), err)
	}
	if n := len(r.Keys); n > 1 && r.Keys[n-2].Cmp(span.Limit) > 0 {
		return fmt.Errorf("the reply has the keys %s and %s, both after the requested limit; expected at most one such key", r.Keys[n-2].TerminalString(), r.Keys[n-1].TerminalString())
	}
	return nil
}

// verifyRange survives the panics with which go-ethereum meets some proofs.
func verifyRange(root, origin common.Hash, leaves *Range, proof ethdb.KeyValueReader) (more bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return trie.VerifyRangeProof(root, origin[:], each.Map(leaves.Keys, common.Hash.Bytes), leaves.Values, proof)
}

func checkNothing(leaves int, proof [][]byte, why string) error {
	if leaves+len(proof) > 0 {
		return fmt.Errorf("the reply has %d leaves and %d proof nodes; expected an empty reply, because %s", leaves, len(proof), why)
	}
	return nil
}

// AccountRange is GetAccountRange.
type AccountRange struct {
	State State
	Span  Span
}

func (q AccountRange) String() string {
	return fmt.Sprintf("GetAccountRange in %s %s", q.State, q.Span)
}

// Message implements Query.
func (q AccountRange) Message() Message {
	return Message{snap.ProtocolName, snap.GetAccountRangeMsg, []any{q.State.root(), q.Span.Origin, q.Span.Limit, q.Span.Bytes}}
}

// Verify implements Query.
func (q AccountRange) Verify(reply []rlp.RawValue) (got Range, err error) {
	var (
		accounts []snap.AccountData
		proof    [][]byte
		sizes    []int
	)
	if err := decode(reply, &accounts, &proof); err != nil {
		return got, err
	} else if q.State.Block == nil {
		return got, checkNothing(len(accounts), proof, "there is no such state")
	}
	for _, served := range accounts {
		account, err := types.FullAccount(served.Body)
		if err != nil {
			return got, fmt.Errorf("account %s does not decode: %w", served.Hash.TerminalString(), err)
		} else if slim := types.SlimAccountRLP(*account); !bytes.Equal(served.Body, slim) {
			return got, fmt.Errorf("account %s is encoded as %#x; expected the slim format %#x", served.Hash.TerminalString(), []byte(served.Body), slim)
		}
		full, _ := rlp.EncodeToBytes(account) // It has just been decoded.
		got.Keys, got.Values, sizes = append(got.Keys, served.Hash), append(got.Values, full), append(sizes, common.HashLength+len(served.Body))
	}
	if err := got.prove(q.State.root(), q.Span, proof); err != nil {
		return got, err
	}
	return got, checkSoftLimit(sizes, q.Span.Bytes)
}

// Account is what a proven leaf of the account trie says of its storage and code.
type Account struct {
	Hash, StorageRoot, CodeHash common.Hash
}

// Accounts reads a range of the account trie.
func (r *Range) Accounts() []Account {
	accounts := make([]Account, len(r.Keys))
	for i, value := range r.Values {
		var account types.StateAccount
		_ = rlp.DecodeBytes(value, &account) // Verify encoded it.
		accounts[i] = Account{r.Keys[i], account.Root, common.BytesToHash(account.CodeHash)}
	}
	return accounts
}

// HasStorage is false for an account that does not exist, whose root is zero.
func (a Account) HasStorage() bool {
	return a.StorageRoot != types.EmptyRootHash && a.StorageRoot != common.Hash{}
}

// StorageRanges is GetStorageRanges. Its reply yields a range for each account from the first on.
type StorageRanges struct {
	State State
	// Either all the Accounts have storage, or none has. Several must be asked for whole.
	Accounts []Account
	Span     Span
}

func (q StorageRanges) String() string {
	accounts := list(q.Accounts, func(account Account) string { return account.Hash.TerminalString() })
	return fmt.Sprintf("GetStorageRanges in %s for account %s, %s", q.State, accounts, q.Span)
}

// Message implements Query. Like a syncing client, it sends no bounds for several accounts.
func (q StorageRanges) Message() Message {
	origin, limit := q.Span.Origin[:], q.Span.Limit[:]
	if len(q.Accounts) > 1 {
		origin, limit = nil, nil
	}
	hashes := each.Map(q.Accounts, func(account Account) common.Hash { return account.Hash })
	return Message{snap.ProtocolName, snap.GetStorageRangesMsg, []any{q.State.root(), hashes, origin, limit, q.Span.Bytes}}
}

// Verify implements Query.
func (q StorageRanges) Verify(reply []rlp.RawValue) (got []Range, err error) {
	var (
		lists [][]snap.StorageData
		proof [][]byte
		sizes []int
	)
	switch err := decode(reply, &lists, &proof); {
	case err != nil:
		return nil, err
	case q.State.Block == nil:
		return nil, checkNothing(len(slices.Concat(lists...)), proof, "there is no such state")
	case !q.Accounts[0].HasStorage():
		return nil, checkNothing(len(slices.Concat(lists...)), nil, "no account of the request has storage")
	case len(lists) > len(q.Accounts):
		return nil, fmt.Errorf("the reply has %d lists of slots for %d accounts", len(lists), len(q.Accounts))
	case len(lists) == 0:
		lists = make([][]snap.StorageData, 1) // A range with no slots may come without its list.
	}
	got = make([]Range, len(lists))
	for i, slots := range lists {
		for _, slot := range slots {
			got[i].Keys, got[i].Values, sizes = append(got[i].Keys, slot.Hash), append(got[i].Values, slot.Body), append(sizes, common.HashLength+len(slot.Body))
		}
		var itsProof [][]byte
		if i == len(lists)-1 {
			itsProof = proof
		}
		if err := got[i].prove(q.Accounts[i].StorageRoot, q.Span, itsProof); err != nil {
			return nil, fmt.Errorf("in the storage of account %s, %w", q.Accounts[i].Hash.TerminalString(), err)
		}
	}
	return got, checkSoftLimit(sizes, q.Span.Bytes)
}
