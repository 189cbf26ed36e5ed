package wirex_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

func unsorted(o *wirex.Options) { o.Unsorted = true }

func TestAGroupSharesAClientInSyncOrder(t *testing.T) {
	t.Parallel()
	source := honest(t)
	results := run(t, source, builtIn(invalidTest, "transactions[fork_Prague]", "invalid_requests_hash[fork_Prague]", "single_block[fork_Prague]"))
	requirePass(t, results...)
	require.EqualValues(t, 1, source.starts.Load())
	for i, name := range []string{"single_block", "transactions", "invalid_state_root", "invalid_requests_hash"} {
		require.Contains(t, results[i].Test, name)
	}
}

func TestIdenticalChainsCrossTheWireOncePerClient(t *testing.T) {
	t.Parallel()
	twin := fixturetest.New(validTest, fixture.Engine)
	twin.ID = "tests/own.py::test_twin[fork_Cancun]"
	results := run(t, honest(t), fromFiles(t, fixturetest.New(validTest, fixture.Blocks), twin))
	requirePass(t, results...)
	require.Contains(t, results[0].transcript, "GetBlockBodies")
	require.NotContains(t, results[1].transcript, "GetBlockBodies")
}

func TestWhenAClientIsReplaced(t *testing.T) {
	t.Parallel()
	for reason, entries := range map[string][]*fixture.Entry{
		"below the client's head": builtIn(validTest, "invalid_first_block[fork_Cancun]"),
		"several chains":          builtIn(validTest, branchingTest),
	} {
		results := run(t, honest(t), entries, unsorted)
		requirePass(t, results...)
		require.Contains(t, results[1].transcript, reason)
	}
	results := run(t, honest(t), builtIn("long_chain[fork_Prague]", "transactions[fork_Prague]"), unsorted)
	requirePass(t, results...)
	require.Contains(t, results[1].transcript, "reorg more than 64 blocks")
}

func TestABlockThatCameOnlyByEngineAPIGetsAFreshClient(t *testing.T) {
	t.Parallel()
	// The second test's last block is the first test's sync target.
	short, long := fixturetest.New(validTest, fixture.EngineSync), fixturetest.New(validTest, fixture.Engine)
	long.ID = "tests/own.py::test_longer[fork_Cancun]"
	long.JSON["engineNewPayloads"] = append(long.Payloads(), short.JSON["syncPayload"].(object))
	long.DropFinalState()
	results := run(t, honest(t), fromFiles(t, short, long))
	requirePass(t, results...)
	require.Contains(t, results[1].transcript, "one of the blocks from newPayload")
}

// attached hands out one running instance, again and again.
type attached struct {
	*rigged
	instance *client.Instance
}

func (*attached) Capabilities() client.Capabilities { return client.Capabilities{} }

func (a *attached) Start(context.Context, *fixture.Genesis, profile.Features) (*client.Instance, error) {
	return &client.Instance{Engine: a.instance.Engine, Enode: a.instance.Enode, Release: func(bool) {}}, nil
}

func TestAttachedClient(t *testing.T) {
	t.Parallel()
	source := &attached{rigged: honest(t)}
	var err error
	source.instance, err = source.rigged.Start(t.Context(), fixturetest.Generate(validTest).Genesis, 0)
	require.NoError(t, err)
	defer source.instance.Release(false)

	results := run(t, source, builtIn(validTest, "invalid_first_block[fork_Cancun]"))
	requirePass(t, results...)
	require.Equal(t, []string{"handed-over"}, results[1].Targets)
	require.Contains(t, results[1].Notes[0], "not over devp2p")
	require.NotContains(t, results[1].transcript, "forkchoiceUpdated")

	again := run(t, source, builtIn(validTest))[0]
	require.Equal(t, []string{string(verdict.Skip), string(judge.Setup)}, []string{string(again.Result), again.Class}, again.Detail)
	require.Contains(t, again.Detail, "already have had the test's blocks")
}

// slow is a client that is worth booting early.
type slow struct {
	*rigged
	start func(context.Context, *fixture.Genesis, profile.Features) (*client.Instance, error)
}

func (*slow) Capabilities() client.Capabilities { return client.Capabilities{Replace: true} }

func (s *slow) Start(ctx context.Context, genesis *fixture.Genesis, features profile.Features) (*client.Instance, error) {
	return s.start(ctx, genesis, features)
}

func TestTheNextClientBootsWhileThePresentOneWorks(t *testing.T) {
	t.Parallel()
	secondUp := make(chan struct{})
	var working, overlaps atomic.Int32
	inner := newRigged(t, func(instance *client.Instance, number int) {
		if number == 2 {
			close(secondUp)
		}
		intercept(t, instance, func(c *call) reply {
			<-secondUp // Without an early boot, the first test never ends.
			if working.Add(1) > 1 {
				overlaps.Add(1)
			}
			defer working.Add(-1)
			return c.forward()
		})
	})
	requirePass(t, run(t, &slow{inner, inner.Start}, builtIn(validTest, invalidTest))...)
	require.Zero(t, overlaps.Load(), "one worker runs one test at a time")
}

func TestAClientThatNeverStartsIsNotTriedForEveryTest(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	source := &slow{honest(t), func(context.Context, *fixture.Genesis, profile.Features) (*client.Instance, error) {
		tries.Add(1)
		return nil, errors.New("unknown flag")
	}}
	results := run(t, source, builtIn(invalidTest, "transactions[fork_Prague]", "single_block[fork_Prague]", "execution_requests[fork_Prague]", "invalid_requests_hash[fork_Prague]"))
	require.Less(t, int(tries.Load()), len(results))
	for _, r := range results {
		require.Equal(t, string(judge.Setup), r.Class)
		require.Contains(t, r.Detail, "unknown flag")
	}
}
