package geth

import (
	"bufio"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
	json "github.com/go-json-experiment/json/v1"
)

// A host reads bootRequests from its standard input, and writes notices to its
// standard output, both as RLP. Its node's JSON-RPC is on a socket that it inherits.

type bootRequest struct {
	Options Options
	// Spec is the genesis as JSON, without its accounts: they are most of it,
	// and far cheaper as RLP. If it is empty, the last node stops and none follows.
	Spec []byte
	// Accounts is how many follow. As one value, they would be held several times over.
	Accounts uint
}

type account struct {
	Address common.Address
	Nonce   uint64
	Balance *big.Int
	Code    []byte
	// Storage is each key followed by its value.
	Storage []byte
}

type noticeKind uint8

const (
	noticeReady noticeKind = iota
	noticeRefused
	noticeSyncEnded
	noticeStopped
)

type notice struct {
	Kind  noticeKind
	Enode string
	Error string
}

func newBootRequest(genesis *core.Genesis, options Options) (*bootRequest, error) {
	bare := *genesis
	bare.Alloc = types.GenesisAlloc{}
	spec, err := bare.MarshalJSON()
	return &bootRequest{Options: options, Spec: spec, Accounts: uint(len(genesis.Alloc))}, err
}

func (r *bootRequest) write(w *bufio.Writer, alloc types.GenesisAlloc) error {
	if err := rlp.Encode(w, r); err != nil {
		return err
	}
	var storage []byte
	for address, held := range alloc {
		storage = storage[:0]
		for key, value := range held.Storage {
			storage = append(append(storage, key[:]...), value[:]...)
		}
		if err := rlp.Encode(w, &account{address, held.Nonce, held.Balance, held.Code, storage}); err != nil {
			return err
		}
	}
	return w.Flush()
}

// readGenesis reads the accounts that follow the request.
func (r *bootRequest) readGenesis(requests *rlp.Stream) (*core.Genesis, error) {
	genesis := new(core.Genesis)
	if err := json.Unmarshal(r.Spec, genesis); err != nil {
		return nil, err
	}
	for range r.Accounts {
		var held account
		if err := requests.Decode(&held); err != nil {
			return nil, err
		}
		const slotSize = 2 * common.HashLength
		storage := make(map[common.Hash]common.Hash, len(held.Storage)/slotSize)
		for slot := held.Storage; len(slot) >= slotSize; slot = slot[slotSize:] {
			storage[common.Hash(slot)] = common.Hash(slot[common.HashLength:])
		}
		genesis.Alloc[held.Address] = types.Account{Nonce: held.Nonce, Balance: held.Balance, Code: held.Code, Storage: storage}
	}
	return genesis, nil
}
