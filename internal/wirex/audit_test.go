package wirex_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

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
		"for #1 gave #1 070000": {validTest, showingBlock("0x1", &common.Hash{7})},
		"for #3 gave null":      {validTest, showingBlock("0x3", nil)},
		"as its latest block":   {invalidTest, showingBlock("latest", new(blockHash(invalidTest, 2)))},
	} {
		requireFailure(t, run(t, lying(t, tt.handle), builtIn(tt.test))[0], judge.WrongChain, detail)
	}
}

func TestTheAuditAsksInOneBatch(t *testing.T) {
	t.Parallel()
	r := run(t, honest(t), builtIn(validTest))[0]
	requirePass(t, r)
	require.Equal(t, 1, strings.Count(r.transcript, "audit: 3 calls of getBlockByNumber"), r.transcript)
}
