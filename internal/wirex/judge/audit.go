package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/ethereum/go-ethereum/trie"

	"assay/internal/engine"
	"assay/internal/plural"
	"assay/internal/wirex/chain"
)

// Audit is what a client showed of its canonical chain over JSON-RPC.
type Audit struct {
	Blocks   []BlockReading
	Receipts []ReceiptsReading
	Lookups  []Lookup
}

// BlockReading is an answer to eth_getBlockByNumber.
type BlockReading struct {
	Number rpc.BlockNumber
	// Want is nil for a number above the head.
	Want *chain.Block
	// OrEarlier also allows no block, or one with a lower number.
	OrEarlier bool
	engine.Result[engine.Block]
}

// ReceiptsReading is an answer to eth_getBlockReceipts.
type ReceiptsReading struct {
	Block *chain.Block
	// Transactions are the hashes of all the block's transactions.
	Transactions []common.Hash
	engine.Result[types.Receipts]
}

// Lookup is an answer to eth_getTransactionReceipt.
type Lookup struct {
	Transaction common.Hash
	// Block has the transaction at Index.
	Block *chain.Block
	Index int
	// Abandoned says that no canonical block has the transaction.
	Abandoned bool
	engine.Result[types.Receipt]
}

// Verdict is the first thing that is wrong with the client's chain.
func (a *Audit) Verdict() (found Verdict) {
	for i := range a.Blocks {
		found = cmp.Or(found, a.Blocks[i].verdict())
	}
	for i := range a.Receipts {
		found = cmp.Or(found, a.Receipts[i].verdict())
	}
	for i := range a.Lookups {
		found = cmp.Or(found, a.Lookups[i].verdict())
	}
	return found
}

// WrongOnlyAboveHead reports whether all that is wrong with the blocks is one above the head.
func (a *Audit) WrongOnlyAboveHead() bool {
	wrong := slices.DeleteFunc(slices.Clone(a.Blocks), func(r BlockReading) bool { return r.verdict().Class == "" })
	return len(wrong) > 0 && !slices.ContainsFunc(wrong, func(r BlockReading) bool { return r.Want != nil })
}

// Unchecked names what could not be read, as the Engine API's port need not offer it.
func (a *Audit) Unchecked() (notes []string) {
	if len(a.Receipts) > 0 && a.Receipts[0].Unsupported() {
		notes = append(notes, "receipts were not checked: the client has no eth_getBlockReceipts on its Engine API port")
	}
	if len(a.Lookups) > 0 && a.Lookups[0].Unsupported() {
		notes = append(notes, "transaction lookups were not checked: the client has no eth_getTransactionReceipt on its Engine API port")
	}
	return notes
}

func absence(refusal *engine.Error) string {
	if refusal != nil {
		return clip(refusal.Error())
	}
	return "null"
}

func (r *BlockReading) verdict() Verdict {
	got := r.Value
	if r.Want == nil && got == nil || r.Want != nil && got != nil && got.Hash == r.Want.Hash {
		return Verdict{}
	}
	if r.OrEarlier && (got == nil || uint64(got.Number) < r.Want.Number()) {
		return Verdict{}
	}
	asked, shown := fmt.Sprintf("#%d", r.Number), absence(r.Error)
	if r.Number < 0 {
		asked = r.Number.String()
	}
	if got != nil {
		shown = fmt.Sprintf("#%d %s", got.Number, got.Hash.TerminalString())
	}
	if r.Want == nil {
		return WrongChain.Because("eth_getBlockByNumber for %s returned %s; expected null, because the canonical chain ends below that number", asked, shown)
	}
	return WrongChain.Because("eth_getBlockByNumber for %s returned %s; expected the canonical block %s", asked, shown, r.Want)
}

func (r *ReceiptsReading) verdict() Verdict {
	if problem := r.problem(); problem != "" {
		return WrongChain.Because("eth_getBlockReceipts for canonical block %s returned %s", r.Block, problem)
	}
	return Verdict{}
}

func (r *ReceiptsReading) problem() string {
	if r.Unsupported() {
		return ""
	} else if r.Value == nil {
		return absence(r.Error)
	}
	receipts, logs := *r.Value, uint(0)
	if len(receipts) != len(r.Transactions) {
		return fmt.Sprintf("%s; expected %d, one for each transaction", plural.Of(len(receipts), "receipt"), len(r.Transactions))
	}
	for i, receipt := range receipts {
		if receipt == nil {
			return fmt.Sprintf("null at index %d; expected the receipt of transaction %s", i, r.Transactions[i].TerminalString())
		} else if !isAt(receipt, r.Transactions[i], r.Block, i) {
			return fmt.Sprintf("%s; expected the receipt of transaction %s at index %d", describeReceipt(receipt), r.Transactions[i].TerminalString(), i)
		}
		for _, log := range receipt.Logs {
			if log == nil || log.Index != logs || log.BlockHash != r.Block.Hash || log.TxHash != receipt.TxHash {
				return fmt.Sprintf("a wrong logIndex, blockHash or transactionHash in log %d of the block", logs)
			}
			logs++
		}
	}
	if root := types.DeriveSha(receipts, trie.NewStackTrie(nil)); root != r.Block.Header.ReceiptHash {
		return fmt.Sprintf("receipts with the root %s; expected the header's receipts root %s", root, r.Block.Header.ReceiptHash)
	}
	return ""
}

func isAt(receipt *types.Receipt, transaction common.Hash, block *chain.Block, index int) bool {
	return receipt.TxHash == transaction && receipt.BlockHash == block.Hash && receipt.TransactionIndex == uint(index) &&
		receipt.BlockNumber != nil && receipt.BlockNumber.Cmp(block.Header.Number) == 0
}

func describeReceipt(receipt *types.Receipt) string {
	return fmt.Sprintf("the receipt of transaction %s at index %d of block #%v %s",
		receipt.TxHash.TerminalString(), receipt.TransactionIndex, receipt.BlockNumber, receipt.BlockHash.TerminalString())
}

func (l *Lookup) verdict() Verdict {
	switch {
	case l.Unsupported(), l.Abandoned && l.Value == nil:
	case l.Abandoned:
		return WrongChain.Because("eth_getTransactionReceipt for %s returned %s; expected null, because the transaction is only in block %s, which is not canonical",
			l.Transaction, describeReceipt(l.Value), l.Block)
	case l.Value == nil:
		return WrongChain.Because("eth_getTransactionReceipt for %s returned %s; expected a receipt at index %d of canonical block %s",
			l.Transaction, absence(l.Error), l.Index, l.Block)
	case !isAt(l.Value, l.Transaction, l.Block, l.Index):
		return WrongChain.Because("eth_getTransactionReceipt for %s returned %s; expected a receipt at index %d of canonical block %s",
			l.Transaction, describeReceipt(l.Value), l.Index, l.Block)
	}
	return Verdict{}
}

// InvalidHead fails a client that rejected a chain, and yet follows it.
func InvalidHead(target *chain.SyncTarget, head *engine.Block) Verdict {
	for _, block := range target.Blocks[target.Invalid.Number():] {
		if head != nil && head.Hash == block.Hash {
			return WrongChain.Because("eth_getBlockByNumber for latest returned %s; expected a block below the invalid block %s, which the client has rejected", block, target.Invalid)
		}
	}
	return Verdict{}
}
