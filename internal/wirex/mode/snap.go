package mode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/eth/protocols/eth"

	"assay/internal/devp2p"
	"assay/internal/plural"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/fixture"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

const (
	// largeStorage is how many slots a storage needs for its test to get every kind of sync.
	// Smaller states have too few ranges for the faults, and too little to heal.
	largeStorage = 32
	// leavesPerPageStep makes small pages grow with the state, which bounds the round trips.
	leavesPerPageStep = 1000
)

// hasLargeStorage leaves out the system contracts, which any long chain fills.
func hasLargeStorage(test *fixture.Test) bool {
	system := core.SystemContractAllocs()
	for address, account := range test.Post.Accounts {
		if _, isSystem := system[address]; !isSystem && len(account.Storage) >= largeStorage {
			return true
		}
	}
	return false
}

// snapSync is one snap sync of a test, on a client of its own.
type snapSync struct {
	*chain.Snap
	// name follows "the sync" in a verdict.
	name  string
	pages devp2p.Pages
	// moves has the sync begin with the head Earlier.
	moves  bool
	faults []*devp2p.SnapFault
	// ethVersion, if set, is the only one that the peers offer.
	ethVersion uint
	// restarts has the client stopped once and killed once while it downloads the state.
	restarts bool
	// fixed is for the syncs with one pivot that follow this one.
	fixed *chain.Snap
}

// planSnap has the client download the state after the test's last block, and its receipts.
func planSnap(job *Job) (*Plan, error) {
	if reason := job.Lacks(profile.SnapSync); reason != "" {
		return skip(judge.Unsupported.Because("%s", reason))
	}
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	} else if chains.Contradiction != nil {
		return nil, chains.Contradiction
	}
	if len(chains.Final) < 2 || slices.ContainsFunc(job.Test.Blocks, func(block fixture.Block) bool { return block.Exception != "" }) {
		return skip(judge.NotApplicable.Because("a snap sync does not execute the test's blocks, so it needs a test in which every block is valid"))
	}
	padded, err := job.Builder.Snap(job.Test, chains.Final)
	if err != nil {
		return skip(judge.NotApplicable.Because("%v", err))
	}
	if reason := job.Profile.Quirks.CannotSync(padded.Sync); reason != "" {
		return skip(judge.Unsupported.Because("%s", reason))
	}
	syncs, err := snapSyncs(padded, hasLargeStorage(job.Test))
	if err != nil {
		return skip(judge.NotApplicable.Because("%v", err))
	}
	plan := &Plan{Needs: profile.SnapSync, NoReuse: "it has snap-synced"}
	plan.Verdict.Detail = fmt.Sprintf("snap-synced the state after block #%d, and returned it correctly over JSON-RPC", len(chains.Final)-1)
	for _, sync := range syncs {
		if reason := job.Lacks(profile.Restart); sync.restarts && reason != "" {
			plan.Notes = append(plan.Notes, "a restart during a snap sync was not tested: "+reason)
			continue
		}
		plan.Steps = append(plan.Steps, sync.step(job))
	}
	return plan, nil
}

// countLeaves counts the accounts and slots that exist.
func countLeaves(accounts []chain.Account) (leaves int) {
	for _, account := range accounts {
		if account.Exists {
			leaves++
		}
		for _, slot := range account.Slots {
			if slot.Value != (common.Hash{}) {
				leaves++
			}
		}
	}
	return leaves
}

func snapSyncs(padded *chain.Snap, large bool) ([]snapSync, error) {
	scale := 1 + countLeaves(padded.Accounts)/leavesPerPageStep
	small := devp2p.Pages{Accounts: 3 * scale, Slots: 7 * scale, Blobs: 3 * scale, Receipts: 3 * scale}
	atLastBlock, err := padded.PivotAtLastBlock()
	if err != nil {
		return nil, err
	}
	fixed := fixedPivotSync(atLastBlock, small)
	moving := snapSync{Snap: padded, name: "with a moving pivot", pages: small, moves: true}
	switch {
	case large:
		var syncs []snapSync
		advancing, err := padded.Advancing()
		if advancing != nil {
			syncs = append(syncs, snapSync{Snap: advancing, name: "with a head that advances block by block", moves: true})
		}
		return append(syncs,
			snapSync{Snap: padded, name: "with faulty peers", pages: small, moves: padded.Earlier != nil, faults: devp2p.SnapFaults, fixed: atLastBlock},
			snapSync{Snap: atLastBlock, name: "with two restarts", pages: small, restarts: true}), err
	case padded.Earlier == nil:
		return []snapSync{fixed}, nil
	case padded.EarlierIsAncestor():
		return []snapSync{moving}, nil
	}
	// After a pivot on a side chain, healing brings all that the test wrote. Ranges must bring it too.
	return []snapSync{fixed, moving}, nil
}

