package devp2p

import (
	"errors"
	"maps"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/ethdb"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"
	"github.com/ethereum/go-ethereum/triedb"
	"github.com/holiman/uint256"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// snapState has accounts 1 to 20. Account n has n slots.
func snapState(t *testing.T) (archive *Archive, root common.Hash, storageRoots map[common.Hash]common.Hash) {
	t.Helper()
	archive = &Archive{Tries: triedb.NewDatabase(rawdb.NewMemoryDatabase(), nil), GenesisRoot: types.EmptyRootHash}
	db, err := state.New(types.EmptyRootHash, state.NewDatabase(archive.Tries, nil))
	require.NoError(t, err)
	for n := range byte(20) {
		db.SetBalance(common.Address{n + 1}, uint256.NewInt(1), 0)
		for slot := range n + 1 {
			db.SetState(common.Address{n + 1}, common.Hash{slot}, common.BigToHash(big.NewInt(int64(slot)+1)))
		}
	}
	root, err = db.Commit(params.Rules{}, 0)
	require.NoError(t, err)
	storageRoots = map[common.Hash]common.Hash{}
	for n := range byte(20) {
		storageRoots[crypto.Keccak256Hash(common.Address{n + 1}.Bytes())] = db.GetStorageRoot(common.Address{n + 1})
	}
	return archive, root, storageRoots
}

func snapRequest[Query any](code uint64, query *Query) Message {
	data, _ := rlp.EncodeToBytes(query)
	return Message{Protocol: Snap(1)[0], Code: code, Data: data}
}

// verifyRanges is what a client does with a reply. The proof is for its last range.
func verifyRanges(found *snapAnswer, origin common.Hash, roots []common.Hash) error {
	data, err := found.encode()
	var keys [][]common.Hash
	var values [][][]byte
	var proof [][]byte
	if found.kind == AccountRange {
		var packet snap.AccountRangePacket
		err = errors.Join(err, rlp.DecodeBytes(data, &packet))
		hashes, accounts, _ := packet.Unpack()
		keys, values, proof = append(keys, hashes), append(values, accounts), packet.Proof
	} else {
		var packet snap.StorageRangesPacket
		err = errors.Join(err, rlp.DecodeBytes(data, &packet))
		if keys, values = packet.Unpack(); len(keys) == 0 {
			keys, values = append(keys, nil), append(values, nil)
		}
		proof = packet.Proof
	}
	for i := range keys {
		var raw [][]byte
		for _, key := range keys[i] {
			raw = append(raw, key.Bytes())
		}
		var nodes ethdb.KeyValueReader
		if i == len(keys)-1 && len(proof) > 0 {
			var list trienode.ProofList
			for _, node := range proof {
				list = append(list, node)
			}
			nodes = list.Set()
		}
		_, invalid := trie.VerifyRangeProof(roots[i], origin[:], raw, values[i], nodes)
		err, origin = errors.Join(err, invalid), common.Hash{}
	}
	return err
}

func TestHonestRangesVerifyAndSpoiltOnesDoNot(t *testing.T) {
	t.Parallel()
	archive, root, storageRoots := snapState(t)
	owners := slices.SortedFunc(maps.Keys(storageRoots), common.Hash.Cmp)
	applied := map[*SnapFault]bool{}
	rapid.Check(t, func(t *rapid.T) {
		page := rapid.IntRange(0, 30).Draw(t, "page")
		storages := rapid.SampledFrom([]int{0, 0, 1, 2}).Draw(t, "storages")
		origin := common.Hash{rapid.SampledFrom([]byte{0, 0, 0x40, 0xc0, 0xff}).Draw(t, "origin")}
		limit := common.Hash{rapid.ByteRange(origin[0], 0xff).Draw(t, "limit"), 0xff}
		request, roots := snapRequest(snap.GetAccountRangeMsg, &snap.GetAccountRangePacket{Root: root, Origin: origin, Limit: limit, Bytes: 1 << 20}), []common.Hash{root}
		if asked := rapid.SliceOfN(rapid.SampledFrom(owners), 0, 3).Draw(t, "accounts"); len(asked) > 0 {
			request, roots = snapRequest(snap.GetStorageRangesMsg, &snap.GetStorageRangesPacket{Root: root, Accounts: asked, Origin: origin[:], Bytes: 1 << 20}), nil
			for _, owner := range asked {
				roots = append(roots, storageRoots[owner])
			}
		}
		serve := func() *snapAnswer {
			found, err := archive.answer(request, Pages{Accounts: page, Slots: page, Storages: storages})
			require.NoError(t, err)
			return found
		}
		require.NoError(t, verifyRanges(serve(), origin, roots))
		require.True(t, page == 0 || len(serve().items()) <= page)
		require.True(t, storages == 0 || len(serve().ranges) <= storages)
		for _, fault := range SnapFaults {
			if corrupted := serve(); fault.Reply == corrupted.kind && !fault.KeepsData && fault.apply(corrupted) != nil {
				require.Error(t, verifyRanges(corrupted, origin, roots), fault.String())
				applied[fault] = true
			}
		}
	})
	if testing.Short() {
		return // rapid then draws too few states to meet every fault.
	}
	for _, fault := range SnapFaults {
		require.True(t, applied[fault] || fault.KeepsData || fault.Reply != AccountRange && fault.Reply != StorageRanges, fault.String())
	}
}

func TestUnknownStatesGetEmptyReplies(t *testing.T) {
	t.Parallel()
	archive, root, _ := snapState(t)
	for _, request := range []Message{
		snapRequest(snap.GetAccountRangeMsg, &snap.GetAccountRangePacket{ID: 7, Root: common.Hash{1}}),
		snapRequest(snap.GetStorageRangesMsg, &snap.GetStorageRangesPacket{ID: 7, Root: root, Accounts: []common.Hash{{1}}}),
	} {
		found, err := archive.answer(request, Pages{})
		require.NoError(t, err)
		data, err := found.encode()
		require.NoError(t, err)
		require.Equal(t, []byte{0xc3, 7, 0xc0, 0xc0}, data)
	}
}

func TestReceiptsInEachEncoding(t *testing.T) {
	t.Parallel()
	block := common.Hash{1}
	receipts := types.Receipts{{Status: 1, CumulativeGasUsed: 1}, {Type: 2, CumulativeGasUsed: 2}, {Type: 3, Status: 1, CumulativeGasUsed: 3}}
	archive := Archive{Receipts: map[common.Hash]types.Receipts{block: receipts}}
	ask := func(version uint, fields ...any) []byte {
		query, _ := rlp.EncodeToBytes(fields)
		found, err := archive.answer(Message{Protocol: Eth(version)[0], Code: eth.GetReceiptsMsg, Data: query}, Pages{Receipts: 2})
		require.NoError(t, err)
		data, err := found.encode()
		require.NoError(t, err)
		return data
	}
	hashes := []common.Hash{block, {2}}

	var withBlooms struct {
		ID    uint64
		Lists []types.Receipts
	}
	require.NoError(t, rlp.DecodeBytes(ask(68, uint(7), hashes), &withBlooms))
	require.Len(t, withBlooms.Lists, 1)
	require.Equal(t, types.DeriveSha(receipts, trie.NewStackTrie(nil)), types.DeriveSha(withBlooms.Lists[0], trie.NewStackTrie(nil)))

	require.Equal(t, common.FromHex("d207d0cf"+"c4800101c0"+"c4028002c0"+"c4030103c0"), ask(69, uint(7), hashes))
	require.Equal(t, common.FromHex("ce0701cbca"+"c4800101c0"+"c4028002c0"), ask(70, uint(7), uint(0), hashes))
	require.Equal(t, common.FromHex("c90780c6c5"+"c4030103c0"), ask(70, uint(7), uint(2), hashes))
}
