// Package mode has the ways to test a client. A mode plans a test as steps. Each
// step drives the client while it records evidence, and then judges that evidence
// with a pure function.
package mode

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"assay/internal/devp2p"
	"assay/internal/each"
	"assay/internal/verdict"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

// All lists the modes, the default first.
var All = []*Mode{
	{Name: Default, Plan: planFull, NeedsCore: true, variants: accessListVariants},
	{Name: "serve", Plan: planServe},
	{Name: faultyName, Plan: planFaulty, FreshPerTest: true, Cost: 30, variants: faultyVariants},
	{Name: "engine", Plan: planEngine},
	{Name: "snap", Plan: planSnap, FreshPerTest: true, Cost: 200},
	{Name: "reorg", Plan: planReorg, FreshPerTest: true, Cost: 20},
	{Name: "restart", Plan: planRestart, FreshPerTest: true, Cost: 40},
}

// Default is the mode whose checks have no mode in their ids.
const Default = verdict.DefaultMode

// AllName stands for every mode.
const AllName = "all"

// Mode is one way to test a client.
type Mode struct {
	Name string
	// Plan fails for a fixture that contradicts itself.
	Plan func(*Job) (*Plan, error)
	// AccessLists is set in the variants of a mode that are for tests with access lists.
	AccessLists AccessLists
	// FreshPerTest gives each test a new client, so that any worker can take it.
	FreshPerTest bool
	// Waits is for tests that mostly wait on a client's timers. Each has a new client,
	// and they run beside the workers, so that their waits overlap.
	Waits bool
	// NeedsCore limits the mode to one test on each core, as it has no waits for another test to fill.
	NeedsCore bool
	// Cost is about how many small full syncs fit into the time that the mode adds to a test.
	// Costly tests start first, so that the run does not end on one of them alone.
	Cost int

	variants func(*fixture.Entry, *profile.Profile, *Settings) []*Mode
}

// Names lists the names of All.
func Names() []string {
	return each.Map(All, func(mode *Mode) string { return mode.Name })
}

func normalized(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func has(names []string, wanted string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return normalized(name) == wanted })
}

// NamesAll reports whether one of the names is AllName.
func NamesAll(names []string) bool { return has(names, AllName) }

// Named gives the modes that the names stand for, in the order of All.
func Named(names ...string) ([]*Mode, error) {
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(append(Names(), AllName), normalized(name)) })
	if len(unknown) > 0 || len(names) == 0 {
		return nil, fmt.Errorf("--mode: unknown mode %q: want all, or one or more of %s", strings.Join(unknown, ","), strings.Join(Names(), ", "))
	}
	return slices.DeleteFunc(slices.Clone(All), func(mode *Mode) bool { return !NamesAll(names) && !has(names, mode.Name) }), nil
}

// For gives the mode, or its variants, each of which is one check of a test on a client.
func (m *Mode) For(entry *fixture.Entry, client *profile.Profile, settings *Settings) []*Mode {
	if m.variants != nil {
		if variants := m.variants(entry, client, settings); variants != nil {
			return variants
		}
	}
	return []*Mode{m}
}

// Label is the mode's name in reports, where the default has none.
func (m *Mode) Label() string {
	if m.Name == Default {
		return ""
	}
	return m.Name
}

// Suffix ends the id of the mode's checks.
func (m *Mode) Suffix() string {
	if m.Name != Default {
		return "-" + m.Name
	}
	return accessListSuffixes[m.AccessLists]
}

// Job is what a mode plans from.
type Job struct {
	Test         *fixture.Test
	Builder      *chain.Builder
	Mode         *Mode
	Profile      *profile.Profile
	Capabilities client.Capabilities
	Settings     *Settings
}

