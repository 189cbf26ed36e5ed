package devp2p

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/devp2p/devp2ptest"
	"assay/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type lines struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lines) Wire(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fmt.Fprintf(&l.text, format+"\n", args...)
}

func (l *lines) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// makeChain gives chains with different salts the same genesis.
func makeChain(salt byte, length, bodySize int) []*Block {
	blocks := make([]*Block, length+1)
	for number := range blocks {
		header := &types.Header{Number: big.NewInt(int64(number)), Difficulty: big.NewInt(10)}
		if number > 0 {
			header.ParentHash, header.Extra = blocks[number-1].Hash, []byte{salt}
		}
		raw, _ := rlp.EncodeToBytes(header)
		body, _ := rlp.EncodeToBytes([][]byte{header.Hash().Bytes(), make([]byte, bodySize)})
		blocks[number] = &Block{Hash: header.Hash(), Header: header, RawHeader: raw, RawBody: body, AccessList: []byte{0xc1, salt}}
	}
	return blocks
}

type link struct {
	*Peer
	client *devp2ptest.Conn
	log    *lines
}

func connect(t *testing.T, baseVersion uint64, offered []uint, config Config, blocks []*Block) (*link, error) {
	t.Helper()
	accepted := make(chan *devp2ptest.Conn, 2)
	config.Remote = devp2ptest.Listen(t, baseVersion, offered, func(c *devp2ptest.Conn) { accepted <- c })
	config.Rules, config.StepTimeout = params.AllEthashProtocolChanges, time.Minute
	if len(config.Protocols) == 0 {
		config.Protocols = Eth(EthVersions...)
	}
	l := &link{Peer: NewPeer(config), log: new(lines)}
	t.Cleanup(l.Close)
	l.SetChain(blocks, l.log)
	if err := l.Connect(t.Context()); err != nil {
		return nil, err
	}
	l.client = <-accepted
	t.Cleanup(func() { _ = l.client.Close() })
	return l, nil
}

func mustConnect(t *testing.T, version uint, blocks []*Block) *link {
	t.Helper()
	l, err := connect(t, 5, []uint{version}, Config{}, blocks)
	require.NoError(t, err)
	return l
}

// sync returns once the peer has recorded all earlier requests.
func (l *link) sync(t require.TestingT) {
	require.NoError(t, l.client.Send(pingMsg, []byte(nil)))
	require.NoError(t, l.client.Receive(pongMsg, new([]uint)))
}

func (l *link) headers(t require.TestingT, query eth.GetBlockHeadersRequest) []rlp.RawValue {
	var answer listResponse
	require.NoError(t, l.client.Ask(eth.GetBlockHeadersMsg, &eth.GetBlockHeadersPacket{RequestId: 7, GetBlockHeadersRequest: &query}, &answer))
	require.EqualValues(t, 7, answer.ID)
	return answer.Items
}

func (l *link) byHashes(t require.TestingT, code uint64, hashes ...common.Hash) []rlp.RawValue {
	var answer listResponse
	require.NoError(t, l.client.Ask(code, &hashesRequest{9, hashes}, &answer))
	require.EqualValues(t, 9, answer.ID)
	return answer.Items
}

func hashesOf(blocks []*Block) (hashes []common.Hash) {
	for _, block := range blocks {
		hashes = append(hashes, block.Hash)
	}
	return hashes
}

func TestNegotiation(t *testing.T) {
	blocks := makeChain(1, 3, 0)
	for _, tt := range []struct {
		base         uint64
		ours, theirs []uint
		want         uint
	}{
		{4, nil, []uint{66, 67, 68}, 68},
		{5, nil, []uint{68, 69}, 69},
		{5, nil, []uint{69, 72, 73}, 72},
		{5, []uint{70}, []uint{69, 70, 71}, 70},
	} {
		l, err := connect(t, tt.base, tt.theirs, Config{Protocols: Eth(tt.ours...)}, blocks)
		require.NoError(t, err)
		_, version := l.Remote()
		require.Equal(t, tt.want, version)
		// The client decodes this only if both sides agree about compression.
		require.Len(t, l.headers(t, eth.GetBlockHeadersRequest{Amount: 9}), 4)
	}
	_, err := connect(t, 5, []uint{69}, Config{Protocols: Eth(68)}, blocks)
	require.ErrorContains(t, err, "no eth version in common")
}

