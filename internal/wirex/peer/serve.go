package peer

import (
	"bytes"
	"errors"
	"fmt"
	"net"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
)

const (
	// The most items in one answer, as go-ethereum and upstream serve.
	maxHeaders = 1024
	maxBodies  = 256
	// maxAnswerSize keeps an answer far below the 10 MiB at which clients drop a
	// peer. Only an answer of one item may exceed it.
	maxAnswerSize = 2 << 20
)

// request is one message from the client.
type request struct {
	data    []byte
	version uint
	turn    *turn
}

// answer is a reply, and what to record once it is written.
type answer struct {
	packet          []byte
	summary         string
	headers, bodies []*heldBlock
}

// handlers are called with the peer locked. In eth, the code of each answer
// follows that of its request. Messages with no handler need no answer.
var handlers = map[uint64]struct {
	since  uint
	handle func(*Peer, request) (answer, error)
}{
	eth.GetBlockHeadersMsg:       {68, (*Peer).answerHeaders},
	eth.GetBlockBodiesMsg:        {68, (*Peer).answerBodies},
	eth.GetPooledTransactionsMsg: {68, (*Peer).answerPooledTransactions},
	eth.GetReceiptsMsg:           {68, (*Peer).answerReceipts},
	eth.GetBlockAccessListsMsg:   {71, (*Peer).answerAccessLists},
	eth.GetCellsMsg:              {72, (*Peer).answerCells},
}

func (p *Peer) serve(c *conn) {
	for c.hangup == nil {
		c.hangup = p.serveOne(c)
	}
	if !errors.Is(c.hangup, net.ErrClosed) {
		p.currentTurn().recorder.Wire("connection lost: %v", c.hangup)
	}
	c.close()
	close(c.done)
	p.signal()
}

func (p *Peer) serveOne(c *conn) error {
	code, data, err := c.read()
	if err != nil {
		return err
	}
	handler, known := handlers[code-ethOffset]
	if !known || c.version < handler.since {
		return nil
	}
	p.mu.Lock()
	current := p.turn
	reply, err := handler.handle(p, request{data: data, version: c.version, turn: current})
	p.mu.Unlock()
	if err != nil {
		return fmt.Errorf("the client's message %#x is malformed: %w", code-ethOffset, err)
	}
	if err := c.write(code+1, reply.packet); err != nil {
		return err
	}
	// Service is evidence, so it counts only once the write has succeeded.
	current.recorder.Wire("%s", reply.summary)
	p.mu.Lock()
	for _, block := range reply.headers {
		block.headerServed = true
	}
	for _, block := range reply.bodies {
		block.bodyServed = true
	}
	p.mu.Unlock()
	p.signal()
	return nil
}

func newAnswer[T any](packet *T, format string, args ...any) (answer, error) {
	encoded, err := rlp.EncodeToBytes(packet)
	return answer{packet: encoded, summary: fmt.Sprintf(format, args...)}, err
}

func (p *Peer) answerHeaders(req request) (answer, error) {
	var query eth.GetBlockHeadersPacket
	if err := rlp.DecodeBytes(req.data, &query); err != nil {
		return answer{}, err
	}
	req.turn.counts.Headers++
	blocks, number, origin := req.turn.blocks, query.Origin.Number, fmt.Sprintf("#%d", query.Origin.Number)
	if query.Origin.Hash != (common.Hash{}) {
		blocks, origin = nil, query.Origin.Hash.TerminalString()
		if held := p.held[query.Origin.Hash]; held != nil {
			blocks, number = held.chain, held.Number()
		}
	}
	var served []*heldBlock
	response := listResponse{ID: query.RequestId}
	for number < uint64(len(blocks)) && uint64(len(served)) < min(query.Amount, maxHeaders) {
		served = append(served, p.held[blocks[number].Hash])
		response.Items = append(response.Items, blocks[number].RawHeader)
		// Capped, a step cannot wrap around into the chain in either direction.
		if step := min(query.Skip, uint64(len(blocks))) + 1; query.Reverse {
			number -= step
		} else {
			number += step
		}
	}
	reply, err := newAnswer(&response, "GetBlockHeaders from %s, limit %d, skip %d, reverse %t: served %s",
		origin, query.Amount, query.Skip, query.Reverse, describe(served))
	reply.headers = served
	return reply, err
}

