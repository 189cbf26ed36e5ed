// Package scenario says what a pbs run sets up and what it must show. A Spec
// knows no backend; ArgsFile writes one for Kurtosis.
package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"assay/internal/pbs/sidecar"
)

// Spec is every choice that a scenario makes.
type Spec struct {
	Clients   Clients   `json:"clients"`
	Topology  Topology  `json:"topology"`
	GetHeader Transport `json:"get_header"`
	Sigverify Sigverify `json:"sigverify"`
	MinBid    MinBid    `json:"min_bid"`

	TimingGames     bool `json:"timing_games"`
	ExtraValidation bool `json:"extra_validation"`
	Signer          bool `json:"signer"`
	// ConfigSurface moves the settings for registrations off their defaults.
	ConfigSurface bool `json:"config_surface,omitzero"`
}

// Clients is an execution client and a consensus client.
type Clients string

const (
	GethLighthouse  Clients = "geth-lighthouse"
	NethermindPrysm Clients = "nethermind-prysm"
	GethTeku        Clients = "geth-teku"
	GethNimbus      Clients = "geth-nimbus"
	GethLodestar    Clients = "geth-lodestar"
)

// Topology is the relays, and how the sidecar uses them.
type Topology string

const (
	Single    Topology = "single"
	TwoRelays Topology = "two-relays"
	// DivergentRelays are two relays, of which the second always bids more.
	DivergentRelays Topology = "divergent-relays"
	// Mux gives each of two relays half of the validators.
	Mux Topology = "mux"
)

// Transport is how the sidecar asks for headers.
type Transport string

const (
	HTTP   Transport = "http"
	Stream Transport = "stream"
	// StreamNoKey is a control: the relay admits no stream, and HTTP must serve.
	StreamNoKey   Transport = "stream-nokey"
	StreamFileKey Transport = "stream-filekey"
)

// Sigverify is whether the sidecar checks bids' signatures, and whether it is
// given a wrong key for the relay, which is called poison.
type Sigverify string

const (
	Verify          Sigverify = "on"
	Skip            Sigverify = "skip"
	SkipPoisoned    Sigverify = "skip-poisoned"
	PoisonedControl Sigverify = "poisoned-control"
)

// MinBid is the least bid that the sidecar takes, in ether.
type MinBid float64

// NoMinBid takes every bid.
const NoMinBid MinBid = 0

func (f MinBid) String() string {
	if f == NoMinBid {
		return "none"
	}
	return sidecar.Ether(f).String()
}

// Basic is the spec with every feature off.
func Basic() Spec {
	return Spec{Clients: GethLighthouse, Topology: Single, GetHeader: HTTP, Sigverify: Verify}
}

// Knob is a field of a Spec, as text.
type Knob struct {
	Name string
	// Values are all that it takes, or for a number some examples.
	Values []string

	get func(*Spec) string
	set func(*Spec, string) error
}

// Knobs are all the fields of a Spec.
var Knobs = []Knob{
	choice("clients", func(s *Spec) *Clients { return &s.Clients }, GethLighthouse, NethermindPrysm, GethTeku, GethNimbus, GethLodestar),
	choice("topology", func(s *Spec) *Topology { return &s.Topology }, Single, TwoRelays, DivergentRelays, Mux),
	choice("get_header", func(s *Spec) *Transport { return &s.GetHeader }, HTTP, Stream, StreamNoKey, StreamFileKey),
	choice("sigverify", func(s *Spec) *Sigverify { return &s.Sigverify }, Verify, Skip, SkipPoisoned, PoisonedControl),
	{"min_bid", []string{"none", "0.5"}, func(s *Spec) string { return s.MinBid.String() }, setMinBid},
	choice("timing_games", func(s *Spec) *bool { return &s.TimingGames }, false, true),
	choice("extra_validation", func(s *Spec) *bool { return &s.ExtraValidation }, false, true),
	choice("signer", func(s *Spec) *bool { return &s.Signer }, false, true),
	choice("config_surface", func(s *Spec) *bool { return &s.ConfigSurface }, false, true),
}

