// Package conformance tests a sidecar against a table of cases. A case says what
// each relay does and what the proposer sends. Run plays the cases and records
// both sides of the sidecar, and Judge applies the same rules to every record.
package conformance

import (
	"context"
	"fmt"
	"net"
	"time"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/sidecar"
)

// Sidecar is the program under test.
type Sidecar interface {
	Traits() Traits
	// ListenAsRelay gives the listener of the relay with this index. Once closed, its port must stay free.
	ListenAsRelay(index int) (net.Listener, error)
	// Start returns once the sidecar listens. The settings have the chain, the relays
	// and what the cases ask for, and Start adds a folder and a port. It is called
	// for several settings at once, and again after a crash.
	Start(context.Context, *sidecar.Settings) (*Running, error)
}

// Traits are what is known of a sidecar before it starts.
type Traits struct {
	Name string
	// Forks are those that it must serve, oldest first.
	Forks []builderapi.Fork
	// Has says whether its profile lists a feature.
	Has func(feature string) bool
	// FixedRelays is the number of relays of a sidecar that can be started only once, and else 0.
	// All cases then share it, and those that need other settings or more relays are skipped.
	FixedRelays int
}

// The features of a profile that the cases ask for.
const (
	featureMux        = "mux"
	featureV1Fallback = "v1-fallback"
	featureForkCheck  = "bid-fork-check"
	featureSlotCheck  = "bid-timestamp-check"
	featureKZGCheck   = "kzg-check"
	featureLateInSlot = "late-in-slot"
)

// Running is a sidecar that listens.
type Running struct {
	URL string
	// Config is what it does run with, which may differ from what it was asked to.
	Config evidence.SidecarConfig
	// Process is nil for a sidecar that assay did not start.
	Process *launch.Process
	// Redact takes secrets out of its log lines and its error messages.
	Redact func(string) string
	Stop   func()

	activity *activity
}

// minBid is exact as a float and in the ten digits that mev-boost keeps, and is no whole number of gwei.
const minBid sidecar.Ether = 1.0/16 + 1.0/1024

// setup is the settings that some cases need. Each gets a sidecar of its own.
type setup struct {
	relays int
	// feature is one that the sidecar's profile must list.
	feature string
	adjust  func(*sidecar.Settings)
}

var (
	standard   = &setup{relays: 3}
	noMinBid   = &setup{relays: 3, adjust: func(s *sidecar.Settings) { s.MinBid = 0 }}
	manyRelays = &setup{relays: 16}
	// oneRelay takes the largest batches of registrations, which a sidecar encodes once for each relay.
	oneRelay   = &setup{relays: 1, adjust: func(s *sidecar.Settings) { s.RegisterTimeout = 40 * time.Second }}
	unverified = &setup{relays: 3, adjust: func(s *sidecar.Settings) { s.SkipSigverify = true }}
	// muxed sends one validator to the last relay, and all others to the first two.
	muxed = &setup{relays: 3, feature: featureMux, adjust: func(s *sidecar.Settings) {
		s.Muxes = []sidecar.Mux{{ID: "mux", Validators: []evidence.Pubkey{builderapi.Pubkey(muxedProposer.Public)}, Relay: s.Relays[2]}}
		s.Relays = s.Relays[:2]
	}}
	// measured keeps the other cases out of the sidecar whose resources are watched.
	measured = &setup{relays: 3}
)

func (s *setup) settings(relays []*relay) *sidecar.Settings {
	// These are the sidecars' stock values, but for shorter waits for payloads and registrations.
	const headerTimeout = 950 * time.Millisecond
	settings := &sidecar.Settings{
		MinBid: minBid, RelayCheck: true,
		Timing: sidecar.Timing{
			LateInSlot: 2 * time.Second, HeaderTimeout: headerTimeout, MuxHeaderTimeout: headerTimeout,
			PayloadTimeout: 1500 * time.Millisecond, RegisterTimeout: 2 * time.Second,
		},
		Chain: sidecar.Chain{
			GenesisTime: fmt.Sprint(clock.Genesis.Unix()), GenesisVersion: fmt.Sprintf("%#x", genesisVersion[:]),
			ID: fmt.Sprint(chainID), SlotTime: clock.SlotTime, FuluSlot: firstSlot(builderapi.Fulu),
		},
	}
	for fork := builderapi.Capella; fork <= builderapi.Fulu; fork++ {
		settings.Chain.Forks = append(settings.Chain.Forks, sidecar.ForkSlot{Fork: fork, Slot: firstSlot(fork)})
	}
	for _, r := range relays {
		settings.Relays = append(settings.Relays, sidecar.Relay{ID: r.name, URL: fmt.Sprintf("http://%s@%s", r.key.Public, r.address)})
	}
	if s.adjust != nil {
		s.adjust(settings)
	}
	return settings
}