// answerBodies ends at the first unknown hash, as clients match by position.
func (p *Peer) answerBodies(req request) (answer, error) {
	var query hashesRequest
	if err := rlp.DecodeBytes(req.data, &query); err != nil {
		return answer{}, err
	}
	req.turn.counts.Bodies++
	items := boundedItems(query.Hashes, func(hash common.Hash) []byte {
		if held := p.held[hash]; held != nil {
			return held.RawBody
		}
		return nil
	})
	served := make([]*heldBlock, len(items))
	for i := range items {
		served[i] = p.held[query.Hashes[i]]
	}
	reply, err := newAnswer(&listResponse{query.ID, items}, "GetBlockBodies for %d: served %s", len(query.Hashes), describe(served))
	reply.bodies = served
	return reply, err
}

// answerAccessLists marks what it withholds as unavailable: silence is penalised.
func (p *Peer) answerAccessLists(req request) (answer, error) {
	var query hashesRequest
	if err := rlp.DecodeBytes(req.data, &query); err != nil {
		return answer{}, err
	}
	items := boundedItems(query.Hashes, func(hash common.Hash) []byte {
		if held := p.held[hash]; held != nil && p.config.ServeAccessLists && held.AccessList != nil {
			return held.AccessList
		}
		return rlp.EmptyString
	})
	served := 0
	for _, item := range items {
		if !bytes.Equal(item, rlp.EmptyString) {
			served++
		}
	}
	return newAnswer(&listResponse{query.ID, items}, "GetBlockAccessLists for %d: served %d", len(query.Hashes), served)
}

// boundedItems looks hashes up until one gives nil, or the answer is full.
func boundedItems(hashes []common.Hash, lookUp func(common.Hash) []byte) []rlp.RawValue {
	var items []rlp.RawValue
	size := 0
	for _, hash := range hashes[:min(len(hashes), maxBodies)] {
		item := lookUp(hash)
		if size += len(item); item == nil || (size > maxAnswerSize && len(items) > 0) {
			break
		}
		items = append(items, item)
	}
	return items
}

// answerReceipts serves none: a client that full-syncs derives them itself.
func (p *Peer) answerReceipts(req request) (answer, error) {
	id, err := requestID(req.data)
	if err != nil {
		return answer{}, err
	}
	req.turn.counts.Receipts++
	const summary = "GetReceipts: served none"
	if req.version >= 70 {
		return newAnswer(&receiptsResponse70{ID: id}, summary)
	}
	return newAnswer(&listResponse{ID: id}, summary)
}

func (p *Peer) answerPooledTransactions(req request) (answer, error) {
	id, err := requestID(req.data)
	if err != nil {
		return answer{}, err
	}
	return newAnswer(&listResponse{ID: id}, "GetPooledTransactions: served none")
}

func (p *Peer) answerCells(req request) (answer, error) {
	var query cellsRequest
	if err := rlp.DecodeBytes(req.data, &query); err != nil {
		return answer{}, err
	}
	return newAnswer(&cellsResponse{ID: query.ID, Mask: query.Mask}, "GetCells: served none")
}

func requestID(data []byte) (uint64, error) {
	var query struct {
		ID   uint64
		Rest []rlp.RawValue `rlp:"tail"`
	}
	err := rlp.DecodeBytes(data, &query)
	return query.ID, err
}

func describe(blocks []*heldBlock) string {
	switch len(blocks) {
	case 0:
		return "none"
	case 1:
		return blocks[0].String()
	default:
		return fmt.Sprintf("%d, %s to %s", len(blocks), blocks[0], blocks[len(blocks)-1])
	}
}
