package pbs

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"assay/internal/each"
	"assay/internal/output"
	"assay/internal/pbs/conformance"
	"assay/internal/pbs/devnet/local"
	"assay/internal/pbs/evidence"
	"assay/internal/pbs/verify"
	"assay/internal/verdict"
)

// LiveWindow is what --case knows the live window by.
const LiveWindow = "live-window"

const (
	// liveSlots has each encoding twice, and blocks with blobs and execution requests.
	liveSlots = 4
	// maxLiveSlotTime is the longest slot with which a spoiled live window is run again.
	maxLiveSlotTime = 4 * time.Second
)

// ListCases prints the conformance cases that a pattern selects, or with nil all.
func ListCases(console output.Console, pattern *regexp.Regexp) error {
	type entry struct {
		ID   string `json:"id"`
		Rule string `json:"rule"`
		Why  string `json:"why,omitzero"`
	}
	entries := each.Map(conformance.Select(pattern), func(c *conformance.Case) entry { return entry{c.ID, c.Rule, c.Why} })
	if selectsLiveWindow(pattern) {
		entries = append(entries, entry{ID: LiveWindow, Rule: "The sidecar must deliver the best bid and its payload for a few slots on a live local chain, whose blocks go-ethereum builds and validates."})
	}
	if len(entries) == 0 {
		return noCaseMatches(pattern)
	}
	lines := each.Map(entries, func(e entry) string { return fmt.Sprintf("%-40s %s", e.ID, e.Rule) })
	return output.Findings(console, entries, lines)
}

func selectsLiveWindow(pattern *regexp.Regexp) bool {
	return pattern == nil || pattern.MatchString(LiveWindow)
}

func noCaseMatches(pattern *regexp.Regexp) error {
	return fmt.Errorf(`--case %s matches no case: "assay run --list" lists the cases`, pattern)
}

// suiteRun is the default run of a sidecar: the conformance cases, and beside them a live window.
type suiteRun struct {
	expect  *evidence.Expectation
	options conformance.Options
	program conformance.Program
	command []string
	// live is nil if the window is left out.
	live *local.Launcher
}

// withSuite adds the cases to the job of a launcher that has been completed.
func (c *Config) withSuite(window job, launcher *local.Launcher) (job, error) {
	binary, given := launcher.Sidecar, &c.Local
	run := &suiteRun{
		options: conformance.Options{Cases: conformance.Select(given.Cases), Fork: given.Rig.Fork},
		program: conformance.Program{Binary: binary, Workspace: launcher.Workspace},
		command: slices.Concat([]string{"assay", "run"}, binary.Flags()),
	}
	if given.Rig.Fork != 0 {
		run.command = append(run.command, "--fork", given.Rig.Fork.String())
	}
	switch hasCases := len(run.options.Cases) > 0; {
	case !selectsLiveWindow(given.Cases) && !hasCases:
		return window, noCaseMatches(given.Cases)
	case !selectsLiveWindow(given.Cases):
		window.expect.Features = nil
	case binary.Attached() && hasCases:
		window.expect.Features = nil
		c.Note("The run on a live chain is left out, because it needs a different sidecar config from the cases. To run it, give --case " + LiveWindow + ".")
	default:
		run.live = launcher
		if !given.WindowGiven && !given.EpochsGiven && c.Plan.OrLatest && launcher.BeaconNode == nil {
			launcher.WindowSlots = liveSlots
		}
	}
	window.observe = func(ctx context.Context, plan *verify.Plan) (*evidence.Bundle, error) {
		run.expect = &window.expect
		return run.observe(ctx, window.name, plan)
	}
	return window, nil
}

func (s *suiteRun) observe(ctx context.Context, name string, plan *verify.Plan) (bundle *evidence.Bundle, err error) {
	var suite *evidence.Suite
	var cases sync.WaitGroup
	if s.options.Note = plan.Listener.Note; len(s.options.Cases) > 0 {
		cases.Go(func() {
			suite = conformance.Run(ctx, s.program, s.options)
			suite.Command = s.command
		})
	}
	if s.live == nil {
		bundle = verify.NewBundle(&verify.Target{Enclave: name}, plan.Rules)
		bundle.Ending, bundle.Provenance = evidence.Complete, &verdict.Provenance{Images: []verdict.Image{{Role: "mev_boost", Name: s.program.String()}}}
	} else {
		bundle, err = s.runLive(ctx, name, *plan)
	}
	cases.Wait()
	// The cases no longer compete with it, and longer slots bring longer timeouts.
	for repeated := false; err == nil && ctx.Err() == nil && s.canLengthenSlots() && timingMayExplain(bundle, repeated); repeated = true {
		if err = s.live.DoubleSlotTime(); err != nil {
			break
		}
		plan.Listener.Note(fmt.Sprintf("a busy machine may have affected the run on the live chain, so assay repeats that run with slots of %s", s.live.SlotTime))
		bundle, err = s.runLive(ctx, name, *plan)
	}
	bundle.Suite = suite
	return bundle, err
}

// runLive takes a copy of the plan, which a run changes.
func (s *suiteRun) runLive(ctx context.Context, name string, plan verify.Plan) (*evidence.Bundle, error) {
	bundle, err := s.live.Run(ctx, name, &plan)
	bundle.Expects = s.expect
	return bundle, err
}

func (s *suiteRun) canLengthenSlots() bool {
	return s.live != nil && s.live.BeaconNode == nil && !s.program.Attached() && 2*s.live.SlotTime <= maxLiveSlotTime
}

// timingMayExplain says whether a live window fell short of a clean pass, with no
// crash and no wrong answer to show that the sidecar is to blame. A repeated failure stands.
func timingMayExplain(bundle *evidence.Bundle, repeated bool) bool {
	report, err := judgeBundle(bundle)
	if err != nil || bundle.Window == nil || repeated && report.Result == verdict.Fail || len(bundle.Dead(evidence.RoleSidecar)) > 0 {
		return false
	}
	clean, paused := report.Result == verdict.Pass, bundle.Rig != nil && len(bundle.Rig.Pauses) > 0
	for _, check := range report.Checks {
		type violation struct {
			ByDeadline bool `json:"by_deadline"`
		}
		var data struct {
			Violations []violation `json:"lapses"`
		}
		if json.Unmarshal(check.Data, &data) == nil && slices.Contains(data.Violations, violation{ByDeadline: false}) {
			return false
		}
		if check.Result == verdict.Warn && (check.Tier == verdict.TierMust || paused) {
			clean = false
		}
	}
	return !clean
}
