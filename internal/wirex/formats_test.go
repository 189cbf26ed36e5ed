package wirex_test

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/verdict"
	"assay/internal/wirex"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

type object = fixturetest.Object

const branchingTest = "invalid_then_valid_sibling[fork_Cancun]"

func ownTargets(f *fixturetest.Fixture) { f.JSON["syncPayloads"] = f.Targets() }

func params(entry object) []any { return entry["params"].([]any) }

func TestEveryFormatOnARealClient(t *testing.T) {
	t.Parallel()
	source := honest(t)
	for name, tt := range map[string]struct {
		test    string
		format  fixture.Format
		change  func(*fixturetest.Fixture)
		targets string
	}{
		"blocks":                  {validTest, fixture.Blocks, nil, "built"},
		"blocks before the merge": {"ommers[fork_London]", fixture.Blocks, nil, "by-hash"},
		"grouped blocks":          {"invalid_state_root[fork_Berlin]", fixture.BlocksX, nil, "by-hash"},
		"engine":                  {"fork_transition[fork_CancunToPragueAtTime15k]", fixture.Engine, nil, "built"},
		"engine on Amsterdam":     {"transactions[fork_Amsterdam]", fixture.Engine, nil, "built"},
		"sync":                    {validTest, fixture.EngineSync, nil, "fixture"},
		"a post state diff":       {"transactions[fork_Amsterdam]", fixture.EngineX, nil, "built"},
		"own targets":             {branchingTest, fixture.EngineX, ownTargets, "fixture fixture"},
		"a target for one of two chains": {branchingTest, fixture.EngineX, func(f *fixturetest.Fixture) {
			f.JSON["syncPayloads"] = f.Targets()[:1]
		}, "fixture built"},
		"the pull request's target": {validTest, fixture.EngineX, func(f *fixturetest.Fixture) { f.JSON["syncPayload"] = f.Targets()[0] }, "fixture"},
		"the pull request's prepended block": {invalidTest, fixture.EngineX, func(f *fixturetest.Fixture) {
			f.Payloads()[0]["phase"] = "sync"
		}, "own-head"},
		"no post state": {validTest, fixture.EngineX, func(f *fixturetest.Fixture) { delete(f.JSON, "postStateDiff") }, "by-hash"},
		"only the post state's root": {validTest, fixture.Blocks, func(f *fixturetest.Fixture) {
			f.JSON["postState"], f.JSON["postStateHash"] = nil, blockHeader(validTest, 2).Root
		}, "by-hash"},
		"the spelling of 2024": {validTest, fixture.Engine, func(f *fixturetest.Fixture) {
			for _, entry := range f.Payloads() {
				entry["executionPayload"], entry["expectedBlobVersionedHashes"], entry["parentBeaconBlockRoot"] = params(entry)[0], params(entry)[1], params(entry)[2]
				entry["version"] = entry["newPayloadVersion"]
				delete(entry, "params")
				delete(entry, "newPayloadVersion")
			}
		}, "built"},
		"ethereum/tests' spelling": {"invalid_state_root[fork_Paris]", fixture.Blocks, func(f *fixturetest.Fixture) {
			last := f.JSON["blocks"].([]object)[1]
			f.JSON["network"], last["expectExceptionALL"] = "Merge", "InvalidStateRoot"
			delete(last, "expectException")
		}, "built"},
	} {
		t.Run(name, func(t *testing.T) {
			f := fixturetest.New(tt.test, tt.format)
			if tt.change != nil {
				tt.change(f)
			}
			entries := fromFiles(t, f)
			for _, r := range run(t, source, entries, func(o *wirex.Options) { o.AccessLists = mode.Both }) {
				requirePass(t, r)
				require.Equal(t, tt.targets, strings.Join(r.Targets, " "), r.Notes)
			}
		})
	}
}

func TestAccessListsAreWithheldOrServed(t *testing.T) {
	t.Parallel()
	results := run(t, honest(t), builtIn("transactions[fork_Amsterdam]"), func(o *wirex.Options) { o.AccessLists = mode.Both })
	requirePass(t, results...)
	require.True(t, strings.HasSuffix(results[0].ID, "-bal_withheld") && strings.HasSuffix(results[1].ID, "-bal_served"))
	// go-ethereum does not wait for access lists, so it may finish before it asks.
	require.NotRegexp(t, `GetBlockAccessLists for \d+: served [1-9]`, results[0].transcript)
	require.NotRegexp(t, `GetBlockAccessLists for \d+: served 0`, results[1].transcript)
}

