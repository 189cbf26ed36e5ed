package geth

import (
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethdb"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/triedb"
	"github.com/ethereum/go-ethereum/triedb/pathdb"
	"github.com/holiman/uint256"
)

// largeState is the size, in bytes, from which a genesis state is stored before the node starts.
const largeState = 16 << 20

// NeedsFolder says that a node on this genesis should be given a DataDir. Left to
// itself, go-ethereum builds a genesis state twice and stores it once more as JSON,
// which takes over ten times its size in memory. Only a database on disk can be filled beforehand.
func NeedsFolder(alloc types.GenesisAlloc) bool {
	size := 0
	for _, account := range alloc {
		size += common.AddressLength + len(account.Code) + (1+len(account.Storage))*2*common.HashLength
	}
	return size >= largeState
}

// storeGenesis writes the genesis block and its state into the node's database, unless that has one.
func storeGenesis(stack *node.Node, genesis *core.Genesis, options Options) (err error) {
	db, err := stack.OpenDatabaseWithOptions("chaindata", node.DatabaseOptions{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if rawdb.ReadCanonicalHash(db, 0) != (common.Hash{}) {
		return nil
	}
	bare := *genesis
	bare.Alloc = nil
	block := bare.ToBlock()
	header := block.Header()
	if header.Root, err = storeState(db, genesis.Alloc, options); err != nil {
		return err
	}
	block = block.WithSeal(header)
	rawdb.WriteBlock(db, block)
	rawdb.WriteReceipts(db, block.Hash(), 0, nil)
	rawdb.WriteChainConfig(db, block.Hash(), genesis.Config)
	rawdb.WriteHeadBlockHash(db, block.Hash())
	rawdb.WriteHeadFastBlockHash(db, block.Hash())
	rawdb.WriteHeadHeaderHash(db, block.Hash())
	rawdb.WriteCanonicalHash(db, block.Hash(), 0)
	return nil
}

func storeState(db ethdb.Database, alloc types.GenesisAlloc, options Options) (root common.Hash, err error) {
	config := triedb.HashDefaults
	if options.PathScheme {
		config = &triedb.Config{PathDB: pathdb.Defaults}
	}
	tries := triedb.NewDatabase(db, config)
	defer func() { err = errors.Join(err, tries.Close()) }()
	accounts, err := state.New(types.EmptyRootHash, state.NewDatabase(tries, nil))
	if err != nil {
		return root, err
	}
	for address, account := range alloc {
		accounts.SetBalance(address, uint256.MustFromBig(account.Balance), tracing.BalanceIncreaseGenesisBalance)
		accounts.SetNonce(address, account.Nonce, tracing.NonceChangeGenesis)
		accounts.SetCode(address, account.Code, tracing.CodeChangeGenesis)
		for key, value := range account.Storage {
			accounts.SetState(address, key, value)
		}
	}
	// These rules keep empty accounts.
	if root, err = accounts.Commit(params.Rules{}, 0); err != nil {
		return root, err
	}
	return root, tries.Commit(root, false)
}
