package chain

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/triedb"
	"github.com/holiman/uint256"

	"assay/internal/wirex/fixture"
)

// keepEmptyAccounts are the rules under which a state is written as it is given.
var keepEmptyAccounts = params.Rules{}

func (b *Builder) openPostState(post *fixture.PostState) (*state.StateDB, error) {
	if b.states == nil {
		b.states = state.NewDatabase(triedb.NewDatabase(rawdb.NewMemoryDatabase(), nil), state.NewCodeDB(newCodeStore()))
	}
	if post.IsDiff {
		if err := b.commitGenesis(); err != nil {
			return nil, err
		}
	}
	return openState(b.states, b.genesisRoot, post)
}

func openState(states state.Database, genesisRoot common.Hash, post *fixture.PostState) (*state.StateDB, error) {
	base := types.EmptyRootHash
	if post.IsDiff {
		base = genesisRoot
	}
	db, err := state.New(base, states)
	if err != nil {
		return nil, err
	}
	for _, address := range post.Deleted {
		db.SelfDestruct(address)
	}
	for address, account := range post.Accounts {
		db.SetStorage(address, account.Storage)
		db.SetBalance(address, uint256.MustFromBig(account.Balance), tracing.BalanceChangeUnspecified)
		db.SetNonce(address, account.Nonce, tracing.NonceChangeUnspecified)
		db.SetCode(address, account.Code, tracing.CodeChangeUnspecified)
	}
	return db, nil
}

// commitGenesis builds the group's state once, so a diff costs its own size.
func (b *Builder) commitGenesis() error {
	if b.genesisRoot != (common.Hash{}) {
		return nil
	}
	db, err := openState(b.states, types.EmptyRootHash, &fixture.PostState{Accounts: b.genesis.Alloc})
	if err == nil {
		b.genesisRoot, err = db.Commit(keepEmptyAccounts, 0)
	}
	return err
}
