package wirex_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"
	"github.com/ethereum/go-ethereum/p2p/enode"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/stretchr/testify/require"

	"assay/internal/devp2p/devp2ptest"
	"assay/internal/engine"
	"assay/internal/geth"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
)

func requireFailure(t *testing.T, r result, class judge.Class, detail string) {
	t.Helper()
	require.Equal(t, []string{string(verdict.Fail), string(class)}, []string{string(r.Result), r.Class}, "%s\n%s", r.Detail, r.transcript)
	require.Contains(t, r.Detail, detail)
	require.NotEmpty(t, r.Transcript)
}

func blockHash(name string, number int) common.Hash {
	return *fixturetest.Generate(name).Blocks[number-1].Hash
}

func blockHeader(name string, number int) *types.Header {
	block, err := chain.FromRLP(fixturetest.Generate(name).Blocks[number-1].RLP, nil)
	if err != nil {
		panic(err)
	}
	return block.Header
}

// onRefusal changes each INVALID of the real client's.
func onRefusal(change func(*call) reply) func(*call) reply {
	return onAnswer(engine.Invalid, change)
}

// when answers the calls that match, and forwards the rest.
func when(matches func(*call) bool, answer func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if matches(c) {
			return answer(c)
		}
		return c.forward()
	}
}

func method(name string) func(*call) bool { return func(c *call) bool { return c.is(name) } }

func isAbout(block common.Hash) func(*call) bool {
	return func(c *call) bool { hash, _ := c.subject(); return hash == block }
}

func refusing(reason string) func(*call) reply {
	return func(c *call) reply {
		return c.answerWith(engine.PayloadStatus{Status: engine.Invalid, ValidationError: reason})
	}
}

func saying(status engine.Status, latestValid *common.Hash) func(*call) reply {
	return func(c *call) reply { return c.answer(status, latestValid) }
}

// onAnswer replaces the client's answers of one status.
func onAnswer(status engine.Status, instead func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		if answer := c.forward(); !answer.says(status) {
			return answer
		}
		return instead(c)
	}
}

func failing(*call) reply { return reply{Error: &rpcError{-32603, "the rig broke"}} }

