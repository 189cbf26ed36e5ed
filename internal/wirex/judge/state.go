package judge

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
)

// State is what a client showed of its latest state over JSON-RPC. Many clients keep a
// flat copy beside the trie: the values come from the one, and the proofs from the other.
type State struct {
	Root     common.Hash
	Accounts []AccountReading
	Slots    []SlotReading
	Proofs   []ProofReading
}

// AccountReading has the answers about one address.
type AccountReading struct {
	Want           *chain.Account
	Balance, Nonce engine.Result[math.HexOrDecimal256]
	Code           engine.Result[hexutil.Bytes]
}

// SlotReading is an answer to eth_getStorageAt.
type SlotReading struct {
	engine.Slot
	Want common.Hash
	engine.Result[math.HexOrDecimal256]
}

// ProofReading is an answer to eth_getProof.
type ProofReading struct {
	engine.ProofQuery
	engine.Result[engine.Proof]
}

// Verdict is the first thing that is wrong with the client's state.
func (s *State) Verdict() (found Verdict) {
	for i := range s.Accounts {
		found = cmp.Or(found, s.Accounts[i].verdict())
	}
	for _, slot := range s.Slots {
		found = cmp.Or(found, wrongNumber("eth_getStorageAt", fmt.Sprintf("slot %#x of %s", slot.Key.Big(), slot.Address), slot.Result, slot.Want.Big()))
	}
	for i := range s.Proofs {
		if problem := s.Proofs[i].problem(s.Root); problem != "" {
			return cmp.Or(found, WrongState.Because("eth_getProof for %s returned %s", s.Proofs[i].Address, problem))
		}
	}
	return found
}

// Unchecked names what could not be read, as the Engine API's port need not offer it.
func (s *State) Unchecked() (notes []string) {
	note := func(what, method string) {
		notes = append(notes, fmt.Sprintf("%s were not checked: the client has no %s on its Engine API port", what, method))
	}
	if len(s.Accounts) > 0 && s.Accounts[0].Balance.Unsupported() {
		note("balances", "eth_getBalance")
	}
	if len(s.Accounts) > 0 && s.Accounts[0].Nonce.Unsupported() {
		note("nonces", "eth_getTransactionCount")
	}
	if len(s.Slots) > 0 && s.Slots[0].Unsupported() {
		note("storage slots", "eth_getStorageAt")
	}
	if len(s.Proofs) > 0 && s.Proofs[0].Unsupported() {
		note("Merkle proofs", "eth_getProof")
	}
	return notes
}

func (r *AccountReading) verdict() Verdict {
	subject := r.Want.Address.String()
	if !r.Want.Exists {
		subject += ", which is not in the state,"
	}
	found := cmp.Or(
		wrongNumber("eth_getBalance", subject, r.Balance, r.Want.Balance.ToBig()),
		wrongNumber("eth_getTransactionCount", subject, r.Nonce, new(big.Int).SetUint64(r.Want.Nonce)))
	// The Engine API requires this one method of its port.
	switch code := r.Code.Value; {
	case code == nil:
		return cmp.Or(found, WrongState.Because("eth_getCode for %s returned %s; expected %s", subject, absence(r.Code.Error), describeCode(r.Want.Code)))
	case !bytes.Equal(*code, r.Want.Code):
		return cmp.Or(found, WrongState.Because("eth_getCode for %s returned %s; expected %s", subject, describeCode(*code), describeCode(r.Want.Code)))
	}
	return found
}

func describeCode(code []byte) string {
	if len(code) == 0 {
		return "no code"
	}
	return fmt.Sprintf("%d bytes with the hash %s", len(code), crypto.Keccak256Hash(code).TerminalString())
}

func wrongNumber(method, subject string, got engine.Result[math.HexOrDecimal256], want *big.Int) Verdict {
	shown := absence(got.Error)
	if got.Unsupported() || got.Value != nil && want.Cmp((*big.Int)(got.Value)) == 0 {
		return Verdict{}
	} else if got.Value != nil {
		shown = fmt.Sprintf("%#x", (*big.Int)(got.Value))
	}
	return WrongState.Because("%s for %s returned %s; expected %#x", method, subject, shown, want)
}

// problem need not compare values: nodes that lead down from the right root hold the right ones.
func (r *ProofReading) problem(root common.Hash) string {
	if r.Unsupported() {
		return ""
	} else if r.Value == nil {
		return absence(r.Error)
	}
	var account types.StateAccount
	leaf, err := verifyProof(root, r.Address[:], r.Value.Account)
	if err = cmp.Or(err, rlp.DecodeBytes(leaf, &account)); err != nil {
		return fmt.Sprintf("a proof that does not lead from the head's state root to the account: %v", err)
	}
	if len(r.Value.Storage) != len(r.Keys) {
		return fmt.Sprintf("%d storage proofs for %d slots", len(r.Value.Storage), len(r.Keys))
	}
	for i, key := range r.Keys {
		if _, err := verifyProof(account.Root, key[:], r.Value.Storage[i].Nodes); err != nil {
			return fmt.Sprintf("a proof that does not lead from the account's storage root to slot %#x: %v", key.Big(), err)
		}
	}
	return ""
}

func verifyProof(root common.Hash, key []byte, proof []hexutil.Bytes) (leaf []byte, err error) {
	var nodes trienode.ProofList
	for _, node := range proof {
		nodes = append(nodes, rlp.RawValue(node))
	}
	return trie.VerifyProof(root, crypto.Keccak256(key), nodes.Set())
}