func TestStatus(t *testing.T) {
	blocks := makeChain(1, 3, 0)
	encoded, _ := rlp.EncodeToBytes(mustConnect(t, 69, blocks).client.Status)
	var status eth.StatusPacket
	require.NoError(t, rlp.DecodeBytes(encoded, &status))
	require.Equal(t, eth.StatusPacket{
		ProtocolVersion: 69, NetworkID: 1337, Genesis: blocks[0].Hash, ForkID: status.ForkID, LatestBlock: 3, LatestBlockHash: blocks[3].Hash,
	}, status)

	old := mustConnect(t, 68, blocks).client.Status
	require.Len(t, old, 6)
	require.Equal(t, rlp.RawValue{40}, old[2], "the total difficulty includes genesis")
	require.Equal(t, blocks[3].Hash[:], []byte(old[3][1:]))
}

func TestHeadersMatchAModel(t *testing.T) {
	old, current := makeChain(1, 20, 0), makeChain(2, 12, 0)
	l := mustConnect(t, 68, old)
	l.SetChain(current, l.log)
	rapid.Check(t, func(t *rapid.T) {
		query := eth.GetBlockHeadersRequest{
			Amount:  rapid.Uint64Range(0, 30).Draw(t, "amount"),
			Skip:    rapid.SampledFrom([]uint64{0, 1, 3, 50, math.MaxInt64, math.MaxUint64 - 1, math.MaxUint64}).Draw(t, "skip"),
			Reverse: rapid.Bool().Draw(t, "reverse"),
		}
		from, blocks := rapid.IntRange(1, 20).Draw(t, "from"), current
		if rapid.Bool().Draw(t, "by hash of the old chain") {
			query.Origin.Hash, blocks = old[from].Hash, old
		} else {
			query.Origin.Number = uint64(from)
		}
		want := []rlp.RawValue{}
		step := new(big.Int).Add(new(big.Int).SetUint64(query.Skip), common.Big1)
		if query.Reverse {
			step.Neg(step)
		}
		for at := big.NewInt(int64(from)); at.Sign() >= 0 && at.Cmp(big.NewInt(int64(len(blocks)))) < 0 && uint64(len(want)) < query.Amount; at.Add(at, step) {
			want = append(want, blocks[at.Int64()].RawHeader)
		}
		require.Equal(t, want, l.headers(t, query))
	})
	require.Empty(t, l.headers(t, eth.GetBlockHeadersRequest{Origin: eth.HashOrNumber{Hash: common.Hash{1}}, Amount: 1}))
}

func TestAnswersAreBounded(t *testing.T) {
	long := makeChain(1, 1100, 0)
	l := mustConnect(t, 69, long)
	require.Len(t, l.headers(t, eth.GetBlockHeadersRequest{Amount: math.MaxUint64}), maxHeaders)
	require.Len(t, l.byHashes(t, eth.GetBlockBodiesMsg, hashesOf(long)...), maxBodies)
	require.Len(t, l.byHashes(t, eth.GetBlockBodiesMsg, long[1].Hash, common.Hash{1}, long[2].Hash), 1, "the answer ends at an unknown hash")

	for size, want := range map[int]int{900 << 10: 2, 3 << 20: 1} {
		large := makeChain(1, 3, size)
		bodies := mustConnect(t, 69, large).byHashes(t, eth.GetBlockBodiesMsg, hashesOf(large)...)
		require.Len(t, bodies, want)
		require.True(t, bytes.Equal(large[0].RawBody, bodies[0]))
	}
}

