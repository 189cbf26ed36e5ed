package conformance

import (
	"fmt"
	"regexp"
	"slices"

	"assay/internal/pbs/builderapi"
	"assay/internal/pbs/evidence"
)

// Case is a row of the table.
type Case struct {
	ID string
	// Rule is what a correct sidecar does. Why is the spec's clause, or what a proposer would lose.
	Rule, Why string

	steps []step
	// setup is nil for the standard one.
	setup *setup
	needs []need
	// since is the first fork that has what the case is about.
	since builderapi.Fork
	forms forms
	// watch goes on watching the relays after each answer.
	watch bool
}

// step is one request of the proposer, with a script for each relay.
type step interface {
	scripts() []script
	// play says whether the case can go on.
	play(*attempt) bool
}

// forms says in which variants a case runs.
type forms int

const (
	// eachForm is every fork, and on each side every encoding that the sidecar has been seen to use.
	eachForm forms = iota
	// eachEndpoint also submits the block to v1 on the forks that have v2.
	eachEndpoint
	// eachPairing also pairs every encoding of one side with every one of the other.
	eachPairing
	// eachEncoding also offers SSZ to a sidecar that has not been seen to use it.
	eachEncoding
	// eachFork is for a case that chooses its own encodings.
	eachFork
	// oneForm is for what no fork changes.
	oneForm
)

// Cases is the table.
var Cases = slices.Concat(choiceCases(), bidCases(), payloadCases(), deliveryCases(), blockCases(), encodingCases(), registrationCases(), statusCases(), requestCases(), timeCases())

// Select gives the cases whose id matches, or with nil all.
func Select(pattern *regexp.Regexp) []*Case {
	return slices.DeleteFunc(slices.Clone(Cases), func(c *Case) bool { return pattern != nil && !pattern.MatchString(c.ID) })
}

func row(id, rule, why string, steps ...step) *Case {
	return &Case{ID: id, Rule: rule, Why: why, steps: steps}
}

func (c *Case) on(s *setup, needs ...need) *Case {
	c.setup = s
	return c.needing(needs...)
}

func (c *Case) needing(needs ...need) *Case {
	c.needs = append(c.needs, needs...)
	return c
}

func (c *Case) from(fork builderapi.Fork) *Case {
	c.since = fork
	return c
}

func (c *Case) in(f forms) *Case {
	c.forms = f
	return c
}

func (c *Case) watching() *Case {
	c.watch = true
	return c
}

func (c *Case) hasScript(match func(script) bool) bool {
	return slices.ContainsFunc(c.steps, func(s step) bool { return slices.ContainsFunc(s.scripts(), match) })
}

func hasStep[T step](c *Case, match func(T) bool) bool {
	return slices.ContainsFunc(c.steps, func(s step) bool {
		typed, ok := s.(T)
		return ok && (match == nil || match(typed))
	})
}

func (c *Case) relays() (most int) {
	for _, s := range c.steps {
		most = max(most, len(s.scripts()))
	}
	return most
}

// runsAlone is for a case that other cases would disturb, or be disturbed by.
func (c *Case) runsAlone() bool {
	return c.setup == measured || hasStep[getStatus](c, nil) || c.hasScript(func(s script) bool { return s.offer == evidence.OfferUnreachable })
}

// mayWait is for a case that may last as long as a timeout.
func (c *Case) mayWait() bool {
	return c.watch || c.hasScript(func(s script) bool { return s.delay > 0 || s.offer == evidence.OfferNone || s.tamper != nil }) ||
		hasStep(c, func(s submitBlock) bool {
			return slices.ContainsFunc(s.relays, func(s script) bool { return s.garble != nil })
		})
}

// need gives the reason why a case does not suit a sidecar, or "".
type need func(*instance) string

func lacksFeature(feature string) string {
	return fmt.Sprintf("needs the optional feature %q, which this version of the sidecar lacks as far as assay knows", feature)
}

func needThat(holds func(*instance) bool, otherwise string) need {
	return func(in *instance) string {
		if holds(in) {
			return ""
		}
		return otherwise
	}
}