func TestLyingEngineAPIs(t *testing.T) {
	t.Parallel()
	const preMergeInvalid, afterMerge = "invalid_state_root[fork_Berlin]", "invalid_first_block_after_merge[fork_ArrowGlacierToParisAtDiff400000]"
	lastValid, invalid := blockHash(invalidTest, 1), blockHash(invalidTest, 2)
	aboutLastValid := isAbout(lastValid)
	firstCall := func(c *call) bool { return c.number == 1 }
	for name, tt := range map[string]struct {
		test   string
		handle func(*call) reply
		class  judge.Class
		detail string
	}{
		"accepts an invalid chain":           {invalidTest, onRefusal(saying(engine.Valid, nil)), judge.Accepted, "INVALID_STATE_ROOT"},
		"accepts an invalid pre-merge chain": {preMergeInvalid, onRefusal(saying(engine.Valid, nil)), judge.Accepted, "invalid block #2"},
		"flips VALID to INVALID":             {invalidTest, onFirstRefusal(saying(engine.Valid, nil)), judge.TransientValid, "only later INVALID"},
		"rejects a valid chain":              {validTest, when(method("engine"), saying(engine.Invalid, nil)), judge.Rejected, "the rig says so"},
		"rejects a valid pre-merge chain":    {"ommers[fork_London]", when(method("engine"), saying(engine.Invalid, nil)), judge.Rejected, "the rig says so"},
		"blames genesis":                     {invalidTest, onRefusal(saying(engine.Invalid, new(fixturetest.Generate(invalidTest).Genesis.Header.Hash()))), judge.WrongBlame, "expected the last valid block, #1"},
		"refuses every payload":              {validTest, when(method("newPayload"), saying(engine.Invalid, nil)), judge.Rejected, "the rig says so"},
		"names the invalid block as valid":   {invalidTest, onRefusal(saying(engine.Invalid, &invalid)), judge.Accepted, "only for a later block, with block #2 as latestValidHash"},
		"blames proof of work":               {invalidTest, onRefusal(saying(engine.Invalid, new(common.Hash))), judge.WrongBlame, "expected the last valid block, #1"},
		"blames the hash":                    {invalidTest, onRefusal(saying(engine.InvalidBlockHash, nil)), judge.WrongBlame, "INVALID_BLOCK_HASH"},
		"rejects the valid ancestor too":     {invalidTest, when(aboutLastValid, saying(engine.Invalid, nil)), judge.AncestorRejected, "#1"},
		"rejects without fetching":           {invalidTest, when(method("engine"), saying(engine.Invalid, nil)), judge.NotOnWire, "the body of #1"},
		"names a block with SYNCING":         {validTest, when(firstCall, saying(engine.Syncing, &lastValid)), judge.EngineError, "expected null"},
		"names another block with VALID":     {validTest, onAnswer(engine.Valid, saying(engine.Valid, &invalid)), judge.EngineError, "expected the hash of that block"},
		"forkchoiceUpdated says ACCEPTED":    {validTest, when(method("forkchoice"), onAnswer(engine.Syncing, saying(engine.Accepted, nil))), judge.EngineError, "not a status"},
		"names the last proof-of-work block": {afterMerge, onRefusal(saying(engine.Invalid, new(blockHash(afterMerge, 3)))), judge.WrongBlame, "expected the zero hash"},
		"fails newPayload":                   {validTest, when(firstCall, failing), judge.EngineError, "-32603: the rig broke"},
		"fails every forkchoice update":      {validTest, when(method("forkchoice"), failing), judge.EngineError, "forkchoiceUpdated returned error -32603"},
		"stays on genesis": {validTest, when(method("ByNumber"), func(*call) reply {
			return reply{Result: json.RawMessage(fmt.Sprintf(`{"number":"0x0","hash":"%s"}`, common.Hash{1}))}
		}), judge.WrongHead, "returned #0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireFailure(t, run(t, lying(t, tt.handle), builtIn(tt.test))[0], tt.class, tt.detail)
		})
	}
}

// onFirstRefusal changes only the real client's first INVALID.
func onFirstRefusal(first func(*call) reply) func(*call) reply {
	var lied atomic.Bool
	return func(c *call) reply {
		answer := c.forward()
		if answer.says(engine.Invalid) && !lied.Swap(true) {
			return first(c)
		}
		return answer
	}
}

func TestSilentClients(t *testing.T) {
	t.Parallel()
	syncing := func(c *call) reply {
		if answer := c.forward(); !c.is("engine") {
			return answer
		}
		return c.answer(engine.Syncing, nil)
	}
	t.Run("never answers", func(t *testing.T) {
		t.Parallel()
		hang := func(c *call) reply { <-c.ctx.Done(); return reply{} }
		requireFailure(t, run(t, lying(t, hang), builtIn(validTest), impatient)[0], judge.Unresponsive, "no answer in")
	})
	t.Run("never starts to sync", func(t *testing.T) {
		t.Parallel()
		requireFailure(t, run(t, lying(t, saying(engine.Syncing, nil)), builtIn(invalidTest), impatient)[0], judge.Timeout, "never fetched the header of #1")
	})
	t.Run("has every block and gives no verdict", func(t *testing.T) {
		t.Parallel()
		r := run(t, lying(t, syncing), builtIn(validTest), func(o *wirex.Options) { o.VerdictGrace = 200 * time.Millisecond })[0]
		requireFailure(t, r, judge.Timeout, "had fetched every block")
	})
}

