// Package judge turns what was observed of a client into a verdict. It does no
// I/O and reads no clock.
package judge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/each"
	"assay/internal/engine"
	"assay/internal/wirex/chain"
)

// Verdict is a pass if its class is empty.
type Verdict struct {
	Class  Class
	Detail string
}

// Because gives a verdict of the class, with its detail.
func (c Class) Because(format string, args ...any) Verdict {
	return Verdict{Class: c, Detail: fmt.Sprintf(format, args...)}
}

// Sync judges a sync.
func Sync(target *chain.SyncTarget, seen *Evidence) Verdict {
	if target.Want == chain.WantInvalid {
		return cmp.Or(acceptance(target, seen), Breakdown(seen), payloadError(seen), rejection(target, seen), coverage(seen),
			Reason("block "+target.Invalid.String(), target.Invalid.Exception, seen))
	}
	return cmp.Or(wrongRejection(target, seen), Breakdown(seen), payloadError(seen), canonicalHead(target, seen), coverage(seen))
}

// BadCall judges the one answer to a payload that is wrong only as a call.
func BadCall(badCall *chain.BadCall, seen *Evidence) Verdict {
	answer := seen.last()
	switch {
	case seen.Ending != Answered || answer == nil:
		return cmp.Or(Breakdown(seen), noVerdict(seen))
	case badCall.ErrorCode != 0:
		if answer.Error == nil || answer.Error.Code != badCall.ErrorCode {
			return WrongError.Because("newPayload answered a malformed call with %s; expected error %d", answer, badCall.ErrorCode)
		}
	case answer.Error != nil:
		return payloadError(seen)
	case answer.Status != engine.Invalid:
		return Accepted.Because("newPayload answered %s for a payload with wrong blob hashes; expected INVALID", answer)
	case answer.LatestValidHash != nil && *answer.LatestValidHash != badCall.Parent:
		return WrongBlame.Because("newPayload answered INVALID with latestValidHash %s; expected null or the payload's parent, %s", answer.LatestValidHash, badCall.Parent)
	}
	return Reason("the payload", badCall.Exception, seen)
}

// Breakdown judges a client that could not be observed to the end.
func Breakdown(seen *Evidence) Verdict {
	switch seen.Ending {
	case Died:
		return Crashed.Because("the client exited during the test: %s", seen.Cause)
	case CallFailed:
		return Unresponsive.Because("the client did not answer a call: %s", seen.Cause)
	case HandshakeFailed:
		return Handshake.Because("assay's peer could not connect to the client: %s", seen.Cause)
	case WrongGenesis:
		return Setup.Because("%s", seen.Cause)
	case BadGenesis:
		return BadFixture.Because("%s", seen.Cause)
	default:
		return Verdict{}
	}
}

func payloadError(seen *Evidence) Verdict {
	if answer := seen.find(func(a Answer) bool { return a.Method == NewPayload && a.Error != nil }); answer != nil {
		return CallError(answer)
	}
	return Verdict{}
}

// CallError fails a client that returned a JSON-RPC error in place of a status.
func CallError(answer *Answer) Verdict {
	return EngineError.Because("%s returned %s; expected a payload status", answer.Method, answer)
}

// acceptance fails any VALID for an invalid chain: the Engine API allows none.
func acceptance(target *chain.SyncTarget, seen *Evidence) Verdict {
	valid := seen.find(Answer.IsValid)
	switch {
	case RejectedOnlyAbove(target, seen):
		proof := "forkchoiceUpdated answered VALID for it"
		if !seen.BlockUnderTestValid {
			proof = fmt.Sprintf("%s answered INVALID only for a later block, with block #%d as latestValidHash", seen.FirstInvalid().Method, namedValid(target, seen).Number())
		}
		return Accepted.Because("the client accepted invalid block %s: %s; expected a rejection with %s", target.Invalid, proof, target.Invalid.Exception)
	case valid == nil:
		return Verdict{}
	case seen.FirstInvalid() != nil:
		return TransientValid.Because("%s first answered VALID for a chain with invalid block %s, and only later INVALID; expected no VALID at any time (%s)",
			valid.Method, target.Invalid, target.Invalid.Exception)
	default:
		return Accepted.Because("%s answered VALID for a chain with invalid block %s; expected INVALID (%s)", valid.Method, target.Invalid, target.Invalid.Exception)
	}
}

// RejectedOnlyAbove reports whether a client that rejected the head calls the
// block under test valid, by its latestValidHash or when asked.
func RejectedOnlyAbove(target *chain.SyncTarget, seen *Evidence) bool {
	return target.BlockUnderTest() != nil && seen.FirstInvalid() != nil && (seen.BlockUnderTestValid || namedValid(target, seen) != nil)
}

// namedValid gives the block that the first INVALID has as its latestValidHash, if that
// is the block under test or a later one below the head.
func namedValid(target *chain.SyncTarget, seen *Evidence) *chain.Block {
	named := seen.FirstInvalid().LatestValidHash
	for _, block := range target.Blocks[target.BlockUnderTest().Number() : len(target.Blocks)-1] {
		if named != nil && *named == block.Hash {
			return block
		}
	}
	return nil
}

