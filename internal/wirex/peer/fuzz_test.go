package peer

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
		&cellsRequest{4, hashes, rlp.EmptyString},
		[]uint{4},
	} {
		data, err := rlp.EncodeToBytes(packet)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NotEmpty(t, disconnectReason(data).Error())
		p := New(Config{ServeAccessLists: true})
		p.SetChain(blocks, new(lines))
		for _, handler := range handlers {
			for _, version := range Versions {
				reply, err := handler.handle(p, request{data: data, version: version, turn: p.turn})
				if err != nil {
					continue
				}
				asked, err := requestID(data)
				require.NoError(t, err)
				answered, err := requestID(reply.packet)
				require.NoError(t, err)
				require.Equal(t, asked, answered)
				for _, block := range reply.headers {
					require.Contains(t, string(reply.packet), string(block.RawHeader), "it counts as served")
				}
				for _, block := range reply.bodies {
					require.Contains(t, string(reply.packet), string(block.RawBody), "it counts as served")
				}
			}
		}
	})
}
