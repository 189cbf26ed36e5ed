package wirex_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/wirex"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

func inEngineMode(options *wirex.Options) { options.Modes, _ = mode.Named("engine") }

func TestEngineModeNeedsNoPeer(t *testing.T) {
	t.Parallel()
	for _, r := range run(t, honest(t), builtIn(validTest, invalidTest, branchingTest), inEngineMode) {
		requirePass(t, r)
		require.True(t, strings.HasSuffix(r.ID, "-embedded-engine"), r.ID)
		require.NotContains(t, r.transcript, "connected to")
	}
	require.Equal(t, string(judge.NotApplicable), run(t, honest(t), builtIn("ommers[fork_London]"), inEngineMode)[0].Class)
}

func TestEngineModeRunsWhatDevp2pCannotCarry(t *testing.T) {
	t.Parallel()
	f := fixturetest.New(invalidTest, fixture.Engine)
	params(f.Payloads()[1])[0].(object)["gasUsed"], f.Payloads()[1]["validationError"] = "0x1", "BlockException.INVALID_BLOCK_HASH"
	require.Equal(t, string(judge.Uncarriable), run(t, honest(t), fromFiles(t, f))[0].Class)
	requirePass(t, run(t, honest(t), fromFiles(t, f), inEngineMode)...)
}

func TestEngineModeCatchesLies(t *testing.T) {
	t.Parallel()
	for class, handle := range map[judge.Class]func(*call) reply{
		judge.Accepted:    onRefusal(saying(engine.Valid, nil)),
		judge.WrongReason: onRefusal(refusing("nonce too low")),
		judge.Rejected:    when(method("forkchoice"), saying(engine.Invalid, nil)),
		judge.EngineError: when(method("newPayload"), saying(engine.Syncing, nil)),
		judge.WrongHead:   when(method("forkchoice"), saying(engine.Valid, nil)),
	} {
		requireFailure(t, run(t, lying(t, handle), builtIn(invalidTest), inEngineMode)[0], class, "block #")
	}
}
