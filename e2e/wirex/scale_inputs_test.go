//go:build linux

package wirex_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/beacon"
	"github.com/ethereum/go-ethereum/consensus/ethash"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/output"
	"assay/internal/verdict"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
)

// The inputs of scale_test.go.

func randomBytes(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(data) // It never fails.
	return data
}

// refill gives a test more accounts, which no block may touch but for a
// sender's, and other blocks.
func refill(b *testing.B, base *fixture.Test, more types.GenesisAlloc, blocks int, fill func(int, *core.BlockGen)) *fixture.Test {
	b.Helper()
	test := &fixture.Test{Genesis: new(*base.Genesis), Post: fixture.PostState{Accounts: maps.Clone(base.Post.Accounts)}}
	test.Genesis.Alloc = maps.Clone(base.Genesis.Alloc)
	maps.Copy(test.Genesis.Alloc, more)
	maps.Copy(test.Post.Accounts, more)
	spec := test.Genesis.Spec()
	_, chain, _ := core.GenerateChainWithGenesis(spec, beacon.New(ethash.NewFaker()), blocks, fill)
	test.Genesis.Header = spec.ToBlock().Header()
	for _, block := range chain {
		encoded, err := rlp.EncodeToBytes(block)
		require.NoError(b, err)
		test.Blocks = append(test.Blocks, fixture.Block{RLP: encoded, Hash: new(block.Hash())})
	}
	return test
}

// salted repeats a test's blocks under other hashes. Before Prague, that leaves
// its post state true.
func salted(b *testing.B, base *fixture.Test, more types.GenesisAlloc, salt int) *fixture.Test {
	b.Helper()
	// BLOCKHASH needs a chain from which it can read the earlier headers.
	headers := rawdb.NewMemoryDatabase()
	chain, err := core.NewBlockChain(headers, &core.Genesis{Config: base.Genesis.Rules.ChainConfig()}, ethash.NewFaker(), nil)
	require.NoError(b, err)
	defer chain.Stop()
	return refill(b, base, more, len(base.Blocks), func(i int, gen *core.BlockGen) {
		rawdb.WriteHeader(headers, gen.PrevBlock(i-1).Header())
		var block types.Block
		require.NoError(b, rlp.DecodeBytes(base.Blocks[i].RLP, &block))
		gen.SetCoinbase(block.Coinbase())
		gen.SetExtra(fmt.Append(nil, salt))
		gen.OffsetTime(int64(block.Time() - gen.Timestamp()))
		if root := block.BeaconRoot(); root != nil {
			gen.SetParentBeaconRoot(*root)
		}
		for _, tx := range block.Transactions() {
			gen.AddTxWithChain(chain, tx)
		}
		for _, withdrawal := range block.Withdrawals() {
			gen.AddWithdrawal(withdrawal)
		}
	})
}

func writeFixtures(b *testing.B, fixtures ...*fixturetest.Fixture) string {
	b.Helper()
	dir := b.TempDir()
	require.NoError(b, fixturetest.Write(dir, fixtures...))
	return dir
}

// manyTests share a genesis. Each has two blocks, with every kind of transaction.
func manyTests(b *testing.B, format fixture.Format, count int) string {
	b.Helper()
	name := "transactions[fork_Cancun]"
	if format == fixture.BlocksX {
		name = "transactions[fork_London]"
	}
	base, fixtures := fixturetest.Generate(name), make([]*fixturetest.Fixture, count)
	for i := range fixtures {
		fixtures[i] = fixturetest.Of(name, salted(b, base, nil, i), format)
		fixtures[i].ID = strings.Replace(fixtures[i].ID, "[", fmt.Sprint(i, "["), 1)
	}
	return writeFixtures(b, fixtures...)
}

// largeGroup is one test, whose group file is mostly contracts of the largest size.
func largeGroup(b *testing.B, megabytes int) string {
	b.Helper()
	const name = "transactions[fork_Cancun]"
	contracts := types.GenesisAlloc{}
	for i := range megabytes * 1e6 / (2 * params.MaxCodeSize) {
		contracts[common.Address(randomBytes(i, common.AddressLength))] = types.Account{Balance: new(big.Int), Code: randomBytes(i, params.MaxCodeSize)}
	}
	return writeFixtures(b, fixturetest.Of(name, salted(b, fixturetest.Generate(name), contracts, 0), fixture.EngineX))
}

