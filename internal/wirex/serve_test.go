package wirex_test

import (
	"bytes"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/forkid"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/eth/protocols/snap"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p/devp2ptest"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

const servedTest = "transactions[fork_Shanghai]"

func inServeMode(options *wirex.Options) { options.Modes, _ = mode.Named("serve") }

type relayed = devp2ptest.Relayed

// lyingOnTheWire is a client whose devp2p messages alter changes.
func lyingOnTheWire(t *testing.T, alter func(*relayed)) *rigged {
	t.Helper()
	return newRigged(t, func(instance *client.Instance, _ int) { instance.Enode = devp2ptest.Proxy(t, instance.Enode, alter) })
}

// ethCode and snapCode give the code that a message has on a connection.
func ethCode(code uint64) func(*relayed) uint64 {
	return func(*relayed) uint64 { return devp2ptest.EthOffset + code }
}

func snapCode(code uint64) func(*relayed) uint64 {
	return func(m *relayed) uint64 {
		// Of the peers that offer snap, the first agrees on eth/72 and the second on eth/71.
		if slices.Contains(m.Caps, p2p.Cap{Name: "eth", Version: 72}) {
			return devp2ptest.EthOffset + 22 + code
		}
		return devp2ptest.EthOffset + 20 + code
	}
}

// changing changes one field of the client's messages of one kind. A negative index counts from the end.
func changing[T any](code func(*relayed) uint64, index int, change func(T) T) func(*relayed) {
	return func(m *relayed) {
		if m.FromClient && m.Code == code(m) {
			changeField(m, index, change)
		}
	}
}

// changingOurs makes the client see something else than what the peer sent.
func changingOurs[T any](code func(*relayed) uint64, index int, change func(T) T) func(*relayed) {
	return func(m *relayed) {
		if !m.FromClient && m.Code == code(m) {
			changeField(m, index, change)
		}
	}
}

func changeField[T any](m *relayed, index int, change func(T) T) {
	field := &m.Fields[(index+len(m.Fields))%len(m.Fields)]
	var value T
	if err := rlp.DecodeBytes(*field, &value); err != nil {
		panic(err)
	}
	*field, _ = rlp.EncodeToBytes(change(value))
}

type items = []rlp.RawValue

func withoutLast(list items) items { return list[:max(len(list), 1)-1] }

func reversed(list items) items { slices.Reverse(list); return list }

func to[T any](value T) func(T) T { return func(T) T { return value } }

func TestServeModePassesAnHonestClientInEveryVersion(t *testing.T) {
	t.Parallel()
	results := run(t, lyingOnTheWire(t, func(*relayed) {}), builtIn(servedTest, "transactions[fork_Amsterdam]", "transactions[fork_Frontier]"), inServeMode)
	requirePass(t, results...)
	require.Equal(t, string(judge.NotApplicable), run(t, honest(t), builtIn(invalidTest), inServeMode)[0].Class)
}

func TestServeModeCatchesWrongReplies(t *testing.T) {
	t.Parallel()
	const withAccessLists = "transactions[fork_Amsterdam]"
	headerRequest := func(change func(*eth.GetBlockHeadersRequest)) func(*relayed) {
		return changingOurs(ethCode(eth.GetBlockHeadersMsg), 1, func(request *eth.GetBlockHeadersRequest) *eth.GetBlockHeadersRequest {
			change(request)
			return request
		})
	}
	onlyIn := func(version uint, alter func(*relayed)) func(*relayed) {
		return func(m *relayed) {
			if m.Caps[0].Version == version {
				alter(m)
			}
		}
	}
	for name, tt := range map[string]struct {
		test    string
		alter   func(*relayed)
		request string
		problem string
	}{
		"ignores skip": {servedTest, headerRequest(func(r *eth.GetBlockHeadersRequest) { r.Skip = 0 }), "skip 1", "; expected #2"},
		"wraps around": {servedTest, headerRequest(func(r *eth.GetBlockHeadersRequest) {
			if r.Skip == math.MaxUint64-1 {
				r.Skip, r.Reverse = 0, !r.Reverse
			}
		}), "skip 18446744073709551614", "only 1 match"},
		"one header short":                 {servedTest, changing(ethCode(eth.BlockHeadersMsg), 1, withoutLast), "GetBlockHeaders from number 0", "missing one is #3"},
		"wrong request id":                 {servedTest, changing(ethCode(eth.BlockBodiesMsg), 0, to(uint64(1))), "GetBlockBodies", "request id 0x1"},
		"bodies in its order":              {servedTest, changing(ethCode(eth.BlockBodiesMsg), 1, func(list items) items { return append(list[1:], list[0]) }), "GetBlockBodies", "do not match the header"},
		"no eth/69 receipts":               {servedTest, onlyIn(69, changing(ethCode(eth.ReceiptsMsg), -1, to(items{}))), "over eth/69", "the reply is empty"},
		"ignores the first index":          {servedTest, onlyIn(70, changingOurs(ethCode(eth.GetReceiptsMsg), 1, to(uint64(0)))), "firstBlockReceiptIndex", "one for each transaction"},
		"no access lists":                  {withAccessLists, onlyIn(71, changing(ethCode(eth.BlockAccessListsMsg), 1, to(items{rlp.EmptyString}))), "GetBlockAccessLists", "unavailable"},
		"snap's access lists in its order": {withAccessLists, changing(snapCode(snap.AccessListsMsg), 1, reversed), "snap's GetBlockAccessLists", "entry"},
		"ignores the limit":                {servedTest, changingOurs(snapCode(snap.GetAccountRangeMsg), 3, to(common.MaxHash)), "GetAccountRange", "both after the requested limit"},
		"ignores the size":                 {withAccessLists, changingOurs(snapCode(snap.GetAccountRangeMsg), 4, to(uint64(1<<20))), "GetAccountRange", "twice the requested limit"},
		"no storage proof":                 {withAccessLists, changing(snapCode(snap.StorageRangesMsg), 2, to(items{})), "GetStorageRanges", "proof"},
		"pads unknown code":                {servedTest, changing(snapCode(snap.ByteCodesMsg), 1, func(list items) items { return append(items{rlp.EmptyString}, list...) }), "GetByteCodes for an unknown hash", "only 0"},
		"nodes out of order":               {servedTest, onlyIn(71, changing(snapCode(snap.TrieNodesMsg), 1, reversed)), "GetTrieNodes", "expected the hash"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := run(t, lyingOnTheWire(t, tt.alter), builtIn(tt.test), inServeMode)[0]
			requireFailure(t, r, judge.WrongReply, tt.problem)
			require.Contains(t, r.Detail, tt.request)
		})
	}
}

