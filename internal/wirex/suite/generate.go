package suite

import (
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/beacon"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/wirex/fixture"
	"assay/internal/wirex/network"
)

const (
	gasLimit = 200_000_000
	// blockTime is what go-ethereum's chain generator puts between blocks.
	blockTime = 10
)

var consensusEngine = beacon.New(ethash.NewFaker())

func genesisFor(rules *network.Rules) *core.Genesis {
	genesis := &core.Genesis{Config: rules.ChainConfig(), GasLimit: gasLimit, Difficulty: new(big.Int), Alloc: core.SystemContractAllocs()}
	if !rules.Before.Includes(network.Paris) {
		genesis.Difficulty = params.MinimumDifficulty
	}
	if rules.Before != rules.After && rules.After.ByTime() {
		genesis.Timestamp = rules.At - 3*blockTime
	}
	funds := new(big.Int).Mul(big.NewInt(1000), big.NewInt(params.Ether))
	genesis.Alloc[sender] = types.Account{Balance: funds}
	genesis.Alloc[counter] = types.Account{Balance: new(big.Int), Nonce: 1, Code: counterCode}
	return genesis
}

func (r *recipe) generate(id string, rules *network.Rules) (*fixture.Test, error) {
	genesis := genesisFor(rules)
	_, blocks, _ := core.GenerateChainWithGenesis(genesis, consensusEngine, r.blocks, func(i int, gen *core.BlockGen) {
		fork := rules.ForkOf(&types.Header{Number: gen.Number(), Time: gen.Timestamp(), Difficulty: gen.Difficulty()})
		gen.SetCoinbase(common.Address{0xc0})
		r.fill(&block{BlockGen: gen, index: i, fork: fork})
	})
	test := &fixture.Test{ID: id, Genesis: &fixture.Genesis{Rules: rules, Header: genesis.ToBlock().Header(), Alloc: genesis.Alloc}}

	written, exceptions := blocks, make([]string, len(blocks)+1)
	if last := len(blocks) - 1; r.flaw != nil {
		written = slices.Clone(blocks)
		written[last], exceptions[last] = r.flaw.apply(blocks[last]), r.flaw.exception
		if r.recovers {
			written = append(written, blocks[last])
		} else {
			blocks = blocks[:last]
		}
	}
	for i, block := range written {
		authored, err := write(block, exceptions[i])
		if err != nil {
			return nil, err
		}
		test.Blocks = append(test.Blocks, authored)
	}
	var err error
	test.Post.Accounts, err = postState(genesis, blocks)
	return test, err
}

func write(block *types.Block, exception string) (written fixture.Block, err error) {
	written = fixture.Block{Hash: new(block.Hash()), Exception: exception}
	if list := block.AccessList(); list != nil {
		if written.AccessList, err = rlp.EncodeToBytes(list); err != nil {
			return written, err
		}
	}
	written.RLP, err = rlp.EncodeToBytes(block)
	return written, err
}

// postState imports the blocks, since the generator does not show its state.
func postState(genesis *core.Genesis, blocks []*types.Block) (types.GenesisAlloc, error) {
	config := &core.BlockChainConfig{StateScheme: rawdb.HashScheme, Preimages: true, ArchiveMode: true, NoPrefetch: true, TxLookupLimit: -1}
	imported, err := core.NewBlockChain(rawdb.NewMemoryDatabase(), genesis, consensusEngine, config)
	if err != nil {
		return nil, err
	}
	defer imported.Stop()
	if _, err := imported.InsertChain(blocks); err != nil {
		return nil, err
	}
	db, err := imported.State()
	if err != nil {
		return nil, err
	}
	post := types.GenesisAlloc{}
	for address, dumped := range db.RawDump(nil).Accounts {
		account := types.Account{Nonce: dumped.Nonce, Code: dumped.Code, Storage: map[common.Hash]common.Hash{}}
		account.Balance, _ = new(big.Int).SetString(dumped.Balance, 10)
		for key, value := range dumped.Storage {
			account.Storage[key] = common.HexToHash(value)
		}
		post[common.HexToAddress(address)] = account
	}
	return post, nil
}
