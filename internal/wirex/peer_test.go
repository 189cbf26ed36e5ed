package wirex_test

import (
	"bytes"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p/devp2ptest"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

func quickRedials(options *wirex.Options) { options.AnnounceInterval = 100 * time.Millisecond }

// droppingOnce has each of the first so many clients drop its peer in place of its first request for bodies.
func droppingOnce(t *testing.T, clients int) *rigged {
	t.Helper()
	return newRigged(t, func(instance *client.Instance, number int) {
		var dropped atomic.Bool
		instance.Enode = devp2ptest.Proxy(t, instance.Enode, func(m *relayed) {
			if number <= clients && m.FromClient && m.Code == devp2ptest.EthOffset+eth.GetBlockBodiesMsg && !dropped.Swap(true) {
				m.Drop, m.Before = true, &devp2ptest.Packet{Code: 1, Data: []p2p.DiscReason{p2p.DiscUselessPeer}}
			}
		})
	})
}

func TestDroppingAnHonestPeerFailsOnlyIfItHappensAgain(t *testing.T) {
	t.Parallel()
	r := run(t, droppingOnce(t, 1), builtIn(validTest), quickRedials)[0]
	requirePass(t, r)
	require.Contains(t, r.transcript, "it dropped an honest peer")
	requireFailure(t, run(t, droppingOnce(t, 2), builtIn(validTest), quickRedials)[0], judge.WrongDisconnect, "useless peer")
}

func TestAPeerThatWasBannedForAnInvalidBlockGetsANewKey(t *testing.T) {
	t.Parallel()
	// The client bans its first peer when it has rejected the first test's block.
	var first atomic.Pointer[[]byte]
	var banned atomic.Bool
	source := newRigged(t, func(instance *client.Instance, _ int) {
		intercept(t, instance, onRefusal(func(c *call) reply { banned.Store(true); return c.forward() }))
		instance.Enode = devp2ptest.Proxy(t, instance.Enode, func(m *relayed) {
			if first.CompareAndSwap(nil, &m.PeerID); m.FromClient && banned.Load() && bytes.Equal(m.PeerID, *first.Load()) {
				m.Drop, m.Before = true, &devp2ptest.Packet{Code: 1, Data: []p2p.DiscReason{p2p.DiscRequested}}
			}
		})
	})
	results := run(t, source, builtIn(invalidTest, "invalid_requests_hash[fork_Prague]"), quickRedials)
	requirePass(t, results...)
	require.Contains(t, results[0].transcript+results[1].transcript, "disconnect requested")
	require.EqualValues(t, 1, source.starts.Load())
}

func TestServeModeNeedsAPong(t *testing.T) {
	t.Parallel()
	const pong = 3
	silent := func(m *relayed) { m.Drop = m.FromClient && m.Code == pong }
	r := run(t, lyingOnTheWire(t, silent), builtIn(servedTest), inServeMode, func(o *wirex.Options) { o.VerdictGrace = 2 * time.Second })[0]
	requireFailure(t, r, judge.NoReply, "no Pong")
}