func TestServiceIsCumulativeAndCountsAreNot(t *testing.T) {
	first, second := makeChain(1, 2, 0), makeChain(2, 2, 0)
	l := mustConnect(t, 69, first)
	l.byHashes(t, eth.GetBlockBodiesMsg, first[1].Hash)
	l.headers(t, eth.GetBlockHeadersRequest{Origin: eth.HashOrNumber{Number: 2}, Amount: 1})
	l.sync(t)
	l.requireRequests(t, 2, 0)

	l.SetChain(second, new(lines))
	var update eth.BlockRangeUpdatePacket
	require.NoError(t, l.client.Receive(ethOffset+eth.BlockRangeUpdateMsg, &update))
	require.Equal(t, eth.BlockRangeUpdatePacket{LatestBlock: 2, LatestBlockHash: second[2].Hash}, update)
	l.requireRequests(t, 0, 0)
	for _, block := range slices.Concat(first, second) {
		header, body := l.Store.Served(block.Hash)
		require.Equal(t, []bool{block == first[2], block == first[1]}, []bool{header, body})
	}
	require.Len(t, l.byHashes(t, eth.GetBlockBodiesMsg, first[2].Hash), 1, "an old chain stays served")
}

func TestAFailedWriteIsNoService(t *testing.T) {
	blocks := makeChain(1, 1, 0)
	l := mustConnect(t, 69, blocks)
	require.NoError(t, l.conn.socket.CloseWrite())
	require.NoError(t, l.client.Send(ethOffset+eth.GetBlockBodiesMsg, &hashesRequest{1, hashesOf(blocks[1:])}))
	<-l.conn.done
	_, served := l.Store.Served(blocks[1].Hash)
	require.False(t, served)
	l.requireRequests(t, 1, 0)
	require.NotContains(t, l.log.String(), "served")
}

func TestWhatIsNotServedIsStillAnswered(t *testing.T) {
	blocks := makeChain(1, 1, 0)
	hash := blocks[1].Hash
	l := mustConnect(t, 69, blocks)
	require.Empty(t, l.byHashes(t, eth.GetReceiptsMsg, hash))
	require.Empty(t, l.byHashes(t, eth.GetPooledTransactionsMsg, hash))
	l.requireRequests(t, 0, 1)

	l = mustConnect(t, 72, blocks)
	l.SetChain(blocks, l.log, WithholdAccessLists)
	require.NoError(t, l.client.Receive(ethOffset+eth.BlockRangeUpdateMsg, new(rlp.RawValue)))
	var receipts eth.ReceiptsPacket70
	require.NoError(t, l.client.Ask(eth.GetReceiptsMsg, &eth.GetReceiptsPacket70{RequestId: 3, GetReceiptsRequest: []common.Hash{hash}}, &receipts))
	require.True(t, receipts.RequestId == 3 && !receipts.LastBlockIncomplete && receipts.List.Len() == 0)
	var cells eth.CellsPacket
	require.NoError(t, l.client.Ask(eth.GetCellsMsg, &eth.GetCellsRequestPacket{RequestId: 4, Hashes: []common.Hash{hash}, Mask: types.CustodyBitmapAll}, &cells))
	require.True(t, cells.RequestId == 4 && len(cells.Hashes) == 0 && cells.Mask == types.CustodyBitmapAll)
	require.Equal(t, []rlp.RawValue{rlp.EmptyString}, l.byHashes(t, eth.GetBlockAccessListsMsg, hash))

	l = mustConnect(t, 71, blocks)
	require.Equal(t, []rlp.RawValue{rlp.EmptyString, blocks[1].AccessList}, l.byHashes(t, eth.GetBlockAccessListsMsg, common.Hash{1}, hash))
}

