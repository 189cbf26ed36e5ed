package devp2p

import (
	"bytes"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/rlp"
)

// This file has the faults that forge one header, body or access list.

// The positions of fields in a body, a header and a withdrawal.
const (
	transactions, ommers, withdrawals           = 0, 1, 2
	headerParent, headerNumber, headerExtraData = 0, 8, 12
	withdrawalIndex, withdrawalAmount           = 0, 3
)

// An edit gives a changed copy of a list, or nil if it cannot be applied.
type edit func([]rlp.RawValue) []rlp.RawValue

// A change does the same for one value.
type change func(rlp.RawValue) rlp.RawValue

var (
	// zeroWithdrawal changes no state, so only the withdrawals root gives it away.
	zeroWithdrawal  = encode(&types.Withdrawal{})
	someTransaction = encode(types.NewTx(&types.LegacyTx{Gas: 21000, To: &common.Address{}, V: big.NewInt(27), R: common.Big1, S: common.Big1}))
)

// fieldsOf gives nil for a value that is no list.
func fieldsOf(list rlp.RawValue) (fields []rlp.RawValue) {
	if rlp.DecodeBytes(list, &fields) != nil {
		return nil
	}
	return fields
}

func inFields(apply edit) change {
	return func(list rlp.RawValue) rlp.RawValue {
		fields := fieldsOf(list)
		if fields != nil {
			fields = apply(fields)
		}
		if fields == nil {
			return nil
		}
		return listOf(fields...)
	}
}

func inField(at int, apply change) edit {
	return func(fields []rlp.RawValue) []rlp.RawValue {
		if at >= len(fields) {
			return nil
		}
		if changed := apply(fields[at]); changed != nil {
			return replaced(fields, at, changed)
		}
		return nil
	}
}

// forgeItem edits the last item that it can: a client may check only the first.
func forgeItem(apply edit) act {
	return func(a *answer) *faultyReply {
		for at, item := range slices.Backward(a.items) {
			forged := inFields(apply)(item)
			if forged == nil || bytes.Equal(forged, item) {
				continue
			}
			return a.withForged(at, forged)
		}
		return nil
	}
}

func forgeBody(part int, apply edit) act { return forgeItem(inField(part, inFields(apply))) }

func forgeHeader(pick position, apply edit) act {
	return func(a *answer) *faultyReply {
		at := pick(len(a.items))
		if at < 0 {
			return nil
		}
		return a.withForged(at, inFields(apply)(a.items[at]))
	}
}

func changeLast(apply change) edit {
	return func(items []rlp.RawValue) []rlp.RawValue {
		for at := range slices.Backward(items) {
			if changed := inField(at, apply)(items); changed != nil {
				return changed
			}
		}
		return nil
	}
}

func ofSeveral(apply edit) edit {
	return func(items []rlp.RawValue) []rlp.RawValue {
		if len(items) < 2 {
			return nil
		}
		return apply(items)
	}
}

func dropLast(items []rlp.RawValue) []rlp.RawValue { return items[:max(len(items)-1, 0)] }
func dropAll(items []rlp.RawValue) []rlp.RawValue  { return items[:0] }
func addZero(items []rlp.RawValue) []rlp.RawValue  { return append(slices.Clone(items), emptyString) }

