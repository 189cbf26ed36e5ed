package suite

import (
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/trie"
)

// flaw makes a valid block break one rule and no other, so that a client which
// lacks that one check accepts the block.
type flaw struct {
	name      string
	exception string
	networks  []string
	spoil     func(*types.Header, *types.Body)
}

var wrongStateRoot = flaw{"state_root", "BlockException.INVALID_STATE_ROOT", []string{"Berlin", "Paris", "Prague", "Amsterdam"},
	func(h *types.Header, _ *types.Body) { h.Root[0]++ }}

// wrongBaseFee needs a block without transactions, whose fees would change the state.
var wrongBaseFee = flaw{"base_fee", "BlockException.INVALID_BASEFEE_PER_GAS", []string{"London", "Cancun"},
	func(h *types.Header, _ *types.Body) { h.BaseFee = new(big.Int).Add(h.BaseFee, common.Big1) }}

var flaws = []*flaw{
	&wrongStateRoot,
	{"gas_used", "BlockException.INVALID_GAS_USED", []string{"Shanghai"},
		func(h *types.Header, _ *types.Body) { h.GasUsed++ }},
	{"receipts_root", "BlockException.INVALID_RECEIPTS_ROOT", []string{"Osaka"},
		func(h *types.Header, _ *types.Body) { h.ReceiptHash[0]++ }},
	{"difficulty", "BlockException.INVALID_DIFFICULTY", []string{"Byzantium"},
		func(h *types.Header, _ *types.Body) { h.Difficulty.Add(h.Difficulty, common.Big1) }},
	&wrongBaseFee,
	{"timestamp", "BlockException.INVALID_BLOCK_TIMESTAMP_OLDER_THAN_PARENT", []string{"Shanghai"},
		func(h *types.Header, _ *types.Body) { h.Time -= blockTime }},
	{"excess_blob_gas", "BlockException.INCORRECT_EXCESS_BLOB_GAS", []string{"Cancun"},
		func(h *types.Header, _ *types.Body) { *h.ExcessBlobGas += params.BlobTxBlobGasPerBlob }},
	{"requests_hash", "BlockException.INVALID_REQUESTS", []string{"Prague"},
		func(h *types.Header, _ *types.Body) { h.RequestsHash = &common.Hash{1} }},
	{"access_list_hash", "BlockException.INVALID_BAL_HASH", []string{"Amsterdam"},
		func(h *types.Header, _ *types.Body) { h.BlockAccessListHash = &common.Hash{1} }},
	{"transaction_nonce", "TransactionException.NONCE_MISMATCH_TOO_HIGH", []string{"Homestead", "Prague"},
		func(h *types.Header, body *types.Body) {
			// A nonce has no effect but to be checked, so every result stays as it is.
			first := body.Transactions[0]
			body.Transactions = slices.Clone(body.Transactions)
			body.Transactions[0] = types.MustSignNewTx(senderKey, types.HomesteadSigner{}, &types.LegacyTx{
				Nonce: first.Nonce() + 1, GasPrice: first.GasPrice(), Gas: first.Gas(), To: first.To(), Value: first.Value(),
			})
			h.TxHash = types.DeriveSha(types.Transactions(body.Transactions), trie.NewStackTrie(nil))
		}},
}

func (f *flaw) apply(valid *types.Block) *types.Block {
	header, body := valid.Header(), valid.Body()
	f.spoil(header, body)
	return types.NewBlockWithHeader(header).WithBody(*body).WithAccessListUnsafe(valid.AccessList())
}