func TestClientThatNeverFetchesABody(t *testing.T) {
	t.Parallel()
	plan, err := new(chain.Builder).Plan(fixturetest.Generate(validTest))
	require.NoError(t, err)
	head, fetched := plan.Branches[0].Sync.Head(), make(chan error, 1)
	source := newRigged(t, func(instance *client.Instance, _ int) {
		instance.Enode = devp2ptest.Listen(t, 5, []uint{69}, func(c *devp2ptest.Conn) {
			fetched <- c.Ask(eth.GetBlockHeadersMsg, &eth.GetBlockHeadersPacket{GetBlockHeadersRequest: &eth.GetBlockHeadersRequest{Amount: 9}}, new(rlp.RawValue))
			_, _, _, _ = c.Read()
		})
		intercept(t, instance, func(c *call) reply {
			if c.number == 1 {
				require.NoError(t, <-fetched)
			}
			if c.is("engine") {
				return c.answer(engine.Valid, nil)
			}
			return reply{Result: json.RawMessage(fmt.Sprintf(`{"number":"0x3","hash":"%s","stateRoot":"%s"}`, head.Hash, head.Header.Root))}
		})
	})
	r := run(t, source, builtIn(validTest))[0]
	requireFailure(t, r, judge.NotOnWire, "never fetched the body of #1")
	require.NotContains(t, r.Detail, "header")
}

func TestClientThatHangsUp(t *testing.T) {
	t.Parallel()
	source := newRigged(t, func(instance *client.Instance, _ int) {
		instance.Enode = devp2ptest.Listen(t, 5, []uint{69}, func(c *devp2ptest.Conn) { _ = c.Send(0x01, []uint{3}) })
	})
	r := run(t, source, builtIn(validTest), impatient)[0]
	requireFailure(t, r, judge.Disconnected, "useless peer")
	require.Greater(t, strings.Count(r.transcript, "connected to"), 1, "the peer redials")
}

func TestOneHangupIsForgiven(t *testing.T) {
	t.Parallel()
	source := newRigged(t, func(instance *client.Instance, _ int) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { listener.Close() })
		target, _ := instance.Enode.TCPEndpoint()
		cuts := make(chan func(), 8)
		go func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				if far, err := net.Dial("tcp", target.String()); err == nil {
					cut := func() { near.Close(); far.Close() }
					cuts <- cut
					go func() { _, _ = io.Copy(far, near); cut() }()
					go func() { _, _ = io.Copy(near, far); cut() }()
				}
			}
		}()
		instance.Enode = enode.NewV4(instance.Enode.Pubkey(), instance.Enode.IP(), listener.Addr().(*net.TCPAddr).Port, 0)
		intercept(t, instance, func(c *call) reply {
			if c.number == 1 {
				(<-cuts)()
			}
			return c.forward()
		})
	})
	r := run(t, source, builtIn(validTest), func(o *wirex.Options) { o.AnnounceInterval = 100 * time.Millisecond })[0]
	requirePass(t, r)
	require.Contains(t, r.transcript, "connection lost")
}

func TestPinnedVersions(t *testing.T) {
	t.Parallel()
	source := honest(t)
	for _, version := range []uint{68, 69, 70, 71, 72} {
		r := run(t, source, builtIn(validTest), func(o *wirex.Options) { o.EthVersions = []uint{version} })[0]
		if version == 68 {
			requireFailure(t, r, judge.Handshake, "no eth version in common")
			continue
		}
		requirePass(t, r)
		require.Equal(t, version, r.EthVersion)
	}
}

