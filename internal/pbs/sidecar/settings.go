package sidecar

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/holiman/uint256"

	"assay/internal/launch"
	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
	"assay/internal/redact"
	"assay/internal/verdict"
)

// Settings are what any sidecar is told. A profile's templates turn them into
// its own flags and files. For Kurtosis, a string may be a hole that the package fills.
type Settings struct {
	launch.Vars
	Chain            Chain
	Host, ListenPort string
	// MetricsPort is 0 for no metrics.
	MetricsPort  int
	ExecutionRPC string
	Relays       []Relay
	Muxes        []Mux
	Timing

	MinBid                                                           Ether
	SkipSigverify, TimingGames, ExtraValidation, RegistrationBatches bool
	// With RelayCheck, a request for the status is passed on to the relays.
	RelayCheck bool
	// PayloadRetries is 0 to leave the number to the profile.
	PayloadRetries uint64
	// With Stream, bids come over a WebSocket, to which APIKey admits.
	Stream, APIKeyInFile bool
	APIKey               string
	// Signer is nil for none.
	Signer *Signer

	// With OwnConfig, the user gave a config in the sidecar's own format, and Kept is what is passed on of it.
	OwnConfig bool
	Kept      []Kept
	fixed     map[Option]string
}

// PlaysTimingGames says whether some relay is asked late, or more than once.
func (s *Settings) PlaysTimingGames() bool {
	return s.TimingGames || slices.ContainsFunc(s.Relays, func(r Relay) bool { return slices.Contains(r.Kept, Kept{"enable_timing_games", "true"}) })
}

// Fixes says whether the user has set an option.
func (s *Settings) Fixes(option Option) bool { return s.fixed[option] != "" }

// Chain is the network. With a File, the sidecar reads all but the genesis time from that.
type Chain struct {
	GenesisTime, File, GenesisVersion, ID string
	SlotTime                              time.Duration
	FuluSlot                              uint64
	// Forks are in order. They are not known for Kurtosis.
	Forks []ForkSlot
}

// ForkSlot is the slot at which a fork begins.
type ForkSlot struct {
	Fork builderapi.Fork
	Slot uint64
}

// Relay is a relay as the sidecar knows it. With WrongKey, the key in its URL is not the one that it signs with.
type Relay struct {
	ID, URL  string
	WrongKey bool
	// Kept is what is passed on of the user's relay whose place it takes.
	Kept []Kept
}

// Mux sends some validators to one relay.
type Mux struct {
	ID         string
	Validators []evidence.Pubkey
	Relay      Relay
}

// Timing is when a sidecar asks, and how long it waits.
type Timing struct {
	LateInSlot, HeaderTimeout, MuxHeaderTimeout, PayloadTimeout time.Duration
	// RegisterTimeout is 0 for the sidecar's default.
	RegisterTimeout time.Duration
	// These are for timing games.
	FirstPoll, PollInterval time.Duration
}

// Signer signs for modules. It loads Keys, or else the folders teku-keys and teku-secrets of Keystores.
type Signer struct {
	Port                                int
	ModuleID, ModuleSecret, AdminSecret string
	Keys                                []*builderapi.Key
	Keystores                           string
}

// Ether is an amount as sidecars read it.
type Ether float64

func (e Ether) String() string { return strconv.FormatFloat(float64(e), 'f', -1, 64) }

// Wei rounds as Commit-Boost does, so that a bid that it let through by one wei is no violation.
func (e Ether) Wei() (wei uint256.Int, valid bool) {
	if exact := float64(e) * 1e18; exact >= 0 && !math.IsInf(exact, 0) {
		whole, _ := big.NewFloat(exact).Int(nil)
		valid = !wei.SetFromBig(whole)
	}
	return wei, valid
}

// Config is what a run knows of how its sidecar is set up.
type Config struct {
	Features   evidence.Config
	Provenance verdict.Provenance
	// APIKey is what the relays should be sent, if an args-file has its file.
	APIKey string
	// Secrets are the values that must not be quoted from a log.
	Secrets []string
	// Hidden are further secrets, from the sidecar's profile and arguments.
	Hidden redact.Secrets
}

// Features are those that the settings turn on.
func (s *Settings) Features() evidence.Config {
	on := evidence.Config{
		TimingGames: s.TimingGames, ExtraValidation: s.ExtraValidation, SkipSigverify: s.SkipSigverify,
		Signer: s.Signer != nil, Stream: s.Stream, SecretHeader: s.APIKeyInFile,
	}
	on.MinBid, _ = s.MinBid.Wei() // A scenario takes no other than a valid one.
	for _, mux := range s.Muxes {
		on.Muxes = append(on.Muxes, evidence.Mux{ID: mux.ID, Validators: mux.Validators, Relays: []string{mux.Relay.ID}})
	}
	for _, relay := range s.Relays {
		if relay.WrongKey {
			on.PoisonedRelays = append(on.PoisonedRelays, relay.ID)
		}
	}
	return on
}
