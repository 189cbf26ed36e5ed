package judge_test

import (
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/engine"
	"assay/internal/testenv"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture/fixturetest"
	"assay/internal/wirex/judge"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func targetOf(t *testing.T, name string) *chain.SyncTarget {
	t.Helper()
	plan, err := new(chain.Builder).Plan(fixturetest.Generate(name))
	require.NoError(t, err)
	return plan.Branches[0].Sync
}

func drawEvidence(t *rapid.T, target *chain.SyncTarget) *judge.Evidence {
	hashes := []*common.Hash{nil, {}}
	for _, block := range target.Blocks {
		hashes = append(hashes, &block.Hash)
	}
	rarely := func(label string) bool { return rapid.IntRange(0, 7).Draw(t, label) == 7 }
	seen := new(judge.Evidence)
	for range rapid.IntRange(0, 3).Draw(t, "answers") {
		answer := judge.Answer{Method: rapid.SampledFrom([]judge.Method{judge.ForkchoiceUpdated, judge.NewPayload}).Draw(t, "method")}
		if rarely("error") {
			answer.Error = &engine.Error{Code: -32603}
		} else {
			answer.Status = rapid.SampledFrom([]engine.Status{engine.Valid, engine.Invalid, engine.Syncing, engine.InvalidBlockHash, ""}).Draw(t, "status")
			answer.LatestValidHash = rapid.SampledFrom(hashes).Draw(t, "latest valid")
		}
		seen.Answers, seen.Imported = append(seen.Answers, answer), seen.Imported || answer.IsValid()
	}
	if rarely("ending") {
		seen.Ending = rapid.SampledFrom([]judge.Ending{judge.CallFailed, judge.Died, judge.HandshakeFailed}).Draw(t, "how")
	}
	if rarely("missing") {
		seen.MissingBodies = target.Blocks[1:2]
	}
	if !rarely("head unread") {
		seen.Canonical = &engine.Block{Hash: target.Head().Hash, StateRoot: target.Head().Header.Root}
	}
	return seen
}

// The conditions here are the rules as the manual states them, in one piece.
func TestAPassIsExactlyWhatTheRulesAllow(t *testing.T) {
	valid, invalid := targetOf(t, "transactions[fork_Cancun]"), targetOf(t, "invalid_state_root[fork_Prague]")
	passes := map[*chain.SyncTarget]int{}
	rapid.Check(t, func(t *rapid.T) {
		for _, target := range []*chain.SyncTarget{valid, invalid, valid, invalid} {
			seen := drawEvidence(t, target)
			some := func(matches func(judge.Answer) bool) bool { return slices.ContainsFunc(seen.Answers, matches) }
			want := seen.Ending == judge.Answered && seen.MissingBodies == nil &&
				!some(func(a judge.Answer) bool { return a.Method == judge.NewPayload && a.Error != nil })
			if target == valid {
				want = want && seen.Canonical != nil && !some(judge.Answer.IsInvalid) &&
					some(func(a judge.Answer) bool { return a.IsValid() && a.Method == judge.ForkchoiceUpdated })
			} else {
				want = want && some(judge.Answer.IsInvalid) && !some(judge.Answer.IsValid) && !some(func(a judge.Answer) bool {
					return a.Status == engine.InvalidBlockHash || (a.IsInvalid() && a.LatestValidHash != nil && *a.LatestValidHash != target.Blocks[1].Hash)
				})
			}
			got := judge.Sync(target, seen)
			require.Equal(t, want, got.Class == "", got)
			if want {
				passes[target]++
			} else {
				require.Contains(t, judge.Failures, got.Class)
				require.NotEmpty(t, got.Detail)
			}
		}
	})
	// rapid makes a fifth of the draws in a short run.
	if !testing.Short() {
		require.Len(t, passes, 2, "the draws must reach a pass of each kind")
	}
}

func TestTheZeroHashNamesOnlyGenesisOrProofOfWork(t *testing.T) {
	for name, want := range map[string]judge.Class{
		"invalid_first_block[fork_Cancun]": "",
		"invalid_state_root[fork_Berlin]":  "",
		"invalid_state_root[fork_Paris]":   judge.WrongBlame,
	} {
		answer := judge.Answer{PayloadStatus: engine.PayloadStatus{Status: engine.Invalid, LatestValidHash: new(common.Hash)}}
		require.Equal(t, want, judge.Sync(targetOf(t, name), &judge.Evidence{Answers: []judge.Answer{answer}}).Class, name)
	}
}

func TestBeforeTheMergeTheHeadDecides(t *testing.T) {
	target := targetOf(t, "ommers[fork_London]")
	seen := &judge.Evidence{
		Answers:   []judge.Answer{{Method: judge.ForkchoiceUpdated, PayloadStatus: engine.PayloadStatus{Status: engine.Invalid}}},
		Imported:  true,
		Canonical: &engine.Block{Hash: target.Head().Hash, StateRoot: target.Head().Header.Root},
	}
	require.Empty(t, judge.Sync(target, seen).Class)
	seen.Canonical.StateRoot[0]++
	require.Equal(t, judge.WrongHead, judge.Sync(target, seen).Class)
	seen.Imported = false
	require.Equal(t, judge.Rejected, judge.Sync(target, seen).Class)
}
