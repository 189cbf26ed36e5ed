package mode

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/crypto"

	"assay/internal/devp2p"
	"assay/internal/each"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

const (
	faultyName    = "faulty"
	noFaultTested = "no fault was tested: the client made no request to which any of the faults applies"
)

var (
	faultyWithWaits = &Mode{Name: faultyName, Plan: planFaulty, Waits: true}
	allFaults       = append(slices.Clone(devp2p.Faults), headReplaced)
)

func faultyVariants(entry *fixture.Entry, _ *profile.Profile, settings *Settings) []*Mode {
	if slices.ContainsFunc(settings.faultsFor(entry.ID), (*devp2p.Fault).Waits) {
		return []*Mode{faultyWithWaits}
	}
	return nil
}

// NamedFaults gives the faults that a list of names stands for, in the order of their table.
func NamedFaults(list string) ([]*devp2p.Fault, error) {
	if list == "auto" {
		return nil, nil
	}
	names, known := strings.Split(list, ","), each.Map(allFaults, (*devp2p.Fault).String)
	for _, name := range names {
		if name != "all" && !slices.Contains(known, name) {
			return nil, fmt.Errorf("no fault is called %q: want auto, all, or some of %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(allFaults), func(fault *devp2p.Fault) bool {
		return !slices.Contains(names, fault.Name) && !slices.Contains(names, "all")
	}), nil
}

// seedOf spreads tests evenly, and does not depend on which others are run.
func seedOf(testID string) uint64 {
	return uint64(binary.BigEndian.Uint32(crypto.Keccak256([]byte(testID))))
}

// faultsFor gives the user's faults, or else the test's share of the table.
func (s *Settings) faultsFor(testID string) (faults []*devp2p.Fault) {
	if s.Faults != nil {
		return slices.Clone(s.Faults)
	}
	seed := seedOf(testID)
	for row, fault := range allFaults {
		if (seed+uint64(row))%fault.OneIn == 0 {
			faults = append(faults, fault)
		}
	}
	return faults
}

// planFaulty has the client sync the test's last chain from faulty peers, and then an honest one.
func planFaulty(job *Job) (*Plan, error) {
	if !job.Capabilities.Replace {
		return skip(judge.Unsupported.Because("the mode faulty needs a new client for each test, and assay cannot restart an attached client"))
	}
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	}
	mismatches, err := job.Builder.Mismatches(job.Test)
	if err != nil {
		return nil, err
	}
	var plan *Plan
	switch {
	case len(mismatches) > 0:
		plan = job.planMismatches(mismatches)
	case len(chains.Branches) > 0:
		plan = job.planFaults(chains.Branches[len(chains.Branches)-1].Sync)
	default:
		return skip(judge.Uncarriable.Because("none of the test's blocks can be sent over devp2p"))
	}
	plan.NoReuse = "it has been connected to a faulty peer"
	plan.noteContradiction(chains.Contradiction)
	return plan, nil
}

func (j *Job) planFaults(target *chain.SyncTarget) *Plan {
	if reason := j.Profile.Quirks.CannotSync(target); reason != "" {
		return &Plan{Verdict: judge.Unsupported.Because("%s", reason)}
	}
	blocks, headers, bodies := chain.OnWire(target.Blocks), chain.OnWire(target.Headers), chain.OnWire(target.Bodies)
	if target.Want == chain.WantInvalid && target.Kind == chain.ByHash {
		// A client need not fetch these to reject the chain, but most do.
		bodies = slices.DeleteFunc(slices.Clone(blocks[1:target.Invalid.Number()+1]), func(block *devp2p.Block) bool { return block.Header.EmptyBody() })
	}
	headers = slices.DeleteFunc(headers, func(block *devp2p.Block) bool { return block.Hash == sparedHeader(target) })
	chosen := j.Settings.faultsFor(j.Test.ID)
	faults := slices.DeleteFunc(slices.Clone(chosen), func(fault *devp2p.Fault) bool {
		return fault == headReplaced || fault.OnAccessLists() && j.Profile.Quirks.IgnoresAccessLists || !fault.Suits(blocks, headers, bodies)
	})
	var steps []*Step
	if len(faults) > 0 {
		steps = []*Step{j.faultsStep(target, faults, false)}
	}
	if slices.Contains(chosen, headReplaced) {
		steps = append(steps, j.headByHashSteps(target, len(faults) > 0)...)
	}
	if len(steps) == 0 {
		return &Plan{Verdict: judge.NotApplicable.Because("none of the faults chosen for this test applies to its blocks")}
	}
	detail := fmt.Sprintf("synced to block #%d in spite of faulty peers", target.Head().Number())
	if target.Want == chain.WantInvalid {
		detail = fmt.Sprintf("rejected block #%d, and no other, in spite of faulty peers", target.Invalid.Number())
	}
	return &Plan{Steps: steps, Verdict: judge.Verdict{Detail: detail}}
}

