package devp2p

import (
	"bytes"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"

	"assay/internal/plural"
)

const (
	// The most items in one reply, as go-ethereum and upstream serve.
	maxHeaders = 1024
	maxBodies  = 256
	// maxReplySize keeps a reply far below the 10 MiB at which clients drop a
	// peer. Only a reply of one item may exceed it.
	maxReplySize = 2 << 20
)

// ethHandlers has the requests of every eth version. A version's code space ends
// before the requests that later ones add.
var ethHandlers = map[uint64]func(*Store, Message) (*Reply, error){
	eth.GetBlockHeadersMsg:       decoding((*Store).serveHeaders),
	eth.GetBlockBodiesMsg:        decoding((*Store).serveBodies),
	eth.GetPooledTransactionsMsg: decoding((*Store).servePooledTransactions),
	eth.GetReceiptsMsg:           decoding((*Store).serveReceipts),
	eth.GetBlockAccessListsMsg:   decoding((*Store).serveAccessLists),
	eth.GetCellsMsg:              decoding((*Store).serveCells),
}

func decoding[Query any](serve func(s *Store, version uint, query *Query) (*Reply, error)) func(*Store, Message) (*Reply, error) {
	return func(s *Store, request Message) (*Reply, error) {
		query := new(Query)
		if err := rlp.DecodeBytes(request.Data, query); err != nil {
			return nil, err
		}
		return serve(s, request.Protocol.Version, query)
	}
}

func (s *Store) serveEth(message Message) (*Reply, error) {
	if handle := ethHandlers[message.Code]; handle != nil && message.Protocol.Name == eth.ProtocolName {
		return handle(s, message)
	}
	return nil, nil
}

// WithholdAccessLists answers as a peer that has none: silence is penalised.
func WithholdAccessLists(next Handler) Handler {
	return func(message Message) (*Reply, error) {
		if message.IsEth(eth.GetBlockAccessListsMsg) {
			return new(Store).serveEth(message)
		}
		return next(message)
	}
}

// ReplaceHeader answers a request for the headers from one hash with those from another.
func ReplaceHeader(asked, served common.Hash, sent func()) Middleware {
	return func(next Handler) Handler {
		return func(message Message) (*Reply, error) {
			var query eth.GetBlockHeadersPacket
			if !message.IsEth(eth.GetBlockHeadersMsg) || rlp.DecodeBytes(message.Data, &query) != nil || query.Origin.Hash != asked {
				return next(message)
			}
			query.Origin.Hash = served
			message.Data = encode(&query)
			reply, err := next(message)
			if reply != nil {
				reply.Summary, reply.Sent = reply.Summary+", in place of "+asked.TerminalString(), sent
			}
			return reply, err
		}
	}
}

func (s *Store) serveHeaders(_ uint, query *eth.GetBlockHeadersPacket) (*Reply, error) {
	blocks, number, origin := s.Canonical(), query.Origin.Number, fmt.Sprintf("#%d", query.Origin.Number)
	if query.Origin.Hash != (common.Hash{}) {
		blocks, origin = nil, query.Origin.Hash.TerminalString()
		if stored := s.lookUp(query.Origin.Hash); stored.Block != nil {
			blocks, number = stored.chain, stored.Number()
		}
	}
	var served []*Block
	response := listResponse{ID: query.RequestId}
	for number < uint64(len(blocks)) && uint64(len(served)) < min(query.Amount, maxHeaders) {
		served, response.Items = append(served, blocks[number]), append(response.Items, blocks[number].RawHeader)
		// Capped, a step cannot wrap around into the chain in either direction.
		if step := min(query.Skip, uint64(len(blocks))) + 1; query.Reverse {
			number -= step
		} else {
			number += step
		}
	}
	reply, err := newReply(&response, "GetBlockHeaders from %s, limit %d, skip %d, reverse %t: served %s",
		origin, query.Amount, query.Skip, query.Reverse, describe(served))
	reply.Headers = served
	return reply, err
}

// serveBodies ends at the first unknown hash, as clients match by position.
func (s *Store) serveBodies(_ uint, query *hashesRequest) (*Reply, error) {
	var found []*Block
	items := boundedItems(query.Hashes, func(hash common.Hash) []byte {
		block := s.lookUp(hash).Block
		if block == nil {
			return nil
		}
		found = append(found, block)
		return block.RawBody
	})
	served := found[:len(items)]
	reply, err := newReply(&listResponse{query.ID, items}, "GetBlockBodies for %s: served %s", plural.Of(len(query.Hashes), "block"), describe(served))
	reply.Bodies = served
	return reply, err
}

func (s *Store) serveAccessLists(_ uint, query *hashesRequest) (*Reply, error) {
	items := boundedItems(query.Hashes, func(hash common.Hash) []byte {
		if block := s.lookUp(hash).Block; block != nil && block.AccessList != nil {
			return block.AccessList
		}
		return rlp.EmptyString
	})
	served := 0
	for _, item := range items {
		if !bytes.Equal(item, rlp.EmptyString) {
			served++
		}
	}
	return newReply(&listResponse{query.ID, items}, "GetBlockAccessLists for %s: served %d", plural.Of(len(query.Hashes), "block"), served)
}

// boundedItems looks hashes up until one gives nil, or the reply is full.
func boundedItems(hashes []common.Hash, lookUp func(common.Hash) []byte) []rlp.RawValue {
	var items []rlp.RawValue
	size := 0
	for _, hash := range hashes[:min(len(hashes), maxBodies)] {
		item := lookUp(hash)
		if size += len(item); item == nil || (size > maxReplySize && len(items) > 0) {
			break
		}
		items = append(items, item)
	}
	return items
}

// serveReceipts serves none: a client that full-syncs derives them itself.
func (*Store) serveReceipts(version uint, query *withID) (*Reply, error) {
	const summary = "GetReceipts: served none"
	if version >= 70 {
		return newReply(&eth.ReceiptsPacket70{RequestId: query.ID}, summary)
	}
	return newReply(&listResponse{ID: query.ID}, summary)
}

func (*Store) servePooledTransactions(_ uint, query *withID) (*Reply, error) {
	return newReply(&listResponse{ID: query.ID}, "GetPooledTransactions: served none")
}

func (*Store) serveCells(_ uint, query *eth.GetCellsRequestPacket) (*Reply, error) {
	return newReply(&eth.CellsPacket{RequestId: query.RequestId, Mask: query.Mask}, "GetCells: served none")
}

func describe(blocks []*Block) string {
	switch len(blocks) {
	case 0:
		return "none"
	case 1:
		return blocks[0].String()
	default:
		return fmt.Sprintf("%d blocks, from %s to %s", len(blocks), blocks[0], blocks[len(blocks)-1])
	}
}
