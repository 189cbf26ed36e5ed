package chain

import (
	"errors"

	"assay/internal/engine"
	"assay/internal/wirex/fixture"
)

// SideBlock builds a valid, empty child of genesis that is in none of the test's
// chains, and the call that delivers it. Call Plan first.
func (b *Builder) SideBlock(test *fixture.Test) (*Block, *engine.NewPayload, error) {
	if b.preMerge(b.root) {
		return nil, nil, errors.New("the Engine API carries no blocks from before the merge")
	}
	state, err := b.openPostState(&fixture.PostState{IsDiff: true})
	if err != nil {
		return nil, nil, err
	}
	side, err := b.child("beside "+test.ID, []*Block{b.root}, true, state)
	if err != nil {
		return nil, nil, err
	}
	return side, side.call, nil
}
