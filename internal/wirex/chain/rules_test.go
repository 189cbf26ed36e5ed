package chain

import (
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p"
)

func TestOnlyALoneTransactionAboveTheBlobAllowanceHasTooManyBlobs(t *testing.T) {
	const declared = "TransactionException.TYPE_3_TX_MAX_BLOB_GAS_ALLOWANCE_EXCEEDED"
	for count, allowed := range map[int]string{1: declared + "|TransactionException.TYPE_3_TX_BLOB_COUNT_EXCEEDED", 2: declared} {
		tx := types.NewTx(&types.BlobTx{BlobHashes: make([]common.Hash, 10/count)})
		body, err := rlp.EncodeToBytes(&types.Body{Transactions: slices.Repeat([]*types.Transaction{tx}, count)})
		require.NoError(t, err)
		block := &Block{Block: devp2p.Block{Header: new(types.Header), RawBody: body}, Exception: declared}
		require.Equal(t, allowed, block.allowedReasons())
	}
}