// Plan is how to run one test.
type Plan struct {
	Steps []*Step
	// Needs are the features with which the steps' client is started. The test is
	// skipped for a client that lacks one.
	Needs profile.Features
	// Verdict stands if no step fails. It is a skip if the mode does not suit the test.
	Verdict judge.Verdict
	Notes   []string
	// NoReuse says why no later test may use the client, if that is so.
	NoReuse string
}

func skip(verdict judge.Verdict) (*Plan, error) { return &Plan{Verdict: verdict}, nil }

// Step is a part of a test that ends in a judgement.
type Step struct {
	// NeedsFresh says why a client that has been used will not do, or gives "". It may be nil.
	NeedsFresh func(*client.Session) string
	// Needs are further features of the client, for this step and those after it. The client must have them.
	Needs profile.Features
	// OnEmbedded runs the step on a new embedded go-ethereum, for a second opinion.
	OnEmbedded bool
	// Heavy marks a step that keeps a core busy and holds much memory.
	Heavy bool
	// Waits marks a step that mostly waits on a client's timers, and so lets another test work.
	Waits bool
	Drive func(context.Context, *Driver)
	// Judge does no I/O and reads no clock.
	Judge func(*judge.Evidence) Outcome
}

// Outcome judges a step. One that has found nothing wrong still fails for a malformed answer.
func (s *Step) Outcome(seen *judge.Evidence) Outcome {
	outcome := s.Judge(seen)
	if malformed := judge.AnswerForms(seen); outcome.Class == "" && !outcome.ClientFailed && malformed.Class != "" {
		outcome.Verdict = malformed
	}
	return outcome
}

func always(reason string) func(*client.Session) string {
	return func(*client.Session) string { return reason }
}

// heavyGas is what a block must use to hold hundreds of megabytes.
const heavyGas = 30_000_000

// Outcome is the judgement of a step. Anything but a pass ends the test. The
// detail of a pass is added to that of the test.
type Outcome struct {
	judge.Verdict
	// Next are steps that the evidence calls for. They run before the rest of the plan.
	Next []*Step
	// ClientFailed ends the client and keeps its log, while the steps in Next look for
	// the cause. OfEarlierClient marks a verdict of theirs that is about that client.
	ClientFailed, OfEarlierClient bool
	// Target, Notes, Rejections and Faults go into the test's result.
	Target     chain.TargetKind
	Notes      []string
	Rejections []verdict.Rejection
	Faults     []string
}

// Settings are the user's choices for how clients are driven.
type Settings struct {
	// MinBlocks skips post-merge chains that are shorter, target included.
	MinBlocks int
	// Unsorted keeps a group's tests in file order, and on a client that their
	// order may stall.
	Unsorted    bool
	AccessLists AccessLists
	EthVersions []uint
	// Faults, if not nil, are given to every test that they suit.
	Faults []*devp2p.Fault
	// Silence is how long a silent or late peer holds a request.
	Silence time.Duration

	// SyncTimeout bounds each step, and every call in it. Zero means no bound.
	SyncTimeout time.Duration
	// VerdictGrace is how long a client may stand still once it has every block
	// that it needs. Zero means no bound.
	VerdictGrace             time.Duration
	AnnounceInterval         time.Duration
	PreMergeAnnounceInterval time.Duration
	PollInterval             time.Duration
}

// DefaultSettings has upstream's timings.
func DefaultSettings() Settings {
	return Settings{
		MinBlocks:                2,
		AccessLists:              Withhold,
		EthVersions:              devp2p.EthVersions,
		Silence:                  1500 * time.Millisecond,
		SyncTimeout:              60 * time.Second,
		VerdictGrace:             15 * time.Second,
		AnnounceInterval:         3 * time.Second,
		PreMergeAnnounceInterval: time.Second,
		PollInterval:             5 * time.Millisecond,
	}
}

// Limit gives a time limit, or one that never ends if the user wants none.
func (s *Settings) Limit(usual time.Duration) time.Duration {
	if s.SyncTimeout == 0 {
		return time.Until(after(0))
	}
	return usual
}
