package wirex_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p"
	"assay/internal/devp2p/devp2ptest"
	"assay/internal/engine"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
	"assay/internal/wirex/suite"
)

const mismatchTest = "invalid_transactions_root[fork_Prague]"

func withFaults(names string) func(*wirex.Options) {
	return func(options *wirex.Options) {
		options.Modes, _ = mode.Named("faulty")
		options.Faults, _ = mode.NamedFaults(names)
		options.Silence = 200 * time.Millisecond
	}
}

func TestTheBuiltInSuiteDeliversEveryFault(t *testing.T) {
	t.Parallel()
	entries := slices.DeleteFunc(suite.Entries(), func(entry *fixture.Entry) bool {
		return !suite.RunsByDefault(entry.ID, "faulty") || entry.Invalid || entry.Blocks > 100
	})
	delivered := map[string]bool{}
	for _, r := range run(t, honest(t), entries, withFaults("auto")) {
		requirePass(t, r)
		for _, name := range r.Faults {
			// A client that is not embedded skips the tests of a fork that is still changing.
			delivered[name] = delivered[name] || !strings.Contains(r.Network, "Amsterdam") || strings.HasPrefix(name, "access-list")
		}
	}
	for _, fault := range devp2p.Faults {
		require.True(t, delivered[fault.Name], "%s: lower its OneIn, or add a test that suits it", fault.Name)
	}
}

func TestFaultsOnAnInvalidChain(t *testing.T) {
	t.Parallel()
	faults := withFaults("headers-of-another-chain,transaction-dropped")
	r := run(t, honest(t), builtIn(invalidTest), faults)[0]
	requirePass(t, r)
	require.Equal(t, []string{"headers-of-another-chain", "transaction-dropped"}, r.Faults)

	r = run(t, lying(t, onRefusal(saying(engine.Valid, nil))), builtIn(invalidTest), faults)[0]
	requireFailure(t, r, judge.Accepted, "even with no faulty peer, ")
	genesis := fixturetest.Generate(invalidTest).Genesis.Header.Hash()
	r = run(t, lying(t, onRefusal(saying(engine.Invalid, &genesis))), builtIn(invalidTest), faults)[0]
	requireFailure(t, r, judge.WrongBlame, "even with no faulty peer, ")
}

func TestALateAnswerComesAfterTheClientHasMovedOn(t *testing.T) {
	t.Parallel()
	r := run(t, honest(t), builtIn(validTest), withFaults("headers-late"))[0]
	requirePass(t, r)
	require.Equal(t, []string{"headers-late"}, r.Faults)
	require.Contains(t, r.transcript, "(a sibling of the head): SYNCING")
}

// gullible is a client of the valid test that asks each new peer for the first body. It
// serves back the first that it got, and status gives its answer for the head.
// Like a real client, it asks the next peer only once the last has answered or left.
func gullible(t *testing.T, status func(instance *client.Instance, bodies [][]byte) engine.Status) *rigged {
	t.Helper()
	plan, err := new(chain.Builder).Plan(fixturetest.Generate(validTest))
	require.NoError(t, err)
	blocks := plan.Branches[0].Sync.Blocks
	type list struct {
		ID    uint64
		Items []rlp.RawValue
	}
	return newRigged(t, func(instance *client.Instance, _ int) {
		var (
			mu, asking sync.Mutex
			bodies     [][]byte
		)
		instance.Enode = devp2ptest.Listen(t, 5, []uint{68}, func(c *devp2ptest.Conn) {
			asking.Lock()
			answered := sync.OnceFunc(asking.Unlock)
			defer answered()
			_ = c.Send(devp2ptest.EthOffset+eth.GetBlockBodiesMsg, []any{uint(1), []common.Hash{blocks[1].Hash}})
			for code, data, _, err := c.Read(); err == nil; code, data, _, err = c.Read() {
				var message list
				_ = rlp.DecodeBytes(data, &message)
				mu.Lock()
				switch code - devp2ptest.EthOffset {
				case eth.BlockBodiesMsg:
					for _, body := range message.Items {
						bodies = append(bodies, body)
					}
					answered()
				case eth.GetBlockBodiesMsg:
					_ = c.Send(code+1, &list{message.ID, []rlp.RawValue{bodies[0]}})
				case eth.GetBlockHeadersMsg:
					_ = c.Send(code+1, &list{ID: message.ID})
				}
				mu.Unlock()
			}
		})
		intercept(t, instance, func(c *call) reply {
			if c.is("engine") {
				mu.Lock()
				defer mu.Unlock()
				return c.answer(status(instance, bodies), nil)
			} else if !c.is("ByNumber") {
				return c.forward()
			}
			number := len(blocks) - 1
			_, _ = fmt.Sscanf(string(c.Params[0]), `"0x%x"`, &number)
			block := blocks[number]
			return reply{Result: json.RawMessage(fmt.Sprintf(`{"number":"%#x","hash":"%s","stateRoot":"%s"}`, number, block.Hash, block.Header.Root))}
		})
	})
}

