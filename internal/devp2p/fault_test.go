package devp2p

import (
	"bytes"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// drawChain gives blocks with any mix of transactions, ommers and withdrawals.
func drawChain(t *rapid.T) (chain []*Block) {
	count := func(label string) int { return rapid.IntRange(0, 2).Draw(t, label) }
	shanghai, parent := rapid.Bool().Draw(t, "shanghai"), common.Hash{}
	for number := range rapid.IntRange(2, 6).Draw(t, "blocks") {
		header := &types.Header{ParentHash: parent, Number: big.NewInt(int64(number)), Difficulty: common.Big1}
		parts := []rlp.RawValue{}
		var txs []rlp.RawValue
		for nonce := range count("transactions") {
			txs = append(txs, encode(types.NewTx(rapid.SampledFrom([]types.TxData{
				&types.LegacyTx{Nonce: uint64(nonce)}, &types.BlobTx{Nonce: uint64(nonce)},
			}).Draw(t, "type"))))
		}
		parts = append(parts, listOf(txs...), encode(slices.Repeat([]*types.Header{header}, count("ommers"))))
		if shanghai {
			parts = append(parts, encode(slices.Repeat([]*types.Withdrawal{{Amount: 1}}, count("withdrawals"))))
		}
		parent = header.Hash()
		chain = append(chain, &Block{Hash: parent, Header: header, RawHeader: encode(header), RawBody: listOf(parts...), AccessList: listOf(listOf())})
	}
	return chain
}

func TestNoFaultSendsTheHonestAnswerAloneOrChangesTheChain(t *testing.T) {
	applied := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		chain := drawChain(t)
		for _, fault := range Faults {
			if applied[fault.Name] && strings.HasSuffix(fault.Name, "size-limit") {
				continue // Each use encodes 10 MiB.
			}
			honest := &answer{code: fault.request + 1, id: 7, blocks: chain[1:], chain: chain}
			for _, block := range honest.blocks {
				honest.items = append(honest.items, block.item(fault.request))
			}
			before := honest.message(honest.items)
			faulty := fault.act(honest)
			require.Equal(t, before, honest.message(honest.items), fault.Name)
			if faulty != nil {
				applied[fault.Name] = true
				require.Equal(t, fault.Late, len(faulty.messages) == 1 && faulty.messages[0].Code == before.Code && bytes.Equal(faulty.messages[0].Data, before.Data), fault.Name)
			}
		}
	})
	require.Len(t, applied, len(Faults), "each fault has a name of its own, and applies to some chain")
}

func TestTheManualNamesEveryFault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/modes.md")
	require.NoError(t, err)
	for _, fault := range Faults {
		require.True(t, bytes.Contains(manual, []byte("`"+fault.Name+"`")), fault.Name)
	}
}
