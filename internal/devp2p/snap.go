package devp2p

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/ethereum/go-ethereum/trie"
	"github.com/ethereum/go-ethereum/trie/trienode"
	"github.com/ethereum/go-ethereum/triedb"
)

// Archive is what a snap-syncing client downloads besides blocks. It must not change
// while it is served.
type Archive struct {
	// Tries has every state by its root, and its disk has the code.
	Tries       *triedb.Database
	GenesisRoot common.Hash
	// Receipts and AccessLists are by block hash.
	Receipts    map[common.Hash]types.Receipts
	AccessLists map[common.Hash][]byte
}

// Pages are the most items that one reply holds. Zero leaves only the limit in bytes.
type Pages struct {
	Accounts, Slots, Receipts int
	// Blobs counts byte codes, trie nodes or access lists.
	Blobs int
	// Storages counts the accounts whose slots a StorageRanges holds.
	Storages int
}

// page is the room that is left in a reply. A reply holds one item at least.
type page struct{ items, bytes int }

func newPage(items int, bytes uint64) *page {
	if items == 0 {
		items = maxReplySize
	}
	return &page{items, int(max(1, min(bytes, maxReplySize)))}
}

func (p *page) full() bool   { return p.items <= 0 || p.bytes <= 0 }
func (p *page) add(size int) { p.items, p.bytes = p.items-1, p.bytes-size }

// answer gives nil for a message that asks for no state and no receipts.
func (a *Archive) answer(request Message, pages Pages) (*snapAnswer, error) {
	switch {
	case request.IsEth(eth.GetReceiptsMsg):
		return a.receipts(request, pages.Receipts)
	case request.Protocol.Name != snap.ProtocolName:
		return nil, nil
	case request.Code == snap.GetAccountRangeMsg:
		return answering(request, pages.Accounts, a.accountRange)
	case request.Code == snap.GetStorageRangesMsg:
		return answering(request, pages.Slots, func(query *snap.GetStorageRangesPacket, slots int) (*snapAnswer, error) {
			if pages.Storages > 0 {
				query.Accounts = query.Accounts[:min(len(query.Accounts), pages.Storages)]
			}
			return a.storageRanges(query, slots)
		})
	case request.Code == snap.GetByteCodesMsg:
		return answering(request, pages.Blobs, a.byteCodes)
	case request.Code == snap.GetTrieNodesMsg && request.Protocol.Version == snap.SNAP1:
		return answering(request, pages.Blobs, a.trieNodes)
	case request.Code == snap.GetTrieNodesMsg:
		return nil, errors.New("snap/2 has no GetTrieNodes")
	case request.Code == snap.GetAccessListsMsg:
		return answering(request, pages.Blobs, a.accessLists)
	}
	return nil, nil
}

func answering[Query any](request Message, items int, serve func(*Query, int) (*snapAnswer, error)) (*snapAnswer, error) {
	query := new(Query)
	if err := rlp.DecodeBytes(request.Data, query); err != nil {
		return nil, err
	}
	return serve(query, items)
}

// accountTrie gives nil for a root that the archive lacks.
func (a *Archive) accountTrie(root common.Hash) *trie.Trie {
	accounts, _ := trie.New(trie.StateTrieID(root), a.Tries)
	return accounts
}

// storageTrie gives nil for an account that is absent, or has no storage.
func (a *Archive) storageTrie(root, owner common.Hash) *trie.Trie {
	accounts := a.accountTrie(root)
	var account types.StateAccount
	if accounts == nil || rlp.DecodeBytes(accounts.MustGet(owner[:]), &account) != nil || account.Root == types.EmptyRootHash {
		return nil
	}
	storage, _ := trie.New(trie.StorageTrieID(root, owner, account.Root), a.Tries)
	return storage
}

func (a *Archive) accountRange(query *snap.GetAccountRangePacket, items int) (*snapAnswer, error) {
	found := &snapAnswer{kind: AccountRange, id: query.ID, root: query.Root}
	accounts := a.accountTrie(query.Root)
	if accounts == nil {
		return found, nil
	}
	return found, found.addRange(accounts, leafRange{origin: query.Origin, limit: query.Limit}, newPage(items, query.Bytes))
}