func choice[T ~string | ~bool](name string, field func(*Spec) *T, choices ...T) Knob {
	knob := Knob{Name: name, get: func(s *Spec) string { return fmt.Sprint(*field(s)) }}
	for _, value := range choices {
		knob.Values = append(knob.Values, fmt.Sprint(value))
	}
	knob.set = func(s *Spec, text string) error {
		i := slices.Index(knob.Values, text)
		if i < 0 {
			return errors.New("want one of " + strings.Join(knob.Values, ", "))
		}
		*field(s) = choices[i]
		return nil
	}
	return knob
}

func setMinBid(s *Spec, text string) error {
	if text == NoMinBid.String() {
		s.MinBid = NoMinBid
		return nil
	}
	const wei = 1e-18
	ether, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(ether) || ether < wei {
		return errors.New("want none, or an amount of ether above 0, such as 0.5")
	}
	s.MinBid = MinBid(ether)
	return nil
}

func folded(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (s *Spec) set(name, value string) error {
	var names []string
	for _, knob := range Knobs {
		if knob.Name != folded(name) {
			names = append(names, knob.Name)
		} else if err := knob.set(s, folded(value)); err != nil {
			return fmt.Errorf("%s is %q: %w", knob.Name, value, err)
		} else {
			return nil
		}
	}
	return fmt.Errorf("there is no option %q: want one of %s", name, strings.Join(names, ", "))
}

// Apply changes the knobs in a list such as "topology=mux,signer=true".
func (s *Spec) Apply(settings string) error {
	for setting := range strings.SplitSeq(settings, ",") {
		if strings.TrimSpace(setting) == "" {
			continue
		}
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return fmt.Errorf("%q is not option=value", setting)
		}
		if err := s.set(name, value); err != nil {
			return err
		}
	}
	return nil
}

// Settings is the list that Apply turns Basic into this spec with.
func (s Spec) Settings() string {
	var settings []string
	basic := Basic()
	for _, knob := range Knobs {
		if value := knob.get(&s); value != knob.get(&basic) {
			settings = append(settings, knob.Name+"="+value)
		}
	}
	return strings.Join(settings, ",")
}

// Relays is how many relays there are.
func (s Spec) Relays() int {
	if s.Topology == Single {
		return 1
	}
	return 2
}

// Subsidies are what the builder adds to its bids at each relay, in ether.
func (s Spec) Subsidies() []int {
	switch {
	case s.MinBid != NoMinBid:
		// Any subsidy would clear every min-bid that Commit-Boost starts with.
		return make([]int, s.Relays())
	case s.Topology == DivergentRelays:
		return []int{1, 2}
	default:
		return slices.Repeat([]int{1}, s.Relays())
	}
}

// Poisoned says that the first relay's URL has a wrong key.
func (s Spec) Poisoned() bool { return s.Sigverify == SkipPoisoned || s.Sigverify == PoisonedControl }

// StreamAdmitted says that bids should come over the header stream.
func (s Spec) StreamAdmitted() bool { return s.GetHeader == Stream || s.GetHeader == StreamFileKey }

// Validate refuses a combination that could not prove what it turns on.
func (s Spec) Validate() error {
	minBid := s.MinBid != NoMinBid
	rejectsBids := minBid || s.Sigverify == PoisonedControl
	for _, rule := range []struct {
		broken bool
		reason string
	}{
		{s.MinBid >= 1, "Commit-Boost does not start with a min_bid of 1 ETH or more"},
		{minBid && s.Topology == DivergentRelays, "with min_bid the relays add no subsidy, so the two divergent-relays would bid the same"},
		{s.Poisoned() && s.Topology != Single, "skip-poisoned and poisoned-control need topology=single: they give one relay a wrong key, and a second relay would deliver the blocks anyway"},
		{minBid && s.Poisoned(), "min_bid rejects a bid before its signature is verified, so the relay's wrong key would make no difference"},
		{rejectsBids && s.ExtraValidation, "min_bid and poisoned-control reject a bid before extra_validation checks it"},
		{rejectsBids && s.StreamAdmitted(), "only an accepted bid shows that the stream works, but min_bid and poisoned-control reject every bid"},
		{s.TimingGames && s.StreamAdmitted(), "timing_games apply only to getHeader over HTTP, which is not used while the stream works"},
	} {
		if rule.broken {
			return errors.New("this scenario could prove nothing: " + rule.reason)
		}
	}
	return nil
}
