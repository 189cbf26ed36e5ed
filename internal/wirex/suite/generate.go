package suite

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/beacon"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/triedb"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

var consensusEngine = beacon.New(ethash.NewFaker())

// chain is a test's chain while it is built. go-ethereum's own generator will not
// do: it cannot change a header before it executes the block, nor execute a
// transaction that breaks a rule.
type chain struct {
	// ChainContext is nil, as building a block asks it only for Config.
	core.ChainContext
	rules  *network.Rules
	config *params.ChainConfig
	states state.Database
	// blocks are indexed by number.
	blocks []*types.Block
	// root is the head's true state root, whatever its header claims.
	root common.Hash
}

func (c *chain) Config() *params.ChainConfig { return c.config }

func (r *recipe) generate(id string, rules *network.Rules) (*fixture.Test, error) {
	genesis, disk := cmp.Or(r.genesis, usualGenesis).on(rules), rawdb.NewMemoryDatabase()
	// The preimages give the post state its addresses and slots.
	tries := triedb.NewDatabase(disk, &triedb.Config{Preimages: true})
	first := genesis.MustCommit(disk, tries)
	c := &chain{rules: rules, config: genesis.Config, states: state.NewDatabase(tries, state.NewCodeDB(disk)), blocks: []*types.Block{first}, root: first.Root()}
	test := &fixture.Test{ID: id, Genesis: &fixture.Genesis{Rules: rules, Header: first.Header(), Alloc: genesis.Alloc}}

	top := max(r.reorged, 1)
	err := r.extend(test, c, r.length(rules)-top, mainChain)
	if err == nil && (r.exception != "" || r.reorged > 0) {
		side := *c
		side.blocks = slices.Clone(c.blocks)
		err = r.extend(test, &side, top+r.descendants, sideBranch)
	}
	if err == nil && (r.exception == "" || r.reorged > 0) {
		err = r.extend(test, c, top, mainChain)
	}
	if err == nil {
		test.Post.Accounts, err = c.accounts()
	}
	return test, err
}

// branch says whether blocks lead to the test's head. Invalid blocks do not.
type branch bool

const mainChain, sideBranch branch = false, true

// extend adds blocks to the chain and the test. Of an invalid branch, only the first breaks a rule.
func (r *recipe) extend(test *fixture.Test, c *chain, count int, on branch) error {
	invalid := on == sideBranch && r.exception != ""
	for i := range count {
		b, err := c.newBlock()
		if err != nil {
			return err
		}
		b.invalid, b.branch = invalid && i == 0, on
		last := r.length(c.rules)
		if r.blocks == 0 && c.rules.At > 0 && c.rules.After.ByTime() {
			b.setTime(r.timeAtTransition(c.rules, last-b.number))
		}
		if on == sideBranch && !invalid {
			oneCall(b)
		}
		if r.blocks > 0 || b.number >= last-1 {
			r.fill(b)
		}
		sealed, err := b.seal()
		if err != nil {
			return fmt.Errorf("block %d: %w", b.number, err)
		}
		written, err := write(sealed)
		if err != nil {
			return err
		}
		if invalid {
			written.Exception = r.exception
		}
		test.Blocks = append(test.Blocks, written)
	}
	return nil
}

// timeAtTransition puts the invalid block at the fork's first second, or at the one before it.
func (r *recipe) timeAtTransition(rules *network.Rules, blocksLeft int) uint64 {
	time := rules.At - 4*uint64(blocksLeft)
	if r.beforeFork && blocksLeft == 0 {
		time--
	}
	return time
}

func write(block *types.Block) (written fixture.Block, err error) {
	written = fixture.Block{Hash: new(block.Hash())}
	if list := block.AccessList(); list != nil {
		if written.AccessList, err = rlp.EncodeToBytes(list); err != nil {
			return written, err
		}
	}
	written.RLP, err = rlp.EncodeToBytes(block)
	return written, err
}

// accounts gives the state at the head.
func (c *chain) accounts() (types.GenesisAlloc, error) {
	db, err := state.New(c.root, c.states)
	if err != nil {
		return nil, err
	}
	accounts := types.GenesisAlloc{}
	for address, dumped := range db.RawDump(nil).Accounts {
		account := types.Account{Nonce: dumped.Nonce, Code: dumped.Code, Storage: map[common.Hash]common.Hash{}}
		account.Balance, _ = new(big.Int).SetString(dumped.Balance, 10)
		for key, value := range dumped.Storage {
			account.Storage[key] = common.HexToHash(value)
		}
		accounts[common.HexToAddress(address)] = account
	}
	return accounts, nil
}
