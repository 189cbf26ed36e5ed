package wirex_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p/devp2ptest"
	"assay/internal/wirex/judge"
)

func showingBlock(number string, block *common.Hash) func(*call) reply {
	asked := func(c *call) bool { return c.is("ByNumber") && string(c.Params[0]) == `"`+number+`"` }
	return when(asked, func(*call) reply {
		if block == nil {
			return reply{Result: json.RawMessage("null")}
		}
		return reply{Result: json.RawMessage(fmt.Sprintf(`{"number":"0x1","hash":"%s"}`, block))}
	})
}

func TestTheAuditCatchesACorruptCanonicalChain(t *testing.T) {
	t.Parallel()
	for detail, tt := range map[string]struct {
		test   string
		handle func(*call) reply
	}{
		"for #1 returned #1 070000":                {validTest, showingBlock("0x1", &common.Hash{7})},
		"for #2 returned null":                     {validTest, showingBlock("0x2", nil)},
		"expected a block below the invalid block": {invalidTest, showingBlock("latest", new(blockHash(invalidTest, 2)))},
	} {
		requireFailure(t, run(t, lying(t, tt.handle), builtIn(tt.test))[0], judge.WrongChain, detail)
	}
}

func TestTheAuditReadsOnlyTheTestsOwnBlocks(t *testing.T) {
	t.Parallel()
	r := run(t, honest(t), builtIn(validTest))[0]
	requirePass(t, r)
	require.Equal(t, 1, strings.Count(r.transcript, "audit: 2 calls of getBlockByNumber"), r.transcript)
}

func TestTheAuditCatchesAWrongStatus(t *testing.T) {
	t.Parallel()
	status := ethCode(eth.StatusMsg)
	forkID := func(change func(*forkid.ID)) func(*relayed) {
		return changing(status, 3, func(id forkid.ID) forkid.ID { change(&id); return id })
	}
	updating := func(update *eth.BlockRangeUpdatePacket) func(*relayed) {
		var sent atomic.Bool
		return func(m *relayed) {
			if m.FromClient && m.Code == ethCode(eth.GetBlockBodiesMsg)(m) && !sent.Swap(true) {
				m.Before = &devp2ptest.Packet{Code: devp2ptest.EthOffset + eth.BlockRangeUpdateMsg, Data: update}
			}
		}
	}
	for detail, tt := range map[string]struct {
		alter func(*relayed)
		class judge.Class
	}{
		"network id 5; expected 1":           {changing(status, 1, to(uint(5))), judge.Handshake},
		"one of this network's forks":        {forkID(func(id *forkid.ID) { id.Hash[0]++ }), judge.Handshake},
		"with next 7; expected":              {forkID(func(id *forkid.ID) { id.Next = 7 }), judge.WrongStatus},
		"has the version 68":                 {changing(status, 0, to(uint(68))), judge.WrongStatus},
		"that hash belongs to block #0":      {changing(status, 5, to(uint(1))), judge.WrongStatus},
		"was never given that block":         {updating(&eth.BlockRangeUpdatePacket{LatestBlock: 1, LatestBlockHash: common.Hash{1}}), judge.WrongStatus},
		"must start at #0 or #1":             {updating(&eth.BlockRangeUpdatePacket{EarliestBlock: 2, LatestBlock: 2, LatestBlockHash: blockHash(servedTest, 2)}), judge.WrongStatus},
		"earliest block is above its latest": {changing(status, 4, to(uint(1))), judge.WrongStatus},
	} {
		t.Run(detail, func(t *testing.T) {
			t.Parallel()
			requireFailure(t, run(t, lyingOnTheWire(t, tt.alter), builtIn(servedTest))[0], tt.class, detail)
		})
	}
}
