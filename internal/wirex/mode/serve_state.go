package mode

import (
	"context"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/holiman/uint256"

	"assay/internal/devp2p"
	"assay/internal/wirex/query"
)

const (
	// pageBytes is what syncing clients ask for, and smallPageBytes splits all but the smallest tries.
	pageBytes, smallPageBytes = 512 << 10, 200
	// maxPages bounds the replies with which one trie is read.
	maxPages = 8
	// maxAskedItems bounds the storage tries, the codes and the trie nodes that are asked for.
	maxAskedItems = 64
	// recentStates is how many states, the head's among them, a client must serve.
	recentStates = 128
)

func whole(bytes uint64) query.Span { return query.Span{Limit: common.MaxHash, Bytes: bytes} }

// nextKey wraps around after the last.
func nextKey(key common.Hash) common.Hash {
	number := new(uint256.Int).SetBytes32(key[:])
	return number.AddUint64(number, 1).Bytes32()
}

// askRange asks for a part of one trie.
type askRange func(query.Span) (query.Range, bool)

// askState reads the head's state as a syncing client would and, if it is thorough, at the edges of its tries.
// All that it knows of the state comes from the client's own proven replies.
func (r *requester) askState(ctx context.Context, version uint, thorough bool) {
	head := query.State{Block: r.blocks[len(r.blocks)-1]}
	if !r.going() {
		return
	}
	// A client may still be indexing its state.
	r.Retry(ctx, catchUpTime, func() bool {
		r.Seen.Serving.WrongReply = nil
		ask(ctx, r, query.AccountRange{State: head, Span: whole(1)})
		return !errors.Is(r.Seen.Serving.WrongReply, query.ErrEmpty)
	})
	leaves := r.accountsOf(ctx, head).readAll()
	accounts := leaves.Accounts()
	largest, nodes := r.askStorage(ctx, head, accounts)
	r.askCodes(ctx, accounts)
	var slots query.Range
	if largest.HasStorage() {
		slots = r.storageOf(ctx, head, largest).readAll()
	}
	if thorough {
		r.accountsOf(ctx, head).probeEdges(leaves)
		r.storageOf(ctx, head, largest).probeEdges(slots)
		r.askForWhatIsGone(ctx, head, leaves)
	}
	if version >= snap.SNAP2 {
		r.askAccessLists(ctx, softLimit)
	} else {
		r.askNodes(ctx, head, slices.Concat(spread(leaves.Nodes(nil), maxAskedItems), nodes, spread(slots.Nodes(&largest.Hash), maxAskedItems)))
	}
}

// askForWhatIsGone reads the oldest state that the client must have. An account that has
// since gone, or lost its storage, must have none left in the head's state.
func (r *requester) askForWhatIsGone(ctx context.Context, head query.State, leaves query.Range) {
	accounts := append(leaves.Accounts(), query.Account{Hash: query.Unknown})
	if r.Executed {
		oldest := query.State{Block: r.blocks[max(len(r.blocks)-recentStates, 0)]}
		oldLeaves := r.accountsOf(ctx, oldest).readAll()
		oldAccounts := oldLeaves.Accounts()
		r.askStorage(ctx, oldest, oldAccounts)
		for _, old := range oldAccounts {
			if _, stays := slices.BinarySearchFunc(leaves.Keys, old.Hash, common.Hash.Cmp); !stays && !leaves.More {
				accounts = append(accounts, query.Account{Hash: old.Hash})
			}
		}
	}
	ask(ctx, r, query.AccountRange{Span: whole(pageBytes)})
	ask(ctx, r, query.StorageRanges{Accounts: accounts[:1], Span: whole(pageBytes)})
	ask(ctx, r, query.StorageRanges{State: head, Accounts: spread(slices.DeleteFunc(accounts, query.Account.HasStorage), maxHashes), Span: whole(pageBytes)})
	askHostile(ctx, r, query.BackwardRange(head))
}

func (r *requester) accountsOf(ctx context.Context, state query.State) askRange {
	return func(span query.Span) (query.Range, bool) {
		return ask(ctx, r, query.AccountRange{State: state, Span: span})
	}
}

func (r *requester) storageOf(ctx context.Context, state query.State, account query.Account) askRange {
	return func(span query.Span) (query.Range, bool) {
		got, ok := ask(ctx, r, query.StorageRanges{State: state, Accounts: []query.Account{account}, Span: span})
		if !ok {
			return query.Range{}, false
		}
		return got[0], true
	}
}

