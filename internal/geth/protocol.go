package geth

import (
	"encoding/json"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
)

// A host reads bootRequests from its standard input, and writes notices to its
// standard output, both as RLP. Its node's JSON-RPC is on a socket that it inherits.

type bootRequest struct {
	// Spec is the genesis as JSON, without its accounts: they are most of it,
	// and far cheaper as RLP.
	Spec     []byte
	Accounts []account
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
)

type notice struct {
	Kind  noticeKind
	Enode string
	Error string
}

func newBootRequest(genesis *core.Genesis) (*bootRequest, error) {
	bare := *genesis
	bare.Alloc = types.GenesisAlloc{}
	spec, err := bare.MarshalJSON()
	request := &bootRequest{Spec: spec, Accounts: make([]account, 0, len(genesis.Alloc))}
	for address, held := range genesis.Alloc {
		storage := make([]byte, 0, 2*common.HashLength*len(held.Storage))
		for key, value := range held.Storage {
			storage = append(append(storage, key[:]...), value[:]...)
		}
		request.Accounts = append(request.Accounts, account{address, held.Nonce, held.Balance, held.Code, storage})
	}
	return request, err
}

func (r *bootRequest) genesis() (*core.Genesis, error) {
	genesis := new(core.Genesis)
	if err := json.Unmarshal(r.Spec, genesis); err != nil {
		return nil, err
	}
	for _, held := range r.Accounts {
		const slotSize = 2 * common.HashLength
		storage := make(map[common.Hash]common.Hash, len(held.Storage)/slotSize)
		for slot := held.Storage; len(slot) >= slotSize; slot = slot[slotSize:] {
			storage[common.Hash(slot)] = common.Hash(slot[common.HashLength:])
		}
		genesis.Alloc[held.Address] = types.Account{Nonce: held.Nonce, Balance: held.Balance, Code: held.Code, Storage: storage}
	}
	return genesis, nil
}