// The next test has the same genesis, and so would have had the same client.
func TestRunGoesOnAfterItsClient(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		signal      syscall.Signal
		class       judge.Class
		detail, log string
	}{
		"is killed": {syscall.SIGKILL, judge.Crashed, "signal: killed", ""},
		"crashes":   {syscall.SIGABRT, judge.Crashed, "exit status 2: SIGABRT", "goroutine"},
		"hangs":     {syscall.SIGSTOP, judge.Unresponsive, "no answer in", "missing parent"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := newRigged(t, func(instance *client.Instance, number int) {
				intercept(t, instance, func(c *call) reply {
					if number == 1 && c.is("forkchoice") {
						_ = syscall.Kill(instance.Monitor.(*geth.Host).PID(), tt.signal)
					}
					return c.forward()
				})
			})
			results := run(t, source, builtIn("single_block[fork_Prague]", "transactions[fork_Prague]"), func(o *wirex.Options) { o.SyncTimeout = 8 * time.Second })
			requireFailure(t, results[0], tt.class, tt.detail)
			require.Contains(t, strings.Join(results[0].ClientLog, "\n"), tt.log)
			requirePass(t, results[1])
		})
	}
}

// busy has used another second of CPU time whenever it is asked.
type busy struct {
	client.Monitor
	looks *atomic.Int64
}

func (b busy) CPUTime() time.Duration { return time.Duration(b.looks.Add(1)) * time.Second }

func TestTheGraceLastsWhileTheClientComputes(t *testing.T) {
	t.Parallel()
	var looks atomic.Int64
	source := newRigged(t, func(instance *client.Instance, _ int) {
		instance.Monitor = busy{instance.Monitor, &looks}
		intercept(t, instance, func(c *call) reply {
			if answer := c.forward(); looks.Load() > 3 || !answer.says(engine.Valid) {
				return answer
			}
			return c.answer(engine.Syncing, nil)
		})
	})
	requirePass(t, run(t, source, builtIn(validTest), func(o *wirex.Options) { o.VerdictGrace = 200 * time.Millisecond })...)
}

type onAFullDisk struct{ client.Monitor }

func (onAFullDisk) LogSince(int64) []string {
	return []string{"CRIT Failed to write block err=\"write 000002.log: no space left on device\""}
}

type withNoRoomForItsLog struct{ client.Monitor }

func (withNoRoomForItsLog) DiskFull() bool { return true }

func TestAFullDiskIsSeenWithoutALineInTheLog(t *testing.T) {
	t.Parallel()
	source := newRigged(t, func(instance *client.Instance, _ int) {
		instance.Monitor = withNoRoomForItsLog{instance.Monitor}
		intercept(t, instance, failing)
	})
	refused := run(t, source, builtIn(validTest))[0]
	require.Equal(t, string(judge.Setup), refused.Class)
	require.Contains(t, refused.Detail, "no room for its log")
}

func TestAFullDiskIsNotChargedToTheClient(t *testing.T) {
	t.Parallel()
	source := newRigged(t, func(instance *client.Instance, _ int) {
		instance.Monitor = onAFullDisk{instance.Monitor}
		intercept(t, instance, func(c *call) reply {
			if _, parent := c.subject(); parent == blockHash(invalidTest, 2) || c.is("forkchoice") {
				return c.answer(engine.Valid, nil)
			}
			return failing(c)
		})
	})
	refused := run(t, source, builtIn(validTest))[0]
	require.Equal(t, string(judge.Setup), refused.Class)
	require.Contains(t, refused.Detail, "the client's disk is full")
	require.Equal(t, string(judge.Accepted), run(t, source, builtIn(invalidTest))[0].Class)
}

func TestRealRefusalEndsTheTestWithItsReason(t *testing.T) {
	t.Parallel()
	for _, name := range []string{invalidTest, "invalid_state_root[fork_Berlin]"} {
		f := fixturetest.New(name, fixture.Blocks)
		f.ClaimValid()
		r := run(t, honest(t), fromFiles(t, f), func(o *wirex.Options) { o.SyncTimeout, o.VerdictGrace = 0, 0 })[0]
		requireFailure(t, r, judge.Rejected, "invalid merkle root")
	}
}