// faultySyncStep runs one sync on a new client, with a peer for each fault.
func (j *Job) faultySyncStep(target *chain.SyncTarget, faults []*devp2p.Fault) *Step {
	step, seed := j.syncStep(target), seedOf(j.Test.ID)
	step.NeedsFresh = always("the faults need a client that has not fetched the test's blocks yet")
	step.Drive = func(ctx context.Context, d *Driver) { d.syncFromFaulty(ctx, target, faults, seed) }
	return step
}

// faultsStep leaves to a further step the faults that the sync ended too soon for.
func (j *Job) faultsStep(target *chain.SyncTarget, faults []*devp2p.Fault, anyDelivered bool) *Step {
	step := j.faultySyncStep(target, faults)
	step.Judge = func(seen *judge.Evidence) Outcome {
		delivered := seen.Faults.Delivered
		outcome := Outcome{Verdict: judge.Faulty(target, seen), Faults: judge.FaultNames(delivered)}
		// A client that stands still has got past every fault but the last.
		stalled := outcome.Class == judge.Timeout || outcome.Class == judge.Disconnected || outcome.Class == judge.Unresponsive
		if outcome.Class.Fails() && len(delivered) > 0 && !stalled {
			return Outcome{Faults: outcome.Faults, ClientFailed: true, Next: []*Step{j.controlStep(target, delivered, outcome.Verdict)}}
		} else if outcome.Class != "" {
			return outcome
		}
		if seen.Faults.Unserved() && target.Want != chain.WantInvalid {
			outcome.Notes = append(outcome.Notes, "assay could not check that the client discarded every forged block: the client did not serve all the blocks that assay requested")
		}
		left := slices.DeleteFunc(slices.Clone(faults), func(fault *devp2p.Fault) bool { return slices.Contains(outcome.Faults, fault.Name) })
		if len(left) > 0 && left[0] == faults[0] {
			outcome.Notes = append(outcome.Notes, notTested(left[0].Name))
			left = left[1:]
		}
		if proven := anyDelivered || len(delivered) > 0; len(left) > 0 {
			outcome.Next = []*Step{j.faultsStep(target, left, proven)}
		} else if !proven {
			outcome.Verdict = judge.Unsupported.Because(noFaultTested)
		}
		return outcome
	}
	return step
}

func notTested(fault string) string {
	return fmt.Sprintf("the fault %s was not tested: the client made no request to which it applies", fault)
}

// controlStep keeps a fault from being blamed for a failure that needs none.
func (j *Job) controlStep(target *chain.SyncTarget, suspects []*devp2p.Delivery, failure judge.Verdict) *Step {
	step := j.faultySyncStep(target, nil)
	step.Judge = func(seen *judge.Evidence) Outcome {
		switch control := judge.Faulty(target, seen); {
		case control.Class == failure.Class:
			return Outcome{Verdict: control.Class.Because("even with no faulty peer, %s", control.Detail)}
		case len(suspects) > 1:
			return Outcome{Next: []*Step{j.aloneStep(target, suspects, failure)}}
		}
		return Outcome{Verdict: failure, OfEarlierClient: true}
	}
	return step
}

// aloneStep finds the cause of a failure, by trying each fault alone, the last first.
// If none fails alone, the failure stands as it was.
func (j *Job) aloneStep(target *chain.SyncTarget, suspects []*devp2p.Delivery, failure judge.Verdict) *Step {
	rest, suspect := suspects[:len(suspects)-1], suspects[len(suspects)-1]
	step := j.faultySyncStep(target, []*devp2p.Fault{suspect.Fault})
	step.Judge = func(seen *judge.Evidence) Outcome {
		switch alone := judge.Faulty(target, seen); {
		case alone.Class == failure.Class:
			return Outcome{Verdict: alone}
		case len(rest) > 0:
			return Outcome{Next: []*Step{j.aloneStep(target, rest, failure)}}
		}
		return Outcome{Verdict: failure, OfEarlierClient: true, Notes: []string{"none of the faults caused this failure when it was tried alone"}}
	}
	return step
}
