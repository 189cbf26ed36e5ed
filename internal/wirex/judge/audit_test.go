package judge

import (
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p"
	"assay/internal/engine"
	"assay/internal/wirex/chain"
)

func healthyAudit() *Audit {
	block, transaction := &chain.Block{Block: devp2p.Block{Hash: common.Hash{1}, Header: &types.Header{Number: big.NewInt(1)}}}, common.Hash{2}
	receipt := func() *types.Receipt {
		logs := []*types.Log{{BlockHash: block.Hash, TxHash: transaction}, {BlockHash: block.Hash, TxHash: transaction, Index: 1}}
		return &types.Receipt{TxHash: transaction, BlockHash: block.Hash, BlockNumber: big.NewInt(1), Logs: logs}
	}
	block.Header.ReceiptHash = types.DeriveSha(types.Receipts{receipt()}, trie.NewStackTrie(nil))
	return &Audit{
		Blocks:   []BlockReading{{1, block, false, engine.Result[engine.Block]{Value: &engine.Block{Hash: block.Hash}}}, {Number: 2}},
		Receipts: []ReceiptsReading{{block, []common.Hash{transaction}, engine.Result[types.Receipts]{Value: &types.Receipts{receipt()}}}},
		Lookups: []Lookup{
			{Transaction: transaction, Block: block, Result: engine.Result[types.Receipt]{Value: receipt()}},
			{Transaction: common.Hash{3}, Block: block, Abandoned: true},
		},
	}
}

func TestEachRuleOfTheAudit(t *testing.T) {
	require.Zero(t, healthyAudit().Verdict())
	first := func(a *Audit) *types.Receipt { return (*a.Receipts[0].Value)[0] }
	for detail, spoil := range map[string]func(*Audit){
		"ends below that number": func(a *Audit) { a.Blocks[1].Value = new(engine.Block) },
		"returned error 1: broken": func(a *Audit) {
			a.Blocks[0].Result = engine.Result[engine.Block]{Error: &engine.Error{Code: 1, Message: "broken"}}
		},
		"0 receipts; expected 1":              func(a *Audit) { a.Receipts[0].Value = new(types.Receipts) },
		"expected the receipt of transaction": func(a *Audit) { first(a).BlockHash = common.Hash{9} },
		"log 1 of the block":                  func(a *Audit) { first(a).Logs[1].Index = 0 },
		"expected the header's receipts root": func(a *Audit) { first(a).CumulativeGasUsed++ },
		"returned null":                       func(a *Audit) { a.Lookups[0].Value = nil },
		"at index 4 of block":                 func(a *Audit) { a.Lookups[0].Value.TransactionIndex = 4 },
		"is not canonical":                    func(a *Audit) { a.Lookups[1].Value = first(a) },
	} {
		audit := healthyAudit()
		spoil(audit)
		require.Equal(t, WrongChain, audit.Verdict().Class, detail)
		require.Contains(t, audit.Verdict().Detail, detail)
	}
}

func TestAMethodThatTheEnginePortLacksIsNoted(t *testing.T) {
	audit := healthyAudit()
	audit.Receipts[0].Result = engine.Result[types.Receipts]{Error: &engine.Error{Code: -32601}}
	require.Zero(t, audit.Verdict())
	require.Len(t, audit.Unchecked(), 1)
}

func TestOnlyABreachOfProtocolIsAnAccusation(t *testing.T) {
	for reason, class := range map[p2p.DiscReason]Class{p2p.DiscProtocolError: WrongDisconnect, p2p.DiscUselessPeer: "", p2p.DiscReadTimeout: ""} {
		require.Equal(t, class, BreachOfProtocol(&Notices{Notices: devp2p.Notices{Disconnects: []*devp2p.Disconnect{{Reason: &reason}}}}).Class)
	}
}
