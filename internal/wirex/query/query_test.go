package query

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/devp2p"
	"assay/internal/each"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func encode(value any) rlp.RawValue {
	encoded, err := rlp.EncodeToBytes(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

func fields(values ...any) []rlp.RawValue { return each.Map(values, encode) }

var receipts = types.Receipts{
	{Type: types.LegacyTxType, Status: 1, CumulativeGasUsed: 1},
	{Type: types.BlobTxType, CumulativeGasUsed: 2, Logs: []*types.Log{{Topics: []common.Hash{{1}}}}},
	{Type: types.DynamicFeeTxType, PostState: make([]byte, 32), CumulativeGasUsed: 3},
}

func newBlock(number int, salt byte) *devp2p.Block {
	receipts[1].Bloom = types.CreateBloom(receipts[1])
	header := &types.Header{Number: big.NewInt(int64(number)), Extra: []byte{salt}, ReceiptHash: types.DeriveSha(receipts, trie.NewStackTrie(nil))}
	body := encode([][]uint{{uint(number), uint(salt), 1}, {}})
	return &devp2p.Block{Hash: header.Hash(), Header: header, RawHeader: encode(header), RawBody: body}
}

func newChain(length int) (blocks []*devp2p.Block) {
	for number := range length {
		blocks = append(blocks, newBlock(number, 0))
	}
	return blocks
}

func headersOf(blocks ...*devp2p.Block) []rlp.RawValue {
	return fields(each.Map(blocks, func(block *devp2p.Block) rlp.RawValue { return block.RawHeader }))
}

// requireProblem takes an empty problem for none.
func requireProblem[T any](t *testing.T, problem string, q Query[T], reply []rlp.RawValue) T {
	t.Helper()
	got, err := q.Verify(reply)
	if problem == "" {
		require.NoError(t, err, q.String())
	} else {
		require.ErrorContains(t, err, problem, q.String())
	}
	return got
}

func TestOnlyTheHeadersThatARequestSelectsAreTaken(t *testing.T) {
	chain := newChain(9)
	rapid.Check(t, func(t *rapid.T) {
		q := Headers{
			Chain:   chain,
			Number:  rapid.Uint64Range(0, 8).Draw(t, "number"),
			Limit:   rapid.SampledFrom([]uint64{0, 1, 2, 5, 20, math.MaxUint64}).Draw(t, "limit"),
			Skip:    rapid.SampledFrom([]uint64{0, 1, 2, 7, 8, math.MaxUint64 - 1, math.MaxUint64}).Draw(t, "skip"),
			Reverse: rapid.Bool().Draw(t, "reverse"),
		}
		step := int(min(q.Skip, 100)) + 1
		if q.Reverse {
			step = -step
		}
		var right []*devp2p.Block
		for at := int(q.Number); 0 <= at && at < len(chain) && uint64(len(right)) < q.Limit; at += step {
			right = append(right, chain[at])
		}
		_, err := q.Verify(headersOf(right...))
		require.NoError(t, err)
		other := rapid.SliceOfN(rapid.SampledFrom(chain), 0, 3).Draw(t, "other")
		_, err = q.Verify(headersOf(other...))
		require.Equal(t, slices.Equal(other, right), err == nil, err)
	})
}

func TestHeadersWhereTheSpecificationLeavesAChoice(t *testing.T) {
	chain, side := newChain(200), newBlock(1, 1)
	requireProblem(t, "", Headers{Chain: chain, Limit: 200}, headersOf(chain[:leastHeaderLimit]...))
	requireProblem(t, "has only 127", Headers{Chain: chain, Limit: 200}, headersOf(chain[:127]...))

	above := Headers{Chain: chain, Number: 200, Limit: 2, Reverse: true}
	requireProblem(t, "", above, headersOf())
	requireProblem(t, "", above, headersOf(chain[199]))
	requireProblem(t, "only 1 match", above, headersOf(chain[199], chain[198]))

	aside := Headers{Chain: chain, From: &Wanted{side, true}, Limit: 2}
	requireProblem(t, "", aside, headersOf())
	requireProblem(t, "", aside, headersOf(side))
	requireProblem(t, "only 1 match", aside, headersOf(side, chain[2]))
	requireProblem(t, "expected #1", aside, headersOf(chain[1]))
	requireProblem(t, "only 0 match", Headers{Chain: chain, From: &Wanted{}, Limit: 1}, headersOf(chain[0]))
}

func TestBodies(t *testing.T) {
	first, second := newBlock(1, 0), newBlock(2, 0)
	q, reply := Bodies{{Block: first}, {}, {Block: second}}, func(bodies ...rlp.RawValue) []rlp.RawValue { return fields(bodies) }
	require.Equal(t, 1, requireProblem(t, "", q, reply(first.RawBody)))
	require.Equal(t, 3, requireProblem(t, "", q, reply(first.RawBody, second.RawBody)))
	requireProblem(t, "is empty", q, reply())
	requireProblem(t, "its transactions do not match", q, reply(second.RawBody))
	requireProblem(t, "it has 0 lists", q, reply(first.RawBody, rlp.EmptyList))
	requireProblem(t, "none of the remaining blocks", q, reply(first.RawBody, second.RawBody, second.RawBody))
	requireProblem(t, "has 2 fields", q, fields([]uint{}, uint(0)))
}

func TestReceiptsInEachVersion(t *testing.T) {
	block := Wanted{Block: newBlock(1, 0)}
	var list []rlp.RawValue
	require.NoError(t, rlp.DecodeBytes(encode(eth.NewReceiptList(receipts)), &list))
	type lists = [][]rlp.RawValue
	in := func(version uint, blocks ...Wanted) Receipts { return Receipts{Version: version, Blocks: blocks} }

	requireProblem(t, "", in(68, block), fields([]types.Receipts{receipts}))
	requireProblem(t, "not in eth/68's", in(68, block), fields(lists{list}))
	requireProblem(t, "", in(69, block, Wanted{}, block), fields(lists{list, list}))
	requireProblem(t, "not in eth/69's", in(69, block), fields([]types.Receipts{receipts}))
	requireProblem(t, "has the root", in(69, block, block), fields(lists{list, {list[0], list[2], list[1]}}))
	requireProblem(t, "gives the block 0 receipts", in(69, block), fields(lists{{}}))
	requireProblem(t, "only 0 of the blocks", in(69, Wanted{}), fields(lists{{}}))
	requireProblem(t, "expected 2", in(70, block), fields(lists{list}))
	requireProblem(t, "must end at the unknown hash", in(70, block, Wanted{}, block), fields(false, lists{list, list}))

	got := requireProblem(t, "", in(70, block), fields(true, lists{list[:1]}))
	rest := Receipts{Version: 70, Blocks: []Wanted{block, block}, Held: got.Partial}
	require.Len(t, requireProblem(t, "", rest, fields(false, lists{list[1:], list})).Complete, 2)
	requireProblem(t, "", rest, fields(true, lists{list[1:], {}}))
	requireProblem(t, "list 2", rest, fields(false, lists{list[1:], list[1:]}))
	requireProblem(t, "not marked incomplete", rest, fields(false, lists{list[1:2]}))
	requireProblem(t, "ends at receipt 3", rest, fields(true, lists{list[1:]}))
	requireProblem(t, "can make no progress", rest, fields(true, lists{{}}))
	requireProblem(t, "has no list", rest, fields(true, lists{}))
}

func TestAccessLists(t *testing.T) {
	block, list := newBlock(1, 0), encode([]uint{1, 2, 3})
	block.Header.BlockAccessListHash = new(crypto.Keccak256Hash(list))
	q, reply := AccessLists{Blocks: []Wanted{{}, {Block: block}}}, func(entries ...rlp.RawValue) []rlp.RawValue { return fields(entries) }
	requireProblem(t, "", q, reply(rlp.EmptyString, list))
	requireProblem(t, "expected 0x80", q, reply(list))
	requireProblem(t, "expected 0x80", q, reply(rlp.EmptyList, list))
	requireProblem(t, "unavailable", q, reply(rlp.EmptyString, rlp.EmptyString))
	requireProblem(t, "hashes to", q, reply(rlp.EmptyString, encode([]byte(list))))
	q.Bytes = 1
	requireProblem(t, "", q, reply(rlp.EmptyString, encode([]byte(list))))
}

func TestOnlyARangeThatIsProvenIsTaken(t *testing.T) {
	storage, slots := trie.NewEmpty(nil), make([]snap.StorageData, 20)
	for i := range slots {
		slots[i] = snap.StorageData{Hash: common.Hash{byte(10 * (i + 1)), 1}, Body: bytes.Repeat([]byte{byte(i + 1)}, 8)}
		storage.MustUpdate(slots[i].Hash[:], slots[i].Body)
	}
	proof := func(keys ...common.Hash) [][]byte {
		nodes := trienode.NewProofSet()
		for _, key := range keys {
			require.NoError(t, storage.Prove(key[:], nodes))
		}
		return nodes.List()
	}
	from := func(origin common.Hash) StorageRanges {
		return StorageRanges{State{newBlock(1, 0)}, []Account{{StorageRoot: storage.Hash()}}, Span{origin, common.MaxHash, 1000}}
	}
	type lists = [][]snap.StorageData
	origin, end := common.Hash{15}, common.Hash{0xf0}

	require.False(t, requireProblem(t, "", from(common.Hash{}), fields(lists{slots}, proof()))[0].More)
	requireProblem(t, "do not verify against the root", from(common.Hash{}), fields(lists{slots[:5]}, proof()))
	require.True(t, requireProblem(t, "", from(origin), fields(lists{slots[1:5]}, proof(origin, slots[4].Hash)))[0].More)
	requireProblem(t, "do not verify against the root", from(origin), fields(lists{slots[2:5]}, proof(origin, slots[4].Hash)))
	requireProblem(t, "has no proof", from(origin), fields(lists{slots[1:]}, proof()))
	requireProblem(t, "more entries", from(origin), fields(lists{}, proof(origin)))
	requireProblem(t, "", from(end), fields(lists{}, proof(end)))
	requireProblem(t, "", from(end), fields(lists{{}}, proof(end)))
	requireProblem(t, "is empty and has no proof", from(end), fields(lists{}, proof()))

	bare := from(common.Hash{})
	bare.Accounts[0].StorageRoot = types.EmptyRootHash
	requireProblem(t, "no account of the request has storage", bare, fields(lists{slots[:1]}, proof()))
	requireProblem(t, "no such state", AccountRange{}, fields([]uint{}, proof(end)))
	full := []snap.AccountData{{Body: encode(types.NewEmptyStateAccount())}}
	requireProblem(t, "expected the slim format", AccountRange{State: bare.State}, fields(full, proof()))
}

func TestNoReplyCrashesAQuery(t *testing.T) {
	block := Wanted{Block: newBlock(1, 0)}
	state, span := State{block.Block}, Span{Limit: common.MaxHash}
	var value *rapid.Generator[any]
	value = rapid.OneOf(
		rapid.SliceOfN(rapid.Byte(), 0, 1).AsAny(),
		rapid.SliceOfN(rapid.Byte(), 32, 32).AsAny(),
		rapid.Deferred(func() *rapid.Generator[any] { return rapid.SliceOfN(value, 0, 3).AsAny() }),
	)
	rapid.Check(t, func(t *rapid.T) {
		reply := fields(rapid.SliceOfN(value, 1, 2).Draw(t, "reply")...)
		for _, err := range []error{
			failure(Headers{Chain: newChain(1), Limit: 1}, reply),
			failure(Bodies{block}, reply),
			failure(Receipts{Version: 68, Blocks: []Wanted{block}}, reply),
			failure(Receipts{Version: 69, Blocks: []Wanted{block}}, reply),
			failure(AccountRange{state, span}, reply),
			failure(StorageRanges{state, []Account{{StorageRoot: Unknown}}, span}, reply),
			failure(ByteCodes{Hashes: []common.Hash{{1}}}, reply),
		} {
			require.Error(t, err)
		}
	})
}

func failure[T any](q Query[T], reply []rlp.RawValue) error {
	_, err := q.Verify(reply)
	return err
}