func TestServeModeProvokesAnOversizedReply(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		test, request string
		code          uint64
	}{
		{"large_bodies[fork_Prague]", "GetBlockBodies", eth.GetBlockBodiesMsg},
		{"large_receipts[fork_Prague]", "GetReceipts", eth.GetReceiptsMsg},
	} {
		// This client knows no limit when it is asked for one block many times.
		var copies atomic.Int64
		count := changingOurs(ethCode(tt.code), -1, func(hashes []common.Hash) []common.Hash {
			if copies.Store(0); len(hashes) > 2 && len(slices.Compact(slices.Clone(hashes))) == 1 {
				copies.Store(int64(len(hashes)))
			}
			return hashes
		})
		repeat := changing(ethCode(tt.code+1), -1, func(list items) items {
			if n := int(copies.Load()); n > 0 {
				return slices.Repeat(list[:1], n)
			}
			return list
		})
		r := run(t, lyingOnTheWire(t, func(m *relayed) { count(m); repeat(m) }), builtIn(tt.test), inServeMode)[0]
		requireFailure(t, r, judge.WrongReply, "clients drop a peer that sends more than 10485760")
		require.Contains(t, r.Detail, tt.request)
	}
}

func TestServeModeNeedsAReply(t *testing.T) {
	t.Parallel()
	silent := func(m *relayed) { m.Drop = m.FromClient && m.Code == devp2ptest.EthOffset+eth.ReceiptsMsg }
	r := run(t, lyingOnTheWire(t, silent), builtIn(servedTest), inServeMode, func(o *wirex.Options) { o.VerdictGrace = 2 * time.Second })[0]
	requireFailure(t, r, judge.NoReply, "GetReceipts for #3")
}

func TestServeModeJudgesHowPeersAreTakenAndRefused(t *testing.T) {
	t.Parallel()
	status, disconnect := ethCode(eth.StatusMsg), func(*relayed) uint64 { return 1 }
	for detail, tt := range map[string]struct {
		alter func(*relayed)
		class judge.Class
	}{
		"must drop a peer with a different network id": {changingOurs(status, 1, to(uint64(1))), judge.WrongDisconnect},
		`gave the unrelated reason "client quitting"`:  {changing(disconnect, 0, to(p2p.DiscQuitting)), judge.WrongDisconnect},
		"which RLPx does not define":                   {changing(disconnect, 0, to(uint(0x42))), judge.WrongDisconnect},
		"new peer has #0": {func(m *relayed) {
			if m.FromClient && m.Code == status(m) {
				m.Fields[5], m.Fields[6] = rlp.EmptyString, bytes.Clone(m.Fields[2])
			}
		}, judge.WrongStatus},
	} {
		t.Run(detail, func(t *testing.T) {
			t.Parallel()
			r := run(t, lyingOnTheWire(t, tt.alter), builtIn(servedTest), inServeMode)[0]
			requireFailure(t, r, tt.class, detail)
		})
	}
}

func TestServeModeFailsAClientThatRefusesAForkItDoesNotKnowOf(t *testing.T) {
	t.Parallel()
	alter := changingOurs(ethCode(eth.StatusMsg), 3, func(id forkid.ID) forkid.ID { return forkid.ID{Hash: id.Hash, Next: min(id.Next, 1)} })
	r := run(t, lyingOnTheWire(t, alter), builtIn(servedTest), inServeMode)[0]
	// The client may hang up before its own Status, or after it.
	require.Contains(t, []judge.Class{judge.Handshake, judge.NoReply}, judge.Class(r.Class))
	require.Contains(t, r.Detail, "next fork is far in the future")
}