func rejection(target *chain.SyncTarget, seen *Evidence) Verdict {
	if seen.FirstInvalid() == nil {
		return noVerdict(seen)
	}
	lastValid := target.LastValid()
	// The zero hash names a proof-of-work block, which genesis may count as.
	zeroAllowed := lastValid.Number() == 0 || lastValid.Header.Difficulty.Sign() != 0
	terminal := lastValid.Number() > 0 && zeroAllowed && target.Invalid.Header.Difficulty.Sign() == 0 && !target.PreMerge
	for _, answer := range seen.Answers {
		named := answer.LatestValidHash
		switch {
		case terminal && answer.IsInvalid() && named != nil && *named == lastValid.Hash:
			return WrongBlame.Because("%s answered INVALID with latestValidHash %s; expected the zero hash, because the last valid block, %s, is a proof-of-work block",
				answer.Method, named.TerminalString(), lastValid)
		case answer.Status == engine.InvalidBlockHash:
			return WrongBlame.Because("%s answered %s, but the payload's blockHash is correct; expected INVALID", answer.Method, answer)
		case !answer.IsInvalid(), named == nil, *named == lastValid.Hash, *named == (common.Hash{}) && zeroAllowed:
		default:
			return WrongBlame.Because("%s answered INVALID with latestValidHash %s; expected the last valid block, %s; %s",
				answer.Method, named.TerminalString(), lastValid, StatedReason(&answer, seen))
		}
	}
	return Verdict{}
}

func wrongRejection(target *chain.SyncTarget, seen *Evidence) Verdict {
	answer := seen.FirstInvalid()
	// Some clients call a proof-of-work head INVALID for being below the
	// terminal difficulty, and follow it all the same.
	if answer == nil || (target.PreMerge && seen.Imported) {
		return Verdict{}
	}
	if target.Want == chain.WantValid {
		return AncestorRejected.Because("%s answered INVALID for block %s, the valid parent of the invalid block; expected VALID; %s", answer.Method, target.Head(), StatedReason(answer, seen))
	}
	return Rejected.Because("%s answered INVALID for a valid chain%s; expected VALID; %s", answer.Method, blamed(target, answer), StatedReason(answer, seen))
}

func blamed(target *chain.SyncTarget, answer *Answer) string {
	for _, block := range target.Blocks[1:] {
		if answer.LatestValidHash != nil && *answer.LatestValidHash == block.Header.ParentHash {
			return fmt.Sprintf(", and blamed block #%d", block.Number())
		}
	}
	return ""
}

// StatedReason says why the client answered INVALID, to end a failure's detail.
func StatedReason(answer *Answer, seen *Evidence) string {
	if text := cmp.Or(seen.LoggedReason, answer.ValidationError); text != "" {
		return "the client's reason: " + clip(text)
	}
	return "the client gave no reason"
}

func canonicalHead(target *chain.SyncTarget, seen *Evidence) Verdict {
	head := target.Head()
	if !target.PreMerge {
		valid := seen.find(func(a Answer) bool {
			return a.IsValid() && (a.Method == ForkchoiceUpdated || target.Want == chain.WantValid)
		})
		if valid == nil {
			return noVerdict(seen)
		}
		if target.Want == chain.WantValid {
			return Verdict{}
		}
	}
	switch canonical := seen.Canonical; {
	case !seen.Imported:
		return noVerdict(seen)
	case canonical == nil:
		return WrongHead.Because("eth_getBlockByNumber returned no block; expected %s, which the client has imported and was told to make canonical", head)
	case canonical.Hash != head.Hash:
		return WrongHead.Because("eth_getBlockByNumber returned #%d %s; expected %s, which the client has imported and was told to make canonical",
			canonical.Number, canonical.Hash.TerminalString(), head)
	case canonical.StateRoot != head.Header.Root:
		return WrongHead.Because("eth_getBlockByNumber returned block %s with the state root %s; expected %s", head, canonical.StateRoot, head.Header.Root)
	}
	return Verdict{}
}

// noVerdict is a client that kept answering, but never with a verdict.
func noVerdict(seen *Evidence) Verdict {
	last := seen.last()
	if last != nil && last.Error != nil {
		return CallError(last)
	}
	detail := cmp.Or(seen.Cause, "the client answered neither VALID nor INVALID")
	if last != nil {
		detail += fmt.Sprintf("; %s last answered %s", last.Method, last)
	}
	if missing := describeMissing(seen); missing != "" {
		detail += "; the client never fetched " + missing
	}
	if seen.Hangup != "" {
		return Disconnected.Because("the client dropped assay's peer (%s); %s", seen.Hangup, detail)
	}
	return Timeout.Because("%s", detail)
}

func coverage(seen *Evidence) Verdict {
	if missing := describeMissing(seen); missing != "" {
		return NotOnWire.Because("the client gave the right answer, but never fetched %s from assay's peer", missing)
	}
	return Verdict{}
}

func describeMissing(seen *Evidence) string {
	var parts []string
	if len(seen.MissingHeaders) > 0 {
		parts = append(parts, "the header of "+listBlocks(seen.MissingHeaders))
	}
	if len(seen.MissingBodies) > 0 {
		parts = append(parts, "the body of "+listBlocks(seen.MissingBodies))
	}
	return strings.Join(parts, " and ")
}

func listBlocks(blocks []*chain.Block) string {
	const most = 5
	names := each.Map(blocks[:min(len(blocks), most)], (*chain.Block).String)
	if len(blocks) > most {
		names = append(names, fmt.Sprintf("%d more", len(blocks)-most))
	}
	return strings.Join(names, ", ")
}
