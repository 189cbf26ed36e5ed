package mode

import "assay/internal/wirex/judge"

// keepsHonestPeer fails a client that drops the one peer of a sync although all that it sent was right.
// Once can be bad luck, such as a slow reply on a busy machine, so it must happen on a new client too.
func keepsHonestPeer(newStep func() *Step) *Step {
	first := newStep()
	judgeFirst := first.Judge
	first.Judge = func(seen *judge.Evidence) Outcome {
		outcome := judgeFirst(seen)
		if outcome.Class != "" || !seen.DroppedInSync {
			return outcome
		}
		second := newStep()
		judgeSecond := second.Judge
		second.NeedsFresh = always("it dropped an honest peer, and assay checks whether a new client does so too")
		second.Judge = func(seen *judge.Evidence) Outcome {
			outcome := judgeSecond(seen)
			if outcome.Class == "" && seen.DroppedInSync {
				return Outcome{Verdict: judge.DroppedHonestPeer(seen)}
			}
			return outcome
		}
		return Outcome{Next: []*Step{second}}
	}
	return first
}