// transfers is one test whose blocks each have a transaction with so much data.
func transfers(b *testing.B, blocks, dataSize int) string {
	b.Helper()
	const name = "transactions[fork_Shanghai]"
	key := crypto.ToECDSAUnsafe(crypto.Keccak256([]byte(name)))
	funds := types.GenesisAlloc{crypto.PubkeyToAddress(key.PublicKey): {Balance: new(big.Int).Lsh(common.Big1, 200)}}
	test := refill(b, fixturetest.Generate(name), funds, blocks, func(i int, gen *core.BlockGen) {
		gen.AddTx(types.MustSignNewTx(key, gen.Signer(), &types.LegacyTx{
			Nonce: uint64(i), GasPrice: gen.BaseFee(), To: &common.Address{0xaa},
			Gas: params.TxGas + uint64(dataSize)*params.TxDataNonZeroGasEIP2028, Data: randomBytes(i, dataSize),
		}))
	})
	f := fixturetest.Of(name, test, fixture.Blocks)
	delete(f.JSON, "postState")
	return writeFixtures(b, f)
}

// indexedRelease is the corpus and links to its files, which the index lists
// under other ids, so that 350,000 tests take no 13 GB. It also gives one id.
func indexedRelease(b *testing.B, copies int) (root, id string) {
	b.Helper()
	root = filepath.Dir(unpack(b))
	entries := fixture.Scan(b.Context(), []fixture.Input{{Path: root}}, new(fixture.Selection), func(int) {}).Entries
	var cases []fixturetest.Object
	for n := range copies {
		for i, entry := range entries {
			id, path := entry.ID, entry.File[len(root)+1:]
			if n > 0 {
				id, path = strings.Replace(id, "::", fmt.Sprint(n, "::"), 1), fmt.Sprint(strings.TrimSuffix(path, ".json"), ".copy", n, ".json")
			}
			if n > 0 && (i == 0 || entries[i-1].File != entry.File) {
				require.NoError(b, os.Link(entry.File, filepath.Join(root, path)))
			}
			cases = append(cases, fixturetest.Object{
				"id": id, "json_path": path, "fixture_hash": crypto.Keccak256Hash([]byte(id)), "fork": entry.Network, "format": entry.Format, "pre_hash": nil,
			})
		}
	}
	require.NoError(b, fixturetest.WriteIndex(root, cases))
	return root, entries[len(entries)-1].ID
}

// storedShards writes the reports of a run in which one test in 200 fails.
func storedShards(b *testing.B, results, shards int) []string {
	b.Helper()
	paths := make([]string, shards)
	for shard := range paths {
		report := verdict.NewReport("wirex", time.Now())
		report.Wirex = &verdict.WirexRun{Clients: []verdict.Client{{Name: "geth"}}, Planned: results / shards, Shard: &verdict.Shard{Index: shard + 1, Count: shards}}
		for i := shard; i < results; i += shards {
			report.Checks = append(report.Checks, storedCheck(b, i))
		}
		report.Normalize()
		report.Conclude()
		paths[shard] = filepath.Join(b.TempDir(), "report.json")
		file, err := os.Create(paths[shard])
		require.NoError(b, err)
		buffered := bufio.NewWriter(file)
		require.NoError(b, errors.Join(output.WriteJSON(buffered, report), buffered.Flush(), file.Close()))
	}
	return paths
}

func storedCheck(b *testing.B, number int) verdict.Check {
	b.Helper()
	data := verdict.TestData{
		Test:   fmt.Sprintf("tests/prague/eip7702_set_code_tx/test_set_code_txs.py::test_set_code_%d[fork_Prague-blockchain_test_engine_x_from_state_test-case_%d]", number/50, number),
		Client: "geth", Network: "Prague", Format: string(fixture.EngineX), Targets: []string{"fixture"}, EthVersion: 69, Millis: 4.217,
	}
	check := verdict.Check{ID: data.Test + "-geth", Tier: verdict.TierMust, Result: verdict.Pass, Detail: "synced to block #2"}
	if number%200 == 0 {
		check.Result, check.Detail, data.Class = verdict.Fail, "the client refused a valid chain: invalid merkle root", "rejected"
		for i := range 20 {
			data.Transcript = append(data.Transcript, verdict.Event{Millis: float64(i), Channel: "devp2p", Text: "GetBlockHeaders from #1, limit 512, skip 0, reverse true: served none"})
		}
	}
	var err error
	check.Data, err = json.Marshal(&data)
	require.NoError(b, err)
	return check
}