func reverse(items []rlp.RawValue) []rlp.RawValue {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func repeatLast(items []rlp.RawValue) []rlp.RawValue {
	return slices.Concat(items, items[max(len(items)-1, 0):])
}

func addToSome(item rlp.RawValue) edit {
	return func(items []rlp.RawValue) []rlp.RawValue {
		if len(items) == 0 {
			return nil
		}
		return append(slices.Clone(items), item)
	}
}

func addToNone(item rlp.RawValue) edit { return addField(0, item) }

// addField adds a field to a list that ends just before it.
func addField(at int, field rlp.RawValue) edit {
	return func(fields []rlp.RawValue) []rlp.RawValue {
		if len(fields) != at {
			return nil
		}
		return append(slices.Clone(fields), field)
	}
}

// withoutWithdrawals gives a body the form from before Shanghai.
func withoutWithdrawals(ifEmpty bool) edit {
	return func(body []rlp.RawValue) []rlp.RawValue {
		if len(body) <= withdrawals || bytes.Equal(body[withdrawals], rlp.EmptyList) != ifEmpty {
			return nil
		}
		return body[:withdrawals]
	}
}

func becomes(value rlp.RawValue) change { return func(rlp.RawValue) rlp.RawValue { return value } }

func plus(amount *big.Int) change {
	return func(value rlp.RawValue) rlp.RawValue {
		number := new(big.Int)
		if rlp.DecodeBytes(value, number) != nil {
			return nil
		}
		return encode(number.Add(number, amount))
	}
}

func increase(field int) change { return inFields(inField(field, plus(common.Big1))) }

// numberPlus2To64 leaves the number as it was for a client that cuts it to 64 bits.
var numberPlus2To64 = inField(headerNumber, plus(new(big.Int).Lsh(common.Big1, 64)))

// otherExtraData changes a header's hash, and breaks no rule.
var otherExtraData = inField(headerExtraData, func(extra rlp.RawValue) rlp.RawValue { return encode(crypto.Keccak256(extra)[:8]) })

// otherSignature flips a bit of S, which ends every type of transaction.
func otherSignature(tx rlp.RawValue) rlp.RawValue {
	tx = slices.Clone(tx)
	tx[len(tx)-1] ^= 1
	return tx
}

// legacyAsString wraps a legacy transaction as a typed one is. A client that unwraps
// each string before it hashes it finds the right root.
func legacyAsString(tx rlp.RawValue) rlp.RawValue {
	if fieldsOf(tx) == nil {
		return nil
	}
	return encode([]byte(tx))
}

// withBlobs gives a blob transaction the pool's encoding, which has the same hash.
func withBlobs(item rlp.RawValue) rlp.RawValue {
	var tx types.Transaction
	if rlp.DecodeBytes(item, &tx) != nil || tx.Type() != types.BlobTxType {
		return nil
	}
	count := len(tx.BlobHashes())
	return encode(tx.WithBlobTxSidecar(types.NewBlobTxSidecar(types.BlobSidecarVersion0,
		make([]kzg4844.Blob, count), make([]kzg4844.Commitment, count), make([]kzg4844.Proof, count))))
}

func ommerAddedToNone(a *answer) *faultyReply {
	return forgeBody(ommers, addToNone(inFields(otherExtraData)(a.chain[0].RawHeader)))(a)
}

func anotherBody(a *answer) *faultyReply {
	for _, other := range slices.Backward(a.chain) {
		if !other.Header.EmptyBody() && !bytes.Equal(other.RawBody, a.items[0]) {
			return a.withForged(0, other.RawBody)
		}
	}
	return nil
}

// parentsInstead answers one block lower than was asked for.
func parentsInstead(a *answer) *faultyReply {
	var parents []rlp.RawValue
	for _, block := range a.blocks {
		if block.Number() == 0 {
			return nil
		}
		parents = append(parents, a.chain[block.Number()-1].RawHeader)
	}
	return a.with(parents)
}

// anotherChain forges every header, so that they link to each other and to the true
// chain below, but not to the head.
func anotherChain(a *answer) *faultyReply {
	forged, hashes := make([]rlp.RawValue, len(a.items)), map[common.Hash]common.Hash{}
	upwards := slices.All(a.blocks)
	if a.blocks[0].Number() > a.blocks[len(a.blocks)-1].Number() {
		upwards = slices.Backward(a.blocks)
	}
	for at, block := range upwards {
		fields := otherExtraData(fieldsOf(block.RawHeader))
		if parent, known := hashes[block.Header.ParentHash]; known {
			fields[headerParent] = encode(parent)
		}
		forged[at] = listOf(fields...)
		hashes[block.Hash] = crypto.Keccak256Hash(forged[at])
	}
	return a.with(forged)
}
