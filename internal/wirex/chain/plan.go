package chain

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"assay/internal/engine"
)

// Plan is all that running a test takes.
type Plan struct {
	// Branches has one element for each of the test's chains.
	Branches []Branch
	// Final runs from genesis to the last valid block. It is nil if devp2p cannot carry that block.
	Final []*Block
	// BadCalls are made after the last branch.
	BadCalls []BadCall
	// Omitted says why some of the author's blocks are in no branch.
	Omitted []string
	// Contradiction is set if lastblockhash or the post state does not fit the blocks.
	// A client can still fail on the blocks, but the test cannot pass.
	Contradiction error
}

// Branch is one chain of a test.
type Branch struct {
	Sync *SyncTarget
	// Ancestor follows a rejection, unless the last valid block is genesis.
	Ancestor *SyncTarget
	// WithoutChild stands in for Sync if the embedded client also rejects the child
	// that we built: that block is our work, and no claim of the fixture's.
	WithoutChild *SyncTarget
	// Length counts the author's blocks and one target, as upstream counts.
	Length int
	// CutShort says that the branch only leads up to an omitted block.
	CutShort bool
	// Note says why a post-merge head has to be named by its hash.
	Note string
}

// BadCall is a payload that is wrong only as an Engine API call. Its block may
// well be valid, so it is announced itself and never served.
type BadCall struct {
	Call *engine.NewPayload
	// ErrorCode is the error that the call must get. If it is zero, the answer
	// must be INVALID.
	ErrorCode int
	// Exception is the fixture's reason for that INVALID.
	Exception string
	Parent    common.Hash
}

// Want is what a client must make of a sync target's head.
type Want int

const (
	// WantCanonical means that the client must make the head canonical.
	WantCanonical Want = iota
	// WantInvalid means that the head must be answered INVALID.
	WantInvalid
	// WantValid means that the head must be answered VALID, whichever block is canonical.
	WantValid
)

// TargetKind says where a sync target's head came from.
type TargetKind string

const (
	FixtureChild TargetKind = "fixture"
	BuiltChild   TargetKind = "built"
	OwnHead      TargetKind = "own-head"
	ByHash       TargetKind = "by-hash"
	// HandedOver blocks go through the Engine API one by one, and not over devp2p.
	HandedOver TargetKind = "handed-over"
)

// SyncTarget is a chain to serve, a head to announce, and what must come of it.
type SyncTarget struct {
	// Blocks runs from genesis to the head, so it is indexed by number.
	Blocks []*Block
	Want   Want
	Kind   TargetKind
	// Call delivers the head. It is nil for a head that is named by hash.
	Call              *engine.NewPayload
	Forkchoice        engine.Forkchoice
	ForkchoiceVersion int
	PreMerge          bool
	// Invalid is the first invalid block, if the target is to reject.
	Invalid *Block
	// Headers and Bodies are what must have crossed the wire by the verdict.
	Headers, Bodies []*Block
}

// Head is the announced block.
func (t *SyncTarget) Head() *Block { return t.Blocks[len(t.Blocks)-1] }

// BlockUnderTest is the invalid block, or the author's last below a child of ours.
// A client that rejects the head may still have accepted it. It is nil if the head
// is itself the fixture's claim.
func (t *SyncTarget) BlockUnderTest() *Block {
	switch {
	case t.Want == WantInvalid && t.Invalid != t.Head():
		return t.Invalid
	case t.Want == WantCanonical && t.Kind == BuiltChild:
		return t.Blocks[len(t.Blocks)-2]
	}
	return nil
}

// Sibling gives a block that differs from the head only in its extra data, and the call
// that delivers it. Both are nil unless the head is an empty block above the author's.
func (t *SyncTarget) Sibling() (*Block, *engine.NewPayload) {
	if t.Kind != BuiltChild && t.Kind != FixtureChild {
		return nil, nil
	}
	args, err := t.Call.Decode()
	if err != nil {
		return nil, nil
	}
	header := types.CopyHeader(t.Head().Header)
	header.Extra = t.Head().Hash.Bytes()
	args.Payload.ExtraData, args.Payload.BlockHash = header.Extra, header.Hash()
	call, _ := args.Encode(t.Call.Version) // The head's own arguments have been encoded so.
	return newBlock(header, mustEncode(header), t.Head().RawBody, t.Head().AccessList), call
}

// LastValid is the parent of the first invalid block.
func (t *SyncTarget) LastValid() *Block { return t.Blocks[t.Invalid.Number()-1] }
