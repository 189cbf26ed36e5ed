package chain

import (
	"github.com/ethereum/go-ethereum/common"

	"assay/internal/engine"
)

// Plan is all that running a test takes.
type Plan struct {
	// Paths has one element for each of the test's chains.
	Paths []Path
	// Probes are made after the last path.
	Probes []Probe
	// Omitted says why some of the author's blocks are in no path.
	Omitted []string
	// Contradiction is set if lastblockhash or the post state does not fit the blocks.
	// A client can still fail on the blocks, but the test cannot pass.
	Contradiction error
}

// Path is one chain of a test.
type Path struct {
	Sync *Goal
	// Ancestor follows a rejection, unless the last valid block is genesis.
	Ancestor *Goal
	// WithoutChild stands in for Sync if the embedded client also refuses the child
	// that we built: that block is our work, and no claim of the fixture's.
	WithoutChild *Goal
	// Length counts the author's blocks and one target, as upstream counts.
	Length int
	// CutShort says that the path only leads up to an omitted block.
	CutShort bool
	// Note says why a post-merge head has to be named by its hash.
	Note string
}

// Probe is a payload that is wrong only as an Engine API call. Its block may
// well be valid, so it is announced itself and never served.
type Probe struct {
	Call *engine.NewPayload
	// ErrorCode is the error that the call must get. If it is zero, the answer
	// must be INVALID.
	ErrorCode int
	// Exception is the fixture's reason for that INVALID.
	Exception string
	Parent    common.Hash
}

// Expect is what a client must make of a goal's head.
type Expect int

const (
	// Adopt means that the head must become the client's own.
	Adopt Expect = iota
	// Reject means that the head must be answered INVALID.
	Reject
	// Hold means that the head must be held valid, wherever the client's own is.
	Hold
)

// Target says where a goal's head came from.
type Target string

const (
	FixtureChild Target = "fixture"
	BuiltChild   Target = "built"
	OwnHead      Target = "own-head"
	ByHash       Target = "by-hash"
	// HandedOver blocks go through the Engine API one by one, and not over devp2p.
	HandedOver Target = "handed-over"
)

// Goal is a chain to serve, a head to announce, and what must come of it.
type Goal struct {
	// Blocks runs from genesis to the head, so it is indexed by number.
	Blocks []*Block
	Expect Expect
	Target Target
	// Call delivers the head. It is nil for a head that is named by hash.
	Call              *engine.NewPayload
	Forkchoice        engine.Forkchoice
	ForkchoiceVersion int
	PreMerge          bool
	// Invalid is the first invalid block, if the goal is to reject.
	Invalid *Block
	// Headers and Bodies are what must have crossed the wire by the verdict.
	Headers, Bodies []*Block
}

// Head is the announced block.
func (g *Goal) Head() *Block { return g.Blocks[len(g.Blocks)-1] }

// Suspect is the block whose standing tells what a refusal of the head meant:
// the invalid one, or the author's last below a child of ours. It is nil if a
// refusal can mean only one thing.
func (g *Goal) Suspect() *Block {
	switch {
	case g.Expect == Reject && g.Invalid != g.Head():
		return g.Invalid
	case g.Expect == Adopt && g.Target == BuiltChild:
		return g.Blocks[len(g.Blocks)-2]
	}
	return nil
}

// LastValid is the parent of the first invalid block.
func (g *Goal) LastValid() *Block { return g.Blocks[g.Invalid.Number()-1] }
