package devp2p

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"
)

// FuzzMessage gives every handler, at every version, what a client might send.
func FuzzMessage(f *testing.F) {
	blocks := makeChain(1, 20, 8)
	hashes := []common.Hash{blocks[3].Hash, {1}}
	for _, packet := range []any{
		&eth.GetBlockHeadersPacket{RequestId: 1, GetBlockHeadersRequest: &eth.GetBlockHeadersRequest{Origin: eth.HashOrNumber{Number: 9}, Amount: 4, Skip: 1}},
		&eth.GetBlockHeadersPacket{RequestId: 2, GetBlockHeadersRequest: &eth.GetBlockHeadersRequest{Origin: eth.HashOrNumber{Hash: hashes[0]}, Amount: 9, Reverse: true}},
		&hashesRequest{3, hashes},
		&eth.GetCellsRequestPacket{RequestId: 4, Hashes: hashes},
		[]uint{4},
	} {
		data, err := rlp.EncodeToBytes(packet)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NotEmpty(t, decodeDisconnect(data).Error())
		var store Store
		store.SetCanonical(blocks)
		for code := range ethHandlers {
			for _, protocol := range Eth(EthVersions...) {
				reply, err := store.serveEth(Message{protocol, code, data})
				if err != nil {
					continue
				}
				var asked, answered withID
				require.NoError(t, rlp.DecodeBytes(data, &asked))
				require.NoError(t, rlp.DecodeBytes(reply.Data, &answered))
				require.Equal(t, asked.ID, answered.ID)
				for _, block := range reply.Headers {
					require.Contains(t, string(reply.Data), string(block.RawHeader), "it counts as served")
				}
				for _, block := range reply.Bodies {
					require.Contains(t, string(reply.Data), string(block.RawBody), "it counts as served")
				}
			}
		}
	})
}