func fixedPivotSync(padded *chain.Snap, pages devp2p.Pages) snapSync {
	return snapSync{Snap: padded, name: "with one pivot", pages: pages}
}

func (s snapSync) step(job *Job) *Step {
	if s.moves || s.faults != nil {
		return s.oneRun(job)
	}
	return keepsHonestPeer(func() *Step { return s.oneRun(job) })
}

func (s snapSync) oneRun(job *Job) *Step {
	var needs profile.Features
	if s.restarts {
		needs = profile.Restart
	}
	return &Step{
		Needs:      needs,
		NeedsFresh: always("a snap sync starts from an empty database"),
		Waits:      s.moves && (s.Between != nil || s.Earlier.Pivot().Header.EmptyBody()),
		Drive:      func(ctx context.Context, d *Driver) { d.snapSync(ctx, &s) },
		Judge: func(seen *judge.Evidence) Outcome {
			outcome := s.judge(seen)
			if outcome.Class != "" {
				return outcome
			}
			blocks := s.Sync.Blocks
			if s.Top != nil {
				outcome.Next, blocks = []*Step{inStep("execute a block after the snap sync "+s.name, s.topStep())}, s.Top.Blocks
			}
			// A client may store downloaded receipts in a form that it cannot serve.
			outcome.Next = append(outcome.Next, inStep("serve the chain after the snap sync "+s.name, job.serveStep(servable{Chain: blocks, SnapSynced: true})))
			if s.faults != nil && s.ethVersion == 0 {
				outcome.Next = append(outcome.Next, s.olderEncodings(job, &seen.Snap)...)
			}
			return outcome
		},
	}
}

// topStep has the client execute a block on the state that it has downloaded.
func (s *snapSync) topStep() *Step {
	return &Step{
		Drive: func(ctx context.Context, d *Driver) { d.follow(ctx, s.Top, syncOptions{}) },
		Judge: func(seen *judge.Evidence) Outcome { return Outcome{Verdict: judge.Sync(s.Top, seen)} },
	}
}

func (s *snapSync) judge(seen *judge.Evidence) Outcome {
	record := &seen.Snap
	outcome := Outcome{Verdict: cmp.Or(seen.Restart.Process(), judge.Snap(seen), s.unproven(record))}
	for _, delivery := range record.Deliveries {
		outcome.Faults = append(outcome.Faults, delivery.Fault.String())
	}
	if outcome.Class != "" {
		outcome.Detail += " (in the snap sync " + s.name + ")"
		return outcome
	}
	outcome.Detail = fmt.Sprintf("the sync %s, over %s and %s, downloaded %s", s.name, record.Agreed[0], record.Agreed[1], record.Downloads())
	if s.faults != nil {
		outcome.Detail += fmt.Sprintf(", and recovered from %s", plural.Of(len(record.Deliveries), "fault"))
	}
	var unsuited []string
	for _, fault := range record.Undelivered {
		if fault.CanOccur(record.Agreed) {
			unsuited = append(unsuited, fault.String())
		}
	}
	outcome.Notes = append(seen.State.Unchecked(), seen.Audit.Unchecked()...)
	if s.restarts && record.Restarts < 2 {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("the client finished the snap sync %s after %s", s.name, plural.Of(record.Restarts, "restart")))
	}
	if unsuited != nil {
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("some faults were not tested in the snap sync %s, because the client made no request to which they apply: %s", s.name, strings.Join(unsuited, "; ")))
	}
	return outcome
}

// unproven skips a sync that ended well, but did not test what it was for.
func (s *snapSync) unproven(record *judge.SnapSync) judge.Verdict {
	switch {
	case s.moves && len(record.Roots) < 2 && record.Served[devp2p.AccessLists] == 0:
		return judge.Unsupported.Because("the client had downloaded the whole state before assay could move the pivot, so healing was not tested")
	case s.faults != nil && len(record.Deliveries) == 0 && s.ethVersion == 0:
		return judge.Unsupported.Because(noFaultTested)
	}
	return judge.Verdict{}
}

// olderEncodings plans a sync for each older encoding of receipts that the client offers. Its
// pivot stays, so that ranges bring the test's last state. If there is none, one such sync is honest.
func (s *snapSync) olderEncodings(job *Job, record *judge.SnapSync) (steps []*Step) {
	// No healing follows these syncs, so the client must itself ask again for the storages that a reply leaves out.
	pages := s.pages
	pages.Storages = 1
	for _, offered := range devp2p.Eth(job.Settings.EthVersions...) {
		if offered.Version < min(record.Agreed[0].Version, eth.ETH70) && slices.Contains(record.Offered, offered) {
			older := snapSync{Snap: s.fixed, name: "with faulty receipts", pages: pages, faults: devp2p.ReceiptFaults, ethVersion: offered.Version}
			steps = append(steps, older.step(job))
		}
	}
	if steps == nil {
		return []*Step{fixedPivotSync(s.fixed, pages).step(job)}
	}
	return steps
}
