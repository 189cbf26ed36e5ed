package scenario_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"assay/internal/pbs/devnet/scenario"
	"assay/internal/pbs/evidence"
	"assay/internal/verdict"
)

const delivery = "relay.payloads_delivered_multi"

func TestAScenarioPassesExactlyWhenAllThatItNeedsWasSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		control := rapid.Bool().Draw(t, "control")
		spec := specOf(t, "topology=divergent-relays")
		report := &verdict.Report{Checks: []verdict.Check{
			{ID: delivery, Tier: 1, Result: verdict.Pass}, {ID: "sync_status", Tier: 1, Result: verdict.Pass},
			{ID: "relay.best_bid", Tier: 2, Result: verdict.Pass}, {ID: "cb_running", Tier: 1, Result: verdict.Pass},
		}}
		bundle := &evidence.Bundle{Ending: evidence.Complete, Log: &evidence.Log{Markers: map[evidence.Marker]int{evidence.MarkRejected: 3}}}
		failures := []func(){func() { report.Checks[1].Result = verdict.Fail }, func() { report.Checks[1].Inconclusive = true }}
		if control {
			spec, report.Checks[0].Result = specOf(t, "sigverify=poisoned-control"), verdict.Fail
			failures = append(failures,
				func() { report.Checks[0].Result = verdict.Pass },
				func() { bundle.Log.Markers[evidence.MarkRejected] = 0 },
				func() { bundle.Log.Markers[evidence.MarkWinner] = 1 },
				func() { bundle.Log.Error = "unreadable" },
				func() { bundle.Deaths = []evidence.Death{{Role: evidence.RoleRelay}} })
		} else {
			failures = append(failures, func() { report.Checks[0].Result = verdict.Fail }, func() { report.Checks[2].Result = verdict.Warn })
		}
		mishaps := []func(){func() { bundle.Ending = evidence.Stalled }, func() { report.Errors = []verdict.Problem{{}} }}

		faults := rapid.SliceOfN(rapid.IntRange(0, len(failures)+len(mishaps)-1), 0, 2).Draw(t, "faults")
		for _, fault := range faults {
			slices.Concat(failures, mishaps)[fault]()
		}
		report.Conclude()
		bundle.Expects = new(spec.Expect())
		outcome := scenario.Judge(report, bundle)
		switch {
		case len(faults) == 0:
			require.Equal(t, verdict.Pass, outcome.Result)
		case slices.Max(faults) < len(failures):
			require.Equal(t, verdict.Fail, outcome.Result)
		case slices.Min(faults) >= len(failures):
			require.Equal(t, verdict.NoVerdict, outcome.Result)
		default:
			require.NotEqual(t, verdict.Pass, outcome.Result)
		}
	})
}
