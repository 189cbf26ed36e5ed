package judge

import (
	"cmp"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
)

// The Engine API's errors for a safe or finalized block off the head's chain, and for a reorg past the client's own limit.
const invalidForkchoiceState, tooDeepReorg = -38002, -38006

// RefusedAsTooDeep reports whether the client's last word on a new head was that the reorg is too deep.
func RefusedAsTooDeep(seen *Evidence) bool {
	last := seen.last()
	return seen.Ending == Answered && seen.FirstInvalid() == nil && last != nil && last.IsTooDeep()
}

// IsTooDeep reports whether the answer refuses a reorg as too deep.
func (a Answer) IsTooDeep() bool { return a.Error != nil && a.Error.Code == tooDeepReorg }

// BadBlockAgain judges an answer about a bad block, or about one of its descendants. A client
// may have forgotten the block and answer SYNCING or ACCEPTED, unless the call is a newPayload
// for a child of its head: that it must validate.
func BadBlockAgain(target *chain.SyncTarget, mustValidate bool, seen *Evidence) Verdict {
	if found := cmp.Or(acceptance(target, seen), Breakdown(seen), payloadError(seen)); found.Class != "" {
		return found
	}
	if seen.FirstInvalid() == nil && !mustValidate {
		return Verdict{}
	}
	return rejection(target, seen)
}

// ShownBadBlock fails a client that gives a block which it has rejected.
func ShownBadBlock(bad *chain.Block, seen *Evidence) Verdict {
	if seen.ByHash != nil {
		return WrongChain.Because("eth_getBlockByHash returned invalid block %s; expected null, because the Engine API forbids exposing an invalid block", bad)
	}
	return Breakdown(seen)
}

// WrongHash judges the answer to a payload that does not hash to its blockHash.
func WrongHash(seen *Evidence) Verdict {
	if found := cmp.Or(Breakdown(seen), payloadError(seen)); found.Class != "" || seen.FirstInvalid() != nil {
		return found
	}
	return Accepted.Because("newPayload answered %s for a payload that does not hash to its blockHash; expected INVALID", seen.last())
}

// InvalidForkchoiceState judges the answer to a forkchoiceUpdated with a safe or finalized block of another branch.
func InvalidForkchoiceState(seen *Evidence) Verdict {
	if answer := seen.last(); answer != nil && (answer.Error == nil || answer.Error.Code != invalidForkchoiceState) {
		return WrongError.Because("forkchoiceUpdated answered %s; expected error %d (invalid forkchoice state)", answer, invalidForkchoiceState)
	}
	return Breakdown(seen)
}

// NotRejected fails any answer about a valid block but VALID, ACCEPTED or SYNCING.
func NotRejected(target *chain.SyncTarget, seen *Evidence) Verdict {
	if answer := seen.find(func(a Answer) bool { return a.Error != nil }); answer != nil {
		return CallError(answer)
	}
	return cmp.Or(wrongRejection(target, seen), Breakdown(seen))
}

// Restart is what was seen of a client that was stopped or killed, and started again.
type Restart struct {
	// Graceful says that the client was asked to stop.
	Graceful bool
	// Hung and Crash are how a graceful stop went wrong, if it did.
	Hung, Crash string
	// StartError is why the client did not come up again. It is Blameless if
	// assay could not launch it, or another program had taken its port.
	StartError string
	Blameless  bool
	// Before and After are the client's latest block.
	Before, After *engine.Block
	// Chain leads to After. It is nil if that is no block that the client was ever told to follow.
	Chain []*chain.Block
}

// Process judges how the client's process ended, and whether it came up again.
func (r *Restart) Process() Verdict {
	switch {
	case r.Hung != "":
		return Unresponsive.Because("the client did not exit after SIGTERM: %s", r.Hung)
	case r.Crash != "":
		return Crashed.Because("the client crashed after SIGTERM: %s", r.Crash)
	case r.Blameless:
		return Setup.Because("the client could not be started again: %s", r.StartError)
	case r.StartError != "":
		return NoRestart.Because("the client did not start again on its own data folder: %s", r.StartError)
	}
	return Verdict{}
}

// Verdict lets a killed client lose blocks, since it can fetch them again.
func (r *Restart) Verdict() Verdict {
	switch process := r.Process(); {
	case process.Class != "":
		return process
	case r.After == nil:
		return WrongChain.Because("eth_getBlockByNumber for latest returned no block after the restart")
	case r.Chain == nil:
		return WrongChain.Because("eth_getBlockByNumber for latest returned #%d %s; expected a block of a chain that forkchoiceUpdated has named", r.After.Number, r.After.Hash.TerminalString())
	case r.Graceful && r.Before != nil && (r.Before.Number > r.After.Number || r.Chain[r.Before.Number].Hash != r.Before.Hash):
		return LostData.Because("eth_getBlockByNumber for latest returned #%d %s before SIGTERM, and #%d %s after the restart; expected the same block or a descendant",
			r.Before.Number, r.Before.Hash.TerminalString(), r.After.Number, r.After.Hash.TerminalString())
	}
	return Verdict{}
}
