package judge

import (
	"cmp"
	"fmt"

	"github.com/ethereum/go-ethereum/common"

	"assay/internal/engine"
	"assay/internal/wirex/chain"
	"assay/internal/wirex/exception"
)

// Method is an Engine API method, without its version.
type Method string

const (
	NewPayload        Method = "newPayload"
	ForkchoiceUpdated Method = "forkchoiceUpdated"
)

// Answer is what a client said about the announced head.
type Answer struct {
	Method Method
	// Block is the hash that the call named. It is zero for a payload that is malformed on purpose.
	Block common.Hash
	engine.PayloadStatus
	// Error is set instead of the status if the client refused the call.
	Error *engine.Error
}

// IsInvalid reports whether the answer calls the head invalid.
func (a Answer) IsInvalid() bool {
	return a.Status == engine.Invalid || a.Status == engine.InvalidBlockHash
}

// IsValid reports whether the answer calls the head valid.
func (a Answer) IsValid() bool { return a.Status == engine.Valid }

func (a Answer) String() string {
	if a.Error != nil {
		return clip(a.Error.Error())
	}
	text := cmp.Or(string(a.Status), "no status")
	if a.IsInvalid() && a.LatestValidHash != nil {
		text += ", latestValidHash " + a.LatestValidHash.TerminalString()
	}
	if a.ValidationError != "" {
		text += fmt.Sprintf(" (%s)", clip(a.ValidationError))
	}
	return text
}

// Ending is why the observing stopped.
type Ending int

const (
	// Answered means that there was nothing more to wait for.
	Answered Ending = iota
	OutOfTime
	CallFailed
	HandshakeFailed
	Died
	// WrongGenesis is a client on another genesis, and BadGenesis a fixture whose
	// pre state does not give its own.
	WrongGenesis
	BadGenesis
)

// Evidence is all that was seen of a client during one step of a test.
type Evidence struct {
	// Answers are in order, without repetitions.
	Answers []Answer
	Ending  Ending
	// Cause explains any ending but Answered.
	Cause string
	// Imported says that the client returned the announced head, or answered VALID for it.
	Imported bool
	// Canonical is the client's own head or, if a block need only be
	// valid, its canonical block at that height. It is nil if it was not read.
	Canonical *engine.Block
	// MissingHeaders and MissingBodies never crossed the wire, and had to.
	MissingHeaders, MissingBodies []*chain.Block
	// BlockUnderTestValid says that the client, having rejected the head without saying
	// where the chain went wrong, answered VALID for the block under test.
	BlockUnderTestValid bool
	// Hangup is why the client last dropped the peer, if it did.
	Hangup string
	// DroppedInSync says that it did so after the peer had served it, and before its verdict.
	DroppedInSync bool
	// LoggedReason is why the client rejected a block, as its log has it.
	LoggedReason string
	// Exceptions says what the client's error messages mean.
	Exceptions exception.Table
	// ReceiptRequests counts the client's GetReceipts messages.
	ReceiptRequests int64
	// Audit is what the client showed of its canonical chain, and Notices what it said of itself.
	Audit   Audit
	Notices Notices
	// State is what it showed of its accounts.
	State State
	// Serving is how it answered other peers.
	Serving Serving
	// OnlyValidBlocks says that the client has never been given an invalid block.
	OnlyValidBlocks bool
	Faults          Faults
	Snap            SnapSync
	// ByHash is the answer to eth_getBlockByHash for a block that the client must not have.
	ByHash *engine.Block
	// Interrupted says that assay stepped in during the sync: it ended the client, or handed blocks over.
	Interrupted bool
	Restart     Restart
	// Reused says that an earlier test ran on this client.
	Reused bool
	// NotReusable says why a client that cannot be replaced should have been.
	NotReusable string
}

// FetchedAll reports whether every block that had to cross the wire did.
func (e *Evidence) FetchedAll() bool { return len(e.MissingHeaders)+len(e.MissingBodies) == 0 }

func (e *Evidence) find(matches func(Answer) bool) *Answer {
	for i := range e.Answers {
		if matches(e.Answers[i]) {
			return &e.Answers[i]
		}
	}
	return nil
}

// FirstInvalid is the first answer that calls the head invalid, or nil.
func (e *Evidence) FirstInvalid() *Answer { return e.find(Answer.IsInvalid) }

func (e *Evidence) last() *Answer {
	if len(e.Answers) == 0 {
		return nil
	}
	return &e.Answers[len(e.Answers)-1]
}
