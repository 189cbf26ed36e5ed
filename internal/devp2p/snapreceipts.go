package devp2p

import (
	"io"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
)

// receipts ends at the first unknown block. From eth/70 on, a full page cuts a block's list.
func (a *Archive) receipts(request Message, items int) (*snapAnswer, error) {
	var query eth.GetReceiptsPacket70
	var err error
	if request.Protocol.Version >= eth.ETH70 {
		err = rlp.DecodeBytes(request.Data, &query)
	} else {
		var older hashesRequest
		err = rlp.DecodeBytes(request.Data, &older)
		query.RequestId, query.GetReceiptsRequest = older.ID, older.Hashes
	}
	found := &snapAnswer{kind: Receipts, id: query.RequestId, ethVersion: request.Protocol.Version}
	room, first := newPage(items, maxReplySize), query.FirstBlockReceiptIndex
	for _, hash := range query.GetReceiptsRequest {
		receipts, known := a.Receipts[hash]
		if !known || room.full() || first > uint64(len(receipts)) {
			break
		}
		list := receiptList{block: hash, first: first}
		for _, receipt := range receipts[first:] {
			if found.incomplete = room.full() && found.ethVersion >= eth.ETH70; found.incomplete {
				break
			}
			list.receipts = append(list.receipts, receipt)
			room.add(int(receipt.Size()))
		}
		found.lists, first = append(found.lists, list), 0
	}
	return found, err
}

// receiptList is a block's receipts from an index on.
type receiptList struct {
	block    common.Hash
	first    uint64
	receipts types.Receipts
}

func (a *snapAnswer) encodeReceipts() ([]byte, error) {
	lists := make([]rlp.Encoder, len(a.lists))
	for i, list := range a.lists {
		lists[i] = consensusReceipts(list.receipts)
		if a.ethVersion >= eth.ETH69 {
			lists[i] = eth.NewReceiptList(list.receipts)
		}
	}
	if a.ethVersion >= eth.ETH70 {
		return rlp.EncodeToBytes([]any{a.id, a.incomplete, lists})
	}
	return rlp.EncodeToBytes([]any{a.id, lists})
}

// consensusReceipts have their blooms, as eth/68 wants.
type consensusReceipts []*types.Receipt

func (r consensusReceipts) EncodeRLP(w io.Writer) error { return rlp.Encode(w, []*types.Receipt(r)) }
