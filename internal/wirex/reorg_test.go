package wirex_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"

	"assay/internal/engine"
	"assay/internal/wirex"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/mode"
)

// forkedTest is a cheap chain from after the merge.
const forkedTest = "transactions[fork_Shanghai]"

func inReorgMode(options *wirex.Options) { options.Modes, _ = mode.Named("reorg") }

// branchesOf gives the blocks that the reorg and restart modes build for a test.
func branchesOf(t *testing.T, name string) *chain.Branches {
	t.Helper()
	var builder chain.Builder
	plan, err := builder.Plan(fixturetest.Generate(name))
	require.NoError(t, err)
	branches, err := builder.Branches(plan.Final, 0)
	require.NoError(t, err)
	return branches
}

// fromThe has an answer changed from the nth call that matches.
func fromThe(nth int, matches func(*call) bool, answer func(*call) reply) func(*call) reply {
	return when(func(c *call) bool {
		if matches(c) {
			nth--
			return nth <= 0
		}
		return false
	}, answer)
}

// once starts to lie after a call that matches.
func once(matches func(*call) bool, lie func(*call) reply) func(*call) reply {
	begun := false
	return func(c *call) reply {
		if begun {
			return lie(c)
		}
		begun = matches(c)
		return c.forward()
	}
}

func naming(name string, block *chain.Block) func(*call) bool {
	return func(c *call) bool { return c.is(name) && isAbout(block.Hash)(c) }
}

// caching answers a method from a cache that no reorg clears.
func caching(name string) func(*call) reply {
	cache := map[string]reply{}
	return when(method(name), func(c *call) reply {
		key := string(c.Params[0])
		if _, cached := cache[key]; !cached {
			cache[key] = c.forward()
		}
		return cache[key]
	})
}

func TestReorgModePassesAnHonestClient(t *testing.T) {
	t.Parallel()
	results := run(t, honest(t), builtIn(validTest, "two_branches[fork_Cancun]", invalidTest), inReorgMode)
	requirePass(t, results...)
	var transcripts string
	for _, r := range results {
		transcripts += r.Detail + r.transcript
	}
	require.Contains(t, transcripts, "next step: sync a side chain of the test")
	require.Contains(t, transcripts, "kept rejecting block #2, and moved to a valid branch")
	require.Equal(t, string(judge.NotApplicable), run(t, honest(t), builtIn("ommers[fork_London]"), inReorgMode)[0].Class)
}

func TestReorgModeCatchesLies(t *testing.T) {
	t.Parallel()
	b := branchesOf(t, forkedTest)
	bad, descendant := b.Bad.Invalid, b.Bad.Head()
	isForged := func(c *call) bool {
		return c.is("newPayload") && bytes.Contains(c.Params[0], []byte(common.Bytes2Hex([]byte("forged"))))
	}
	for name, tt := range map[string]struct {
		lie    func(*call) reply
		class  judge.Class
		detail string
	}{
		"stale lookups": {caching("TransactionReceipt"), judge.WrongChain, `"reorg to a longer branch": eth_getTransactionReceipt`},
		"stale state":   {caching("getBalance"), judge.WrongState, `"reorg to a longer branch": eth_getBalance`},
		"a number above a shorter head": {
			once(naming("forkchoice", b.Longer.Head()), showingBlock(fmt.Sprintf("%#x", b.Longer.Head().Number()), &b.Longer.Head().Hash)),
			judge.WrongChain, `"reorg back to the test's chain": eth_getBlockByNumber`,
		},
		"newPayload moves the head": {
			once(func(c *call) bool { return naming("newPayload", b.Next.Head())(c) && !isForged(c) }, showingBlock("latest", &b.Next.Head().Hash)),
			judge.WrongChain, "with no forkchoiceUpdated",
		},
		"a known hash is taken on trust": {fromThe(2, isForged, saying(engine.Valid, nil)), judge.Accepted, "forged content and the hash of the head"},
		"a forged payload taints its hash": {
			once(isForged, when(naming("newPayload", b.Next.Head()), saying(engine.Invalid, nil))), judge.Rejected, "INVALID for a valid chain",
		},
		"another latestValidHash the second time": {
			fromThe(3, naming("newPayload", bad), saying(engine.Invalid, new(common.Hash))), judge.WrongBlame, "a repeated newPayload for the invalid block",
		},
		"VALID the second time":    {fromThe(3, naming("newPayload", bad), saying(engine.Valid, nil)), judge.Accepted, "a repeated newPayload"},
		"a descendant is followed": {when(naming("forkchoice", descendant), saying(engine.Valid, nil)), judge.Accepted, "forkchoiceUpdated for a descendant"},
		"the bad block is shown": {
			when(func(c *call) bool { return c.is("BlockByHash") && bytes.Contains(c.Params[0], []byte(bad.Hash.Hex())) }, func(*call) reply {
				return reply{Result: []byte(`{"hash":"` + bad.Hash.Hex() + `"}`)}
			}), judge.WrongChain, "forbids exposing",
		},
		"any finalized block will do": {
			func(c *call) reply {
				if answer := c.forward(); answer.Error == nil {
					return answer
				}
				return c.answer(engine.Valid, nil)
			}, judge.WrongError, "a safe block from another branch",
		},
		"it does not go back to an ancestor": {
			when(naming("forkchoice", b.Ancestor.Head()), saying(engine.Valid, nil)), judge.WrongHead, "for an ancestor of the head",
		},
		"finality needs a new head": {
			when(func(c *call) bool {
				return c.is("forkchoice") && bytes.Count(c.Params[0], []byte(b.Last.Head().Hash.Hex())) > 1
			}, saying(engine.Valid, nil)), judge.WrongChain, "that keeps the head",
		},
		"finality is not stored": {showingBlock("finalized", nil), judge.WrongChain, "for finalized"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			requireFailure(t, run(t, lying(t, tt.lie), builtIn(forkedTest), inReorgMode)[0], tt.class, tt.detail)
		})
	}
}

func TestReorgModeAcceptsEachChoiceOfTheEngineAPI(t *testing.T) {
	t.Parallel()
	b := branchesOf(t, forkedTest)
	handedOver := false
	choosy := func(c *call) reply {
		handedOver = handedOver || naming("newPayload", b.Shorter.Blocks[b.Fork+1])(c)
		switch {
		case isAbout(b.Shorter.Head().Hash)(c) && !handedOver, isAbout(b.Bad.Head().Hash)(c):
			return c.answer(engine.Syncing, nil)
		case naming("forkchoice", b.Ancestor.Head())(c):
			return tooDeep(c)
		}
		return c.forward()
	}
	r := run(t, lying(t, choosy), builtIn(forkedTest), inReorgMode)[0]
	requirePass(t, r)
	require.Contains(t, r.Notes[0], "assay sent that branch by newPayload")
	require.Contains(t, r.Notes[1], "-38006")
}

func tooDeep(*call) reply { return reply{Error: &rpcError{-38006, "Too deep reorg"}} }

func TestAClientMayRefuseADeepReorg(t *testing.T) {
	t.Parallel()
	const deep = "deep_reorg[fork_Paris]"
	own := branchesOf(t, deep).Own.Head()
	source := newRigged(t, func(instance *client.Instance, number int) {
		if number == 1 {
			intercept(t, instance, when(naming("forkchoice", own), tooDeep))
		}
	})
	r := run(t, source, builtIn(deep), inReorgMode)[0]
	requirePass(t, r)
	require.Contains(t, r.Notes[0], "refused the reorg from the test's side chain")
}