// readAll starts with a small page, so that the next one starts inside the trie.
func (askFor askRange) readAll() (all query.Range) {
	all.More = true
	for page, span := 0, whole(smallPageBytes); all.More && page < maxPages; page++ {
		got, ok := askFor(span)
		if !ok {
			break
		}
		all = query.Range{Keys: append(all.Keys, got.Keys...), Values: append(all.Values, got.Values...), More: got.More}
		if got.More {
			span.Origin, span.Bytes = nextKey(got.Keys[len(got.Keys)-1]), pageBytes
		}
	}
	return all
}

// probeEdges asks for ranges that start or end on a key, between two keys and after the last.
func (askFor askRange) probeEdges(leaves query.Range) {
	if len(leaves.Keys) == 0 {
		return
	}
	first, middle, last := leaves.Keys[0], leaves.Keys[len(leaves.Keys)/2], leaves.Keys[len(leaves.Keys)-1]
	for _, bounds := range [][2]common.Hash{
		{{}, common.MaxHash},
		{{}, first},
		{middle, middle},
		{nextKey(first), nextKey(nextKey(first))},
		{last, common.MaxHash},
		{nextKey(last), common.MaxHash},
		{common.MaxHash, common.MaxHash},
	} {
		askFor(query.Span{Origin: bounds[0], Limit: bounds[1], Bytes: pageBytes})
	}
	askFor(query.Span{Origin: common.Hash{31: 1}, Limit: common.MaxHash, Bytes: 1})
}

// askStorage asks for many storage tries at once. It gives the account that has
// the most slots, and some nodes of the first trie.
func (r *requester) askStorage(ctx context.Context, state query.State, accounts []query.Account) (largest query.Account, nodes []query.Node) {
	accounts = spread(slices.DeleteFunc(slices.Clone(accounts), func(account query.Account) bool { return !account.HasStorage() }), maxAskedItems)
	mostSlots := 0
	inPages(accounts, func(rest []query.Account) (int, bool) {
		got, ok := ask(ctx, r, query.StorageRanges{State: state, Accounts: rest, Span: whole(pageBytes)})
		for i, slots := range got {
			if len(slots.Keys) > mostSlots {
				largest, mostSlots = rest[i], len(slots.Keys)
			}
			if nodes == nil {
				nodes = spread(slots.Nodes(&rest[i].Hash), maxAskedItems)
			}
		}
		return len(got), ok
	})
	if mostSlots > 0 {
		// The limit falls inside a list, which must be the last and alone have a proof.
		ask(ctx, r, query.StorageRanges{State: state, Accounts: []query.Account{accounts[0], largest, accounts[0]}, Span: whole(smallPageBytes)})
	}
	return largest, nodes
}

func (r *requester) askCodes(ctx context.Context, accounts []query.Account) {
	var hashes []common.Hash
	for _, account := range accounts {
		if account.CodeHash != types.EmptyCodeHash {
			hashes = append(hashes, account.CodeHash)
		}
	}
	ask(ctx, r, query.ByteCodes{Hashes: []common.Hash{query.Unknown}, Bytes: pageBytes})
	if hashes = spread(hashes, maxAskedItems); len(hashes) == 0 {
		return
	}
	largest, largestSize := hashes[0], 0
	inPages(hashes, func(rest []common.Hash) (int, bool) {
		codes, ok := ask(ctx, r, query.ByteCodes{Hashes: slices.Concat([]common.Hash{query.Unknown}, rest), Bytes: pageBytes})
		for i, code := range codes {
			if len(code) > largestSize {
				largest, largestSize = rest[i], len(code)
			}
		}
		return len(codes), ok
	})
	ask(ctx, r, query.ByteCodes{Hashes: slices.Repeat([]common.Hash{largest}, 8), Bytes: 1})
	// A client must keep to the limit on a message, whatever the request allows.
	if many := overflowing(largest, largestSize); many != nil {
		ask(ctx, r, query.ByteCodes{Hashes: many, Bytes: 2 * devp2p.MaxMessageSize})
	}
}

func (r *requester) askNodes(ctx context.Context, state query.State, nodes []query.Node) {
	if len(nodes) == 0 {
		return
	}
	inPages(nodes, func(rest []query.Node) (int, bool) {
		served, ok := ask(ctx, r, query.TrieNodes{State: state, Nodes: rest, Bytes: pageBytes})
		return len(served), ok
	})
	ask(ctx, r, query.TrieNodes{State: state, Nodes: nodes, Bytes: 1})
	ask(ctx, r, query.TrieNodes{Nodes: nodes[:1], Bytes: pageBytes})
	askHostile(ctx, r, query.MissingNodes(state))
}
