package render

import (
	"testing"

	"github.com/stretchr/testify/require"

	"assay/internal/verdict"
	"assay/internal/wirex/judge"
)

func TestEveryClassOfFailureIsExplained(t *testing.T) {
	for _, class := range judge.Failures {
		require.Contains(t, classMeanings, string(class))
	}
}

func TestTheHeadlineOfAScenario(t *testing.T) {
	failed := verdict.Check{ID: "delivered", Tier: verdict.TierMust, Result: verdict.Fail, Detail: "nothing came. More."}
	for headline, outcome := range map[string]verdict.Outcome{
		"delivered failed: nothing came": {Expected: verdict.Pass, Result: verdict.Fail, Reason: "the run fails because of delivered"},
		"The control failed as intended": {Expected: verdict.Fail, Result: verdict.Pass, Reason: "the control failed as intended"},
		"The control proves nothing":     {Expected: verdict.Fail, Result: verdict.Fail, Reason: "the control proves nothing"},
	} {
		top := pipelineHeading(&verdict.Report{Result: verdict.Fail, Checks: []verdict.Check{failed}, Scenario: &outcome})
		require.Equal(t, headline, top.Headline)
		require.Equal(t, outcome.Result, top.Result)
	}
	for _, reason := range []string{"the run fails because of delivered", "gated by delivered"} {
		control := verdict.Outcome{Expected: verdict.Fail, Result: verdict.Fail, Reason: reason}
		top := pipelineHeading(&verdict.Report{Result: verdict.Fail, Checks: []verdict.Check{failed}, Scenario: &control})
		require.Equal(t, "delivered failed: nothing came", top.Headline)
	}
}

func TestPluralsFollowTheirCount(t *testing.T) {
	require.Equal(t, "1 of 6 blocks, 1 delivered payload, 11 batches, 1 of 1 bid, and the relays",
		settlePlurals("1 of 6 block(s), 1 delivered payload(s), 11 batch(es), 1 of 1 bid(s), and the relay(s)"))
}