// The real client takes this block, since it is valid and only marked invalid.
func TestRefusingOurChildDoesNotHideTakingAnInvalidBlock(t *testing.T) {
	t.Parallel()
	f := fixturetest.New(validTest, fixture.Engine)
	f.Payloads()[1]["validationError"] = "BlockException.MADE_UP"
	for _, source := range []*rigged{honest(t), lying(t, onRefusal(saying(engine.Invalid, nil)))} {
		requireFailure(t, run(t, source, fromFiles(t, f))[0], judge.Accepted, "MADE_UP")
	}
	requirePass(t, run(t, lying(t, onRefusal(saying(engine.Invalid, nil))), builtIn(invalidTest))...)
}

func TestRefusingAChildThatGethAcceptsFails(t *testing.T) {
	t.Parallel()
	head := blockHash(validTest, 2)
	for _, blamed := range []*common.Hash{&head, nil} {
		source := lying(t, func(c *call) reply {
			answer := c.forward()
			if answer.says(engine.Valid) && !isAbout(head)(c) {
				return c.answer(engine.Invalid, blamed)
			}
			return answer
		})
		requireFailure(t, run(t, source, builtIn(validTest))[0], judge.ChildRejected, "which go-ethereum accepts")
	}
}

func TestAChildThatGethRefusesTooIsNotHeldAgainstAClient(t *testing.T) {
	t.Parallel()
	// This client follows a chain that go-ethereum rejects, but not the child above it.
	const name = "invalid_state_root[fork_Paris]"
	f, head := fixturetest.New(name, fixture.Blocks), blockHeader(name, 2)
	f.ClaimValid()
	source := lying(t, func(c *call) reply {
		switch answer := c.forward(); {
		case c.is("ByNumber"):
			return reply{Result: json.RawMessage(fmt.Sprintf(`{"number":"0x2","hash":"%s","stateRoot":"%s"}`, head.Hash(), head.Root))}
		case !answer.says(engine.Invalid):
			return answer
		case isAbout(head.Hash())(c):
			return c.answer(engine.Valid, nil)
		default:
			return c.answer(engine.Invalid, new(head.Hash()))
		}
	})
	r := run(t, source, fromFiles(t, f))[0]
	requirePass(t, r)
	require.Equal(t, []string{"by-hash"}, r.Targets)
	require.Contains(t, r.Notes[0], "so does go-ethereum")
}

func TestConfirm(t *testing.T) {
	t.Parallel()
	first, second := "single_block[fork_Prague]", "transactions[fork_Prague]"
	target := blockHash(second, 2)
	for finding, breaks := range map[verdict.Finding]func(instance int, used bool) bool{
		verdict.Stable:      func(int, bool) bool { return true },
		verdict.Flaky:       func(instance int, _ bool) bool { return instance <= 2 },
		verdict.EarlierTest: func(_ int, used bool) bool { return used },
	} {
		source := newRigged(t, func(instance *client.Instance, number int) {
			used := false
			intercept(t, instance, when(func(c *call) bool {
				_, parent := c.subject()
				used = used || (c.number == 1 && parent != target)
				return parent == target && breaks(number, used)
			}, failing))
		})
		results := run(t, source, builtIn(first, second), func(o *wirex.Options) { o.Confirm = 2 })
		require.Nil(t, results[0].Confirmation)
		require.Equal(t, verdict.Fail, results[1].Result)
		require.Equal(t, finding, results[1].Confirmation.Finding)
		if finding == verdict.EarlierTest {
			require.Equal(t, []string{results[0].Test}, results[1].Confirmation.After)
			// The earlier test is found without --confirm too, and goes into the rerun command.
			found := run(t, source, builtIn(first, second), func(o *wirex.Options) {
				o.FindEarlier, o.Reproduce = true, func(jobs []*wirex.Job) string { return jobs[0].ID() + " " + jobs[len(jobs)-1].ID() }
			})
			require.Equal(t, results[0].ID+" "+results[1].ID, found[1].Reproduce)
		}
	}
}
