package suite

import (
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/stretchr/testify/require"

	"assay/internal/wirex/fixture"
)

// brokenRules goes on after a failed check, as a client that lacked it would.
func brokenRules(t *testing.T, chain *core.BlockChain, block *types.Block, exception string) (broken []string) {
	t.Helper()
	check := func(rule string, holds bool) {
		if !holds {
			broken = append(broken, rule)
		}
	}
	header, config := block.Header(), chain.Config()
	check("header", consensusEngine.VerifyHeader(chain, header) == nil)
	// go-ethereum relies on the fields of a header that it has checked, and on its gas limit.
	if len(broken) > 0 && (exception == wrongFormat || header.GasUsed > header.GasLimit || strings.Contains(t.Name(), "after_merge")) {
		return broken
	}
	// It checks for blobs before Cancun in the body, and again in the transaction.
	if check("body", chain.Validator().ValidateBody(block) == nil); strings.HasSuffix(exception, "TYPE_3_TX_PRE_FORK") {
		return broken
	}
	db, err := chain.State()
	require.NoError(t, err)
	result, err := core.NewStateProcessor(chain).Process(t.Context(), block, db, nil, nil, vm.Config{}, nil, nil)
	if check("execution", err == nil); err != nil {
		return broken
	}
	check("gas used", result.GasUsed == header.GasUsed)
	check("bloom", types.MergeBloom(result.Receipts) == header.Bloom)
	check("receipts root", types.DeriveSha(result.Receipts, trie.NewStackTrie(nil)) == header.ReceiptHash)
	check("requests hash", (header.RequestsHash == nil && result.Requests == nil) || (header.RequestsHash != nil && types.CalcRequestsHash(result.Requests) == *header.RequestsHash))
	// go-ethereum shows the access list that it computed only to its own validator.
	err = chain.Validator().ValidateState(block, db, result, false, nil)
	check("access list", err == nil || !strings.Contains(err.Error(), "access list"))
	check("state root", db.IntermediateRoot(config.Rules(header.Number, header.Difficulty.Sign() == 0, header.Time)) == header.Root)
	return broken
}

func decode(t *testing.T, authored fixture.Block) *types.Block {
	t.Helper()
	block := new(types.Block)
	require.NoError(t, rlp.DecodeBytes(authored.RLP, block))
	return block
}

func TestEachInvalidBlockBreaksOneRule(t *testing.T) {
	config := &core.BlockChainConfig{StateScheme: rawdb.HashScheme, NoPrefetch: true, TxLookupLimit: -1}
	for _, entry := range Entries() {
		if !entry.Invalid {
			continue
		}
		t.Run(entry.ID, func(t *testing.T) {
			test, err := entry.Generate()
			require.NoError(t, err)
			chain, err := core.NewBlockChain(rawdb.NewMemoryDatabase(), test.Genesis.Spec(), consensusEngine, config)
			require.NoError(t, err)
			defer chain.Stop()
			invalid := slices.IndexFunc(test.Blocks, func(block fixture.Block) bool { return block.Exception != "" })
			for _, authored := range test.Blocks[:invalid] {
				_, err := chain.InsertChain(types.Blocks{decode(t, authored)})
				require.NoError(t, err)
			}
			require.Len(t, brokenRules(t, chain, decode(t, test.Blocks[invalid]), test.Blocks[invalid].Exception), 1)
		})
	}
}

func generated(t *testing.T, name string) *fixture.Test {
	t.Helper()
	entries := Entries()
	test, err := entries[slices.IndexFunc(entries, func(entry *fixture.Entry) bool { return entry.ID == Name+"::"+name })].Generate()
	require.NoError(t, err)
	return test
}

func TestTheLargestBlockIsAtTheLimit(t *testing.T) {
	for i, block := range generated(t, "invalid_block_size[fork_Osaka]").Blocks {
		require.Len(t, block.RLP, params.MaxBlockSize+i)
	}
}

func TestTheStateHasLargeEmptyAndDeletedStorage(t *testing.T) {
	for name, want := range map[string][]int{
		"storage[fork_Shanghai]": {0, 0, 1, 2, 3, 3, 3, 180},
		// From Cancun on, the two contracts that destroy themselves keep their storage.
		"storage[fork_Prague]":    {0, 0, 1, 1, 2, 3, 3, 4, 180},
		"storage[fork_Amsterdam]": {0, 0, 1, 1, 2, 3, 3, 4, 180},
	} {
		var slots []int
		longestCode := 0
		for _, account := range generated(t, name).Post.Accounts {
			if longestCode = max(longestCode, len(account.Code)); slices.Equal(account.Code, scriptCode) {
				slots = append(slots, len(account.Storage))
			}
		}
		require.ElementsMatch(t, want, slots, name)
		require.Equal(t, params.MaxCodeSize, longestCode, name)
	}
}

func TestEachTypeOfRequestIsMade(t *testing.T) {
	test := generated(t, "execution_requests[fork_Amsterdam]")
	// A queue keeps a request in storage after it has handed it over.
	for _, queue := range []common.Address{params.WithdrawalQueueAddress, params.ConsolidationQueueAddress, params.BuilderDepositAddress, params.BuilderExitAddress} {
		require.Greater(t, len(test.Post.Accounts[queue].Storage), 2, queue)
	}
}

func TestEachTestHasItsOwnIDAndAMode(t *testing.T) {
	ids, released := map[string]bool{}, 0
	for _, entry := range Entries() {
		require.NoError(t, entry.Err)
		require.False(t, ids[entry.ID], entry.ID)
		require.True(t, RunsByDefault(entry.ID, "full") || RunsByDefault(entry.ID, "faulty"), entry.ID)
		if ids[entry.ID] = true; InFirstRelease(entry.ID) {
			released++
		}
	}
	require.Equal(t, 53, released, "released ids stay")
}