func (a *Archive) storageRanges(query *snap.GetStorageRangesPacket, items int) (*snapAnswer, error) {
	found, room := &snapAnswer{kind: StorageRanges, id: query.ID, root: query.Root}, newPage(items, query.Bytes)
	for i, owner := range query.Accounts {
		storage := a.storageTrie(query.Root, owner)
		if storage == nil || room.full() || found.proof != nil {
			break
		}
		// The bounds are for the first account alone.
		wanted := leafRange{owner: owner, limit: common.MaxHash}
		if i == 0 {
			wanted.origin = common.BytesToHash(query.Origin)
		}
		if i == 0 && len(query.Limit) > 0 {
			wanted.limit = common.BytesToHash(query.Limit)
		}
		if err := found.addRange(storage, wanted, room); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// addRange ends with the first leaf that reaches the limit. It proves the range,
// unless that is the whole trie.
func (a *snapAnswer) addRange(from *trie.Trie, wanted leafRange, room *page) error {
	leaves := trie.NewIterator(from.MustNodeIterator(wanted.origin[:]))
	for ended := false; leaves.Next(); {
		if wanted.more = ended; ended {
			break
		}
		next := leaf{common.BytesToHash(leaves.Key), slices.Clone(leaves.Value)}
		wanted.leaves = append(wanted.leaves, next)
		room.add(common.HashLength + len(next.value))
		ended = room.full() || next.key.Cmp(wanted.limit) >= 0
	}
	if a.ranges = append(a.ranges, wanted); wanted.origin == (common.Hash{}) && !wanted.more {
		return leaves.Err
	}
	proof := trienode.NewProofSet()
	err := errors.Join(leaves.Err, from.Prove(wanted.origin[:], proof))
	if n := len(wanted.leaves); n > 0 {
		err = errors.Join(err, from.Prove(wanted.leaves[n-1].key[:], proof))
	}
	a.proof = proof.List()
	return err
}

// byteCodes skips the codes that it lacks.
func (a *Archive) byteCodes(query *snap.GetByteCodesPacket, items int) (*snapAnswer, error) {
	found, room := &snapAnswer{kind: ByteCodes, id: query.ID}, newPage(items, query.Bytes)
	for _, hash := range query.Hashes {
		if code := rawdb.ReadCodeWithPrefix(a.Tries.Disk(), hash); len(code) > 0 || hash == types.EmptyCodeHash {
			found.addBlob(hash, code, room)
		}
	}
	return found, nil
}

// trieNodes ends at the first node that it lacks, as clients may match by position.
func (a *Archive) trieNodes(query *snap.GetTrieNodesPacket, items int) (*snapAnswer, error) {
	found, room := &snapAnswer{kind: TrieNodes, id: query.ID, root: query.Root}, newPage(items, query.Bytes)
	sets, err := query.Paths.Items()
	if err != nil {
		return nil, err
	}
	for _, paths := range sets {
		from := a.accountTrie(query.Root)
		if len(paths) == 0 {
			return nil, errors.New("a set of paths is empty")
		} else if len(paths) > 1 {
			from, paths = a.storageTrie(query.Root, common.BytesToHash(paths[0])), paths[1:]
		}
		for _, path := range paths {
			if from == nil || room.full() {
				return found, nil
			}
			node, _, err := from.GetNode(path)
			if err != nil || len(node) == 0 {
				return found, nil
			}
			found.addBlob(crypto.Keccak256Hash(node), node, room)
		}
	}
	return found, nil
}

func (a *Archive) accessLists(query *snap.GetAccessListsPacket, items int) (*snapAnswer, error) {
	found, room := &snapAnswer{kind: AccessLists, id: query.ID}, newPage(items, query.Bytes)
	for _, hash := range query.Hashes {
		list := a.AccessLists[hash]
		if list == nil {
			list = rlp.EmptyString
		}
		found.addBlob(hash, list, room)
	}
	return found, nil
}

func (a *snapAnswer) addBlob(hash common.Hash, blob []byte, room *page) {
	if !room.full() {
		a.blobs = append(a.blobs, leaf{hash, blob})
		room.add(len(blob))
	}
}

// Walk visits each account of a state with a zero owner, and after it each of its
// slots. Keys are hashed, and values are as the tries hold them.
func (a *Archive) Walk(root common.Hash, visit func(owner, key common.Hash, value []byte)) error {
	accounts := a.accountTrie(root)
	if accounts == nil {
		return fmt.Errorf("there is no state with the root %s", root)
	}
	leaves := trie.NewIterator(accounts.MustNodeIterator(nil))
	for leaves.Next() {
		owner := common.BytesToHash(leaves.Key)
		visit(common.Hash{}, owner, leaves.Value)
		if storage := a.storageTrie(root, owner); storage != nil {
			for slots := trie.NewIterator(storage.MustNodeIterator(nil)); slots.Next(); {
				visit(owner, common.BytesToHash(slots.Key), slots.Value)
			}
		}
	}
	return leaves.Err
}