var (
	needNoMinBid         = needThat(func(in *instance) bool { return in.config.MinBid.IsZero() }, "needs a sidecar with no min-bid, and your settings have one")
	needMinBid           = needThat(func(in *instance) bool { return in.config.MinBid.GtUint64(1 << 31) }, "needs a min-bid, and the sidecar's settings have none")
	needExactMinBid      = needThat(func(in *instance) bool { return isExact(&in.config.MinBid) }, "needs a bid that equals the min-bid to the wei, and the sidecar may round your setting")
	needSigverify        = needThat(func(in *instance) bool { return !in.config.SkipSigverify }, "needs signature checks, and the sidecar's settings turn them off")
	needNoSigverify      = needThat(func(in *instance) bool { return in.config.SkipSigverify }, "needs signature checks off, and the sidecar's settings keep them on")
	needRelayCheck       = needThat(func(in *instance) bool { return in.config.RelayCheck }, "needs relay_check, and the sidecar's settings turn it off")
	needOneRelay         = needThat(func(in *instance) bool { return len(in.relays) == 1 }, "needs a sidecar with only one relay, and this one has several")
	needLongRegistration = needThat(func(in *instance) bool { return in.config.RegisterTimeout >= evidence.InMillis(largePatience) },
		"needs a registerValidator timeout of at least 20 s, because a shorter one may be too short for so large a batch on a slow machine")
	needLateInSlot = needThat(func(in *instance) bool { return in.traits.Has(featureLateInSlot) }, lacksFeature(featureLateInSlot))
	needPromptness = needThat(func(in *instance) bool { return !in.config.TimingGames }, "needs timing games off, since they delay getHeader on purpose")
)

// variant is one way to run a case.
type variant struct {
	fork                  builderapi.Fork
	proposerSSZ, relaySSZ bool
	// v1 submits to that endpoint on a fork that has v2.
	v1 bool
}

func (v variant) String() string {
	names := map[bool]string{false: "JSON", true: "SSZ"}
	text := v.fork.String() + ", " + names[v.proposerSSZ] + " proposer, " + names[v.relaySSZ] + " relays"
	if v.v1 {
		text += ", v1"
	}
	return text
}

func (c *Case) variants(found *abilities) (all []variant) {
	newest := found.forks[len(found.forks)-1]
	crossesFork := hasStep(c, func(g getHeader) bool { return g.place == lastSlotBeforeFork })
	for _, fork := range slices.Backward(found.forks) {
		if fork < c.since || c.forms == oneForm && fork != newest || crossesFork && (found.onClock || !slices.Contains(found.forks, fork-1)) {
			continue
		}
		if c.forms == eachFork || c.forms == oneForm {
			all = append(all, variant{fork: fork, relaySSZ: true})
			continue
		}
		pairings := c.pairings(found)
		for _, v := range pairings {
			v.fork = fork
			all = append(all, v)
		}
		if c.forms == eachForm || fork < builderapi.Fulu || !hasStep[submitBlock](c, nil) {
			continue
		}
		for _, v := range pairings {
			v.fork, v.v1 = fork, true
			all = append(all, v)
		}
	}
	return all
}

// pairings gives the encodings of the two sides. Two pairings put both on each side,
// so half of the cases take those that are alike, and half those that differ.
func (c *Case) pairings(found *abilities) []variant {
	alike, unlike := []variant{{}, {proposerSSZ: true, relaySSZ: true}}, []variant{{relaySSZ: true}, {proposerSSZ: true}}
	switch {
	case c.forms == eachEncoding:
		return slices.Concat(alike, unlike)
	case c.forms == eachPairing || !found.answersSSZ || !found.asksSSZ:
		return slices.DeleteFunc(slices.Concat(alike, unlike), func(v variant) bool { return v.proposerSSZ && !found.answersSSZ || v.relaySSZ && !found.asksSSZ })
	case labelHash(c.ID)[0]%2 == 0:
		return alike
	default:
		return unlike
	}
}
