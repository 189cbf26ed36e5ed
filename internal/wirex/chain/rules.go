package chain

import (
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/core/types"

	"assay/internal/wirex/exception"
)

// transactionRules can be checked without any state.
var transactionRules = []struct {
	exception exception.Name
	broken    func(*types.Header, *types.Transaction) bool
}{
	{"GAS_ALLOWANCE_EXCEEDED", func(h *types.Header, tx *types.Transaction) bool { return tx.Gas() > h.GasLimit }},
	{"INSUFFICIENT_MAX_FEE_PER_GAS", func(h *types.Header, tx *types.Transaction) bool {
		return h.BaseFee != nil && tx.GasFeeCapIntCmp(h.BaseFee) < 0
	}},
	{"PRIORITY_GREATER_THAN_MAX_FEE_PER_GAS", func(_ *types.Header, tx *types.Transaction) bool {
		return tx.GasFeeCapIntCmp(tx.GasTipCap()) < 0
	}},
}

// allowedReasons is the block's exception and, where we can see that the block breaks
// that rule, the others that it breaks too. Clients may check rules in any order.
func (b *Block) allowedReasons() string {
	body, err := b.Body()
	if err != nil {
		return b.Exception
	}
	declared, _ := exception.Split(b.Exception)
	// A transaction may have no more blobs than a block, so one that is alone in
	// exceeding the block's allowance has too many of its own.
	if slices.Contains(declared, "TYPE_3_TX_MAX_BLOB_GAS_ALLOWANCE_EXCEEDED") && blobTransactions(&body) == 1 {
		return b.Exception + "|TransactionException.TYPE_3_TX_BLOB_COUNT_EXCEEDED"
	}
	allowed, confirmed := []string{b.Exception}, false
	for _, rule := range transactionRules {
		switch {
		case !slices.ContainsFunc(body.Transactions, func(tx *types.Transaction) bool { return rule.broken(b.Header, tx) }):
		case slices.Contains(declared, rule.exception):
			confirmed = true
		default:
			allowed = append(allowed, "TransactionException."+string(rule.exception))
		}
	}
	if !confirmed {
		return b.Exception
	}
	return strings.Join(allowed, "|")
}

func blobTransactions(body *types.Body) (count int) {
	for _, tx := range body.Transactions {
		if tx.Type() == types.BlobTxType {
			count++
		}
	}
	return count
}
