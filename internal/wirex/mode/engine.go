package mode

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"

	"assay/internal/engine"
	"assay/internal/plural"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/client"
	"assay/internal/wirex/judge"
	"assay/internal/wirex/network"
)

// planEngine gives the client each block by newPayload and makes each valid one the
// head, with no peer. It can deliver blocks that devp2p cannot carry.
func planEngine(job *Job) (*Plan, error) {
	rules := job.Test.Genesis.Rules
	if !rules.Before.Includes(network.Paris) {
		return skip(judge.NotApplicable.Because("the test has blocks from before the merge, which newPayload cannot send"))
	}
	chains, err := job.Builder.Plan(job.Test)
	if err != nil {
		return nil, err
	}
	payloads, err := job.Builder.Payloads(job.Test)
	if err != nil {
		return skip(judge.Uncarriable.Because("%v", err))
	}
	for i := 1; i < len(payloads); i++ {
		if payloads[i-1].Number > payloads[i].Number+maxReorg {
			return skip(judge.NotApplicable.Because("the test has a reorg of more than %d blocks, and a client need not validate a payload that far below its head", maxReorg))
		}
	}
	plan := &Plan{Verdict: judge.Verdict{Detail: fmt.Sprintf("newPayload gave the expected answer for %s", plural.Of(len(payloads), "block"))}}
	plan.noteContradiction(chains.Contradiction)
	for _, payload := range payloads {
		plan.Steps = append(plan.Steps, &Step{
			Heavy: payload.GasUsed > heavyGas,
			Drive: func(ctx context.Context, d *Driver) { d.deliver(ctx, &payload) },
			Judge: func(seen *judge.Evidence) Outcome { return judgePayload(&payload, seen) },
		})
	}
	// A client answers for a block that it knows without executing it again.
	plan.Steps[0].NeedsFresh = func(s *client.Session) string {
		for _, payload := range payloads {
			if s.Announced[payload.Hash] && !payload.Valid() {
				return "it has already seen this test's invalid block"
			}
		}
		return ""
	}
	if len(payloads) > maxReorg {
		plan.NoReuse = fmt.Sprintf("the next chain would reorg more than %d blocks", maxReorg)
	}
	return plan, nil
}

func (d *Driver) deliver(ctx context.Context, payload *chain.Payload) {
	subject := payload.Hash.TerminalString()
	answer := d.newPayload(ctx, payload.Call, payload.Hash, subject)
	if d.Announced[payload.Hash] = true; answer.IsInvalid() && answer.ValidationError == "" {
		d.readLoggedReason(ctx)
	}
	if answer.IsValid() && payload.Valid() && d.forkchoice(ctx, payload.ForkchoiceVersion, engine.Forkchoice{Head: payload.Hash}, subject).IsValid() {
		d.Seen.Canonical = d.canonical(ctx, rpc.BlockNumber(payload.Number))
	} else if !d.done && !answer.IsValid() && !answer.IsInvalid() {
		d.checkGenesis(ctx)
	}
}

func judgePayload(payload *chain.Payload, seen *judge.Evidence) Outcome {
	if seen.Ending != judge.Answered {
		return Outcome{Verdict: judge.Breakdown(seen)}
	}
	var outcome Outcome
	switch answer := seen.Answers[len(seen.Answers)-1]; {
	case payload.ErrorCode != 0:
		outcome.Verdict = judge.BadCall(&chain.BadCall{ErrorCode: payload.ErrorCode}, seen)
	case answer.Error != nil:
		outcome.Verdict = judge.CallError(&answer)
	case payload.Orphan && !payload.Valid() && !answer.IsValid():
	case !answer.IsValid() && !answer.IsInvalid():
		outcome.Verdict = judge.EngineError.Because("%s answered %s for block #%d; expected VALID or INVALID, because the client has that block's parent", answer.Method, answer, payload.Number)
	case !payload.Valid() && answer.IsValid():
		outcome.Verdict = judge.Accepted.Because("newPayload answered VALID for invalid block #%d; expected INVALID (%s)", payload.Number, payload.Exception)
	case !payload.Valid() && !payload.Orphan && !namesParent(answer.LatestValidHash, payload):
		outcome.Verdict = judge.WrongBlame.Because("newPayload answered INVALID for block #%d with latestValidHash %s; expected null or the hash of its parent, %s",
			payload.Number, answer.LatestValidHash.TerminalString(), payload.Parent.TerminalString())
	case !payload.Valid():
		outcome.Verdict = judge.Reason(fmt.Sprintf("block #%d", payload.Number), payload.Exception, seen)
		outcome.noteRejection(payload.Exception, seen)
	case answer.IsInvalid():
		outcome.Verdict = judge.Rejected.Because("%s answered INVALID for valid block #%d; expected VALID; %s", answer.Method, payload.Number, judge.StatedReason(&answer, seen))
	case seen.Canonical == nil || seen.Canonical.Hash != payload.Hash:
		outcome.Verdict = judge.WrongHead.Because("forkchoiceUpdated answered VALID for block #%d, but eth_getBlockByNumber does not return that block", payload.Number)
	}
	return outcome
}

// namesParent allows the zero hash for the genesis, which may count as a proof-of-work block.
func namesParent(latestValid *common.Hash, payload *chain.Payload) bool {
	return latestValid == nil || *latestValid == payload.Parent || *latestValid == common.Hash{} && payload.Number == 1
}