func TestClientsThatFallForAFault(t *testing.T) {
	t.Parallel()
	whole, err := chain.FromRLP(fixturetest.Generate(validTest).Blocks[0].RLP, nil)
	require.NoError(t, err)
	isTrue := func(body []byte) bool { return slices.Equal(body, whole.RawBody) }
	shorter := func(bodies [][]byte) bool {
		return slices.ContainsFunc(bodies, func(body []byte) bool { return len(body) < len(whole.RawBody) })
	}
	answering := func(status engine.Status) func(*client.Instance) engine.Status {
		return func(*client.Instance) engine.Status { return status }
	}
	const three, blamed = "transaction-changed,transaction-dropped,transaction-added", "after a peer sent the fault transaction-dropped for #1"
	for name, tt := range map[string]struct {
		faults string
		// The client waits for the true body. It then answers VALID, or does harm if it was fooled.
		fooled func(bodies [][]byte) bool
		harm   func(*client.Instance) engine.Status
		class  judge.Class
		detail string
	}{
		"keeps a body that executes alike": {"withdrawal-index-changed", shorter, nil, judge.ForgeryKept, "after a peer sent the fault withdrawal-index-changed for #1"},
		"calls the true block invalid":     {three, shorter, answering(engine.Invalid), judge.Rejected, blamed},
		"never gets over it":               {"transaction-dropped", shorter, answering(engine.Syncing), judge.Timeout, blamed},
		"dies":                             {three, shorter, func(instance *client.Instance) engine.Status { kill(instance); return engine.Syncing }, judge.Crashed, blamed},
		"fails only after two": {"transaction-changed,transaction-added", func(bodies [][]byte) bool {
			return len(slices.DeleteFunc(slices.Clone(bodies), isTrue)) > 1
		}, answering(engine.Invalid), judge.Rejected, "(earlier faults: transaction-changed)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := gullible(t, func(instance *client.Instance, bodies [][]byte) engine.Status {
				if !slices.ContainsFunc(bodies, isTrue) {
					return engine.Syncing
				} else if tt.fooled(bodies) {
					return tt.harm(instance)
				}
				return engine.Valid
			})
			r := run(t, source, builtIn(validTest), withFaults(tt.faults), func(options *wirex.Options) {
				if tt.class == judge.Timeout {
					options.SyncTimeout = time.Second
				}
			})[0]
			requireFailure(t, r, tt.class, tt.detail)
		})
	}
}

func TestNoPassWithoutADeliveredFault(t *testing.T) {
	t.Parallel()
	// This client asks for no header.
	for _, fault := range []string{"headers-empty", "head-replaced"} {
		source := gullible(t, func(*client.Instance, [][]byte) engine.Status { return engine.Valid })
		r := run(t, source, builtIn(validTest), withFaults(fault))[0]
		require.Equal(t, verdict.Skip, r.Result, "%s: %s", fault, r.Detail)
		require.Contains(t, r.Detail, "no fault was tested")
	}
}

func TestAReplacedHeadCanBeTheOnlyFault(t *testing.T) {
	t.Parallel()
	r := run(t, honest(t), builtIn(validTest), withFaults("head-replaced"))[0]
	requirePass(t, r)
	require.Equal(t, []string{"head-replaced"}, r.Faults)
}

func TestABodyThatDoesNotMatchItsHeaderGetsAVerdict(t *testing.T) {
	t.Parallel()
	require.Equal(t, string(judge.Uncarriable), run(t, honest(t), builtIn(mismatchTest))[0].Class)
	r := run(t, honest(t), builtIn(mismatchTest), withFaults("auto"))[0]
	requirePass(t, r)
	require.Equal(t, []string{"test-body"}, r.Faults)
	require.Contains(t, r.Detail, "then synced the valid chain")

	r = run(t, lying(t, when(method("engine"), saying(engine.Valid, nil))), builtIn(mismatchTest), withFaults("auto"))[0]
	requireFailure(t, r, judge.Accepted, "after a peer sent a body that does not match the header")
}
