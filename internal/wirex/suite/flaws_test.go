package suite

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/stretchr/testify/require"
)

// brokenRules goes on after a failed check, as a client that lacked it would.
func brokenRules(t *testing.T, chain *core.BlockChain, block *types.Block) (broken []string) {
	t.Helper()
	check := func(rule string, holds bool) {
		if !holds {
			broken = append(broken, rule)
		}
	}
	header, config := block.Header(), chain.Config()
	check("header", consensusEngine.VerifyHeader(chain, header) == nil)
	check("body", chain.Validator().ValidateBody(block) == nil)

	db, err := chain.State()
	require.NoError(t, err)
	// Each transaction gets the nonce that the state expects, which changes no result.
	body := *block.Body()
	body.Transactions = nil
	for i, tx := range block.Transactions() {
		if want := db.GetNonce(sender) + uint64(i); tx.Nonce() != want {
			check("nonce", false)
			tx = types.MustSignNewTx(senderKey, types.HomesteadSigner{}, &types.LegacyTx{Nonce: want, GasPrice: tx.GasPrice(), Gas: tx.Gas(), To: tx.To(), Value: tx.Value()})
		}
		body.Transactions = append(body.Transactions, tx)
	}
	result, err := core.NewStateProcessor(chain).Process(t.Context(), block.WithBody(body), db, nil, nil, vm.Config{}, nil, nil)
	require.NoError(t, err)
	check("gas used", result.GasUsed == header.GasUsed)
	check("bloom", types.MergeBloom(result.Receipts) == header.Bloom)
	check("receipts root", types.DeriveSha(result.Receipts, trie.NewStackTrie(nil)) == header.ReceiptHash)
	check("requests hash", header.RequestsHash == nil || types.CalcRequestsHash(result.Requests) == *header.RequestsHash)
	// go-ethereum shows the access list that it computed only to its own validator.
	err = chain.Validator().ValidateState(block, db, result, false, nil)
	check("access list hash", err == nil || !strings.Contains(err.Error(), "access list"))
	check("state root", db.IntermediateRoot(config.Rules(header.Number, header.Difficulty.Sign() == 0, header.Time)) == header.Root)
	return broken
}

func TestEachInvalidBlockBreaksOneRule(t *testing.T) {
	for _, entry := range Entries() {
		if !entry.Invalid {
			continue
		}
		t.Run(entry.ID, func(t *testing.T) {
			test, err := entry.Generate()
			require.NoError(t, err)
			chain, err := core.NewBlockChain(rawdb.NewMemoryDatabase(), test.Genesis.Spec(), consensusEngine, nil)
			require.NoError(t, err)
			defer chain.Stop()
			for _, authored := range test.Blocks {
				block := new(types.Block)
				require.NoError(t, rlp.DecodeBytes(authored.RLP, block))
				if authored.Exception != "" {
					require.Len(t, brokenRules(t, chain, block), 1)
					return
				}
				_, err := chain.InsertChain(types.Blocks{block})
				require.NoError(t, err)
			}
		})
	}
}
