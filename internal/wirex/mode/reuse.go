package mode

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/profile"
)

const (
	// maxReorg is the depth to which every client keeps the state to reorg.
	maxReorg = 64
	// maxServedBytes bounds the chains that one client and its peer accumulate.
	maxServedBytes = 64 << 20

	belowHead = "the test's chain ends below the client's head"
)

// Lacks says why the client cannot be started with the features, or is empty.
func (j *Job) Lacks(features profile.Features) string {
	switch missing := features &^ j.Capabilities.Features; {
	case missing == 0:
		return ""
	case !j.Capabilities.Replace:
		return fmt.Sprintf("the test needs the feature %s, which assay cannot turn on in an attached client", missing)
	case !j.Profile.Features.Has(missing):
		return fmt.Sprintf("the profile of %s does not list %s under features", j.Profile.Name, missing&^j.Profile.Features)
	case missing.Has(profile.Restart):
		return "Hive cannot restart a client on the same data folder"
	default:
		return fmt.Sprintf("the profile of %s never uses {{.SnapSync}} to turn snap sync on", j.Profile.Name)
	}
}

// notReusable says why a used client cannot give a fair verdict on a sync target, or is empty.
func (j *Job) notReusable(s *client.Session, target *chain.SyncTarget) string {
	shared := sharedBlocks(s.Longest, target.Blocks)
	switch sorted, reorgs := !j.Settings.Unsorted, len(s.Longest) > shared; {
	case s.Peer == nil:
	case len(target.Blocks) < len(s.Longest) && (target.Want == chain.WantInvalid || sorted):
		return belowHead
	case s.SawBadBlock && target.Want == chain.WantCanonical && sorted:
		return "it has seen an invalid block, which may delay its sync of a valid chain"
	case len(s.Longest)-shared > maxReorg:
		return fmt.Sprintf("the chain would reorg more than %d blocks", maxReorg)
	// No test is about these two reorgs, so a client's trouble with them must not
	// make a test's verdict depend on the one before it.
	case reorgs && len(target.Blocks)-shared > maxReorg && sorted:
		return fmt.Sprintf("the chain would reorg to a branch of more than %d blocks", maxReorg)
	case reorgs && target.Blocks[max(shared, 1)-1].Header.Root == types.EmptyRootHash && sorted:
		return "the chain would reorg back to a state with no accounts"
	case hasUnfetched(s, target):
		return "the client already has one of the blocks from newPayload, and so would not fetch it"
	case s.Peer.Store.Size() > maxServedBytes:
		return "it has been served 64 MiB"
	}
	return ""
}

// sharedBlocks counts the blocks that two chains have in common, the genesis among them.
func sharedBlocks(a, b []*chain.Block) (shared int) {
	for shared < min(len(a), len(b)) && a[shared].Hash == b[shared].Hash {
		shared++
	}
	return shared
}

func hasUnfetched(s *client.Session, target *chain.SyncTarget) bool {
	wanted := target.Blocks[1:]
	if target.Call != nil {
		wanted = wanted[:len(wanted)-1]
	}
	return slices.ContainsFunc(wanted, func(block *chain.Block) bool {
		header, body := s.Peer.Store.Served(block.Hash)
		return s.Announced[block.Hash] && (!header || (!body && !block.Header.EmptyBody()))
	})
}

// remember notes what a sync did to the client.
func remember(s *client.Session, target *chain.SyncTarget) {
	if target.Call != nil {
		s.Announced[target.Head().Hash] = true
	}
	switch {
	case target.Want == chain.WantInvalid:
		s.SawBadBlock = true
	case target.Want == chain.WantCanonical, len(target.Blocks) >= len(s.Longest):
		s.Longest = target.Blocks
	}
}

// attachedStep reads the head of a client that we cannot replace, and then runs a
// branch on it. What a fresh client would have spared it is not charged to it.
func (j *Job) attachedStep(branch *chain.Branch) *Step {
	return &Step{
		Drive: func(ctx context.Context, d *Driver) {
			d.Seen.Canonical, d.Seen.NotReusable = d.canonical(ctx, rpc.LatestBlockNumber), j.notReusable(d.Session, branch.Sync)
		},
		Judge: func(seen *judge.Evidence) Outcome {
			switch head := seen.Canonical; {
			case head == nil || uint64(head.Number) <= branch.Sync.Head().Number():
				return Outcome{Verdict: judge.Breakdown(seen), Next: []*Step{j.excusedStep(branch, seen.NotReusable)}}
			case branch.Sync.Want == chain.WantInvalid:
				return j.handOver(branch.Sync)
			default:
				return Outcome{Next: []*Step{j.excusedStep(branch, belowHead)}}
			}
		},
	}
}

func restartAttached(format string, args ...any) judge.Verdict {
	return judge.Setup.Because("restart the attached client on an empty data folder: "+format, args...)
}

func (j *Job) excusedStep(branch *chain.Branch, notReusable string) *Step {
	step := j.branchStep(branch)
	judgeBranch := step.Judge
	step.Judge = func(seen *judge.Evidence) Outcome {
		outcome := judgeBranch(seen)
		if outcome.Class == judge.NotOnWire {
			outcome.Verdict = restartAttached("it may already have had the test's blocks (%s)", outcome.Detail)
		} else if outcome.Class == judge.Timeout && notReusable != "" {
			outcome.Verdict = restartAttached("%s (%s)", notReusable, outcome.Detail)
		}
		return outcome
	}
	return step
}

// handOver delivers a chain through the Engine API, since clients do not sync to a
// head below their own.
func (j *Job) handOver(target *chain.SyncTarget) Outcome {
	blocks, err := j.Builder.HandOver(target)
	if err != nil {
		return Outcome{Verdict: restartAttached("%s, and %v", belowHead, err)}
	}
	outcome := Outcome{Target: chain.HandedOver, Notes: []string{"the blocks were sent by newPayload, and not over devp2p: " + belowHead + ", and assay cannot restart an attached client"}}
	for _, block := range blocks {
		outcome.Next = append(outcome.Next, j.syncStep(block))
	}
	return outcome
}
