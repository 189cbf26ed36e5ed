package chain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"
)

// All of a snap-synced state is held in memory, and read back one call at a time.
const (
	maxSnapLeaves = 20_000
	maxSnapCode   = 32 << 20
)

var errStateTooLarge = fmt.Errorf("the state has more than %d accounts and slots, or %d MiB of code", maxSnapLeaves, maxSnapCode>>20)

// Account is what a state has at an address. All is zero where it has nothing.
type Account struct {
	Address common.Address
	Exists  bool
	Balance *uint256.Int
	Nonce   uint64
	Code    []byte
	Slots   []Slot
}

// Slot is a key of an account's storage, and its value.
type Slot struct{ Key, Value common.Hash }

func checkStateSize(states ...types.GenesisAlloc) error {
	for _, accounts := range states {
		leaves, code := len(accounts), 0
		for _, account := range accounts {
			leaves, code = leaves+len(account.Storage), code+len(account.Code)
		}
		if leaves > maxSnapLeaves || code > maxSnapCode {
			return errStateTooLarge
		}
	}
	return nil
}

// accounts reads the head's state at every key that an earlier block's state has, and
// at one address and one slot of each storage that none has.
func (a *archiver) accounts(head *Block, earlier ...*Block) ([]Account, error) {
	keys, err := a.keysOf(earlier...)
	if err != nil {
		return nil, err
	}
	return a.readAt(head, keys)
}

// stateKeys are addresses, each with keys of its storage.
type stateKeys map[common.Address]map[common.Hash]bool

func (a *archiver) keysOf(blocks ...*Block) (stateKeys, error) {
	keys := stateKeys{common.MaxAddress: {}, paddingCoinbase: {}}
	for _, block := range blocks {
		var slots map[common.Hash]bool
		leaves := 0
		err := a.Walk(block.Header.Root, func(owner, key common.Hash, _ []byte) {
			if leaves++; owner != (common.Hash{}) {
				slots[common.BytesToHash(a.Tries.Preimage(key))], slots[common.MaxHash] = true, true
				return
			}
			address := common.BytesToAddress(a.Tries.Preimage(key))
			if keys[address] == nil {
				keys[address] = map[common.Hash]bool{}
			}
			slots = keys[address]
		})
		if err != nil {
			return nil, err
		} else if leaves > maxSnapLeaves {
			return nil, errStateTooLarge
		}
	}
	return keys, nil
}

func (a *archiver) readAt(head *Block, keys stateKeys) ([]Account, error) {
	db, err := state.New(head.Header.Root, a.db)
	if err != nil {
		return nil, err
	}
	var accounts []Account
	for _, address := range slices.SortedFunc(maps.Keys(keys), common.Address.Cmp) {
		account := Account{Address: address, Exists: db.Exist(address), Balance: db.GetBalance(address), Nonce: db.GetNonce(address), Code: db.GetCode(address)}
		for _, key := range slices.SortedFunc(maps.Keys(keys[address]), common.Hash.Cmp) {
			account.Slots = append(account.Slots, Slot{key, db.GetState(address, key)})
		}
		accounts = append(accounts, account)
	}
	return accounts, db.Error()
}
