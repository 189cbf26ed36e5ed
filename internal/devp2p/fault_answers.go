package devp2p

import (
	"bytes"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
)

// This file has the faults of an answer as a whole.

// act is what a fault does. It must not change the answer that it is given.
type act = func(*answer) *faultyReply

// unassignedCode lies within eth's codes, and no version since eth/67 uses it.
const unassignedCode = 0x0b

var emptyString = rlp.RawValue(rlp.EmptyString)

// encode is for values made of bytes and unsigned integers, which always encode.
func encode[T any](value T) rlp.RawValue {
	encoded, _ := rlp.EncodeToBytes(value)
	return encoded
}

func listOf(items ...rlp.RawValue) rlp.RawValue { return encode(items) }

func (a *answer) message(items []rlp.RawValue) Message {
	return Message{Code: a.code, Data: encode(&listResponse{a.id, items})}
}

// with gives a well-formed answer that has other items.
func (a *answer) with(items []rlp.RawValue) *faultyReply {
	return &faultyReply{messages: []Message{a.message(items)}, stays: true}
}

func (a *answer) withForged(at int, item rlp.RawValue) *faultyReply {
	faulty := a.with(replaced(a.items, at, item))
	faulty.forged = a.blocks[at]
	return faulty
}

func replaced(items []rlp.RawValue, at int, item rlp.RawValue) []rlp.RawValue {
	items = slices.Clone(items)
	items[at] = item
	return items
}

func sending(messages ...Message) *faultyReply { return &faultyReply{messages: messages} }

// leaving is for a message that does not answer the request.
func leaving(faulty *faultyReply) *faultyReply {
	if faulty != nil {
		faulty.stays = false
	}
	return faulty
}

// A position picks one of so many items, or gives -1.
type position func(count int) int

func first(int) int      { return 0 }
func last(count int) int { return count - 1 }

func middle(count int) int {
	if count < 3 {
		return -1
	}
	return count / 2
}

// several waits for an answer with items that differ.
func several(then act) act {
	return func(a *answer) *faultyReply {
		if bytes.Equal(a.items[0], a.items[len(a.items)-1]) {
			return nil
		}
		return then(a)
	}
}

func nothing(*answer) *faultyReply     { return sending() }
func unchanged(a *answer) *faultyReply { return sending(a.message(a.items)) }
func repeated(a *answer) *faultyReply  { return sending(a.message(a.items), a.message(a.items)) }
func noItems(a *answer) *faultyReply   { return a.with(nil) }
func reversed(a *answer) *faultyReply  { return a.with(reverse(a.items)) }

func firstItemTwice(a *answer) *faultyReply { return a.withForged(1, a.items[0]) }

// malformed is for an answer that a client may fail to decode, and so to tie to its request.
func malformed(forge act) act { return func(a *answer) *faultyReply { return leaving(forge(a)) } }

func firstItemIs(item rlp.RawValue) act {
	return func(a *answer) *faultyReply { return a.withForged(0, item) }
}

func withoutItem(pick position) act {
	return func(a *answer) *faultyReply {
		at := pick(len(a.items))
		if at < 0 {
			return nil
		}
		return a.with(slices.Delete(slices.Clone(a.items), at, at+1))
	}
}

// tooManyItems adds the smallest item again, so that the answer stays within the size limit.
func tooManyItems(a *answer) *faultyReply {
	smallest := slices.MinFunc(a.items, func(x, y rlp.RawValue) int { return len(x) - len(y) })
	return sending(a.message(append(slices.Clone(a.items), smallest)))
}

var padding = sync.OnceValue(func() rlp.RawValue { return encode(make([]byte, MaxMessageSize)) })

func overSizeLimit(a *answer) *faultyReply { return sending(a.message([]rlp.RawValue{padding()})) }

func truncated(a *answer) *faultyReply {
	whole := a.message(a.items)
	return sending(Message{Code: whole.Code, Data: whole.Data[:len(whole.Data)-1]})
}

// otherID is far from the request's, as some clients count their requests up.
func (a *answer) otherID() *answer {
	other := *a
	other.id ^= 1 << 30
	return &other
}

func wrongID(a *answer) *faultyReply { return unchanged(a.otherID()) }

// underCode sends an empty list, which decodes as any answer, with the request's id.
func underCode(code uint64) act {
	return func(a *answer) *faultyReply { return sending(Message{Code: code, Data: a.message(nil).Data}) }
}

// unsolicited sends forged items that nobody asked for, and then the honest answer.
func unsolicited(forge act) act {
	return func(a *answer) *faultyReply {
		faulty := leaving(forge(a.otherID()))
		if faulty != nil {
			faulty.messages = append(faulty.messages, a.message(a.items))
		}
		return faulty
	}
}

// announceForged offers a block that the client lacks by NewBlock, with a forged body.
func announceForged(forge act) act {
	return func(a *answer) *faultyReply {
		faulty := leaving(forge(a))
		var forged listResponse
		if faulty == nil || rlp.DecodeBytes(faulty.messages[0].Data, &forged) != nil {
			return nil
		}
		body := fieldsOf(forged.Items[slices.Index(a.blocks, faulty.forged)])
		block := listOf(append([]rlp.RawValue{faulty.forged.RawHeader}, body...)...)
		faulty.messages = []Message{{Code: eth.NewBlockMsg, Data: listOf(block, encode(faulty.forged.Header.Difficulty))}}
		return faulty
	}
}