func TestPayloadsThatAreWrongOnlyAsCalls(t *testing.T) {
	t.Parallel()
	spoilt := func(change func(last object)) []*fixture.Entry {
		f := fixturetest.New(validTest, fixture.Engine)
		change(f.Payloads()[1])
		f.DropFinalState()
		return fromFiles(t, f)
	}
	withoutBeaconRoot := func(code string) []*fixture.Entry {
		return spoilt(func(last object) { params(last)[2], last["errorCode"] = nil, code })
	}
	wrongHashes := spoilt(func(last object) {
		params(last)[1], last["validationError"] = []common.Hash{{1}}, "BlockException.INVALID_VERSIONED_HASHES"
	})

	for _, entries := range [][]*fixture.Entry{withoutBeaconRoot("-32602"), wrongHashes} {
		r := run(t, honest(t), entries)[0]
		requirePass(t, r)
		require.Contains(t, r.transcript, "GetBlockBodies for 1", "the valid block below crosses the wire")
	}
	requireFailure(t, run(t, lying(t, when(isAbout(blockHash(validTest, 2)), refusing("invalid merkle root"))), wrongHashes)[0], judge.WrongReason, "INVALID_VERSIONED_HASHES")
	requireFailure(t, run(t, honest(t), withoutBeaconRoot("-38005"))[0], judge.WrongError, "with error -32602")

	aboutLast := isAbout(blockHash(validTest, 2))
	requireFailure(t, run(t, lying(t, when(aboutLast, saying(engine.Invalid, nil))), withoutBeaconRoot("-32602"))[0], judge.WrongError, "with INVALID")
	requireFailure(t, run(t, lying(t, when(aboutLast, saying(engine.Valid, nil))), wrongHashes)[0], judge.Accepted, "wrong blob hashes")
}

func TestWhatCannotRunIsNeitherRedNorGreen(t *testing.T) {
	t.Parallel()
	source := honest(t)
	for name, tt := range map[string]struct {
		test   string
		change func(*fixturetest.Fixture)
		class  judge.Class
		detail string
	}{
		"an invalid payload with another hash": {invalidTest, func(f *fixturetest.Fixture) {
			params(f.Payloads()[1])[0].(object)["gasUsed"] = "0x1"
		}, judge.Uncarriable, "(block 2 of the test): its header hashes to"},
		"a valid payload with another hash": {validTest, func(f *fixturetest.Fixture) {
			params(f.Payloads()[1])[0].(object)["gasUsed"] = "0x1"
		}, judge.BadFixture, "declares block 2 valid"},
		"a pre state that is not the genesis": {validTest, func(f *fixturetest.Fixture) {
			f.JSON["pre"].(object)["0x01"] = object{"balance": "0x01"}
		}, judge.BadFixture, "the pre state and rules give genesis"},
		"a wrong post state":                        {validTest, func(f *fixturetest.Fixture) { f.JSON["postState"] = f.JSON["pre"] }, judge.BadFixture, "the post state has the root"},
		"a wrong post state below an invalid block": {invalidTest, func(f *fixturetest.Fixture) { f.JSON["postState"] = f.JSON["pre"] }, judge.BadFixture, "the post state has the root"},
		"a wrong postStateHash":                     {validTest, func(f *fixturetest.Fixture) { f.JSON["postStateHash"] = common.Hash{1} }, judge.BadFixture, "postStateHash is 0x01"},
		"a lost last block": {validTest, func(f *fixturetest.Fixture) {
			f.JSON["engineNewPayloads"] = f.Payloads()[:1]
		}, judge.BadFixture, "any of the test's blocks"},
		"an early lastblockhash":       {validTest, func(f *fixturetest.Fixture) { f.JSON["lastblockhash"] = blockHash(validTest, 1) }, judge.BadFixture, "a valid block follows it"},
		"an invalid lastblockhash":     {invalidTest, func(f *fixturetest.Fixture) { f.JSON["lastblockhash"] = blockHash(invalidTest, 2) }, judge.BadFixture, "declares invalid"},
		"a fork that the client lacks": {validTest, func(f *fixturetest.Fixture) { f.JSON["network"] = "Bogota" }, judge.Unsupported, "Bogota"},
	} {
		f := fixturetest.New(tt.test, fixture.Engine)
		tt.change(f)
		r := run(t, source, fromFiles(t, f))[0]
		require.Equal(t, []string{string(verdict.Skip), string(tt.class)}, []string{string(r.Result), r.Class}, "%s: %s", name, r.Detail)
		require.Contains(t, r.Detail, tt.detail)
	}
	r := run(t, source, builtIn(validTest), func(o *wirex.Options) { o.MinBlocks = 4 })[0]
	require.Equal(t, string(judge.TooShort), r.Class)
	requirePass(t, run(t, source, builtIn(validTest, "transactions[fork_Berlin]"), func(o *wirex.Options) { o.MinBlocks = 3 })...)
}
