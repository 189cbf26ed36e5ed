package conformance

import (
	"context"
	"os"

	"assay/internal/launch"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
)

// Program is a Sidecar that is started from its profile, or attached to.
type Program struct {
	*sidecar.Binary
	Workspace *launch.Workspace
}

// Traits implements Sidecar.
func (p Program) Traits() Traits {
	traits := Traits{Name: p.String(), Has: p.Has}
	for fork := p.OldestFork(); fork <= p.NewestFork(); fork++ {
		traits.Forks = append(traits.Forks, fork)
	}
	if p.Attached() {
		traits.FixedRelays = standard.relays
	}
	return traits
}

// Start implements Sidecar.
func (p Program) Start(ctx context.Context, s *sidecar.Settings) (_ *Running, err error) {
	if s.Dir, err = os.MkdirTemp(p.Workspace.Dir, ""); err != nil {
		return nil, err
	}
	started, err := p.Binary.Start(ctx, p.Workspace, s)
	if err != nil {
		if started != nil {
			started.Stop()
		}
		return nil, err
	}
	return &Running{URL: started.URL, Process: started.Process, Redact: p.Secrets.Scrub, Stop: started.Stop, Config: evidence.SidecarConfig{
		MinBid: p.MinBidWei(s), SkipSigverify: s.SkipSigverify, RelayCheck: s.RelayCheck, TimingGames: s.PlaysTimingGames(),
		HeaderTimeout: evidence.InMillis(min(s.HeaderTimeout, s.LateInSlot)), PayloadTimeout: evidence.InMillis(s.PayloadTimeout),
		RegisterTimeout: evidence.InMillis(s.RegisterTimeout),
	}}, nil
}