func TestHangups(t *testing.T) {
	for want, hangUp := range map[string]func(*devp2ptest.Conn) error{
		"Disconnect: too many peers": func(c *devp2ptest.Conn) error { return c.Send(disconnectMsg, []uint{4}) },
		"Disconnect: useless peer":   func(c *devp2ptest.Conn) error { return c.Send(disconnectMsg, uint(3)) },
		"not compressed":             func(c *devp2ptest.Conn) error { c.SetSnappy(false); return c.Send(disconnectMsg, uint(3)) },
		"0x3 is malformed":           func(c *devp2ptest.Conn) error { return c.Send(ethOffset+eth.GetBlockHeadersMsg, "nonsense") },
		"EOF":                        func(c *devp2ptest.Conn) error { return c.Close() },
	} {
		l := mustConnect(t, 69, makeChain(1, 1, 0))
		require.NoError(t, hangUp(l.client))
		<-l.conn.done
		require.ErrorContains(t, l.Hangup(), want)
		require.NoError(t, l.Connect(t.Context()))
		require.True(t, l.Connected())
		l.conn.close()
	}
}

func TestCloseLetsTheClientHangUpFirst(t *testing.T) {
	l := mustConnect(t, 69, makeChain(1, 1, 0))
	var closing sync.WaitGroup
	closing.Go(l.Close)
	var reasons []p2p.DiscReason
	require.NoError(t, l.client.Receive(disconnectMsg, &reasons))
	require.Equal(t, []p2p.DiscReason{p2p.DiscRequested}, reasons)
	l.sync(t)
	require.NoError(t, l.client.Send(disconnectMsg, reasons))
	closing.Wait()
	require.ErrorIs(t, l.Hangup(), net.ErrClosed, "the client did not drop the peer of its own accord")
}

func TestCloseGivesUpOnAClientThatStays(t *testing.T) {
	t.Parallel()
	l := mustConnect(t, 69, makeChain(1, 1, 0))
	l.Close()
	require.ErrorIs(t, l.Hangup(), net.ErrClosed)
}

func (l *link) requireRequests(t *testing.T, blocks, receipts int64) {
	t.Helper()
	gotBlocks, gotReceipts := l.Requests()
	require.Equal(t, []int64{blocks, receipts}, []int64{gotBlocks, gotReceipts})
}

func TestARequestGetsItsOwnReplyAndTheRestIsRecorded(t *testing.T) {
	l := mustConnect(t, 69, makeChain(1, 1, 0))
	go func() {
		var request hashesRequest
		_ = l.client.Receive(ethOffset+eth.GetBlockBodiesMsg, &request)
		_ = l.client.Send(ethOffset+eth.TransactionsMsg, []uint{})
		_ = l.client.Send(ethOffset+eth.BlockBodiesMsg, &listResponse{request.ID, []rlp.RawValue{{7}}})
		for _, bad := range []func() any{
			func() any { return &listResponse{ID: uint64(uint32(request.ID))} },
			func() any { return "no list" },
			func() any { return []any{request.ID, make([]byte, MaxMessageSize)} },
		} {
			_ = l.client.Receive(ethOffset+eth.GetBlockBodiesMsg, &request)
			_ = l.client.Send(ethOffset+eth.BlockBodiesMsg, bad())
		}
		_ = l.client.Receive(ethOffset+eth.GetBlockBodiesMsg, &request)
		_ = l.client.Send(disconnectMsg, uint(3))
	}()
	fields, err := l.Request(t.Context(), "eth", eth.GetBlockBodiesMsg, []common.Hash{{1}})
	require.NoError(t, err)
	require.Equal(t, []rlp.RawValue{{0xc1, 7}}, fields)
	require.Contains(t, l.log.String(), "received eth/69 message 0x2 of 1 bytes\n")
	for _, problem := range []string{"the request id 0xfffffffe;", "not a list", "clients drop a peer"} {
		_, err = l.Request(t.Context(), "eth", eth.GetBlockBodiesMsg, []common.Hash{{1}})
		require.ErrorAs(t, err, new(BadReply))
		require.ErrorContains(t, err, problem)
	}

	_, err = l.Request(t.Context(), "snap", 0)
	require.ErrorContains(t, err, "no version of snap")
	_, err = l.Request(t.Context(), "eth", eth.GetBlockBodiesMsg, []common.Hash{{1}})
	require.ErrorContains(t, err, "useless peer")
}
