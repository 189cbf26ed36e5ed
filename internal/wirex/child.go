package wirex

import (
	"context"
	"errors"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
)

// judgeRefusedChild is for a client that fetched and took all the author's blocks,
// and refused only the child that we built. That block is no claim of the fixture's,
// so it counts against the client only if the embedded client accepts it.
func (t *trial) judgeRefusedChild(ctx context.Context, path *chain.Path, refusal judge.Verdict) judge.Verdict {
	const refused = "the client refused the empty child block that assay built"
	accepted, err := t.embeddedAccepts(ctx, path.Sync)
	switch {
	case err != nil:
		return judge.Setup.Because("%s, and the embedded go-ethereum gave no verdict on it: %v", refused, err)
	case accepted:
		return judge.ChildRejected.Because("the client took the test's blocks, but refused an empty block above them that go-ethereum accepts: %s", refusal.Detail)
	}
	goal := path.WithoutChild
	if reason := t.cannotSync(goal); reason != "" {
		return judge.Unsupported.Because("%s (%s), and %s", refused, refusal.Detail, reason)
	}
	t.transcript.decision("%s, and go-ethereum does not accept it either: naming %s by hash", refused, goal.Head())
	t.targets[len(t.targets)-1] = string(goal.Target)
	t.notes = append(t.notes, refused+", and go-ethereum does not accept it either, so the head was named by hash ("+refusal.Detail+")")
	second, _ := t.sync(ctx, goal)
	return second
}

func (t *trial) embeddedAccepts(ctx context.Context, goal *chain.Goal) (bool, error) {
	embedded, err := client.NewEmbedded(1)
	if err != nil {
		return false, err
	}
	defer embedded.Close()
	if embedded.Profile().Unsupported(t.genesis.Rules) != "" {
		return false, nil
	}
	// The user's settings are for the client under test.
	options, unused := new(DefaultOptions()), newTranscript()
	s, err := newSession(ctx, t.key, options, &Job{Entry: t.job.Entry, Client: embedded}, t.genesis)
	if err != nil {
		return false, err
	}
	defer s.close()
	s.peer.SetChain(goal.Blocks, unused)
	if err := s.connect(ctx); err != nil {
		return false, err
	}
	found := judge.Goal(goal, pursue(ctx, s, goal, options, unused))
	if found.Class != "" && found.Class != judge.Rejected {
		return false, errors.New(found.Detail)
	}
	return found.Class == "", nil
}
